#pragma once

// The times when the GPU stood idle, and who was to blame.

#include <functional>
#include <span>
#include <string>

#include "analysis/host/wall_time.hpp"

namespace wr::analysis {

/// What one cause took of one spell of idleness. A frame's end also ends a spell.
struct Stall {
  Cause cause = Cause::host;
  uint64_t frame = 0;
  TimeExtent extent;  ///< Other causes may have had some of it.
  int64_t duration_ns = 0;

  // Of the call that took most of it.
  std::optional<trace::HostCall> call;
  uint32_t thread = 0;
  uint64_t bytes = 0;

  uint32_t next_pipeline = trace::kNone;
  std::string next_command;
  std::string pipeline;  ///< That took longest to compile, once `name_compiles` has been called.
  uint64_t pipelines = 0;
};

/// Gathers the stalls of the spell that is open.
class IdleSpell {
 public:
  void add(const IdleTime& time);
  void end(const std::function<void(Stall&&)>& visit);

 private:
  std::array<Stall, kCauseNames.size()> stalls_;
  std::array<int64_t, kCauseNames.size()> longest_ns_{};
  bool is_open_ = false;
};

/// Keeps the longest few.
class LongestStalls {
 public:
  explicit LongestStalls(size_t most) : most_(most) {}

  void add(Stall stall);
  /// Takes those of a frame that has ended.
  void add_frame(LongestStalls& of_frame, uint64_t frame);
  /// The longest first.
  std::vector<Stall> take();

 private:
  size_t most_;
  std::vector<Stall> heap_;
};

void name_compiles(const trace::Capture& capture, std::span<Stall> stalls);

/// A while in which the GPU was idle for one cause without a break, for timelines.
struct IdleSlice {
  TimeExtent extent;
  Cause cause = Cause::host;
};
/// In order of time. Slices under a microsecond are left out, and so is the time before the selected frames unless
/// they begin with the program's first.
void for_each_idle_slice(const trace::Capture& capture, const FrameRange& frames,
                         const std::function<void(const IdleSlice&)>& visit);

}  // namespace wr::analysis
