#pragma once

// Turns the folders and globs of a command line into files.

#include <string>
#include <vector>

namespace wr::analysis {

struct LintPaths {
  std::vector<std::string> files;    ///< Each once, in the order given, and by name within a folder or a glob.
  std::vector<std::string> skipped;  ///< Source that was found in one and is no whole shader, such as an include.
};

/// By its name.
bool is_shader_source(const std::string& path);

/// A folder gives the shaders beneath it, hidden folders and captures aside. In a glob, `**` is any depth of folders.
/// Throws Error on one that gives nothing.
LintPaths expand_paths(const std::vector<std::string>& arguments);

}  // namespace wr::analysis
