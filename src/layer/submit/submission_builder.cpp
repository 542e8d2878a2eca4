#include "layer/submit/submission_builder.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

using trace::TimingMode;

constexpr VkDeviceSize kWord = sizeof(uint64_t);
constexpr uint64_t kBytesPerOwnCommandBuffer = 1024;

}  // namespace

SubmissionBuilder::SubmissionBuilder(DeviceState& device, Queue& queue, std::pmr::memory_resource* memory)
    : frame(device.capture.frames.frame()),
      host_signals(memory),
      insertions(memory),
      device_(device),
      capture_(device.capture),
      queue_(queue),
      memory_(memory),
      infos_(memory),
      facts_(memory),
      primaries_(memory),
      labels_(queue.labels),
      own_slots_(memory) {}

void SubmissionBuilder::add_primary(uint32_t position, const std::shared_ptr<Recording>& recording) {
  primaries_.push_back({&recording});
  facts_.push_back({.info = static_cast<uint32_t>(infos_.size() - 1),
                    .position = position,
                    .has_timed_work = recording->has_timed_work,
                    .leaves_suspended = recording->leaves_suspended});
  add_to(submitted.work, recording->work);
  submitted.marks.append(recording->frame_marks);
  host_signals.insert(host_signals.end(), recording->signals.begin(), recording->signals.end());
  has_measurements_ |= recording->has_measurements;
  runs_once_ &= recording->one_time && !recording->has_reusable_secondary;
  damaged_ |= recording->damaged;
  if (recording->one_time) capture_.window.saw_recorded_ahead(frame - recording->begun_in_frame);
}

void SubmissionBuilder::begin_submission() {
  Budget& budget = capture_.budget;
  if (!budget.allows(Need::details)) queue_.recycle();
  submission = std::make_unique<Submission>();
  submission->queue = queue_.id;
  submission->submit_ns = capture_.events.now_ns();
  submission->charge = Charge(budget);
  flight.charge = Charge(budget);

  Unavailable& untimed = submission->untimed = device_.driver.cannot_time(queue_.family);
  const bool sampled_out = capture_.settings.timing == TimingMode::submit && !capture_.window.samples(frame);
  if (!capture_.window.records(frame) || sampled_out) untimed = Unavailable::sampled_out;
  if (damaged_) untimed = Unavailable::allocation_failed;
  for (const PrimaryFacts& primary : facts_) {
    if (infos_[primary.info].room == Room::only_before) untimed = Unavailable::unwrappable_submit;
  }
  if (budget.allows(Need::totals, sizeof(Submission))) {
    flight.results = submission->results = std::make_shared<Results>();
    flight.results->charge = Charge(budget, sizeof(Results));
  } else {
    untimed = Unavailable::budget;
  }
}

void SubmissionBuilder::add_execution(const std::shared_ptr<const Recording>& recording) {
  ReadbackLayout& layout = submission->layout;
  submission->executions.push_back({recording, static_cast<uint32_t>(layout.reservations.size())});
  const ExecutionFacts facts{submission->untimed == Unavailable::none, capture_.window.contains(frame)};
  for (const auto& measurement : recording->measurements) {
    Reservation& reservation = layout.reservations.emplace_back(measurement->reserve(facts));
    reservation.first_word = layout.reserve(reservation.words);
  }
  if (flight.results && recording->progress != nullptr) {
    __atomic_store_n(recording->progress, 0, __ATOMIC_RELAXED);
    flight.results->watch_breadcrumb(recording->progress);
  }

  if (device_.driver.descriptor_buffers && facts.in_recorded_frame)
    device_.descriptor_buffers.read_sets(recording->log, submission->buffer_sets);

  stamps_ += recording->stamps;
  if (!recording->one_time && !(capture_.window.records(frame) && capture_.window.samples(frame)))
    reusable_stamps_ += recording->stamps;
  statistics_queries_ += recording->statistics_queries;
  barriers_ += recording->barriers_added;
  for (const auto& secondary : recording->secondaries) add_execution(secondary);
}

