#pragma once

#include <optional>

#include "compile/compile.hpp"

namespace wr::compile {

/// As UTF-8 with plain line ends, whatever it was saved as. Nothing, with errno set, if it can't be read.
std::optional<std::string> read_source(const std::string& path);

Result compile_with_glslang(const std::string& path, const std::string& text, Language language,
                            const Options& options);

/// With its dot and in lower case, since Windows tells no case apart.
std::string lower_extension(std::string_view path);

/// Whether HLSL gave no code because it lacks the entry point that was asked for.
bool lacks_entry_point(const Result& result);

}  // namespace wr::compile
