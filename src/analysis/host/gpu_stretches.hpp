#pragma once

// The device's side of the wall time: when any queue had a submission under way, and where frames end, both in order
// of time. It reads one block ahead, so its memory does not grow with the capture.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::analysis {

using trace::TimeExtent;

/// From a submission's first work to its last. Submissions that overlap share stretches, and stretches never overlap.
struct GpuStretch {
  TimeExtent extent;
  std::vector<TimeExtent> work;     ///< In order, and apart from each other.
  std::vector<TimeExtent> untimed;  ///< The same, of when work without a time may have run.

  // Of the submission that begins it.
  int64_t submit_ns = 0;
  trace::Awaits awaits = trace::Awaits::unknown;
  uint32_t first_pipeline = trace::kNone;
  std::string first_command;  ///< Only without a pipeline.
};

struct BusyParts {
  int64_t work_ns = 0;
  int64_t untimed_ns = 0;
  int64_t gap_ns = 0;
};
/// How a part of the stretch divides.
BusyParts busy_parts(const GpuStretch& stretch, TimeExtent within);

struct FrameMark {
  uint64_t frame = 0;
  int64_t end_ns = 0;
  bool is_whole = true;  ///< Not if it was sampled out, never finished, or lost work.
  /// It is the capture's last, ran no shader, and was ended only by the program's exit.
  bool is_shutdown = false;
};

class GpuStretches {
 public:
  GpuStretches(const trace::Capture& capture, const FrameRange& frames, bool is_aligned);

  /// Null after the last. `marks` then has every frame that ends before this stretch does.
  const GpuStretch* peek();
  void pop() { next_.reset(); }
  std::deque<FrameMark>& marks() { return marks_; }
  /// Why the last work without a time had none.
  Unavailable why_untimed() const { return why_untimed_; }

 private:
  struct QueueEnd {
    int64_t end_ns = 0;  ///< Of its timed work.
    int64_t lag_ns = 0;  ///< Of its clock, behind the host's.
    std::optional<uint64_t> submission;
  };

  void read_block();
  void make_up_for_lag();
  std::vector<int64_t> finish_bounds() const;
  void add_part(const trace::BlockPart& part, int64_t finished_by_ns);
  void add_mark(const trace::FrameEnd& end);
  void push(GpuStretch stretch);
  GpuStretch take_earliest();

  const trace::Capture& capture_;
  bool is_aligned_;
  size_t next_block_ = 0;
  size_t end_block_ = 0;
  trace::WorkBlock block_;
  int64_t complete_until_ns_ = INT64_MIN;  ///< No unread work begins earlier.
  std::vector<GpuStretch> waiting_;        ///< A heap, with the earliest on top.
  std::optional<GpuStretch> next_;
  std::map<uint32_t, QueueEnd> queues_;
  int64_t last_end_ns_ = 0;
  Unavailable why_untimed_ = Unavailable::none;

  std::deque<FrameMark> marks_;
  std::optional<FrameMark> open_frame_;
  std::optional<uint64_t> last_frame_;
  int64_t last_mark_ns_ = 0;
};

}  // namespace wr::analysis
