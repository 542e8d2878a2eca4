#pragma once

#include <exception>

#include "layer/events/layouts.hpp"
#include "layer/worker/capture_thread.hpp"
#include "trace/sampling.hpp"

namespace wr::layer {

/// One process's capture. It is never destroyed, since the program's threads may run on through exit.
struct Profiler {
  /// Null unless wr-capture turned the layer on. A forked child gets its own.
  static Profiler* of_this_process();

  Profiler(trace::Session from, trace::Request asked) : session(std::move(from)), request(std::move(asked)) {}

  void add_device();
  /// Call it for a submission that has work. The first one claims a file.
  void begin_output();
  /// Claims a file even without work, and returns once all that was posted is in it.
  void save_now();
  bool samples(uint64_t frame) const {
    return frame < settings.frames.first || trace::is_sampled(frame - settings.frames.first, settings.sample);
  }
  /// Whether a command buffer that is begun now, for one submission, is to get stamps.
  bool instruments_now() const;
  void saw_recorded_ahead(uint64_t frames);

  /// No exception may cross a hook. Returns whether none came.
  template <class Body>
  bool guarded(Body&& body) noexcept {
    try {
      body();
      return true;
    } catch (const std::exception&) {
      ++counters.internal_errors;
      return false;
    }
  }

  const trace::Session session;
  const trace::Request request;
  const trace::Settings& settings = request.settings;
  const Matcher matcher{settings};
  Budget budget{settings.budget};
  Counters counters;
  Layouts layouts{budget};
  DumpClaims dump_claims;
  EventQueue journal{settings, budget, counters};
  OutputFile file{session, budget};
  CaptureThread worker{settings, matcher, journal, file, counters, budget};
  bool inherited = false;  ///< Across a fork: its threads are gone and its file is the parent's.

 private:
  std::atomic<bool> has_output_ = false;
  std::atomic<uint32_t> devices_created_ = 0;
  std::atomic<uint64_t> recorded_ahead_ = 0;  ///< The most frames from recording to submission so far.
};

}  // namespace wr::layer
