#pragma once

// What all the stages of one process's capture share. Any thread may use each member.
// It owns the settings, the budget, and the two channels to the worker.

#include "layer/control/capture_window.hpp"
#include "layer/control/copy_claims.hpp"
#include "layer/control/frame_tracker.hpp"
#include "layer/events/descriptor_log.hpp"

namespace wr::layer {

/// A bit for each --dump pattern: those that a live recording has matched, and those that have had their one dump.
struct DumpClaims {
  std::atomic<uint64_t> recorded = 0;
  std::atomic<uint64_t> taken = 0;
};

struct CaptureState {
  explicit CaptureState(trace::Settings asked) : settings(std::move(asked)) {}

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

  const trace::Settings settings;
  const Matcher matcher{settings};
  Budget budget{settings.budget};
  Counters counters;
  EventQueue events{budget};
  DescriptorLog descriptors{events, budget};
  CaptureWindow window{settings};
  FrameTracker frames{settings, window, events, budget, counters};
  DumpClaims dump_claims;
  CopyClaims copy_claims;
};

}  // namespace wr::layer
