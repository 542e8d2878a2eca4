#pragma once

// One process's capture: the shared state, with the worker and the file that it owns. Any thread may call it.
// It is never destroyed, since the program's threads may run on through exit.

#include "layer/worker/capture_thread.hpp"

namespace wr::layer {

struct Profiler : CaptureState {
  /// Null unless wr-capture turned the layer on. A forked child gets its own.
  static Profiler* of_this_process();

  Profiler(trace::Session from, trace::Request asked)
      : CaptureState(asked.settings), session(std::move(from)), request(std::move(asked)) {}

  void add_device();
  /// Call it for a submission that has work. The first one claims a file.
  void begin_output();
  /// Claims a file even without work, and returns once all that was posted is in it.
  void save_now();

  const trace::Session session;
  const trace::Request request;
  OutputFile file{session, budget};
  CaptureThread worker{*this, file, request};
  bool inherited = false;  ///< Across a fork: its threads are gone and its file is the parent's.

 private:
  std::atomic<bool> has_output_ = false;
  std::atomic<uint32_t> devices_created_ = 0;
};

}  // namespace wr::layer
