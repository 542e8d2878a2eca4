#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frame_boundary.hpp"
#include "analysis/range/range.hpp"
#include "report/report.hpp"

namespace wr::report {

/// Given a capture's path, returns what Capture::on_progress takes.
using ProgressFor = std::function<std::function<void(double)>(const std::string& path)>;

struct RangeRequest {
  analysis::Selection selection;
  uint64_t points = analysis::RangeBuilder::kDefaultPoints;  ///< With one for each frame, a course is exact.
  ProgressFor progress;
  analysis::FrameBoundary frame_boundary;
  bool allow_other_arguments = false;
  std::vector<std::string> warnings;                 ///< About how the runs were made.
  std::optional<std::vector<std::string>> measures;  ///< Without it, all that the captures have.
  std::vector<std::string> shown_measures;           ///< By tables and CSV. Without any, GPU time.
};

/// Each path is a capture, a folder of captures or `-`, and each capture is a run of one program.
/// Where some runs were counted and some not, counts come from the former and all else from the latter.
/// The report keeps no file open. Throws Error for wrong input or a selection that can't be met.
Report range_report(const std::vector<std::string>& paths, const RangeRequest& request);

}  // namespace wr::report
