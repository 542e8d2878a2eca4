#pragma once

// All that the worker does: it turns events and finished results into a capture's bytes, and never calls Vulkan.
// One thread at a time may use it: the CaptureThread, or a test that steps it by hand. It owns the trace::Writer, the
// worker's tables, and the submissions whose results have not come.

#include "layer/control/capture_state.hpp"
#include "layer/worker/message_table.hpp"
#include "layer/worker/pending_results.hpp"
#include "layer/worker/ring.hpp"
#include "layer/worker/state_writer.hpp"

namespace wr::layer {

class CaptureWriter {
 public:
  /// With a ring, that must be the sink.
  CaptureWriter(CaptureState& capture, Sink& sink, Ring* ring = nullptr);

  /// Takes what has happened since the last step. With `hurry` it waits for nothing, and flushes.
  void step(bool hurry);
  /// Ends the last frame and the capture.
  void close();
  void flush_now() { flush(); }
  /// Whether all that it has taken is listed and finished.
  bool has_all_results() const { return taken_.entries.empty() && pending_.empty(); }
  /// Grows with each submission and result.
  uint64_t gpu_progress() const { return gpu_progress_; }
  /// It then adds to this word too whenever `progress` grows.
  void beat_in(std::atomic<uint64_t>& heartbeat) { heartbeat_ = &heartbeat; }

  /// Grows while it works, which shows any other thread that it is not stuck.
  uint64_t progress() const { return progress_; }

 private:
  template <class Event>
  void apply(Event& event) {
    catalog_.apply(event);
  }
  void apply(trace::FrameEnd& end) { writer_.end_frame(end); }
  void apply(trace::HostSpan& span) { writer_.add_host_span(span); }
  void apply(event::Gap& gap) { writer_.running_totals().add_gap(gap.frames, gap.submissions, gap.work); }
  void apply(std::unique_ptr<event::Message>& message) { messages_.add(*message); }
  void apply(event::DescriptorsLost& lost) { capture_.counters.lost_objects += catalog_.lose_descriptors(lost); }
  void apply(event::ShaderCreated& event);
  void apply(event::RecordingStarted& event);
  void apply(event::Submitted& event);
  void apply_descriptors_before(uint64_t order);
  bool must_wait_for(const event::Event& event) const;
  /// Returns whether it got through them all.
  bool apply_events(bool hurry);
  void note_change();
  void collect();
  void gather_totals();
  void flush(bool last = false);
  void advance_ring();

  CaptureState& capture_;
  Sink& sink_;
  Ring* const ring_;
  Charge writer_tables_;
  trace::Writer writer_;
  Catalog catalog_{writer_, capture_.matcher, capture_.budget, ring_ != nullptr};
  StateWriter states_{writer_.blobs(), catalog_};
  MessageTable messages_{writer_, catalog_, capture_.budget};
  PendingResults pending_{writer_, capture_.events};

  EventQueue::Taken taken_;
  size_t next_event_ = 0;
  std::optional<uint64_t> unflushed_since_ns_;
  std::atomic<uint64_t> progress_ = 0;
  std::atomic<uint64_t>* heartbeat_ = nullptr;
  uint64_t gpu_progress_ = 0;
  uint64_t flushed_gpu_progress_ = 0;
  uint64_t ring_flushes_ = 0;  ///< When the ring last advanced.
  std::optional<uint64_t> paused_until_frame_;
};

}  // namespace wr::layer
