#pragma once

// The one walk over a capture's wall time, which gives every moment exactly one cause. docs/breakdown.md has the rules.

#include <array>
#include <string_view>

#include "analysis/host/gpu_stretches.hpp"

namespace wr::analysis {

/// From `compiling` on, the GPU is idle.
enum class Cause {
  gpu_work,
  gpu_gaps,
  untimed_work,
  compiling,
  allocating,
  recording,
  submitting,
  waking,
  display,
  host,
  profiler,
};
inline constexpr std::array kCauseNames{"gpu_work",   "gpu_gaps",  "untimed_work", "compiling",
                                        "allocating", "recording", "submitting",   "waking",
                                        "display",    "host",      "profiler"};
inline std::string_view name_of(Cause cause) { return kCauseNames[static_cast<size_t>(cause)]; }

/// Whether every device that had work has its times on the host's clock. Without that, all idle time is `host`.
bool clocks_aligned(const trace::Capture& capture);

/// A while in which the GPU was idle for one cause.
struct IdleTime {
  TimeExtent extent;
  Cause cause = Cause::host;
  const trace::HostSpan* call = nullptr;  ///< That was under way, if it is the cause.
  const GpuStretch* next = nullptr;       ///< That ended the idleness, if any did.
};

/// Calls come in order of time, and cover it without gaps. What a call refers to lasts only for that call.
class WallTimeVisitor {
 public:
  virtual ~WallTimeVisitor() = default;
  virtual void busy(const BusyParts& parts) = 0;
  virtual void idle(const IdleTime& time) = 0;
  /// All since the last call of this or of `end_frame` came before the first frame. It may begin before the selection.
  virtual void begin_frames() = 0;
  /// All since the last such call belongs to this frame.
  virtual void end_frame(const FrameMark& mark) = 0;
};

/// If the frames begin with the program's first, the walk begins with the capture. Returns why some work had no time.
Unavailable walk_wall_time(const trace::Capture& capture, const FrameRange& frames, WallTimeVisitor& visitor);

/// From the start of the first of the frames to the end of the last that has one. It reads only the blocks at both
/// ends.
struct FrameTimes {
  FrameRange frames;
  TimeExtent extent;
};
std::optional<FrameTimes> time_of_frames(const trace::Capture& capture, const FrameRange& frames);

}  // namespace wr::analysis
