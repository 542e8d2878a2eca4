#pragma once

// The one owner of frames: it numbers them, and decides what ends one. Any thread may call it, and its lock keeps
// submissions and the ends of frames in one order on their way to the EventQueue.

#include "layer/control/capture_window.hpp"
#include "layer/control/window_turns.hpp"
#include "layer/events/event_queue.hpp"

namespace wr::layer {

/// The labels in some commands that --frame-boundary names. One starts a frame only if shaders ran since the last.
struct FrameMarks {
  std::vector<bool> shaders_before;  ///< For each label, since the one before it.
  bool shaders_after = false;

  void mark() { shaders_before.push_back(std::exchange(shaders_after, false)); }
  void append(const FrameMarks& later) {
    for (const bool shaders : later.shaders_before) {
      shaders_after |= shaders;
      mark();
    }
    shaders_after |= later.shaders_after;
  }
};

/// What a submit call means for frames.
struct SubmittedWork {
  trace::WorkCounts work{};
  FrameMarks marks;
  bool names_frame = false;  ///< Through VK_EXT_frame_boundary.
  bool ends_frame = false;
};

class FrameTracker {
 public:
  FrameTracker(const trace::Settings& settings, CaptureWindow& window, EventQueue& events, Budget& budget,
               Counters& counters)
      : settings_(settings), window_(window), events_(events), budget_(budget), counters_(counters) {}

  uint64_t frame() const { return frame_.load(std::memory_order_relaxed); }

  /// `submission` is null for work that is not to be listed. Returns false if the capture has already been closed.
  bool submit(const SubmittedWork& submitted, std::unique_ptr<Submission> submission);
  /// Something happened that may end a frame.
  void mark(trace::Boundary cause, bool work_finished = false);

  void add_window(uint64_t swapchain, uint64_t replaced);
  void remove_window(uint64_t swapchain);
  /// The program has acquired an image, so presents will end its frames.
  void expect_present();
  void present(std::span<const uint64_t> swapchains);

  /// From the first frame that can still be had whole, for this many frames, or with 0 for ever.
  void start_recording(uint64_t frames);
  /// At the end of this frame, or at once if it has not really begun or `at_once` says so.
  void stop_recording(bool at_once);
  /// Also while it waits for its first frame.
  bool is_recording() const {
    const FrameRange on = window_.frames();
    return on.first <= on.last && frame() <= on.last;
  }
  struct Recorded {
    uint64_t first = 0;
    uint64_t end = 0;
  };
  /// The frames so far.
  Recorded latest_recording() const { return {recorded_first_, recorded_end_}; }

  /// Ends the last frame, and closes the EventQueue.
  void close();

 private:
  bool is_boundary(trace::Boundary cause);
  void end_frame(trace::Boundary cause, bool work_finished = false);
  void end_cut_frame();
  void note_recorded(uint64_t frame);
  void lose(FrameRange frames, uint64_t submissions, const trace::WorkCounts& work);

  const trace::Settings& settings_;
  CaptureWindow& window_;
  EventQueue& events_;
  Budget& budget_;
  Counters& counters_;
  std::atomic<uint64_t> frame_ = 0;
  std::atomic<uint64_t> recorded_first_ = 0;
  std::atomic<uint64_t> recorded_end_ = 0;

  std::mutex mutex_;
  uint64_t submissions_ = 0;
  std::optional<uint64_t> frame_start_ns_;
  WindowTurns windows_;
  bool frame_has_submissions_ = false;
  bool frame_has_shaders_ = false;
  bool frame_is_listed_ = false;
  bool program_marks_frames_ = false;
  trace::Boundary last_cause_ = trace::Boundary::end;

  bool starts_at_submission_ = true;  ///< The time before a recording's first work belongs to no frame.
  bool has_just_started_ = false;     ///< By wr-control, and nothing has been listed since.
  /// A frame that a stop has cut. Its end is posted once it is over, since the next recording may go on with it.
  std::optional<trace::FrameEnd> cut_;
  bool cut_has_shaders_ = false;
};

}  // namespace wr::layer
