#pragma once

// Times the program's calls into Vulkan, and keeps the layer's share of each apart. Any thread may use it. In a frame
// that is not recorded it reads no clock. Each thread owns its open run of polls.

#include "layer/control/capture_state.hpp"

namespace wr::layer {

uint32_t this_thread_id();

/// One call, from the entry of its hook to `post`.
class TimedCall {
 public:
  TimedCall() = default;
  TimedCall(CaptureState& capture, trace::HostCall call) : call_(call), frame_(capture.frames.frame()) {
    if (capture.window.records_host(frame_)) begin(capture);
  }

  /// What lies before the first of these and after the second is the layer's own time.
  void enter_driver() {
    if (capture_ != nullptr) entered_ns_ = capture_->events.now_ns();
  }
  void leave_driver() {
    if (capture_ != nullptr) left_ns_ = capture_->events.now_ns();
  }
  /// Takes the time since `since_ns` as the layer's, for a span in which that does not come first.
  void add_layer_time(uint64_t since_ns) {
    if (capture_ != nullptr) entered_ns_ += capture_->events.now_ns() - since_ns;
  }
  uint64_t now_ns() const { return capture_ != nullptr ? capture_->events.now_ns() : 0; }

  void set_call(trace::HostCall call) { call_ = call; }
  /// A call that took less than `least_ns` is left out.
  void post(trace::Awaits awaits = trace::Awaits::nothing, uint64_t least_ns = 0) const {
    if (capture_ != nullptr) post_span(awaits, least_ns);
  }
  /// For a wait that timed out. It joins the thread's run of such waits, so that a loop of them gives one span.
  void post_as_failed() const;

  uint64_t bytes = 0;  ///< Of an allocation.

 private:
  void begin(CaptureState& capture);
  void post_span(trace::Awaits awaits, uint64_t least_ns) const;

  CaptureState* capture_ = nullptr;
  trace::HostCall call_ = trace::HostCall::submit;
  uint64_t frame_ = 0;
  uint64_t begin_ns_ = 0;
  uint64_t entered_ns_ = 0;
  uint64_t left_ns_ = 0;
};

/// A poll that found nothing new. It costs one reading of the clock, and a thread's run of them gives one span.
void note_failed_poll(CaptureState& capture, trace::HostCall call);
/// The poll that ends such a run. The driver returned from it at `returned_ns`.
void note_successful_poll(CaptureState& capture, trace::HostCall call, trace::Awaits awaits, uint64_t returned_ns);

}  // namespace wr::layer
