#pragma once

// The reports of wr-inspect. Their long lists are read from the capture as they are printed, so it must outlive them.
// Each throws Error, with the valid choices, on options that name nothing in the capture.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames.hpp"
#include "report/report.hpp"
#include "trace/capture.hpp"

namespace wr::report {

Report summary_report(const trace::Capture& capture);
Report frames_report(const trace::Capture& capture, const analysis::FrameSelection& frames = {});
Report pipelines_report(const trace::Capture& capture);
/// Without frames, start-up is kept apart. It lists at most so many stalls.
Report breakdown_report(const trace::Capture& capture, const std::optional<analysis::FrameSelection>& frames = {},
                        uint64_t stalls = 10);
/// With a `top` of 0, the document lists 1,000 allocations and the tables show 10.
Report memory_report(const trace::Capture& capture, const std::optional<analysis::FrameSelection>& frames = {},
                     uint64_t top = 0);

struct WorkOptions {
  static constexpr uint64_t kMaxTop = 100'000;

  analysis::FrameSelection frames;
  std::vector<std::string> scopes;  ///< These and the pipelines select what any of them matches.
  std::vector<std::string> pipelines;
  std::vector<trace::WorkKind> kinds;  ///< Empty for all.
  uint64_t top = 0;                    ///< If not 0, only this many timed items, by span or else duration.
};
Report work_report(const trace::Capture& capture, const WorkOptions& options = {});

/// `elements` limits how many are listed of each descriptor array. With 0 the document has all, and tables a few.
Report detail_report(const trace::Capture& capture, uint64_t work, uint64_t elements = 0);

/// With `fail_on`, the document's `gate.verdict` is `pass`, `fail` or `inconclusive`.
Report messages_report(const trace::Capture& capture, std::optional<trace::Severity> fail_on = {});

/// Chrome's trace format, which Perfetto opens.
Value timeline_document(const trace::Capture& capture, const analysis::FrameSelection& frames = {});
/// What a timeline of the capture does not show, or shows only roughly.
std::vector<std::string> timeline_warnings(const trace::Capture& capture);

/// Says that a file was written.
Report export_report(const std::string& path, uint64_t bytes);

}  // namespace wr::report
