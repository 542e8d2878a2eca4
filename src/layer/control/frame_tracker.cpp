#include "layer/control/frame_tracker.hpp"

namespace wr::layer {

using trace::Boundary;

void FrameTracker::lose(FrameRange frames, uint64_t submissions, const trace::WorkCounts& work) {
  events_.lose_work({{std::max(frames.first, settings_.frames.first), std::min(frames.last, settings_.frames.last)},
                     submissions,
                     work});
}

bool FrameTracker::submit(const SubmittedWork& submitted, std::unique_ptr<Submission> submission) {
  if (events_.closed()) return false;
  const std::lock_guard lock(mutex_);
  if (events_.closed()) return false;
  if (submissions_ == 0) frame_start_ns_ = submission ? submission->submit_ns : events_.now_ns();
  const uint64_t id = submissions_++;
  const uint64_t first_frame = frame();
  const bool had_shaders = frame_has_shaders_;
  for (const bool shaders_before : submitted.marks.shaders_before) {
    if (!std::exchange(frame_has_shaders_, false) && !shaders_before) continue;
    ++frame_;
    frame_start_ns_.reset();
  }
  frame_has_shaders_ |= submitted.marks.shaders_after;
  frame_has_submissions_ = true;
  program_marks_frames_ |= submitted.names_frame;

  const FrameRange frames{first_frame, frame()};
  const uint64_t work = total_of(submitted.work);
  if (!settings_.frames.overlaps(frames)) {
    counters_.work_outside_frames += work;
  } else if (submission && submission->results) {
    submission->id = id;
    submission->first_frame = frames.first;
    submission->last_frame = frames.last;
    submission->frame_had_shaders = had_shaders;
    events_.post(event::Submitted{std::move(submission)});
    frame_is_listed_ = true;
  } else {
    lose(frames, 1, submitted.work);
  }

  if (submitted.ends_frame && is_boundary(Boundary::extension)) end_frame(Boundary::extension);
  if (work > 0 && is_boundary(Boundary::submit)) end_frame(Boundary::submit);
  return true;
}

bool FrameTracker::is_boundary(Boundary cause) {
  const Boundary asked = settings_.boundary;
  switch (cause) {
    case Boundary::present:
      // A program that marks a frame's last submission and then presents has ended one frame, not two.
      if (last_cause_ == Boundary::extension && !frame_has_submissions_) {
        last_cause_ = Boundary::present;
        return false;
      }
      program_marks_frames_ = true;
      return asked == Boundary::automatic || asked == cause;
    case Boundary::extension:
      // A program may mark both a frame's last submission and its present.
      program_marks_frames_ = true;
      return frame_has_submissions_ && asked == Boundary::automatic;
    case Boundary::wait:
      return frame_has_shaders_ && (asked == cause || (asked == Boundary::automatic && !program_marks_frames_));
    case Boundary::scope: return frame_has_shaders_ && asked == cause;
    default: return asked == cause;
  }
}

void FrameTracker::end_frame(Boundary cause, bool work_finished) {
  const uint64_t now = events_.now_ns();
  const trace::FrameEnd end{frame_++, cause, frame_start_ns_ ? std::optional(now - *frame_start_ns_) : std::nullopt,
                            now, work_finished};
  frame_start_ns_ = now;
  frame_has_submissions_ = frame_has_shaders_ = false;
  last_cause_ = cause;
  // Without its end, the submissions of it that did fit could not be used.
  const bool needed = std::exchange(frame_is_listed_, false) || cause == Boundary::end;
  if (!settings_.frames.contains(end.frame)) return;
  needed || budget_.allows(Need::totals) ? events_.post(end) : lose({end.frame, end.frame}, 0, {});
}

void FrameTracker::mark(Boundary cause, bool work_finished) {
  if (events_.closed()) return;
  const std::lock_guard lock(mutex_);
  if (is_boundary(cause)) end_frame(cause, work_finished);
}

void FrameTracker::add_window(uint64_t swapchain, uint64_t replaced) {
  const std::lock_guard lock(mutex_);
  windows_.add(swapchain, replaced);
}

void FrameTracker::remove_window(uint64_t swapchain) {
  const std::lock_guard lock(mutex_);
  windows_.remove(swapchain);
}

void FrameTracker::expect_present() {
  const std::lock_guard lock(mutex_);
  program_marks_frames_ = true;
}

void FrameTracker::present(std::span<const uint64_t> swapchains) {
  if (events_.closed()) return;
  const std::lock_guard lock(mutex_);
  program_marks_frames_ = true;
  if (windows_.present(swapchains) && is_boundary(Boundary::present)) end_frame(Boundary::present);
}

void FrameTracker::close() {
  const std::lock_guard lock(mutex_);
  if (frame_has_submissions_) end_frame(Boundary::end);
  events_.close();
}

}  // namespace wr::layer
