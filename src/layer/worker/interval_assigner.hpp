#pragma once

// Lists one submission's work. It is given the work and the timestamps in the order in which they run, and what lies
// between two timestamps gets their interval: alone, or as a batch. It runs on the worker, and owns the work that is
// waiting for its interval.

#include "layer/worker/message_table.hpp"
#include "layer/worker/pending_results.hpp"

namespace wr::layer {

class IntervalAssigner {
 public:
  struct Item {
    trace::Site site;  ///< `untimed` is why it has no stamps of its own.
    trace::BlobId state = 0;
    bool lost_details = false;
    uint64_t selectors = 0;
    std::vector<uint64_t> messages;  ///< Keys, for the MessageTable.
    uint32_t span_word = 0;
    uint64_t* id = nullptr;  ///< Where to put its id, if a measurement needs that.
  };

  /// `between_parts` may flush the writer.
  IntervalAssigner(trace::Writer& writer, MessageTable& messages, const trace::Settings& settings,
                   const Submission& submission, uint32_t queue, std::function<void()> between_parts);

  /// Returns a place for the id of each of the execution's own work items.
  std::span<uint64_t> add_decoded(const Execution& execution, const Execution& primary);
  void add(Item item);
  void add_unlisted(const trace::WorkCounts& work);
  void stamp(TimePoint point);
  bool has_open_interval() const { return open_stamp_.has_value(); }
  /// No interval reaches across this point.
  void cut();
  void open_frame_scope();
  /// A submission that the driver refused is not listed, but the frames that it would have begun are.
  PendingSubmission finish(bool ran);

  uint64_t frame() const { return frame_; }

 private:
  bool recorded() const { return submission_.recorded.contains(frame_); }
  void begin_part();
  void end_part();
  void next_frame();
  void settle();
  uint64_t write(Item& item);
  void write_untimed(Item& item);
  void write_members(TimePoint end);
  trace::Site batch_site() const;

  trace::Writer& writer_;
  MessageTable& messages_;
  const trace::Settings& settings_;
  const Submission& submission_;
  uint32_t queue_;
  std::function<void()> between_parts_;
  PendingSubmission pending_;

  uint64_t frame_;
  bool frame_has_shaders_;
  uint32_t deferred_frames_ = 0;
  std::optional<uint64_t> part_;

  std::optional<TimePoint> open_stamp_;
  Unavailable why_no_interval_ = Unavailable::none;
  std::vector<Item> members_;
  bool has_unlisted_ = false;
};

}  // namespace wr::layer
