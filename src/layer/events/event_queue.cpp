#include "layer/events/event_queue.hpp"

#include <unistd.h>

#include "layer/base/thread.hpp"

namespace wr::layer {

using trace::Boundary;

EventQueue::EventQueue(const trace::Settings& settings, Budget& budget, Counters& counters)
    : settings_(settings), budget_(budget), counters_(counters), start_ns_(clock_ns()), batch_{{}, Charge(budget)} {}

uint64_t EventQueue::now_ns() const { return since_start(clock_ns()); }

void EventQueue::push(event::Event event) {
  if (gap_) batch_.events.emplace_back(*std::exchange(gap_, std::nullopt));
  batch_.events.push_back(std::move(event));
  batch_.charge.add(sizeof event);
}

void EventQueue::post(event::Event event) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  push(std::move(event));
}

void EventQueue::lose(FrameRange frames, uint64_t submissions, const trace::WorkCounts& work) {
  frames = {std::max(frames.first, settings_.frames.first), std::min(frames.last, settings_.frames.last)};
  if (!gap_) gap_ = {frames};
  gap_->frames.last = frames.last;
  gap_->submissions += submissions;
  add_to(gap_->work, work);
}

bool EventQueue::submit(std::unique_ptr<Submission> submission) {
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  if (submissions_ == 0) frame_start_ns_ = submission->submit_ns;
  submission->id = submissions_++;
  submission->first_frame = frame();
  submission->frame_had_shaders = frame_has_shaders_;
  for (const bool shaders_before : submission->frame_marks) {
    if (!std::exchange(frame_has_shaders_, false) && !shaders_before) continue;
    ++frame_;
    frame_start_ns_.reset();
  }
  frame_has_shaders_ |= submission->shaders_after_marks;
  frame_has_submissions_ = true;
  const FrameRange frames{submission->first_frame, submission->last_frame = frame()};

  program_marks_frames_ |= submission->names_frame;
  const bool ends_frame = submission->ends_frame;
  const bool has_work = total_of(submission->work) > 0;
  if (!settings_.frames.overlaps(frames)) {
    counters_.work_outside_frames += total_of(submission->work);
  } else if (submission->results) {
    push(event::Submitted{std::move(submission)});
    frame_is_listed_ = true;
  } else {
    lose(frames, 1, submission->work);
  }
  if (ends_frame && is_boundary(Boundary::extension)) end_frame(Boundary::extension);
  if (has_work && is_boundary(Boundary::submit)) end_frame(Boundary::submit);
  return true;
}

bool EventQueue::is_boundary(Boundary cause) {
  const Boundary asked = settings_.boundary;
  switch (cause) {
    case Boundary::present:
      // A program that marks a frame's last submission and then presents has ended one frame, not two.
      if (last_cause_ == Boundary::extension && !frame_has_submissions_) {
        last_cause_ = Boundary::present;
        return false;
      }
      [[fallthrough]];
    case Boundary::extension: program_marks_frames_ = true; return asked == Boundary::automatic || asked == cause;
    case Boundary::wait:
      return frame_has_shaders_ && (asked == cause || (asked == Boundary::automatic && !program_marks_frames_));
    case Boundary::scope: return frame_has_shaders_ && asked == cause;
    default: return asked == cause;
  }
}

void EventQueue::end_frame(Boundary cause) {
  const uint64_t now = now_ns();
  const trace::FrameEnd end{frame_++, cause, frame_start_ns_ ? std::optional(now - *frame_start_ns_) : std::nullopt,
                            now};
  frame_start_ns_ = now;
  frame_has_submissions_ = frame_has_shaders_ = false;
  last_cause_ = cause;
  // Without its end, the submissions of it that did fit could not be used.
  const bool needed = std::exchange(frame_is_listed_, false) || cause == Boundary::end;
  if (!settings_.frames.contains(end.frame)) return;
  needed || budget_.allows(Need::totals) ? push(end) : lose({end.frame, end.frame}, 0, {});
}

void EventQueue::mark(Boundary cause) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  if (is_boundary(cause)) end_frame(cause);
}

void EventQueue::add_window(uint64_t swapchain, uint64_t replaced) {
  const std::lock_guard lock(mutex_);
  windows_.add(swapchain, replaced);
}

void EventQueue::remove_window(uint64_t swapchain) {
  const std::lock_guard lock(mutex_);
  windows_.remove(swapchain);
}

void EventQueue::expect_present() {
  const std::lock_guard lock(mutex_);
  program_marks_frames_ = true;
}

void EventQueue::present(std::span<const uint64_t> swapchains) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  program_marks_frames_ = true;
  if (windows_.present(swapchains) && is_boundary(Boundary::present)) end_frame(Boundary::present);
}

void EventQueue::add_span(trace::HostCall call, uint64_t frame, uint64_t begin_ns) {
  static thread_local const auto thread = static_cast<uint32_t>(gettid());
  if (!settings_.frames.contains(frame)) return;
  if (budget_.allows(Need::details)) {
    post(trace::HostSpan{call, thread, frame, begin_ns, now_ns() - begin_ns});
  } else {
    ++counters_.lost_host_spans;
  }
}

EventQueue::Batch EventQueue::take() {
  Batch taken{{}, Charge(budget_)};
  const std::lock_guard lock(mutex_);
  if (gap_) batch_.events.emplace_back(*std::exchange(gap_, std::nullopt));
  std::swap(taken, batch_);
  return taken;
}

void EventQueue::close() {
  const std::lock_guard lock(mutex_);
  if (frame_has_submissions_) end_frame(Boundary::end);
  closed_ = true;
}

}  // namespace wr::layer
