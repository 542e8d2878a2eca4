#pragma once

// The wall time of a capture's frames by cause, with start-up apart.

#include "analysis/host/stalls.hpp"

namespace wr::analysis {

enum class Bound { gpu, host, display };
inline std::string_view name_of(Bound bound) {
  return std::array{"gpu", "host", "display"}[static_cast<size_t>(bound)];
}

struct CauseTimes {
  std::array<int64_t, kCauseNames.size()> ns{};

  int64_t& operator[](Cause cause) { return ns[static_cast<size_t>(cause)]; }
  int64_t operator[](Cause cause) const { return ns[static_cast<size_t>(cause)]; }
  void add(const CauseTimes& other);
  /// Of the causes from this one on.
  int64_t sum_from(Cause first) const;
  int64_t wall_ns() const { return sum_from(Cause::gpu_work); }
  int64_t idle_ns() const { return sum_from(Cause::compiling); }
  /// The largest reason why the GPU was idle, other than the profiler.
  Cause main_idle_cause() const;
};

struct Period {
  CauseTimes times;
  uint64_t frames = 0;
  FrameRange span;  ///< If it has frames.
  std::vector<Stall> stalls;
};

struct Breakdown {
  Period steady;
  /// From the capture's start through the first frame, and the frames right after it that stall on a compile.
  std::optional<Period> startup;
  uint64_t frames_left_out = 0;  ///< Sampled out, unfinished or lost.
  Unavailable why_untimed = Unavailable::none;
};

/// With `frames`, exactly those are the steady state, and there is no start-up.
Breakdown break_down(const trace::Capture& capture, const std::optional<FrameRange>& frames, size_t most_stalls);

/// The reason's name, if the capture can't tell this cause from `host`.
std::optional<std::string_view> why_unknown(const trace::Capture& capture, Cause cause);
/// What limits the program, or the name of the reason why the capture can't tell.
std::variant<Bound, std::string_view> bound_of(const trace::Capture& capture, const Breakdown& breakdown);

/// The reason for what the capture's release did not record.
inline constexpr const char* kOlderCapture = "older_capture";

}  // namespace wr::analysis
