#pragma once

// The totals of an excerpt that can't be counted from its own records.

#include <span>

#include "trace/running_totals.hpp"

namespace wr::trace {

/// Adds what the layer counted between two checkpoints. That may reach a little beyond the excerpt's frames.
void add_counted_between(const Checkpoint& before, const Checkpoint& after, Checkpoint& totals);
/// Adds the work that was dropped from the list between two checkpoints, where `listed` was not.
void add_dropped_between(const Checkpoint& before, const Checkpoint& after, const WorkCounts& listed,
                         RunningTotals& totals);
/// Takes the losses that leave their mark on all later work, and what the capture ends with.
void take_from_last(const Checkpoint& last, const FrameRange& frames, uint64_t first_work, Checkpoint& totals);
/// Joins ranges that touch, and cuts them to the frames.
std::vector<FrameRange> joined_gaps(std::vector<FrameRange> gaps, const FrameRange& frames);

}  // namespace wr::trace
