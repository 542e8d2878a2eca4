// The gate's error rates, on simulated programs. docs/statistics.md gives what this prints.

#include <cmath>
#include <cstdio>
#include <random>

#include "analysis/compare/compare.hpp"
#include "analysis/range/statistics.hpp"
#include "catch.hpp"

using namespace wr::analysis;

namespace {

struct Model {
  const char* name = "";
  int rows = 50;
  int runs = 10;
  int frames = 60;
  double run_shift = 0.02;    ///< Standard deviation between runs, drawn for each row.
  double frame_noise = 0.02;  ///< Standard deviation between frames.
  double correlation = 0.5;
  double outliers = 0.02;     ///< The share of a row's frames that take 1.5 to 4 times as long.
  double disturbed_runs = 0;  ///< The share of runs in which everything takes 1.02 to 1.1 times as long.
  double threshold_pct = 5;
  double slowdown = 1.1;
  int trials = 300;
};

void add_run(Group& group, const Series& series) {
  Ranked ranked({&series, 1});
  group.statistics = ranked.statistics();
  group.noise = group.runs.empty() ? noise_of(series, ranked) : std::nullopt;
  group.runs.push_back({group.runs.size(), series.count(), 0, group.statistics->metrics});
  group.frames += series.count();
}

Side simulate(const Model& model, std::mt19937_64& random, int slowed_row) {
  constexpr int64_t kTickNs = 32;
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  Side side;
  for (int row = 0; row < model.rows; ++row) side.range.groups.push_back({GroupKind::pipeline, std::to_string(row)});
  for (int run = 0; run < model.runs; ++run) {
    SeriesStore store;
    std::vector<int64_t> totals(model.frames);
    const double disturbance = uniform(random) < model.disturbed_runs ? 1.02 + 0.08 * uniform(random) : 1;
    for (int row = 0; row < model.rows; ++row) {
      const double typical_ns = 200'000.0 * (1 + row % 7) * (row == slowed_row ? model.slowdown : 1) * disturbance;
      const double run_ns = typical_ns * (1 + model.run_shift * normal(random));
      Series series(store);
      double drift = normal(random);
      for (int frame = 0; frame < model.frames; ++frame) {
        drift = model.correlation * drift + std::sqrt(1 - model.correlation * model.correlation) * normal(random);
        const double spike = uniform(random) < model.outliers ? 1.5 + 2.5 * uniform(random) : 1;
        const int64_t ns = static_cast<int64_t>(run_ns * (1 + model.frame_noise * drift) * spike) / kTickNs * kTickNs;
        series.add(frame, ns);
        totals[frame] += ns;
      }
      add_run(side.range.groups[row], series);
    }
    Series total(store);
    for (int frame = 0; frame < model.frames; ++frame) total.add(frame, totals[frame]);
    add_run(side.range.total, total);
    side.range.runs.push_back({.selected = totals.size()});
    side.range.frames.selected += totals.size();
  }
  return side;
}

struct Rates {
  double failed = 0;  ///< This and `passed` are of equal pairs.
  double passed = 0;
  double caught = 0;   ///< And named.
  double covered = 0;  ///< 95% intervals of equal rows that hold zero.
};

Rates measure(const Model& model) {
  std::mt19937_64 random(2024);
  const Gate gate{.fail_over_pct = model.threshold_pct};
  const double each = 100.0 / model.trials;
  Rates rates;
  for (int trial = 0; trial < model.trials; ++trial) {
    const int slowed = trial % model.rows;
    const Side base = simulate(model, random, -1);
    const Side equal = simulate(model, random, -1);
    const Side slower = simulate(model, random, slowed);
    const Comparison same = compare(base, equal, gate);
    if (same.verdict == Verdict::regression) rates.failed += each;
    if (same.verdict == Verdict::pass) rates.passed += each;
    for (const Row& row : same.rows) {
      if (row.bounds->low < 0 && row.bounds->high > 0) rates.covered += each / model.rows;
    }
    for (const Row& row : compare(base, slower, gate).rows) {
      if (row.verdict == RowVerdict::slower && row.group().name == std::to_string(slowed)) rates.caught += each;
    }
  }
  std::printf("%s, %d trials: equal pairs fail %.1f%%, pass %.1f%%; slowdowns caught %.1f%%; coverage %.1f%%\n",
              model.name, model.trials, rates.failed, rates.passed, rates.caught, rates.covered);
  return rates;
}

}  // namespace

TEST_CASE("on a noisy machine the gate passes equal programs and catches 10%", "[simulation]") {
  const Rates rates = measure({.name = "noisy"});
  CHECK(rates.failed <= 1);
  CHECK(rates.passed >= 90);
  CHECK(rates.caught >= 95);
  CHECK(rates.covered == Approx(95).margin(1));
}

TEST_CASE("on a quiet machine with a disturbed run now and then it catches 1%", "[simulation]") {
  const Rates rates = measure({.name = "quiet",
                               .rows = 8,
                               .run_shift = 0.001,
                               .frame_noise = 0.003,
                               .disturbed_runs = 0.01,
                               .threshold_pct = 0.5,
                               .slowdown = 1.01});
  CHECK(rates.failed <= 0.5);
  CHECK(rates.caught >= 95);
}

TEST_CASE("noise far above the threshold does not fail the gate", "[simulation]") {
  const Rates rates = measure({.name = "too noisy",
                               .rows = 8,
                               .frames = 20,
                               .run_shift = 0.1,
                               .threshold_pct = 0.5,
                               .slowdown = 1.5,
                               .trials = 1000});
  CHECK(rates.failed <= 0.5);
  CHECK(rates.passed == 0);
}

TEST_CASE("with one run a side, a doubling fails and nothing passes at 0.5%", "[simulation]") {
  const Rates rates = measure({.name = "one run",
                               .rows = 8,
                               .runs = 1,
                               .frames = 200,
                               .run_shift = 0.02,
                               .correlation = 0.8,
                               .threshold_pct = 0.5,
                               .slowdown = 2});
  CHECK(rates.failed == 0);
  CHECK(rates.passed == 0);
  CHECK(rates.caught >= 95);
}
