#pragma once

// Writes the results of listed submissions as they arrive. Only the worker uses it, and it owns those submissions.

#include <deque>

#include "layer/events/event_queue.hpp"
#include "layer/record/recording.hpp"
#include "layer/worker/catalog.hpp"

namespace wr::layer {

/// A listed submission, and how to read its results when they come.
struct PendingSubmission {
  struct Part {
    uint64_t serial = 0;
    size_t intervals_end = 0;
  };
  /// An execution that has measurements to decode, or reports its progress.
  struct Decoded {
    std::shared_ptr<const Recording> recording;
    std::shared_ptr<const Recording> primary;
    uint32_t first_reservation = 0;
    std::vector<uint64_t> work_ids;
  };

  uint64_t id = 0;
  uint64_t submit_ns = 0;
  Unavailable untimed = Unavailable::none;
  std::shared_ptr<Results> results;
  std::vector<TimedWork> intervals;
  std::vector<Part> parts;
  std::vector<Decoded> decoded;
  std::vector<Reservation> reservations;
  Charge charge;
};

class PendingResults {
 public:
  PendingResults(trace::Writer& writer, const EventQueue& events) : writer_(writer), events_(events) {}

  void add(Catalog::Queue& queue, PendingSubmission submission);
  /// Calls `between` after each submission. Returns whether there was any.
  bool collect(const std::function<void()>& between);
  void let_copies_finish();
  bool empty() const { return queues_.empty(); }
  /// Of the submissions that have not finished.
  std::vector<trace::Progress> progress() const;

 private:
  void write(Catalog::Queue& queue, PendingSubmission& submission, Unavailable outcome);
  void write_part(Catalog::Queue& queue, const PendingSubmission& submission, uint64_t serial,
                  std::span<const TimedWork> stamps, uint64_t seen_ns);

  trace::Writer& writer_;
  const EventQueue& events_;
  std::map<Catalog::Queue*, std::deque<PendingSubmission>> queues_;
  std::vector<trace::Progress> lost_progress_;
  Intervals intervals_;
};

}  // namespace wr::layer
