#include "analysis/replay/speedup.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/compare/difference.hpp"

namespace wr::analysis {
namespace {

std::vector<double> side_of(std::span<const Round> rounds, double Round::*side) {
  std::vector<double> times;
  times.reserve(rounds.size());
  for (const Round& round : rounds) times.push_back(round.*side);
  return times;
}

}  // namespace

Speedup speedup_of(std::span<const Round> rounds) {
  constexpr double kTickNs = 1;
  const Centre original(Sample{side_of(rounds, &Round::original_ns)}, kTickNs);
  const Centre variant(Sample{side_of(rounds, &Round::variant_ns)}, kTickNs);
  // The variant is the base, so that a bound over the base is a speedup less one.
  const Bounds bounds = Intervals(1, 1).of_difference(variant, original);
  const double base = std::exp(variant.value);
  return {std::exp(original.value - variant.value), 1 + bounds.low / base, 1 + bounds.high / base,
          bounds.corrected_low > 0    ? "faster"
          : bounds.corrected_high < 0 ? "slower"
                                      : "unclear"};
}

double median_of(std::span<const Round> rounds, double Round::*side) {
  std::vector<double> times = side_of(rounds, side);
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace wr::analysis
