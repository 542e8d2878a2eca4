#pragma once

// Whether a side of a row has work whose time is in no row and no total.

#include "analysis/compare/compare.hpp"

namespace wr::analysis {

/// The row's groups on one side.
struct RowSide {
  const Range& range;
  const std::vector<const Group*>& groups;
};

/// Calls of a pipeline that --sample never timed at that size.
uint64_t missed_calls(const RowSide& side);
/// Calls that the layer could not time, such as those on a transfer queue. What the user left out does not count.
uint64_t untimeable_calls(const RowSide& side);

/// Whether `side` has more calls without a time than `other`. `tolerance` is the share by which calls may grow.
/// `differs` says that the work itself is not the same, so that even equal numbers of calls prove nothing.
bool hides_more(const RowSide& side, const RowSide& other, Per per, double tolerance, bool differs);

}  // namespace wr::analysis
