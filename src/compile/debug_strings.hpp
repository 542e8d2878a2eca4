#pragma once

// Debian 12's glslang packs a string into words as signed bytes, so a byte past ASCII sets every bit of those after it
// in its word. That garbles the names and the text of source files, and may overwrite a terminator.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace wr::compile {

/// Writes the name and the text of each of these files anew, in place. It changes nothing in a module that has them.
void restore_debug_strings(std::span<uint32_t> words, const std::map<std::string, std::string_view>& text_by_name);

}  // namespace wr::compile
