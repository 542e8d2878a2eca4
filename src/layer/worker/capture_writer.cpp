#include "layer/worker/capture_writer.hpp"

#include <unistd.h>

#include "layer/base/thread.hpp"
#include "layer/worker/log_interpreter.hpp"
#include "trace/file.hpp"
#include "trace/version.hpp"

namespace wr::layer {
namespace {

/// With the CaptureThread's period, this keeps what a sudden death loses under 250 ms.
constexpr uint64_t kFlushAfterNs = 150'000'000;
/// While nothing is recorded, only shaders and allocations come, and a program may stay paused for days.
constexpr uint64_t kPausedFlushAfterNs = 10'000'000'000;
/// A submit call that takes longer has its work listed, in case it never returns.
constexpr uint64_t kSubmitPatienceNs = 50'000'000;

trace::Program this_program(const trace::Settings& settings) {
  trace::Program program{.pid = static_cast<uint32_t>(getpid()),
                         .started_unix_ns = clock_ns(CLOCK_REALTIME),
                         .layer_version = std::string(version()),
                         .settings = settings,
                         .has_host_records = true};
  std::array<char, 4096> path{};
  if (readlink("/proc/self/exe", path.data(), path.size() - 1) > 0) program.path = path.data();
  const std::string words = File::contents("/proc/self/cmdline");
  for (size_t end = words.find('\0'); end != std::string::npos && end + 1 < words.size();
       end = words.find('\0', end + 1)) {
    program.arguments.emplace_back(words.c_str() + end + 1);
  }
  return program;
}

}  // namespace

CaptureWriter::CaptureWriter(CaptureState& capture, Sink& sink, Ring* ring)
    : capture_(capture),
      sink_(sink),
      ring_(ring),
      writer_tables_(
          Charge::lasting(capture.budget, std::min<uint64_t>(trace::kFullTableBytes, capture.budget.limit() / 8))),
      writer_([&sink](std::string bytes) { sink.append(std::move(bytes)); }, this_program(capture.settings),
              writer_tables_.bytes()) {}

void CaptureWriter::apply(event::ShaderCreated& event) {
  if (ring_ == nullptr) return writer_.add_shader(event.id, event.code);
  ring_->add_shader(event.id, std::move(event.code), std::move(event.module), std::move(event.charge));
}

/// Each recording brings its own state, so that it can be saved without the earlier ones.
void CaptureWriter::apply(event::RecordingStarted& event) {
  paused_until_frame_ = event.asked_in_frame;
  writer_.running_totals().begin_at(event.first_frame);
  ++writer_.running_totals().totals().starts;
  catalog_.forget_blobs();
  flush();
}

void CaptureWriter::apply(event::Submitted& event) {
  ++gpu_progress_;
  Submission& submission = *event.submission;
  Catalog::Queue& queue = catalog_.queue(submission.queue);
  if (submission.calibration)
    queue.device->clock.calibrate(*submission.calibration, Ticks(queue.record.timestamp_valid_bits));
  const bool ran = submission.results->fate != Results::Fate::refused;
  IntervalAssigner assigner(writer_, messages_, capture_.settings, submission, queue.index, [this] { flush(); });
  if (ran)
    LogInterpreter({writer_, catalog_, *queue.device->objects, states_, capture_.matcher, paused_until_frame_},
                   submission, assigner)
        .run();
  PendingSubmission listed = assigner.finish(ran);
  listed.reservations = std::move(submission.layout.reservations);
  if (ran) pending_.add(queue, std::move(listed));
}

void CaptureWriter::apply_descriptors_before(uint64_t order) {
  capture_.descriptors.read_before(order, [this](const DescriptorFact& fact) {
    progress_.store(progress_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    Catalog::DeviceObjects* objects = catalog_.objects_of(fact.device);
    if (objects == nullptr) return;
    bool lost = true;
    // A set that an exception leaves half changed must not be shown as if it were whole.
    if (!capture_.guarded([&] { lost = objects->sets.apply(fact); })) objects->sets.lose({true});
    if (lost) ++capture_.counters.lost_objects;
  });
}

bool CaptureWriter::must_wait_for(const event::Event& event) const {
  const auto* submitted = std::get_if<event::Submitted>(&event);
  return submitted != nullptr && submitted->submission->results->fate == Results::Fate::submitting &&
         capture_.events.now_ns() < submitted->submission->submit_ns + kSubmitPatienceNs;
}

bool CaptureWriter::apply_events(bool hurry) {
  for (; next_event_ < taken_.entries.size(); ++next_event_) {
    EventQueue::Entry& entry = taken_.entries[next_event_];
    apply_descriptors_before(entry.order);
    if (!hurry && must_wait_for(entry.event)) return false;
    note_change();
    capture_.guarded([&] {
      event::Event event = std::move(entry.event);
      std::visit([this](auto& held) { this->apply(held); }, event);
    });
    if (writer_.full()) flush();
    if (next_event_ % 64 == 63) collect();
  }
  if (taken_.end_order > 0) apply_descriptors_before(taken_.end_order);
  taken_ = {};
  next_event_ = 0;
  return true;
}

void CaptureWriter::note_change() {
  progress_.fetch_add(1, std::memory_order_relaxed);
  if (heartbeat_ != nullptr) heartbeat_->fetch_add(1, std::memory_order_relaxed);
  if (!unflushed_since_ns_) unflushed_since_ns_ = capture_.events.now_ns();
}

void CaptureWriter::collect() {
  const auto between_submissions = [this] {
    if (writer_.full()) flush();
  };
  if (!pending_.collect(between_submissions)) return;
  note_change();
  ++gpu_progress_;
}

void CaptureWriter::step(bool hurry) {
  if (apply_events(hurry)) {
    taken_ = capture_.events.take();
    apply_events(hurry);
  }
  collect();
  if (capture_.settings.breadcrumbs && !pending_.empty()) note_change();
  const bool is_quiet = !capture_.frames.is_recording() && flushed_gpu_progress_ == gpu_progress_ && pending_.empty() &&
                        capture_.settings.frames == FrameRange{} && !capture_.settings.validates();
  const bool due = unflushed_since_ns_ &&
                   capture_.events.now_ns() >= *unflushed_since_ns_ + (is_quiet ? kPausedFlushAfterNs : kFlushAfterNs);
  // Checkpoints that a stuck disk can't take would only pile up.
  if (hurry || (due && !sink_.is_behind())) flush();
  if (ring_ != nullptr && !capture_.events.closed()) advance_ring();
}

/// A segment begins only between two events, where nothing holds an index or a blob of the one before.
void CaptureWriter::advance_ring() {
  const trace::Checkpoint& totals = writer_.running_totals().totals();
  if (std::exchange(ring_flushes_, writer_.flushes()) == writer_.flushes()) return;
  catalog_.write_waiting_compiles();
  if (!ring_->advance(totals)) return;
  flush();
  ring_->begin_segment(totals);
  writer_.begin_segment();
  catalog_.begin_segment([this](ContentId shader) { ring_->keep_shader(shader); });
  flush();
  ring_->end_opening(totals);
}

void CaptureWriter::gather_totals() {
  Counters& counters = capture_.counters;
  trace::Checkpoint& totals = writer_.running_totals().totals();
  trace::Instrumentation& instrumentation = totals.instrumentation;
  instrumentation.timestamps_written = counters.timestamps_written;
  instrumentation.statistics_queries = counters.statistics_queries;
  instrumentation.barriers_added = counters.barriers_added;
  instrumentation.reusable_stamped = counters.reusable_stamped;
  instrumentation.work_outside_frames += counters.work_outside_frames.exchange(0);
  instrumentation.failed_submissions = counters.failed_submissions;
  totals.counts.presents = counters.presents;
  totals.labels.unmatched_ends = counters.unmatched_label_ends;
  totals.losses.shaders = counters.lost_shaders;
  totals.losses.messages = counters.lost_messages;
  totals.losses.objects = counters.lost_objects;
  totals.losses.host_spans = counters.lost_host_spans;
  totals.losses.allocations = counters.lost_allocations + catalog_.lost_allocations();
  totals.losses.internal_errors = counters.internal_errors;
  totals.paused = !capture_.frames.is_recording() && !capture_.window.is_over(capture_.frames.frame());
  totals.progress = pending_.progress();
  catalog_.report_labels(totals.labels);
  messages_.flush();
}

void CaptureWriter::flush(bool last) {
  note_change();
  gather_totals();
  last ? writer_.close(capture_.events.now_ns()) : writer_.flush(capture_.events.now_ns());
  const trace::Counts& counts = writer_.running_totals().totals().counts;
  sink_.reach(counts.submissions,
              counts.dispatches + counts.draws + counts.traces + counts.transfers + counts.passes + counts.others);
  unflushed_since_ns_.reset();
  flushed_gpu_progress_ = gpu_progress_;
}

void CaptureWriter::close() {
  capture_.frames.close();
  step(true);
  pending_.let_copies_finish();
  collect();
  if (ring_ == nullptr) catalog_.finish();
  flush(true);
}

}  // namespace wr::layer