void SubmissionBuilder::follow_labels(const Recording& recording) {
  for (uint32_t i = 0; i < recording.unmatched_label_ends; ++i) unmatched_ends_ += labels_.commands.pop() ? 0 : 1;
  for (const std::string& name : recording.open_labels) {
    for (Label& label : labels_.commands.push(name, frame)) leaked_.push_back(std::move(label));
  }
  labels_changed_ |= recording.unmatched_label_ends > 0 || !recording.open_labels.empty();
}

bool SubmissionBuilder::needs_enclosing(const Recording& recording) const {
  if (recording.wants_enclosing) return true;
  // Only now is it known whether a label from outside the command buffer selects its work.
  if (!recording.has_unselected_work || !capture_.matcher.asks_for_scopes()) return false;
  ScopePath outside(capture_.matcher);
  outside.reset(labels_, frame);
  return outside.matches({}).selectors != 0;
}

void SubmissionBuilder::build(bool signals) {
  if (!has_measurements_ && !capture_.window.may_record(frame)) {
    for (const Primary& primary : primaries_) follow_labels(**primary.recording);
    return carry_ahead();
  }

  // The last execution of a reusable command buffer has ended, on any queue, and its timestamps are about to be reset.
  if (queue_.is_read_by_host && !runs_once_) device_.transfer_queues.read_before_reset(queue_);
  begin_submission();
  for (size_t index = 0; index < primaries_.size(); ++index) {
    const std::shared_ptr<Recording>& recording = *primaries_[index].recording;
    const size_t first = primaries_[index].first_execution = submission->executions.size();
    const uint64_t words_before = submission->layout.words;
    facts_[index].needs_enclosing = needs_enclosing(*recording);
    add_execution(recording);
    submission->executions[first].labels = labels_;
    if (recording->simultaneous && submission->layout.words > words_before) facts_[index].slots = recording.get();
    follow_labels(*recording);
  }

  const trace::Settings& settings = capture_.settings;
  const SubmitPlan plan = plan_submit(
      infos_, facts_, settings.timing == TimingMode::batch || settings.timing == TimingMode::submit, memory_);
  for (const size_t primary : plan.cuts)
    submission->executions[primaries_[primary].first_execution].cuts_interval = true;
  claim_memory(plan);

  // Those who look for a fault need each submission's own result, and a later submission may not overwrite this one's.
  const bool admitted = queue_.postponed.admits(signals || !host_signals.empty(), submission->submit_ns);
  const bool diagnoses = settings.validates() || settings.breadcrumbs || settings.indirect || !settings.dump.empty() ||
                         !settings.extract.empty();
  const bool is_small = submission->layout.words * kWord <= HostMemory::kLargestKept;
  const bool can_wait = runs_once_ && !diagnoses && is_small && !queue_.is_read_by_host;
  // A driver may block a submit call that follows one which waits for a semaphore.
  trails = signals && queue_.postponed.may_trail(queue_.launched() + 1, queue_.awaited()) && can_wait &&
           std::ranges::none_of(infos_, &SubmitInfoFacts::waits);
  const bool postpone = (admitted || trails) && flight.slice && can_wait;
  inject(plan, postpone, !postpone && !trails && (!admitted || flight.slice));
}

std::span<Execution> SubmissionBuilder::executions_of(Primaries primaries) const {
  const auto start_of = [this](size_t primary) {
    return primary < primaries_.size() ? primaries_[primary].first_execution : submission->executions.size();
  };
  return std::span(submission->executions).first(start_of(primaries.end)).subspan(start_of(primaries.first));
}

