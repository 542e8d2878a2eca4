#include "layer/control/frame_tracker.hpp"

namespace wr::layer {

using trace::Boundary;

void FrameTracker::lose(FrameRange frames, uint64_t submissions, const trace::WorkCounts& work) {
  const FrameRange on = window_.frames();
  events_.lose_work({{std::max(frames.first, on.first), std::min(frames.last, on.last)}, submissions, work});
}

void FrameTracker::note_recorded(uint64_t frame) {
  if (recorded_end_.load(std::memory_order_relaxed) == 0) recorded_first_ = window_.frames().first;
  recorded_end_.store(frame + 1, std::memory_order_relaxed);
  has_just_started_ = false;
}

void FrameTracker::start_recording(uint64_t frames) {
  const std::lock_guard lock(mutex_);
  const auto last_from = [frames](uint64_t first) { return frames == 0 ? FrameRange::kOpen : first + frames - 1; };
  if (const uint64_t first = window_.frames().first; is_recording())
    return window_.move_to({first, last_from(std::max(first, frame()))});

  // A program that presents soon has another frame. One that doesn't may be a server, whose next request must be whole.
  const bool has_begun =
      frame_has_shaders_ || (program_marks_frames_ && (frame_has_submissions_ || window_.has_left_out(frame())));
  const uint64_t first = std::max(
      settings_.frames.first, frame() + (has_begun ? 1 : 0) + (program_marks_frames_ ? window_.recorded_ahead() : 0));
  if (first == frame()) {
    frame_start_ns_ = events_.now_ns();
    starts_at_submission_ = true;
    frame_is_listed_ = std::exchange(cut_, std::nullopt).has_value();
  }
  recorded_end_ = 0;
  has_just_started_ = true;
  events_.post(event::RecordingStarted{first, frame()});
  window_.move_to({first, last_from(first)});
}

void FrameTracker::stop_recording(bool at_once) {
  const std::lock_guard lock(mutex_);
  if (!is_recording()) return;
  const bool is_listed = window_.contains(frame()) && frame_is_listed_;
  if (is_listed && !at_once && (frame_has_shaders_ || program_marks_frames_))
    return window_.move_to({window_.frames().first, frame()});
  if (is_listed) {
    cut_ = {frame(), Boundary::end, std::nullopt, events_.now_ns()};
    cut_has_shaders_ = frame_has_shaders_ || program_marks_frames_;
  }
  frame_is_listed_ = false;
  window_.clear();
}

void FrameTracker::end_cut_frame() {
  if (cut_ && frame() > cut_->frame) events_.post(*std::exchange(cut_, std::nullopt));
}

bool FrameTracker::submit(const SubmittedWork& submitted, std::unique_ptr<Submission> submission) {
  if (events_.closed()) return false;
  const std::lock_guard lock(mutex_);
  if (events_.closed()) return false;
  if (std::exchange(starts_at_submission_, false))
    frame_start_ns_ = submission ? submission->submit_ns : events_.now_ns();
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
  const std::vector<bool>& marks = submitted.marks.shaders_before;
  // A frame that was cut in the middle of its work must not pass for a whole one.
  if (cut_ && cut_has_shaders_ && (marks.empty() ? submitted.marks.shaders_after : marks.front()))
    events_.lose_work({{cut_->frame, cut_->frame}});
  end_cut_frame();
  // This one was put together just before the start.
  const bool came_too_early = has_just_started_ && !submission;
  if (const FrameRange on = window_.frames(); came_too_early && frame_has_shaders_ && on.contains(frames.last)) {
    const uint64_t later = frames.last + 1 - on.first;
    window_.move_to({on.first + later, on.last == FrameRange::kOpen ? on.last : on.last + later});
  }

  const FrameRange on = window_.frames();
  if (came_too_early || on.first > on.last || !on.overlaps(frames)) {
    counters_.work_outside_frames += work;
  } else if (submission && submission->results) {
    submission->id = id;
    submission->first_frame = frames.first;
    submission->last_frame = frames.last;
    submission->frame_had_shaders = had_shaders;
    submission->recorded = on;
    note_recorded(std::min(frames.last, on.last));
    events_.post(event::Submitted{std::move(submission)});
    frame_is_listed_ = true;
  } else {
    note_recorded(std::min(frames.last, on.last));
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
  starts_at_submission_ = submissions_ == 0;
  end_cut_frame();
  // Without its end, the submissions of it that did fit could not be used.
  const bool needed = std::exchange(frame_is_listed_, false) || cause == Boundary::end;
  if (!window_.contains(end.frame)) return;
  note_recorded(end.frame);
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
