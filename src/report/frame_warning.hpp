#pragma once

#include <optional>
#include <string>

#include "trace/capture.hpp"

namespace wr::report {

/// Why the capture's frames are no unit of work, if they aren't. A boundary that it advises was checked on this
/// capture, and the text of the option can be pasted into a shell.
std::optional<std::string> frame_warning(const trace::Capture& capture);

}  // namespace wr::report
