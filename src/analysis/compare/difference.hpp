#pragma once

// How far apart two sets of measurements are, and how sure that is. docs/statistics.md gives the method.

#include <cstdint>
#include <map>
#include <vector>

namespace wr::analysis {

/// The chance, at most, that any of the comparisons of two equal programs has its corrected interval above zero.
inline constexpr double kFalseAlarmRate = 0.002;
/// The chance, at most, that a row which is slower by just the threshold passes.
inline constexpr double kFalsePassRate = 0.05;
/// The standard deviation between runs, as a share of their time, where there are too few runs to measure it.
inline constexpr double kAssumedRunNoise = 0.1;

/// One figure of one side.
struct Sample {
  std::vector<double> runs_ns;
  double error_ns = 0;     ///< The standard error within a single run.
  uint64_t stretches = 0;  ///< Behind that error. 0 if there is none.
  double ticks = 1;        ///< How many rounded times a value holds.
  bool is_enough = true;   ///< False for a figure of too few frames in too few runs.
};

/// A sample's typical value, on the scale log(ns + tick). There, noise is of one size whatever the time, and a time of
/// zero has a place.
struct Centre {
  /// The sample must have a run. Its times are multiples of `tick_ns`.
  Centre(const Sample& sample, double tick_ns);

  double ns = 0;  ///< The value as a time.
  double value = 0;
  double variance = 0;  ///< Of the value.
  double freedom = 0;
  double runs = 1;  ///< That were not trimmed.
};

/// Of head minus base, in nanoseconds.
struct Bounds {
  double low = 0;  ///< With `high`, the 95% interval.
  double high = 0;
  double upper = 0;          ///< The one-sided bound, for passing.
  double corrected_low = 0;  ///< With `corrected_high`, the interval for all comparisons together, for failing.
  double corrected_high = 0;
};

/// Confidence intervals for the comparisons of one gate.
class Intervals {
 public:
  /// `error_share` is the part of the two error rates that the gate may use up. `alarm_share` is each comparison's part
  /// of the gate's false alarms.
  Intervals(double error_share, double alarm_share);

  Bounds of_difference(Centre base, Centre head);

 private:
  /// Student's quantiles for one tail probability.
  struct Tail {
    double probability = 0;
    std::map<int, double> known;

    double t(double freedom);
  };

  static double half_width(Centre base, Centre head, Tail& tail, bool assume_for_one_run, double imbalance);

  Tail reading_;
  Tail passing_;
  Tail failing_;
};

}  // namespace wr::analysis
