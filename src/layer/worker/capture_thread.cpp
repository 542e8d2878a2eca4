#include "layer/worker/capture_thread.hpp"

#include "layer/base/thread.hpp"
#include "layer/worker/log_interpreter.hpp"

namespace wr::layer {
namespace {

using std::chrono::milliseconds;

// Together these keep what a sudden death loses under 250 ms.
constexpr milliseconds kPollPeriod{10};
constexpr uint64_t kFlushAfterNs = 150'000'000;
/// A submit call that takes longer has its work listed, in case it never returns.
constexpr uint64_t kSubmitPatienceNs = 50'000'000;
constexpr uint64_t kDiskPatienceNs = 2'000'000'000;
constexpr milliseconds kStuckAfter{3000};

trace::Program this_program(const trace::Settings& settings) {
  trace::Program program{.pid = static_cast<uint32_t>(getpid()),
                         .started_unix_ns = clock_ns(CLOCK_REALTIME),
                         .layer_version = std::string(version()),
                         .settings = settings};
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

/// All that only the writing thread touches.
struct CaptureThread::CaptureWriter {
  const trace::Settings& settings;
  const Matcher& matcher;
  EventQueue& journal;
  OutputFile& file;
  Counters& counters;
  Budget& budget;

  trace::Writer writer{[this](std::string bytes) { file.append(std::move(bytes)); }, this_program(settings)};
  Catalog catalog{writer, matcher};
  StateWriter states{writer.blobs(), catalog};
  MessageTable messages{writer, catalog, budget};
  PendingResults awaited{writer};

  EventQueue::Batch batch;
  size_t next_event = 0;
  std::optional<uint64_t> unflushed_since_ns;
  std::atomic<uint64_t> steps = 0;  ///< Shows another thread that this one is not stuck.

  template <class Event>
  void apply(Event& event) {
    catalog.apply(event);
  }
  void apply(trace::FrameEnd& end) { writer.end_frame(end); }
  void apply(trace::HostSpan& span) { writer.add_host_span(span); }
  void apply(event::Gap& gap) { writer.ledger().add_gap(gap.frames, gap.submissions, gap.work); }
  void apply(std::unique_ptr<event::Message>& message) { messages.add(*message); }

  void apply(event::Submitted& event) {
    const Submission& submission = *event.submission;
    Catalog::Queue& queue = catalog.queue(submission.queue);
    if (submission.calibration) queue.clock->anchor = submission.calibration;
    const bool ran = submission.results->fate != Results::Fate::refused;
    IntervalAssigner list(writer, messages, settings, submission, queue.index, [this] { flush(); });
    if (ran) LogInterpreter({writer, catalog, states, matcher, settings}, submission, list).run();
    if (PendingSubmission listed = list.finish(ran); ran) awaited.add(queue, std::move(listed));
  }

  bool must_wait_for(const event::Event& event) const {
    const auto* submitted = std::get_if<event::Submitted>(&event);
    return submitted != nullptr && submitted->submission->results->fate == Results::Fate::submitting &&
           journal.now_ns() < submitted->submission->submit_ns + kSubmitPatienceNs;
  }

  /// Returns whether it got through them all.
  bool apply_events(bool hurry) {
    for (; next_event < batch.events.size(); ++next_event) {
      if (!hurry && must_wait_for(batch.events[next_event])) return false;
      touch();
      try {
        event::Event event = std::move(batch.events[next_event]);
        std::visit([this](auto& held) { this->apply(held); }, event);
      } catch (const std::exception&) {
        ++counters.internal_errors;
      }
      if (writer.full()) flush();
      if (next_event % 64 == 63) collect();
    }
    batch = {};
    next_event = 0;
    return true;
  }

  void touch() {
    steps.fetch_add(1, std::memory_order_relaxed);
    if (!unflushed_since_ns) unflushed_since_ns = journal.now_ns();
  }

  void collect() {
    if (awaited.collect([this] {
          if (writer.full()) flush();
        }))
      touch();
  }

  void step(bool hurry) {
    if (apply_events(hurry)) {
      batch = journal.take();
      apply_events(hurry);
    }
    collect();
    if (settings.breadcrumbs && !awaited.empty()) touch();
    const bool due = unflushed_since_ns && journal.now_ns() >= *unflushed_since_ns + kFlushAfterNs;
    // Checkpoints that a stuck disk can't take would only pile up.
    if (hurry || (due && !file.is_behind())) flush();
  }

  void gather_totals() {
    trace::Checkpoint& totals = writer.ledger().totals();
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
    totals.losses.internal_errors = counters.internal_errors;
    totals.progress = awaited.progress();
    catalog.report_labels(totals.labels);
    messages.flush();
  }

  void flush(bool last = false) {
    touch();
    gather_totals();
    last ? writer.close(journal.now_ns()) : writer.flush(journal.now_ns());
    const trace::Counts& counts = writer.ledger().totals().counts;
    file.reach(
        {counts.submissions, counts.dispatches + counts.draws + counts.traces + counts.transfers + counts.passes});
    unflushed_since_ns.reset();
  }

  void close() {
    journal.close();
    step(true);
    awaited.let_copies_finish();
    collect();
    catalog.finish();
    flush(true);
  }
};

CaptureThread::CaptureThread(const trace::Settings& settings, const Matcher& matcher, EventQueue& journal,
                             OutputFile& file, Counters& counters, Budget& budget)
    : desk_(new CaptureWriter{settings, matcher, journal, file, counters, budget}), file_(file) {}

CaptureThread::~CaptureThread() = default;

void CaptureThread::wake() {
  if (!running_ && !closed_) running_ = start_thread<&CaptureThread::run>(*this);
  changed_.notify_all();
}

void CaptureThread::add_device() {
  const std::lock_guard lock(mutex_);
  ++devices_;
  wake();
}

void CaptureThread::remove_device() {
  const std::lock_guard lock(mutex_);
  --devices_;
  ++flushes_asked_;
  wake();
}

void CaptureThread::flush(bool wait) {
  std::unique_lock lock(mutex_);
  const uint64_t asked = ++flushes_asked_;
  wake();
  if (!wait) return;
  // A program that exits from a signal handler may hold a lock that the writing thread needs.
  const auto done = [&] { return flushes_done_ >= asked || !running_; };
  for (uint64_t seen = desk_->steps; !changed_.wait_for(lock, kStuckAfter, done);) {
    if (std::exchange(seen, desk_->steps) == desk_->steps) break;
  }
  lock.unlock();
  file_.drain(kDiskPatienceNs);
}

void CaptureThread::close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closing_, true)) return;
  }
  flush(true);
}

void CaptureThread::run() {
  std::unique_lock lock(mutex_);
  while (!closed_ && (devices_ > 0 || flushes_done_ < flushes_asked_)) {
    changed_.wait_for(lock, kPollPeriod, [this] { return flushes_done_ < flushes_asked_; });
    const uint64_t asked = flushes_asked_;
    const bool hurry = flushes_done_ < asked;
    const bool last = closing_;
    lock.unlock();
    bool broken = false;
    try {
      last ? desk_->close() : desk_->step(hurry);
    } catch (const std::exception&) {
      // What is in the file so far stays good, and reads as recovered.
      desk_->journal.abandon();
      broken = true;
    }
    lock.lock();
    closed_ = last || broken;
    flushes_done_ = asked;
    changed_.notify_all();
  }
  running_ = false;
  changed_.notify_all();
}

}  // namespace wr::layer
