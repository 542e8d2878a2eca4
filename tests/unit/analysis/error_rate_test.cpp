// How often equal programs fail, by their numbers of runs and under the stopping rule. Each run is one drawn number,
// which is all that the gate takes from it. docs/statistics.md gives what this prints.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include "analysis/compare/difference.hpp"
#include "analysis/compare/stopping.hpp"
#include "catch.hpp"

using namespace wr::analysis;

namespace {

constexpr size_t kRows = 50;
constexpr double kThreshold = 0.005;
constexpr double kTypicalNs = 200'000;
constexpr double kTick = 32;
constexpr size_t kComparisons = kRows + 2;  // With the totals. Their rates are added, which is the worst case.

void add_drawn_runs(Sample& sample, size_t runs, double typical_ns, double noise, std::mt19937_64& random) {
  std::normal_distribution<double> normal(typical_ns, typical_ns * noise);
  while (sample.runs_ns.size() < runs) sample.runs_ns.push_back(std::round(normal(random) / kTick) * kTick);
}

std::vector<Centre> drawn_centres(size_t count, size_t runs, double noise, std::mt19937_64& random) {
  std::vector<Centre> centres;
  centres.reserve(count);
  for (Sample sample; centres.size() < count; sample.runs_ns.clear()) {
    add_drawn_runs(sample, runs, kTypicalNs, noise, random);
    centres.emplace_back(sample, kTick);
  }
  return centres;
}

bool is_failed(Intervals& intervals, const Centre& base, const Centre& head) {
  // No corrected interval is narrower than three standard errors, and most pairs are spared its cost by that.
  if (head.value - base.value < 3 * std::sqrt(base.variance + head.variance)) return false;
  return head.ns > base.ns * (1 + kThreshold) && intervals.of_difference(base, head).corrected_low > 0;
}

/// In percent of gates. Each side's centres are used `rounds` times, with other partners.
double false_failures(const std::vector<Centre>& base, const std::vector<Centre>& head, size_t rounds) {
  Intervals intervals(1, 1.0 / kComparisons);
  size_t failed = 0;
  for (size_t round = 1; round <= rounds; ++round) {
    for (size_t i = 0; i < base.size(); ++i)
      failed += is_failed(intervals, base[i], head[(i + round) % head.size()]) ? 1 : 0;
  }
  return 100.0 * static_cast<double>(failed * kComparisons) / static_cast<double>(base.size() * rounds);
}

}  // namespace

TEST_CASE("the trimmed mean, its variance and the interval are Yuen's") {
  const auto centre_of_logs = [](const std::vector<double>& logs) {
    Sample sample;
    for (const double value : logs) sample.runs_ns.push_back(1e6 * std::exp(value / 100));
    return Centre(sample, 0);
  };
  // Winsorized: 2 2 3 4 5 6 7 8 9 9, whose squares about 5.5 add up to 66.5. Eight values are kept.
  const Centre a = centre_of_logs({-40, 2, 3, 4, 5, 6, 7, 8, 9, 70});
  CHECK(a.ns == Approx(1e6 * std::exp(0.055)));
  CHECK(a.variance == Approx(66.5e-4 / (8 * 7)));
  CHECK(a.freedom == 7);
  // Twice the spread gives shares of 1/5 and 4/5, so 7 / (1/25 + 16/25) = 10.29 degrees of freedom and not the pooled
  // 14. The quantile, at 10.2, is 2.2222.
  const Centre b = centre_of_logs({-90, 4, 6, 8, 10, 12, 14, 16, 18, 90});
  const Bounds bounds = Intervals(1, 1).of_difference(a, b);
  CHECK(std::log1p(bounds.high / a.ns) == Approx(0.055 + 2.2222 * std::sqrt(5 * a.variance)).epsilon(1e-4));
}

TEST_CASE("a few runs that agree by chance don't fail equal programs", "[simulation]") {
  std::mt19937_64 random(7);
  const auto [base_runs, head_runs, head_noise] = GENERATE(
      table<size_t, size_t, double>({{10, 2, 0.02}, {20, 3, 0.02}, {1, 1, 0.02}, {10, 1, 0.08}, {3, 3, 0.005}}));
  CAPTURE(base_runs, head_runs, head_noise);
  const std::vector<Centre> base = drawn_centres(10'000, base_runs, 0.02, random);
  CHECK(false_failures(base, drawn_centres(10'000, head_runs, head_noise, random), 10) <= 0.5);
}

TEST_CASE("equal programs fail at most 0.5% of the time, for every pair of run counts", "[.][grid]") {
  constexpr size_t kMaxRuns = 20;
  constexpr size_t kCentres = 300'000;
  std::mt19937_64 random(7);
  for (const auto& [base_noise, head_noise] : {std::pair(0.02, 0.02), {0.02, 0.01}, {0.005, 0.02}, {0.02, 0.08}}) {
    std::vector<std::vector<Centre>> heads;
    for (size_t runs = 1; runs <= kMaxRuns; ++runs) heads.push_back(drawn_centres(kCentres, runs, head_noise, random));
    std::vector<double> rates;
    for (size_t base_runs = 1; base_runs <= kMaxRuns; ++base_runs) {
      const std::vector<Centre> base = drawn_centres(kCentres, base_runs, base_noise, random);
      for (const std::vector<Centre>& head : heads) {
        CAPTURE(base_noise, head_noise, base_runs, head.front().runs);
        CHECK(rates.emplace_back(false_failures(base, head, 16)) <= 0.5);
      }
    }
    const auto worst = static_cast<size_t>(std::ranges::max_element(rates) - rates.begin());
    std::printf("noise %g%% against %g%%: mean %.2f%%, worst %.2f%% at %zu runs against %zu\n", 100 * base_noise,
                100 * head_noise, std::reduce(rates.begin(), rates.end()) / static_cast<double>(rates.size()),
                rates[worst], worst / kMaxRuns + 1, worst % kMaxRuns + 1);
  }
}

TEST_CASE("looking again and again keeps both error rates", "[simulation]") {
  constexpr int kTrials = 2000;
  constexpr uint64_t kLooks = 5;
  std::mt19937_64 random(7);
  std::vector<Intervals> intervals;
  double shares = 0;
  for (Look look; look.number <= 1000; look = {look.number + 1}) {
    shares += look.error_share();
    if (look.number <= kLooks) intervals.emplace_back(look.error_share(), 1);
  }
  CHECK(shares < 1);

  // One row, which is equal for failing and slower by just the threshold for passing.
  int failed = 0;
  int passed = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Sample base;
    Sample head;
    bool fails = false;
    bool passes = false;
    for (Look look; look.number <= kLooks; look = look.next()) {
      add_drawn_runs(base, look.runs, kTypicalNs, 0.02, random);
      add_drawn_runs(head, look.runs, kTypicalNs, 0.02, random);
      const Bounds bounds = intervals[look.number - 1].of_difference({base, kTick}, {head, kTick});
      fails |= bounds.corrected_low > 0;
      passes |= bounds.upper < 0;
    }
    failed += fails ? 1 : 0;
    passed += passes ? 1 : 0;
  }
  std::printf("five looks, %d trials: equal rows fail %d times, rows at the threshold pass %d times\n", kTrials, failed,
              passed);
  CHECK(failed <= kTrials * 0.005);
  CHECK(passed <= kTrials * kFalsePassRate);
}
