#include "analysis/compare/difference.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace wr::analysis {
namespace {

constexpr size_t kMinRunsToTrim = 8;
/// A false alarm mostly comes when one side's runs agree by chance. So for failing, the degrees of freedom allow
/// for either side having this many times its measured variance.
constexpr double kImbalanceInFarTail = 4;
constexpr double kMaxFreedom = 200;
constexpr double kMaxLogRatio = 14;  // A millionfold: beyond it a bound says nothing, and must still be a number.

double square(double value) { return value * value; }

/// Yuen's trimmed mean and its variance, so that one disturbed run neither moves the estimate nor widens the interval
/// much. `cut` values go from each end.
void take_mean(std::vector<double> values, size_t cut, Centre& centre) {
  std::sort(values.begin(), values.end());
  const auto first = values.begin() + static_cast<ptrdiff_t>(cut);
  const auto last = values.end() - static_cast<ptrdiff_t>(cut);
  std::fill(values.begin(), first, *first);
  std::fill(last, values.end(), *(last - 1));
  const double winsorized = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += square(value - winsorized);
  centre.runs = static_cast<double>(last - first);
  centre.value = std::accumulate(first, last, 0.0) / centre.runs;
  centre.freedom = centre.runs - 1;
  centre.variance = squares / (centre.runs * centre.freedom);
}

/// The assumed noise is no estimate, so it adds degrees of freedom by Satterthwaite's rule.
Centre with_assumed_noise(Centre centre) {
  const double measured = centre.variance;
  centre.variance += square(kAssumedRunNoise) / centre.runs;
  centre.freedom = std::min(centre.freedom * square(centre.variance / measured), kMaxFreedom);
  return centre;
}

}  // namespace

Centre::Centre(const Sample& sample, double tick_ns) {
  std::vector<double> values = sample.runs_ns;
  if (values.size() == 1) {
    value = std::log(values.front() + tick_ns);
    variance = square(sample.error_ns / (values.front() + tick_ns));
    freedom = sample.stretches > 1 ? static_cast<double>(sample.stretches - 1) : kMaxFreedom;
  } else if (std::ranges::find(values, 0.0) != values.end()) {
    // A run without the work would pull a geometric mean down to nothing.
    take_mean(std::move(values), 0, *this);
    variance /= square(value + tick_ns);
    value = std::log(value + tick_ns);
  } else {
    for (double& run : values) run = std::log(run + tick_ns);
    const size_t cut = values.size() < kMinRunsToTrim ? 0 : std::max<size_t>(values.size() / 10, 1);
    take_mean(std::move(values), cut, *this);
  }
  ns = runs == 1 ? sample.runs_ns.front() : std::max(std::exp(value) - tick_ns, 0.0);
  // Identical samples are only known to within a tick, however many there are.
  variance += square(tick_ns / std::exp(value)) / 12;
}

double Intervals::Tail::t(double freedom) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  // Rounded down to tenths, since a quantile is costly and a gate may have many thousand rows.
  const auto tenths = static_cast<int>(std::clamp(freedom, 1.0, kMaxFreedom) * 10 + 1e-6);
  const auto [entry, fresh] = known.try_emplace(tenths);
  if (fresh) {
    const boost::math::students_t_distribution<double, Policy> distribution(tenths / 10.0);
    entry->second = quantile(complement(distribution, probability));
  }
  return entry->second;
}

Intervals::Intervals(double error_share, double alarm_share)
    : reading_{0.025}, passing_{kFalsePassRate * error_share}, failing_{kFalseAlarmRate * error_share * alarm_share} {}

double Intervals::half_width(Centre base, Centre head, Tail& tail, bool assume_for_one_run, double imbalance) {
  const auto alone = [&tail](const Centre& side) { return tail.t(side.freedom) * std::sqrt(side.variance); };
  for (Centre* side : {&base, &head}) {
    const Centre assumed = with_assumed_noise(*side);
    // Two or three runs bound their own noise so loosely that the assumption may say more.
    if (side->runs == 1 ? assume_for_one_run : alone(assumed) < alone(*side)) *side = assumed;
  }
  const double variance = base.variance + head.variance;
  const auto welch_with = [&](double base_factor, double head_factor) {
    const double a = base.variance * base_factor;
    const double b = head.variance * head_factor;
    return square(a + b) / (square(a) / base.freedom + square(b) / head.freedom);
  };
  const double welch = std::min(welch_with(imbalance, 1), welch_with(1, imbalance));
  // Welch's rule trusts a few runs that agree by chance. No difference is surer than either of its sides.
  return std::max({tail.t(welch) * std::sqrt(variance), alone(base), alone(head)});
}

Bounds Intervals::of_difference(Centre base, Centre head) {
  // A single run varies at least as much as the runs of the other side do.
  Centre& fewer = base.runs < head.runs ? base : head;
  const Centre& more = base.runs < head.runs ? head : base;
  if (fewer.runs == 1 && more.runs > 1 && more.variance * more.runs > fewer.variance) {
    fewer.variance = more.variance * more.runs;
    fewer.freedom = more.freedom;
  }
  const auto bound = [&](double offset) {
    return std::exp(base.value) * std::expm1(std::min(head.value - base.value + offset, kMaxLogRatio));
  };
  const double reading = half_width(base, head, reading_, more.runs == 1, 1);
  const double passing = half_width(base, head, passing_, more.runs == 1, 1);
  const double failing = half_width(base, head, failing_, true, kImbalanceInFarTail);
  return {bound(-reading), bound(reading), bound(passing), bound(-failing), bound(failing)};
}

}  // namespace wr::analysis
