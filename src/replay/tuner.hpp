#pragma once

// wr-tune's search: every combination of some constants and macros, on one or more kernels.

#include <functional>

#include "replay/changes.hpp"
#include "replay/trial.hpp"

namespace wr::replay {

struct TuneOptions {
  Changes changes;  ///< Each value of its constants and macros is a list.
  std::vector<std::string> conditions;
  TrialOptions trial;
  bool any_subgroup_size = false;
  std::optional<double> max_seconds;
};

/// Throws Error if an original can't run, or the options name what the shader lacks.
analysis::TuneResult tune(const std::vector<Kernel>& kernels, const TuneOptions& options,
                          const std::function<void(double)>& progress);

}  // namespace wr::replay
