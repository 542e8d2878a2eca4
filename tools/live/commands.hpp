#pragma once

// wr-control's commands.

#include <optional>

#include "live/save.hpp"
#include "report/report.hpp"

namespace wr::live {

enum class Verb { status, start, stop, save };

struct ControlRequest {
  std::optional<uint64_t> pid;
  uint64_t frames = 0;  ///< For `start`.
  Destination destination;
};

/// Returns once the files that it names can be read. Throws Error if the capture can't be found or does not answer.
report::Report control(Verb verb, const ControlRequest& request);

/// Saves what each process holds, or only the process with this id. Throws Error if nothing has been recorded.
std::vector<std::pair<const trace::ControlSlot*, SavedFile>> save_all(const Running& running,
                                                                      const std::vector<trace::ControlSlot*>& slots,
                                                                      const ControlRequest& request, bool only_latest);

}  // namespace wr::live