void SubmissionBuilder::claim_memory(const SubmitPlan& plan) {
  ReadbackLayout& layout = submission->layout;
  submission->charge.add(sizeof(Submission) + submission->executions.capacity() * sizeof(Execution) +
                         layout.reservations.capacity() * sizeof(Reservation));
  flight.charge.add(sizeof(InFlightSubmission) + flight.recordings.capacity() * sizeof(flight.recordings[0]));
  if (submission->untimed != Unavailable::none) return;

  size_t own_stamps = 0;
  for (const InjectionPoint& point : plan.points) own_stamps += (point.opens ? 1 : 0) + (point.closes ? 1 : 0);
  first_own_stamp_ = layout.reserve(own_stamps);
  if (layout.words == 1 || plan.points.empty()) return;
  // The slice, and the host's copy of it.
  if (layout.words > UINT32_MAX || !flight.results->charge.try_add(Need::totals, 2 * layout.words * kWord)) {
    submission->untimed = Unavailable::budget;
    return;
  }
  if (own_stamps > 0)
    flight.own_stamps = std::make_unique<Queries>(device_.query_pools, QueryKind::timestamp, Need::totals);
  while (own_slots_.size() < own_stamps) {
    const Measured<QueryRange> slot = flight.own_stamps->next(1);
    if (const auto* why = std::get_if<Unavailable>(&slot)) {
      submission->untimed = *why;
      return;
    }
    own_slots_.push_back(std::get<QueryRange>(slot));
  }
  flight.slice = queue_.readback->take(layout.words * kWord);
  if (!flight.slice) submission->untimed = Unavailable::allocation_failed;
}

void SubmissionBuilder::inject(const SubmitPlan& plan, bool may_postpone, bool must_carry) {
  const OwnCalls own;
  if (device_.short_of_commands) device_.short_of_commands = !queue_.commands.can_record();
  // The earlier results may not come behind a wait, nor behind a signal that the program could act on.
  const bool carry_last = must_carry && flight.slice && infos_.size() == 1 && !infos_[0].waits && host_signals.empty();
  if (!record_points(plan, may_postpone, carry_last)) {
    // A copy would wait for ever for a timestamp that a missing command buffer was to write. The program's command
    // buffers already hold timestamps, though, and those still need their resets.
    ++capture_.counters.lost_readbacks;
    queue_.reclaim(flight);
    queue_.recycle();
    flight.slice.reset();
    flight.host_readback = {};
    insertions.clear();
    own_stamps_written_ = 0;
    postponed_ = {};
    carries_ = false;
    if (submission->untimed == Unavailable::none) submission->untimed = Unavailable::allocation_failed;
    if (!record_points(plan, false, false)) device_.short_of_commands = true;
  }
  if (must_carry && !carries_) carry_ahead();
  stamps_ += own_stamps_written_;
  flight.charge.add(insertions.size() * kBytesPerOwnCommandBuffer);
  if (flight.slice) flight.results->expect({flight.slice->words, submission->layout.words});
}

void SubmissionBuilder::carry_ahead() {
  if (queue_.postponed.commands().empty()) return;
  const OwnCalls own;
  leading = record(queue_.postponed.commands());
  carries_ = leading != nullptr;
  if (!carries_) queue_.give_up_postponed(Unavailable::allocation_failed);
}

VkCommandBuffer SubmissionBuilder::record(InjectedCommands commands) {
  // Large slices and scratch memory are destroyed after their use, so commands that name them can't be used again.
  const bool lasting = !capture_.settings.indirect && capture_.settings.dump.empty() &&
                       capture_.settings.extract.empty() &&
                       (!flight.slice || flight.slice->size <= HostMemory::kLargestKept);
  InjectedCommandBuffer buffer = queue_.commands.take(std::move(commands), lasting);
  return buffer.handle == nullptr ? nullptr : flight.own_commands.emplace_back(std::move(buffer)).handle;
}

