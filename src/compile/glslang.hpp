#pragma once

#include <optional>

#include "compile/compile.hpp"

namespace wr::compile {

/// As UTF-8 with plain line ends, whatever it was saved as. Nothing, with errno set, if it can't be read.
std::optional<std::string> read_source(const std::string& path);

Result compile_with_glslang(const std::string& path, const std::string& text, Language language,
                            const Options& options);

}  // namespace wr::compile
