#pragma once

// The reports of wr-replay and wr-tune.

#include <optional>

#include "analysis/replay/results.hpp"
#include "report/report.hpp"

namespace wr::report {

/// What one run under the layer found, for --count, --printf and --validate.
struct ReplayDiagnosis {
  Value original_executed = Unavailable::not_requested;
  Value variant_executed = Unavailable::not_requested;
  std::optional<Report> lines;  ///< These two are of the variant, if there is one.
  std::optional<Report> messages;
};

Report replay_report(const analysis::ReplayResult& result, const ReplayDiagnosis& diagnosis = {});
Report tune_report(const analysis::TuneResult& result);

}  // namespace wr::report
