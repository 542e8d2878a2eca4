#pragma once

// The options that wr-replay and wr-tune share.

#include "cli/command.hpp"
#include "replay/changes.hpp"
#include "replay/trial.hpp"

namespace wr::replay {

struct SharedOptions {
  std::vector<std::string> extracts;
  Changes changes;
  TrialOptions trial;
  bool any_subgroup_size = false;
  std::string format;

  /// Throws Error on options that don't go together.
  void check(bool has_source) const;
  /// From a capture, as these options choose and adjust them.
  std::vector<Kernel> kernels_of(const std::string& path, bool only_one) const;
};

/// With `searches`, the values of --spec and -D are lists.
std::vector<cli::Option> shared_options(SharedOptions& options, bool searches);
/// Reads a positive time such as 30s. Throws Error on anything else.
double parse_seconds(const std::string& text);

}  // namespace wr::replay
