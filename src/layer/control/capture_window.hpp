#pragma once

// Says which frames are recorded and which of those are instrumented, by --frames, wr-control and --sample.
// Any thread may ask, and only the FrameTracker moves it. It owns what it has learnt of how far the program records
// ahead.

#include <algorithm>
#include <atomic>

#include "trace/sampling.hpp"
#include "trace/settings.hpp"

namespace wr::layer {

class CaptureWindow {
 public:
  explicit CaptureWindow(const trace::Settings& settings)
      : frames_(settings.frames), sample_(settings.sample), by_scope_(settings.boundary == trace::Boundary::scope) {}

  /// The frames of the recording that is on, or was on last. It is empty after a cut.
  FrameRange frames() const { return {first_.load(std::memory_order_relaxed), last_.load(std::memory_order_relaxed)}; }
  bool contains(uint64_t frame) const { return frames().contains(frame); }
  /// Within --frames.
  void move_to(FrameRange frames) {
    first_ = std::max(frames.first, frames_.first);
    last_ = std::min(frames.last, frames_.last);
  }
  void clear() { move_to({FrameRange::kOpen, 0}); }

  /// Whether a submission that begins in this frame may hold recorded work. With scopes, one may span many frames.
  bool records(uint64_t frame) const {
    const FrameRange on = frames();
    return on.contains(frame) || (by_scope_ && frame < on.first && on.first <= on.last);
  }
  /// The same, for a frame that another thread may end before the submission is numbered.
  bool may_record(uint64_t frame) const { return records(frame) || records(frame + 1); }
  /// Whether to time the calls that begin in this frame. The present that ends a frame lasts into the next.
  bool records_host(uint64_t frame) const { return contains(frame) || contains(frame + 1); }
  /// Whether no later frame can be recorded, whatever wr-control says.
  bool is_over(uint64_t frame) const { return frame > frames_.last; }
  bool samples(uint64_t frame) const {
    return frame < frames_.first || trace::is_sampled(frame - frames_.first, sample_);
  }

  /// Whether a command buffer that is begun in this frame, for one submission, is to be instrumented.
  bool instruments(uint64_t frame) const {
    // Until the first frame has ended, nothing shows whether the program records ahead.
    const uint64_t ahead = frame == 0 ? 1 : recorded_ahead_.load(std::memory_order_relaxed);
    const FrameRange on = frames();
    if ((by_scope_ ? on.first <= on.last : frame + ahead >= on.first) && frame <= on.last) return samples(frame);
    if (!has_left_out(frame)) left_out_in_.store(frame, std::memory_order_relaxed);
    return false;
  }
  /// Whether such a command buffer was begun in this frame while no recording was on.
  bool has_left_out(uint64_t frame) const { return left_out_in_.load(std::memory_order_relaxed) == frame; }
  uint64_t recorded_ahead() const { return recorded_ahead_; }
  void saw_recorded_ahead(uint64_t frames) {
    constexpr uint64_t kMostFramesAhead = 8;
    if (frames > recorded_ahead_ && frames <= kMostFramesAhead) recorded_ahead_ = frames;
  }

 private:
  const FrameRange frames_;
  const uint64_t sample_;
  const bool by_scope_;
  std::atomic<uint64_t> first_ = frames_.first;
  std::atomic<uint64_t> last_ = frames_.last;
  mutable std::atomic<uint64_t> left_out_in_ = FrameRange::kOpen;
  std::atomic<uint64_t> recorded_ahead_ = 0;  ///< The most frames from recording to submission so far.
};

}  // namespace wr::layer
