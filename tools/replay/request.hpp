#pragma once

// All that a run of wr-replay was asked for.

#include <set>

#include "replay/new_kernel.hpp"
#include "replay/options.hpp"
#include "replay/watched_files.hpp"
#include "trace/settings.hpp"

namespace wr::replay {

struct Request : SharedOptions {
  std::vector<std::string> arguments;  ///< The whole command line, after the tool's name.
  std::string file;
  bool is_new = false;
  NewInputs inputs;
  std::string save;
  bool force = false;
  std::set<std::string> own_files;  ///< What --save has written under --watch, and may write again.
  uint64_t runs = 20;
  double max_seconds = 10;
  bool watch = false;
  trace::Settings diagnosis;  ///< Its `count`, `printf` and `validate`.
  std::optional<shader::Extent> invocation;
  uint64_t trace_limit = 2000;
};

/// The kernel and its variant, built from the files as they are now.
struct Subject {
  Kernel kernel;
  std::optional<Launch> variant;
  std::optional<analysis::Outcome> rejected;  ///< In place of a variant that could not be built.
  std::vector<std::string> warnings;
};

/// Adds the paths that it reads to `files`, also if it then throws Error.
Subject build_subject(const Request& request, WatchedFiles& files);
/// Checks, times and reports once. Returns the exit status.
int replay_once(Request& request, WatchedFiles& files);
/// Does so after each change of a file, until the tool is interrupted.
[[noreturn]] void watch(Request request);

}  // namespace wr::replay
