#include "layer/submit/submission_builder.hpp"

#include <algorithm>

#include "layer/hooks/device.hpp"

namespace wr::layer {
namespace {

using trace::TimingMode;

constexpr VkDeviceSize kWord = sizeof(uint64_t);
constexpr uint64_t kBytesPerOwnCommandBuffer = 1024;
/// With slow waits, this many cost as much as a copy that does not wait.
constexpr uint32_t kFewStamps = 12;

}  // namespace

SubmissionBuilder::SubmissionBuilder(Device& device, Queue& queue)
    : device_(device),
      queue_(queue),
      settings_(device.profiler.settings),
      frame_(device.profiler.journal.frame()),
      recorded_(settings_.frames.contains(frame_) ||
                (device.profiler.matcher.has_frame_scope() && frame_ < settings_.frames.first)),
      labels_(queue.labels) {
  Budget& budget = device.profiler.budget;
  if (!budget.allows(Need::details)) queue.recycle();
  submission->queue = queue.id;
  submission->submit_ns = device.profiler.journal.now_ns();
  submission->charge = Charge(budget);
  flight.charge = Charge(budget);
  submission->untimed = device.driver.cannot_time(queue.family);
  if (!recorded_ || (settings_.timing == TimingMode::submit && !device.profiler.samples(frame_))) {
    submission->untimed = Unavailable::sampled_out;
  }
  if (budget.allows(Need::totals, sizeof(Submission))) {
    flight.results = submission->results = std::make_shared<Results>();
    flight.results->charge = Charge(budget, sizeof(Results));
  } else {
    submission->untimed = Unavailable::budget;
  }
}

SubmissionBuilder::InjectionPoint& SubmissionBuilder::glue_at(uint32_t position) {
  if (glue_.empty() || glue_.back().batch != batch_ || glue_.back().position != position)
    glue_.push_back({batch_, position});
  return glue_.back();
}

void SubmissionBuilder::add_execution(const std::shared_ptr<const Recording>& recording) {
  Execution& execution =
      submission->executions.emplace_back(Execution{recording, words_, static_cast<uint32_t>(submission->sets.size())});
  words_ += recording->first_dump_word();
  if (recording->damaged) submission->untimed = Unavailable::allocation_failed;
  if (recording->dump_patterns != 0 && submission->untimed == Unavailable::none && settings_.frames.contains(frame_)) {
    execution.dump_patterns =
        recording->dump_patterns & ~device_.profiler.dump_claims.taken.fetch_or(recording->dump_patterns);
    if (execution.dump_patterns != 0) {
      words_ += recording->dump_words;
      dump_words_ += recording->dump_words;
    }
  }
  if (flight.results) {
    const bool affordable = device_.profiler.budget.allows(Need::details, snapshot_bytes_);
    for (VkDescriptorSet set : recording->log.sets) {
      submission->sets.push_back(affordable ? device_.objects.snapshot(set, snapshot_bytes_)
                                            : SetSnapshot{Unavailable::budget});
    }
    if (recording->breadcrumb) {
      __atomic_store_n(recording->breadcrumb->words, 0, __ATOMIC_RELAXED);
      flight.results->watch_breadcrumb(recording->breadcrumb->words);
    }
  }
  stamps_ += recording->stamps();
  if (!recording->one_time && !(recorded_ && device_.profiler.samples(frame_))) reusable_stamps_ += recording->stamps();
  statistics_queries_ += recording->statistics_queries;
  barriers_ += recording->barriers_added;
  for (const auto& secondary : recording->secondaries) add_execution(secondary);
}

void SubmissionBuilder::follow_labels(const Recording& recording) {
  for (uint32_t i = 0; i < recording.unmatched_label_ends; ++i) unmatched_ends_ += labels_.commands.pop() ? 0 : 1;
  for (const std::string& name : recording.open_labels) {
    for (Label& label : labels_.commands.push(name, frame_)) leaked_.push_back(std::move(label));
  }
  labels_changed_ |= recording.unmatched_label_ends > 0 || !recording.open_labels.empty();
  for (const bool shaders_before : recording.frame_marks) {
    submission->frame_marks.push_back(std::exchange(submission->shaders_after_marks, false) || shaders_before);
  }
  submission->shaders_after_marks |= recording.shaders_after_marks;
}

bool SubmissionBuilder::needs_enclosing(const Recording& recording) const {
  if (recording.wants_enclosing) return true;
  // Only now is it known whether a label from outside the command buffer selects its work.
  const Matcher& matcher = device_.profiler.matcher;
  if (!recording.has_unselected_work || !matcher.asks_for_scopes()) return false;
  ScopePath outside(matcher);
  outside.reset(labels_, frame_);
  return outside.matches({}).selectors != 0;
}

void SubmissionBuilder::add_batch(std::span<const VkCommandBuffer> buffers, Room room, bool waits) {
  std::vector<Execution>& executions = submission->executions;
  const bool as_a_whole = settings_.timing == TimingMode::batch || settings_.timing == TimingMode::submit;
  const size_t first = executions.size();
  const size_t first_glue = glue_.size();
  size_t segment = first;
  size_t segment_glue = first_glue;
  glue_at(0);
  std::unordered_set<const Recording*> in_segment;
  std::optional<size_t> last;
  bool suspended = false;
  bool timed = false;

  for (uint32_t position = 0; position < buffers.size(); ++position) {
    const CommandBufferTracker* tracker = device_.trackers.find(buffers[position]);
    if (tracker == nullptr || !tracker->recording()) {
      ++device_.profiler.counters.lost_objects;
      continue;
    }
    const std::shared_ptr<const Recording> recording = tracker->recording();
    const size_t index = executions.size();
    if (recording->simultaneous && recording->first_dump_word() > 0 && !in_segment.insert(recording.get()).second) {
      // Its slots are about to be written again.
      glue_at(position).copies = {segment, index};
      glue_[segment_glue].resets = {segment, index};
      segment = index;
      segment_glue = glue_.size() - 1;
      in_segment = {recording.get()};
    }
    const bool enclosed = !as_a_whole && needs_enclosing(*recording);
    if (enclosed && !suspended) glue_at(position).opens = index;
    add_execution(recording);
    executions[index].labels = labels_;
    executions[index].starts_batch = index == first;
    timed |= recording->has_timed_work || (as_a_whole && needs_enclosing(*recording));
    suspended = recording->leaves_suspended.value_or(suspended);
    if (enclosed && !suspended) glue_at(position + 1).closes = index;

    flight.recordings.push_back(recording);
    add_to(submission->work, recording->work);
    follow_labels(*recording);
    if (recording->one_time) device_.profiler.saw_recorded_ahead(frame_ - recording->begun_in_frame);
    last = index;
  }

  // An interval goes on into the next batch, unless that would make it hold a wait for a semaphore.
  if (waits) joinable_.reset();
  const std::optional<size_t> joined = joinable_;
  if (last) joinable_.reset();
  if (last && room != Room::nowhere) {
    glue_at(static_cast<uint32_t>(buffers.size())).copies = {segment, executions.size()};
    glue_[segment_glue].resets = {segment, executions.size()};
    if (as_a_whole && timed) {
      if (joined) {
        glue_[*joined].closes.reset();
        executions[first].starts_batch = false;
      } else {
        glue_[first_glue].opens = first;
      }
      glue_.back().closes = last;
      joinable_ = glue_.size() - 1;
    }
    if (room == Room::only_before) submission->untimed = Unavailable::unwrappable_submit;
  } else {
    glue_.resize(first_glue);
  }
  ++batch_;
}

bool SubmissionBuilder::has_queries(Executions range) const {
  const auto some = std::span(submission->executions).subspan(range.first, range.end - range.first);
  return std::ranges::any_of(
      some, [](const Execution& at) { return at.recording->first_dump_word() > 0 || at.dump_patterns != 0; });
}

void SubmissionBuilder::claim_memory() {
  Budget& budget = device_.profiler.budget;
  submission->charge.add(sizeof(Submission) + submission->executions.capacity() * sizeof(Execution) +
                         submission->sets.capacity() * sizeof(SetSnapshot) + snapshot_bytes_);
  flight.charge.add(sizeof(InFlightSubmission) + flight.recordings.capacity() * sizeof(flight.recordings[0]));
  if (submission->untimed != Unavailable::none) return;

  size_t own_stamps = 0;
  for (const InjectionPoint& glue : glue_) own_stamps += (glue.opens ? 1 : 0) + (glue.closes ? 1 : 0);
  submission->first_own_stamp = words_;
  const uint64_t words = words_ + own_stamps;
  if (words == 1 && !has_queries({0, submission->executions.size()})) return;
  // The slice, and the copy of it. Dumps have a limit of their own.
  if (!flight.results->charge.try_add(Need::totals, 2 * (words - dump_words_) * kWord)) {
    submission->untimed = Unavailable::budget;
    return;
  }
  if (own_stamps > 0)
    flight.own_stamps = std::make_unique<Queries>(device_.query_pools, budget, QueryKind::timestamp, Need::totals);
  while (own_slots_.size() < own_stamps) {
    const Measured<QueryRange> slot = flight.own_stamps->next(1);
    if (const auto* why = std::get_if<Unavailable>(&slot)) {
      submission->untimed = *why;
      return;
    }
    own_slots_.push_back(std::get<QueryRange>(slot));
  }
  flight.slice = queue_.readback->take(words * kWord);
  if (!flight.slice) submission->untimed = Unavailable::allocation_failed;
  words_ = words;
}

bool SubmissionBuilder::record_glue(std::vector<Insertion>& insertions) {
  const bool lasting = !settings_.indirect && settings_.dump.empty() && words_ * kWord <= HostMemory::kLargestKept;
  bool complete = true;
  for (const InjectionPoint& glue : glue_) {
    const bool last = &glue == &glue_.back();
    const bool reads = flight.slice && (glue.opens || glue.closes || has_queries(glue.copies) || last);
    if (!reads && !has_queries(glue.resets)) continue;
    InjectedCommandBuffer commands = queue_.commands.take(script_of(glue, insertions.empty(), last), lasting);
    complete &= commands.handle != nullptr;
    if (commands.handle == nullptr) continue;
    insertions.push_back({glue.batch, glue.position, commands.handle});
    flight.own_commands.push_back(std::move(commands));
  }
  return complete;
}

std::vector<SubmissionBuilder::Insertion> SubmissionBuilder::record() {
  const OwnCalls own;
  if (device_.short_of_commands) device_.short_of_commands = !queue_.commands.can_record();
  claim_memory();
  std::vector<Insertion> insertions;
  if (!record_glue(insertions)) {
    // A copy would wait for ever for a stamp that a missing command buffer was to write. The program's command buffers
    // already hold stamps, though, and those still need their resets.
    queue_.reclaim(flight);
    queue_.recycle();
    flight.slice.reset();
    insertions.clear();
    own_stamps_written_ = 0;
    if (submission->untimed == Unavailable::none) submission->untimed = Unavailable::allocation_failed;
    if (!record_glue(insertions)) device_.short_of_commands = true;
  }
  stamps_ += own_stamps_written_;
  flight.charge.add(insertions.size() * kBytesPerOwnCommandBuffer);
  if (flight.slice) {
    flight.results->expect({flight.slice->words, words_});
    submission->calibration = device_.calibrate();
  }
  return insertions;
}

void SubmissionBuilder::stamp(InjectedCommands& script, std::optional<uint32_t>& index) {
  index = own_stamps_written_++;
  script.emplace_back(step::Stamp{own_slots_[*index]});
}

InjectedCommands SubmissionBuilder::script_of(const InjectionPoint& glue, bool first, bool last) {
  constexpr size_t kUsualSteps = 8;
  InjectedCommands script;
  script.reserve(kUsualSteps);
  std::vector<Execution>& executions = submission->executions;
  const bool reads = flight.slice != nullptr;
  if (reads && first && flight.own_stamps) flight.own_stamps->reset(script);
  if (reads && glue.closes) stamp(script, executions[*glue.closes].stamp_after);
  for (size_t at = glue.copies.first; reads && at < glue.copies.end; ++at) copy(executions[at], script);
  for (size_t at = glue.resets.first; at < glue.resets.end; ++at) {
    for (const Queries& queries : executions[at].recording->queries) queries.reset(script);
  }
  if (reads && glue.opens) stamp(script, executions[*glue.opens].stamp_before);
  if (reads && last) finish_copies(script);
  return script;
}

step::Place SubmissionBuilder::place_of(uint64_t word) const {
  return {flight.slice->buffer, flight.slice->offset + word * kWord};
}

void SubmissionBuilder::copy(const Execution& execution, InjectedCommands& script) const {
  const Recording& recording = *execution.recording;
  VkQueryResultFlags stamps_wait = VK_QUERY_RESULT_WAIT_BIT;
  // The barrier could hide one of the program's hazards from validation.
  if (device_.driver.families[queue_.family].slow_query_waits && recording.stamps() > kFewStamps &&
      !settings_.validates()) {
    stamps_wait = 0;
    std::fill_n(flight.slice->words + execution.first_word, recording.stamps(), Results::kUnwritten);
    script.emplace_back(step::Drain{});
  }
  for (size_t index = 0; index < kQueryKinds; ++index) {
    const auto kind = static_cast<QueryKind>(index);
    recording.queries[index].copy(
        script, place_of(execution.first_word + recording.first_word(kind)),
        kind == QueryKind::timestamp ? stamps_wait : VkQueryResultFlags{VK_QUERY_RESULT_WAIT_BIT});
  }

  // The recording's scratch memory is overwritten each time that it runs.
  const auto keep = [&](const Slice& scratch, uint64_t word, VkDeviceSize bytes) {
    const step::Place from{scratch.buffer, scratch.offset};
    script.emplace_back(step::Publish{from, bytes, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT});
    script.emplace_back(step::CopyBytes{from, place_of(execution.first_word + word), bytes});
    script.emplace_back(step::Publish{from, bytes, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT});
  };
  for (const auto& copy : recording.arguments)
    keep(*copy->scratch, recording.first_argument_word() + copy->first_word, copy->bytes());
  for (const DumpCopy& dump : recording.dumps) {
    if (dump.scratch && execution.dump_patterns != 0)
      keep(*dump.scratch, recording.first_dump_word() + dump.first_word, dump.record.size);
  }
}

void SubmissionBuilder::finish_copies(InjectedCommands& script) const {
  if (flight.own_stamps) flight.own_stamps->copy(script, place_of(submission->first_own_stamp));
  script.emplace_back(step::Publish{place_of(0), flight.slice->size,
                                    VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                    VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT});
  script.emplace_back(step::SetMarker{place_of(0)});
  script.emplace_back(step::Publish{place_of(0), kWord, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
}

void SubmissionBuilder::commit() {
  Counters& counters = device_.profiler.counters;
  for (const auto& [counter, count] : {std::pair(&counters.timestamps_written, stamps_),
                                       {&counters.reusable_stamped, reusable_stamps_},
                                       {&counters.statistics_queries, statistics_queries_},
                                       {&counters.barriers_added, barriers_},
                                       {&counters.unmatched_label_ends, unmatched_ends_}}) {
    if (count > 0) *counter += count;
  }
  if (!labels_changed_) return;
  queue_.labels = labels_;
  device_.profiler.journal.post(event::LabelsChanged{queue_.id, labels_, std::move(leaked_)});
}

}  // namespace wr::layer
