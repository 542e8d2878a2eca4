#pragma once

#include "layer/events/results.hpp"
#include "layer/record/descriptor_set.hpp"
#include "layer/record/recording.hpp"

namespace wr::layer {

/// One run of a recording. A primary's secondaries follow it, in the order in which they begin.
struct Execution {
  std::shared_ptr<const Recording> recording;
  uint64_t first_word = 0;     ///< In the submission's results.
  uint32_t first_set = 0;      ///< In the submission's sets.
  uint64_t dump_patterns = 0;  ///< For which this is the run that is kept.
  // For a primary.
  OpenLabels labels;
  bool starts_batch = false;
  std::optional<uint32_t> stamp_before;  ///< Among the stamps in the layer's own command buffers.
  std::optional<uint32_t> stamp_after;
};

struct Calibration {
  uint64_t ticks = 0;
  uint64_t host_ns = 0;
};

/// One submit call, with all that is needed to list its work later.
struct Submission {
  ObjectId queue = 0;
  uint64_t submit_ns = 0;
  std::vector<Execution> executions;
  std::vector<SetSnapshot> sets;
  trace::WorkCounts work{};
  Unavailable untimed = Unavailable::none;  ///< For all of it.
  uint64_t first_own_stamp = 0;             ///< The word.
  std::optional<Calibration> calibration;
  std::shared_ptr<Results> results;  ///< Null if the budget has no room for the submission.
  Charge charge;

  std::vector<bool> frame_marks;  ///< As in Recording.
  bool shaders_after_marks = false;
  bool names_frame = false;  ///< Through VK_EXT_frame_boundary.
  bool ends_frame = false;

  // The journal fills these in.
  uint64_t id = 0;
  uint64_t first_frame = 0;
  uint64_t last_frame = 0;
  bool frame_had_shaders = false;
};

}  // namespace wr::layer
