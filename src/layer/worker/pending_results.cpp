#include "layer/worker/pending_results.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

std::optional<trace::Progress> progress_of(const PendingSubmission& submission) {
  const std::vector<uint32_t> crumbs = submission.results->breadcrumbs();
  if (crumbs.empty()) return std::nullopt;
  trace::Progress progress{submission.id};
  size_t next = 0;
  for (const PendingSubmission::Decoded& execution : submission.decoded) {
    if (execution.recording->progress == nullptr) continue;
    const uint32_t finished = crumbs[next++];
    if (finished == 0 || finished > execution.work_ids.size() ||
        execution.work_ids[finished - 1] == ResultView::kUnlisted)
      continue;
    progress.finished_below = std::max(progress.finished_below, execution.work_ids[finished - 1] + 1);
  }
  return progress;
}

/// Gives each measurement its part of `words`, which is empty if they are missing or have not come yet.
void call_measurements(const PendingSubmission& submission, Unavailable missing, std::span<const uint64_t> words,
                       void (Measurement::*method)(const ResultView&, trace::Writer&) const, trace::Writer& writer) {
  for (const PendingSubmission::Decoded& execution : submission.decoded) {
    const Reservation* reservation = submission.reservations.data() + execution.first_reservation;
    for (const auto& measurement : execution.recording->measurements) {
      const auto own = words.empty() ? words : words.subspan(reservation->first_word, reservation->words);
      if (measurement->decodes())
        (*measurement.*method)({missing, own, reservation->tag, execution.work_ids, *execution.primary}, writer);
      ++reservation;
    }
  }
}

}  // namespace

void PendingResults::add(Catalog::Queue& queue, PendingSubmission submission) {
  submission.charge.add(sizeof submission + submission.intervals.capacity() * sizeof(TimedWork) +
                        submission.reservations.capacity() * sizeof(Reservation));
  call_measurements(submission, Unavailable::unfinished, {}, &Measurement::on_listed, writer_);
  queues_[&queue].push_back(std::move(submission));
}

bool PendingResults::collect(const std::function<void()>& between) {
  bool any = false;
  for (auto& [queue, submissions] : queues_) {
    while (!submissions.empty()) {
      // A marker also vouches for the submissions before it that have none.
      auto decided = submissions.begin();
      while (decided + 1 != submissions.end() && !decided->results->has_marker() && !decided->results->poll())
        ++decided;
      const std::optional<Unavailable> outcome = decided->results->poll();
      if (!outcome || (decided != submissions.begin() && *outcome != Unavailable::none)) break;
      for (auto count = decided - submissions.begin() + 1; count > 0; --count) {
        Results& results = *submissions.front().results;
        results.finish();
        write(*queue, submissions.front(), results.poll().value_or(Unavailable::unfinished));
        submissions.pop_front();
        between();
      }
      any = true;
    }
  }
  std::erase_if(queues_, [](const auto& entry) { return entry.second.empty(); });
  return any;
}

void PendingResults::let_copies_finish() {
  int steps_left = Results::kStepsAtEnd;
  for (const auto& [queue, submissions] : queues_) {
    for (const PendingSubmission& submission : submissions) submission.results->let_copy_finish(steps_left);
  }
}

void PendingResults::write(Catalog::Queue& queue, PendingSubmission& submission, Unavailable outcome) {
  if (outcome == Unavailable::device_lost || outcome == Unavailable::unfinished) {
    if (const auto progress = progress_of(submission)) lost_progress_.push_back(*progress);
    if (outcome == Unavailable::unfinished) return;
  }
  // Rounded up, so that neighbours repeat it and it compresses.
  const uint64_t seen_ns = events_.now_ns() | ((uint64_t{1} << 20) - 1);
  size_t first = 0;
  for (const PendingSubmission::Part& part : submission.parts) {
    const auto stamps = std::span(submission.intervals).subspan(first, part.intervals_end - first);
    first = part.intervals_end;
    if (outcome == Unavailable::none) {
      write_part(queue, submission, part.serial, stamps, seen_ns);
    } else {
      writer_.add_result(part.serial, outcome, submission.submit_ns, {}, seen_ns);
    }
  }
  const Unavailable missing = submission.untimed != Unavailable::none ? submission.untimed : outcome;
  call_measurements(submission, missing, submission.results->words(), &Measurement::decode, writer_);
}

void PendingResults::write_part(Catalog::Queue& queue, const PendingSubmission& submission, uint64_t serial,
                                std::span<const TimedWork> stamps, uint64_t seen_ns) {
  if (stamps.empty()) return writer_.add_result(serial, Unavailable::none, submission.submit_ns, {}, seen_ns);
  const Ticks ticks(queue.record.timestamp_valid_bits);
  DeviceClock& clock = queue.device->clock;
  if (!find_intervals(stamps, submission.results->words(), ticks, clock.period_ns(), queue.last_ticks, intervals_))
    return writer_.add_result(serial, Unavailable::bad_timestamps, submission.submit_ns, {}, seen_ns);
  for (uint64_t i = 0; i < intervals_.wrapped; ++i)
    writer_.running_totals().count_unclocked(Unavailable::clock_wrapped);
  if (!intervals_.ticks)
    return writer_.add_result(serial, Unavailable::none, std::max(submission.submit_ns, queue.busy_until_ns),
                              intervals_.list, seen_ns);
  queue.last_ticks = intervals_.ticks;
  const uint64_t origin_ns = clock.place(intervals_, ticks, submission.submit_ns, queue.busy_until_ns);
  writer_.add_result(serial, Unavailable::none, origin_ns, intervals_.list, seen_ns);
}

std::vector<trace::Progress> PendingResults::progress() const {
  std::vector<trace::Progress> all = lost_progress_;
  for (const auto& [queue, submissions] : queues_) {
    if (const auto progress = progress_of(submissions.front())) all.push_back(*progress);
  }
  return all;
}

}  // namespace wr::layer
