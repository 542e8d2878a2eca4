#pragma once

// One submit call, with all that the worker needs to list its work. The submitting thread fills it in and hands it
// over. It shares in owning the recordings that ran and their results.

#include <optional>

#include "layer/base/object_id.hpp"
#include "layer/events/labels.hpp"
#include "layer/events/results.hpp"
#include "trace/running_totals.hpp"

namespace wr::layer {

inline bool runs_shaders(trace::WorkKind kind) { return kind <= trace::WorkKind::trace; }

inline trace::PipelineKind point_of(trace::WorkKind kind) {
  return kind == trace::WorkKind::draw    ? trace::PipelineKind::graphics
         : kind == trace::WorkKind::trace ? trace::PipelineKind::ray_tracing
                                          : trace::PipelineKind::compute;
}

inline void add_to(trace::WorkCounts& sum, const trace::WorkCounts& more) {
  for (size_t kind = 0; kind < sum.size(); ++kind) sum[kind] += more[kind];
}

inline uint64_t total_of(const trace::WorkCounts& work) {
  uint64_t total = 0;
  for (const uint64_t count : work) total += count;
  return total;
}

struct DescriptorBufferSets;
struct Recording;

/// The words of a submission's results that one measurement of one execution fills.
struct Reservation {
  uint64_t words = 0;
  uint64_t tag = 0;  ///< For the measurement's own use.
  uint64_t first_word = 0;
};

/// Where everything lies in a submission's results. The first word is the marker.
struct ReadbackLayout {
  std::vector<Reservation> reservations;
  uint64_t words = 1;

  uint64_t reserve(uint64_t count) { return std::exchange(words, words + count); }
};

/// One run of a recording. A primary's secondaries follow it, in the order in which they begin.
struct Execution {
  std::shared_ptr<const Recording> recording;
  uint32_t first_reservation = 0;  ///< There is one for each of the recording's measurements.

  // For a primary.
  OpenLabels labels;
  bool cuts_interval = false;            ///< No interval from the command buffers before may go on into it.
  std::optional<uint64_t> stamp_before;  ///< The words of timestamps in the layer's own command buffers.
  std::optional<uint64_t> stamp_after;
};

struct Calibration {
  uint64_t ticks = 0;
  uint64_t host_ns = 0;
};

struct Submission {
  ObjectId queue = 0;
  uint64_t submit_ns = 0;
  std::vector<Execution> executions;
  ReadbackLayout layout;
  std::shared_ptr<DescriptorBufferSets> buffer_sets;  ///< Null unless the device has descriptor buffers.
  Unavailable untimed = Unavailable::none;            ///< For all of it.
  trace::Awaits awaits = trace::Awaits::nothing;
  std::optional<Calibration> calibration;
  std::shared_ptr<Results> results;  ///< Null if the budget has no room for the submission.
  Charge charge;

  // The FrameTracker fills these in.
  uint64_t id = 0;
  uint64_t first_frame = 0;
  uint64_t last_frame = 0;
  bool frame_had_shaders = false;
  FrameRange recorded;  ///< Work in other frames is left out.
};

}  // namespace wr::layer
