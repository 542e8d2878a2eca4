#pragma once

// How much faster a variant is than its original, by the gate's statistics.

#include <span>
#include <string_view>

namespace wr::analysis {

/// The original and a variant, timed one just after the other.
struct Round {
  double original_ns = 0;
  double variant_ns = 0;
};

/// The original's time over the variant's.
struct Speedup {
  double estimate = 1;
  double low = 0;  ///< With `high`, the 95% confidence interval.
  double high = 0;
  /// `faster` or `slower` only at the gate's rate of false alarms, and else `unclear`.
  std::string_view verdict = "unclear";
};

/// There must be two rounds or more.
Speedup speedup_of(std::span<const Round> rounds);
/// Of one side of one round or more.
double median_of(std::span<const Round> rounds, double Round::*side);

}  // namespace wr::analysis
