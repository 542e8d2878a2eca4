#include "report/recording_warnings.hpp"

#include <fmt/core.h>

#include "report/text.hpp"

namespace wr::report {

std::vector<std::string> recording_warnings(const trace::Capture& capture) {
  std::vector<std::string> warnings;
  const trace::Checkpoint& totals = capture.totals();
  const uint64_t left_out = totals.instrumentation.work_outside_frames;
  if (totals.paused && totals.starts == 0 && totals.counts.submissions == 0) {
    warnings.emplace_back("the capture was paused all the time: 'wr-control start' begins a recording");
  } else if ((totals.paused || totals.starts > 0) && left_out > 0) {
    const bool has_window = capture.settings().frames != FrameRange{};
    warnings.push_back(fmt::format("{} ran {}while the capture was paused, and {} not in it",
                                   counted(left_out, "work item"), has_window ? "outside --frames or " : "",
                                   left_out == 1 ? "is" : "are"));
  }
  if (const trace::Saved* saved = capture.saved(); saved != nullptr && saved->reason == trace::SaveReason::died)
    warnings.emplace_back(
        "this is the last part of a program that did not end well; its very last moments may be missing");
  return warnings;
}

}  // namespace wr::report
