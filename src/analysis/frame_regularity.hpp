#pragma once

// Whether a capture's frames are alike in the work that they hold. It reads only the sampled stretches.

#include <cstdint>

#include "trace/capture.hpp"

namespace wr::analysis {

struct FrameRegularity {
  uint64_t least_work = 0;  ///< In one frame.
  uint64_t most_work = 0;
  /// The program did not mark these frames: they come from its waits, its submissions, or a name that it didn't give.
  bool inferred = false;
  /// So many frames differ, in their amount of work, pipelines or launch sizes, that a typical frame stands for
  /// nothing.
  bool irregular = false;
  /// Some frame lacks the commonest pipeline, between two that have it. A wait may have split a repetition there.
  bool has_stray_frames = false;
};

FrameRegularity frame_regularity(const trace::Capture& capture);

}  // namespace wr::analysis
