#pragma once

// Gives the linter its compilers. Each call runs in a child process, since a compiler may crash on any input.

#include "analysis/lint.hpp"
#include "compile/entry_points.hpp"

namespace wr::lint {

/// Whatever goes wrong with one file becomes its error, so that the others are still read.
trace::CompiledSource compile_source(const std::string& path, compile::EntryPointOptions options,
                                     const analysis::Assignments& overrides);

/// Throws Error if the driver is missing, or does not know the GPU.
analysis::LintTarget open_target(const std::string& gpu);

}  // namespace wr::lint
