#pragma once

#include "trace/capture.hpp"
#include "viewer/work_window.hpp"

namespace wr::viewer {

/// Gives a window that holds work the host's side of its frames, and widens it to hold that.
void add_host_rows(const trace::Capture& capture, WorkWindow& window);

}  // namespace wr::viewer
