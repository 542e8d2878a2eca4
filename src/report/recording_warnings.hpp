#pragma once

#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::report {

/// What a reader must know of a capture that was paused, or was saved because something went wrong.
std::vector<std::string> recording_warnings(const trace::Capture& capture);

}  // namespace wr::report
