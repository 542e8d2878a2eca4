#pragma once

#include <mutex>

#include "layer/base/counters.hpp"
#include "layer/control/window_turns.hpp"
#include "layer/events/events.hpp"

namespace wr::layer {

/// Puts the events of all threads in one order, and numbers the frames in that same order.
/// Posting wakes nobody, so it costs the program no system call.
class EventQueue {
 public:
  struct Batch {
    std::vector<event::Event> events;
    Charge charge;
  };

  EventQueue(const trace::Settings& settings, Budget& budget, Counters& counters);

  uint64_t now_ns() const;
  uint64_t since_start(uint64_t monotonic_ns) const { return monotonic_ns - start_ns_; }
  uint64_t frame() const { return frame_.load(std::memory_order_relaxed); }

  void post(event::Event event);
  /// False if the capture has already been closed.
  bool submit(std::unique_ptr<Submission> submission);
  /// Something happened that may end a frame.
  void mark(trace::Boundary cause);
  void add_window(uint64_t swapchain, uint64_t replaced);
  void remove_window(uint64_t swapchain);
  /// The program has acquired an image, so presents will end its frames.
  void expect_present();
  void present(std::span<const uint64_t> swapchains);
  void add_span(trace::HostCall call, uint64_t frame, uint64_t begin_ns);

  Batch take();
  /// Ends the last frame. What is posted later is dropped.
  void close();
  /// In a forked child, where the lock may be held for ever.
  void abandon() { closed_ = true; }
  bool closed() const { return closed_; }

 private:
  bool is_boundary(trace::Boundary cause);
  void end_frame(trace::Boundary cause);
  void push(event::Event event);
  void lose(FrameRange frames, uint64_t submissions, const trace::WorkCounts& work);

  const trace::Settings& settings_;
  Budget& budget_;
  Counters& counters_;
  const uint64_t start_ns_;

  std::mutex mutex_;
  Batch batch_;
  std::optional<event::Gap> gap_;
  std::atomic<bool> closed_ = false;
  uint64_t submissions_ = 0;

  std::atomic<uint64_t> frame_ = 0;
  std::optional<uint64_t> frame_start_ns_;
  WindowTurns windows_;
  bool frame_has_submissions_ = false;
  bool frame_has_shaders_ = false;
  bool frame_is_listed_ = false;
  bool program_marks_frames_ = false;
  trace::Boundary last_cause_ = trace::Boundary::end;
};

}  // namespace wr::layer
