#pragma once

// What wr-control prints: the state of a capture, and the files that can be read.

#include "live/save.hpp"
#include "report/report.hpp"

namespace wr::live {

/// What one process said of itself. It stays good after that has ended.
struct ProcessState {
  uint64_t pid = 0;
  std::string state;
  uint64_t frame = 0;
  std::optional<FrameRange> frames;  ///< Of its latest recording, or those that were saved.
  std::string file;
  bool is_saved = false;
  std::vector<std::string> warnings;
};

ProcessState state_of(const Running& running, const trace::ControlSlot& slot);

/// The document's own fields are those of the first process that has a file, or else has run a frame.
report::Report control_report(const Running& running, const std::vector<ProcessState>& processes);

}  // namespace wr::live
