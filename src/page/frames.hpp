#pragma once

// The parts of a capture's page that are about frames.

#include "analysis/frames.hpp"
#include "page/html.hpp"

namespace wr::page {

/// The frame times, and the timelines of the frame nearest to `median_ns` and of the slowest.
void show_frames(Html& html, const trace::Capture& capture, const analysis::FrameSelection& frames,
                 std::optional<double> median_ns);

}  // namespace wr::page
