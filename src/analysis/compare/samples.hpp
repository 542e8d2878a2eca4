#pragma once

// The one number that each run gives for a row.

#include <vector>

#include "analysis/compare/difference.hpp"
#include "analysis/range/range.hpp"

namespace wr::analysis {

enum class Basis {
  own_frames,  ///< A metric over the frames in which the work ran.
  all_frames,  ///< All its time, divided by the number of frames.
  run,         ///< All its time.
};

enum class Measure {
  duration,  ///< What the work adds to the total.
  span,      ///< Its RunningTime, which does not change when it only overlaps more or less.
};

/// Of the groups' sum. `metric` matters only for `own_frames`.
Sample sample_of(const Range& range, const std::vector<const Group*>& groups, Basis basis, Metric metric,
                 Measure measure = Measure::duration);

}  // namespace wr::analysis