bool SubmissionBuilder::record_points(const SubmitPlan& plan, bool postpone, bool carry) {
  if (!flight.slice && !has_measurements_) return true;
  const bool may_run_elsewhere = !runs_once_ && has_measurements_ && device_.driver.families[queue_.family].queues > 1;
  bool complete = true;
  for (const InjectionPoint& point : plan.points) {
    const bool is_last = &point == &plan.points.back();
    InjectedCommands commands = commands_at(point, &point == &plan.points.front());
    if (is_last && postpone) {
      postponed_ = readback_at(point, true, true);
    } else if (flight.slice) {
      commands.append(readback_at(point, is_last, false));
    }
    if (is_last && carry && !queue_.postponed.commands().empty()) {
      commands.append(queue_.postponed.commands());
      carries_ = true;
    }
    if (queue_.is_read_by_host) flight.host_readback.take_over(device_.driver, commands, flight.slice.get());
    if (commands.empty()) continue;
    VkCommandBuffer recorded = record(std::move(commands));
    complete &= recorded != nullptr;
    if (recorded != nullptr) insertions.push_back({point.info, point.position, recorded, may_run_elsewhere});
  }
  return complete;
}

InjectedCommands SubmissionBuilder::commands_at(const InjectionPoint& point, bool is_first) {
  InjectedCommands commands;
  const auto stamp = [&](Phase phase, size_t primary, std::optional<uint64_t> Execution::*word) {
    submission->executions[primaries_[primary].first_execution].*word = first_own_stamp_ + own_stamps_written_;
    commands.add(phase, step::Stamp{own_slots_[own_stamps_written_++]});
  };
  if (flight.slice) {
    if (is_first && flight.own_stamps) flight.own_stamps->reset(commands, Phase::reset_own_stamps);
    if (point.closes) stamp(Phase::closing_stamp, *point.closes, &Execution::stamp_after);
    if (point.opens) stamp(Phase::opening_stamp, *point.opens, &Execution::stamp_before);
  }
  for (const Execution& execution : executions_of(point.resets)) {
    for (const auto& measurement : execution.recording->measurements) measurement->plan_reset(commands);
  }
  return commands;
}

step::Place SubmissionBuilder::place_of(uint64_t word) const {
  return {flight.slice->buffer, flight.slice->offset + word * kWord};
}

InjectedCommands SubmissionBuilder::readback_at(const InjectionPoint& point, bool is_last, bool is_postponed) const {
  InjectedCommands commands;
  const auto target_at = [&](uint64_t word, uint64_t tag) {
    return ReadbackTarget{place_of(word), flight.slice->words + word, tag, is_postponed};
  };
  for (const Execution& execution : executions_of(point.copies)) {
    const Reservation* reservation = submission->layout.reservations.data() + execution.first_reservation;
    for (const auto& measurement : execution.recording->measurements) {
      if (reservation->words > 0)
        measurement->plan_readback(target_at(reservation->first_word, reservation->tag), commands);
      ++reservation;
    }
  }
  if (!is_last) return commands;

  if (flight.own_stamps)
    copy_timestamps(*flight.own_stamps, target_at(first_own_stamp_, 0), device_.has_slow_query_waits(queue_.family),
                    commands);
  commands.add(Phase::before_marker, step::Barrier{place_of(0), flight.slice->size, step::kTransferWrite,
                                                   step::kTransferWrite | step::kHostRead});
  commands.add(Phase::marker, step::Fill{place_of(0), sizeof(uint32_t), 1});
  commands.add(Phase::after_marker, step::Barrier{place_of(0), kWord, step::kTransferWrite, step::kHostRead});
  return commands;
}

void SubmissionBuilder::commit(uint64_t serial) {
  if (carries_) queue_.carry_postponed(serial);
  if (postpones()) queue_.postponed.add(serial, postponed_);
  Counters& counters = capture_.counters;
  for (const auto& [counter, count] : {std::pair(&counters.timestamps_written, stamps_),
                                       {&counters.reusable_stamped, reusable_stamps_},
                                       {&counters.statistics_queries, statistics_queries_},
                                       {&counters.barriers_added, barriers_},
                                       {&counters.unmatched_label_ends, unmatched_ends_}}) {
    if (count > 0) *counter += count;
  }
  if (!labels_changed_) return;
  queue_.labels = labels_;
  capture_.events.post(event::LabelsChanged{queue_.id, labels_, std::move(leaked_)});
}

}  // namespace wr::layer
