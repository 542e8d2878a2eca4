#pragma once

// Says which frames are recorded and which of those are instrumented, by --frames and --sample.
// Any thread may ask. It owns only what it has learnt of how far the program records ahead.

#include <atomic>

#include "trace/sampling.hpp"
#include "trace/settings.hpp"

namespace wr::layer {

class CaptureWindow {
 public:
  explicit CaptureWindow(const trace::Settings& settings)
      : frames_(settings.frames), sample_(settings.sample), by_scope_(settings.boundary == trace::Boundary::scope) {}

  /// Whether a submission that begins in this frame may hold recorded work. With scopes, one may span many frames.
  bool records(uint64_t frame) const { return frames_.contains(frame) || (by_scope_ && frame < frames_.first); }
  /// The same, for a frame that another thread may end before the submission is numbered.
  bool may_record(uint64_t frame) const { return records(frame) || records(frame + 1); }
  /// Whether to time the calls that begin in this frame. The present that ends a frame lasts into the next.
  bool records_host(uint64_t frame) const { return frames_.contains(frame) || frames_.contains(frame + 1); }
  bool is_over(uint64_t frame) const { return frame > frames_.last; }
  bool samples(uint64_t frame) const {
    return frame < frames_.first || trace::is_sampled(frame - frames_.first, sample_);
  }

  /// Whether a command buffer that is begun in this frame, for one submission, is to be instrumented.
  bool instruments(uint64_t frame) const {
    // Until the first frame has ended, nothing shows whether the program records ahead.
    const uint64_t ahead = frame == 0 ? 1 : recorded_ahead_.load(std::memory_order_relaxed);
    return (by_scope_ || frame + ahead >= frames_.first) && !is_over(frame) && samples(frame);
  }
  void saw_recorded_ahead(uint64_t frames) {
    constexpr uint64_t kMostFramesAhead = 8;
    if (frames > recorded_ahead_ && frames <= kMostFramesAhead) recorded_ahead_ = frames;
  }

 private:
  const FrameRange frames_;
  const uint64_t sample_;
  const bool by_scope_;
  std::atomic<uint64_t> recorded_ahead_ = 0;  ///< The most frames from recording to submission so far.
};

}  // namespace wr::layer
