#pragma once

// Carries out wr-control's orders in this process, and publishes its state. The worker calls it between its steps, so
// the program's own threads never look at the mapped file. It owns the mapping.

#include "layer/control/capture_state.hpp"
#include "trace/control_file.hpp"

namespace wr::layer {

class CaptureWriter;
class OutputFile;

class ControlPort {
 public:
  /// Joins the capture's control file, if there is one, and follows the order that stands.
  ControlPort(CaptureState& capture, const std::string& folder);

  /// Null if this process can't be controlled.
  trace::ControlSlot* slot() const { return slot_; }

  /// Call these as the worker starts and ends.
  void begin_serving();
  void end_serving();
  void serve(CaptureWriter& writer, OutputFile& file, int write_error);

 private:
  void follow_order();
  void follow_stop(CaptureWriter& writer);
  void publish();

  CaptureState& capture_;
  trace::ControlFile file_;
  trace::ControlSlot* slot_ = nullptr;

  uint64_t order_ = trace::Order{}.word();
  trace::RecordingState state_ = trace::RecordingState::recording;
  bool awaits_results_ = false;
  uint64_t ordered_ns_ = 0;
  uint64_t gpu_progress_ = 0;
  uint64_t progressed_ns_ = 0;
  uint64_t flushes_begun_ = 0;
  uint64_t flushed_pieces_ = 0;
};

}  // namespace wr::layer
