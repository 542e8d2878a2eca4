#pragma once

// What one command buffer holds. The recording thread fills it in, and it never changes once ended. It owns its log and
// its measurements, and outlives the command buffer for as long as a submission or the worker needs it.

#include "layer/control/frame_tracker.hpp"
#include "layer/events/command_log.hpp"
#include "layer/gpu/completion.hpp"
#include "layer/record/instrument.hpp"

namespace wr::layer {

/// All of a Recording that starts anew each time.
struct RecordedFacts {
  uint64_t begun_in_frame = 0;
  bool damaged = false;  ///< Memory ran out while it was recorded, so its commands and its log may disagree.
  bool one_time = false;
  bool simultaneous = false;
  bool starts_resumed = false;
  std::optional<bool> leaves_suspended;  ///< Empty if it has no pass.
  uint32_t own_work = 0;
  uint32_t stamps = 0;
  uint32_t statistics_queries = 0;
  uint32_t barriers_added = 0;
  uint64_t* progress = nullptr;  ///< A mapped word, if any, in which the GPU counts its own work items as they finish.

  // These include its secondaries.
  trace::WorkCounts work{};
  bool has_timed_work = false;   ///< Meant to be, whether or not it has timestamps of its own.
  bool wants_enclosing = false;  ///< Some of that could get none.
  bool has_unselected_work = false;
  bool has_graphics_inputs = false;  ///< Sets or push constants.
  bool has_measurements = false;
  bool has_reusable_secondary = false;  ///< One with measurements, which another primary may run next.
  uint32_t unmatched_label_ends = 0;
  std::vector<std::string> open_labels;
  FrameMarks frame_marks;
  std::vector<HostSignal> signals;
};

struct Recording : RecordedFacts {
  explicit Recording(Budget& budget) : log(budget), charge(budget, sizeof(Recording)) {}

  /// Lets go of all but its memory.
  void clear() {
    static_cast<RecordedFacts&>(*this) = {};
    measurements.clear();
    secondaries.clear();
    layouts.clear();
    charge.resize(sizeof(Recording));
  }

  template <class Kind>
  const Kind* find() const {
    for (const auto& measurement : measurements) {
      if (const auto* found = dynamic_cast<const Kind*>(measurement.get())) return found;
    }
    return nullptr;
  }

  CommandLog log;
  std::vector<std::unique_ptr<Measurement>> measurements;
  std::vector<std::shared_ptr<const Recording>> secondaries;   ///< One for each op::Execute.
  std::vector<std::shared_ptr<const PipelineLayout>> layouts;  ///< Those that the log points to.
  Charge charge;
};

}  // namespace wr::layer
