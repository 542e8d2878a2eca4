#include "layer/worker/control_port.hpp"

#include "layer/worker/capture_writer.hpp"
#include "layer/worker/output_file.hpp"

namespace wr::layer {
namespace {

using trace::RecordingState;

/// A stop waits for the end of the frame and for its results, but only while work is being submitted or finished.
constexpr uint64_t kStopPatienceNs = 1'200'000'000;
constexpr uint64_t kLongestStopNs = 10'000'000'000;

}  // namespace

ControlPort::ControlPort(CaptureState& capture, const std::string& folder)
    : capture_(capture), slot_(folder.empty() ? nullptr : file_.join(folder)) {
  if (slot_ == nullptr) return;
  follow_order();
  if (!capture_.frames.is_recording()) state_ = RecordingState::paused;
  publish();
}

void ControlPort::begin_serving() {
  if (slot_ == nullptr) return;
  follow_order();
  publish();
  slot_->serves = 1;
}

void ControlPort::end_serving() {
  if (slot_ == nullptr) return;
  if (!capture_.frames.is_recording()) state_ = RecordingState::paused;
  publish();
  slot_->serves = 0;
}

void ControlPort::follow_order() {
  if (const uint64_t word = file_.page().order; std::exchange(order_, word) == word) return;
  const trace::Order order = trace::Order::of(order_);
  progressed_ns_ = ordered_ns_ = capture_.events.now_ns();
  if (order.records) {
    capture_.frames.start_recording(order.frames);
    state_ = RecordingState::recording;
    awaits_results_ = false;
    slot_->left_unfinished = 0;
  } else if (state_ != RecordingState::paused) {
    capture_.frames.stop_recording(false);
    state_ = RecordingState::stopping;
  }
}

void ControlPort::follow_stop(CaptureWriter& writer) {
  const uint64_t now = capture_.events.now_ns();
  if (std::exchange(gpu_progress_, writer.gpu_progress()) != writer.gpu_progress()) progressed_ns_ = now;
  const bool is_stalled = now >= progressed_ns_ + kStopPatienceNs;
  if (awaits_results_) {
    if (!writer.has_all_results() && !is_stalled) return;
    slot_->left_unfinished = writer.has_all_results() ? 0 : 1;
    writer.flush_now();
    awaits_results_ = false;
    state_ = RecordingState::paused;
    return;
  }
  if (state_ == RecordingState::stopping && (is_stalled || now >= ordered_ns_ + kLongestStopNs))
    capture_.frames.stop_recording(true);
  if (capture_.frames.is_recording()) return;
  // The recording's last events have been posted, and the next step takes them.
  if (state_ == RecordingState::recording) progressed_ns_ = now;
  state_ = RecordingState::stopping;
  awaits_results_ = true;
}

void ControlPort::serve(CaptureWriter& writer, OutputFile& file, int write_error) {
  if (slot_ == nullptr) return;
  follow_order();
  if (state_ != RecordingState::paused) follow_stop(writer);
  if (slot_->flushes_done != flushes_begun_) {
    if (file.has_written(flushed_pieces_)) slot_->flushes_done = flushes_begun_;
  } else if (const uint64_t asked = file_.page().flushes_asked; asked != flushes_begun_) {
    writer.step(false);
    writer.flush_now();
    flushes_begun_ = asked;
    flushed_pieces_ = file.pieces();
  }
  slot_->write_error = static_cast<uint64_t>(write_error);
  publish();
}

void ControlPort::publish() {
  const FrameTracker::Recorded recorded = capture_.frames.latest_recording();
  slot_->frame = capture_.frames.frame();
  slot_->first_frame = recorded.first;
  slot_->end_frame = recorded.end;
  slot_->state = state_;
  slot_->order_serial = trace::Order::of(order_).serial;
  ++slot_->heartbeat;
}

}  // namespace wr::layer
