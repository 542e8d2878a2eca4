#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wr::spirv {

/// The name, without its folder, of the file that the module says it was compiled from. Empty if it says none.
/// It lies in `words`, which may be any.
std::string_view source_file_name(std::span<const uint32_t> words);

}  // namespace wr::spirv
