#pragma once

// How much of each frame's wall time the GPU worked. A frame's work may run long after the host has gone on to later
// frames, so this counts whatever ran during that time, and not the frame's own work.

#include <functional>

#include "analysis/frames.hpp"

namespace wr::analysis {

/// As for_each_frame, with the share from 0 to 1. It also reads as many earlier blocks as can reach into the frames.
void for_each_frame_with_utilization(const trace::Capture& capture, const FrameRange& frames,
                                     const std::function<void(const Frame&, Measured<double> utilization)>& visit,
                                     const std::function<void(const FrameRange&)>& visit_lost);

}  // namespace wr::analysis
