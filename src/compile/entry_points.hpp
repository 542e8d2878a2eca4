#pragma once

// Finds a source file's entry points, and compiles one or all of them.

#include "compile/compile.hpp"
#include "trace/compiled.hpp"

namespace wr::compile {

struct EntryPointOptions {
  Options compile;
  std::vector<std::string> entry_points;  ///< Of HLSL, beside `main` and those with [numthreads].
  std::vector<Macro> overrides;           ///< Of WGSL, by name or id.
  std::vector<std::string> appended;      ///< Files whose text follows that of each WGSL file.
};

/// Takes the file's only kernel if it has no `main` and no other is asked for. Throws Error if the entry point is
/// absent.
Result compile_hlsl(const std::string& path, const std::string& text, Options options);

/// HLSL or WGSL with no entry point gives none. Throws Error if the file itself can't be read.
trace::CompiledSource compile_entry_points(const std::string& path, const EntryPointOptions& options);

}  // namespace wr::compile
