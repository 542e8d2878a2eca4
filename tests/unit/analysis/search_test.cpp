#include "analysis/replay/search.hpp"

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "analysis/replay/output_check.hpp"
#include "catch.hpp"

namespace wr::analysis {
namespace {

/// A device with 5% of noise and rare stalls, that gets twice as slow as the search goes on.
class NoisyDevice : public SearchSubject {
 public:
  NoisyDevice(std::vector<double> times, unsigned seed) : times_(std::move(times)), random_(seed) {}

  bool check(size_t variant) override {
    return ++checks_[variant] < (wrong_from.contains(variant) ? wrong_from[variant] : 9);
  }
  std::optional<Round> time(size_t variant) override {
    ++runs[variant];
    ++all_runs_;
    return Round{disturbed(1), disturbed(times_[variant])};
  }
  double seconds() const override { return all_runs_ * 0.001; }

  std::map<size_t, int> wrong_from;  ///< The check, from 1, at which a variant first fails.
  std::map<size_t, int> runs;

 private:
  double disturbed(double time) {
    const double stall = random_() % 50 == 0 ? 3 : 1;
    return 1e5 * time * stall * (2 - std::exp(-all_runs_ / 100)) * std::exp(noise_(random_));
  }

  std::vector<double> times_;
  std::mt19937 random_;
  std::normal_distribution<double> noise_{0, 0.05};
  std::map<size_t, int> checks_;
  double all_runs_ = 0;
};

}  // namespace

TEST_CASE("a variant that is a tenth faster wins every search, and slow ones get few runs") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<double> times(24, 1);
    std::fill_n(times.begin(), 4, 3);
    times[4 + seed] = 0.9;
    NoisyDevice device(times, seed);
    CHECK(search(device, times.size(), {}).front().variant == 4 + seed);
    CHECK(device.runs[0] + device.runs[1] + device.runs[2] + device.runs[3] < 40);
  }
}

TEST_CASE("the winner among equals is not credited with its luck") {
  double sum = 0;
  int covered = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    NoisyDevice device(std::vector<double>(8, 1), seed);
    const Speedup speedup = speedup_of(search(device, 8, {}).front().rounds);
    sum += speedup.estimate;
    covered += speedup.low <= 1 && 1 <= speedup.high ? 1 : 0;
    CHECK(speedup.verdict == "unclear");
  }
  CHECK(std::abs(sum / 30 - 1) < 0.01);
  CHECK(covered >= 26);
}

TEST_CASE("a variant that is wrong, at once or at its last check, is never ranked") {
  NoisyDevice device({0.1, 0.2, 0.5, 1}, 1);
  device.wrong_from = {{0, 1}, {1, 2}};
  const std::vector<RankedVariant> ranked = search(device, 4, {});
  REQUIRE(ranked.size() == 2);
  CHECK((ranked[0].variant == 2 && ranked[0].rounds.size() == 20 && device.runs[0] == 0));
}

TEST_CASE("every changed number is counted once, however the views overlap") {
  std::mt19937 random(18);
  const auto layout = std::make_shared<const BlockLayout>(shader::ScalarType{shader::Kind::unsigned_integer, 16});
  for (int round = 0; round < 200; ++round) {
    const std::string expected(2000, 'a');
    std::string actual = expected;
    std::vector<OutputView> views;
    for (uint32_t binding = 0; binding < 3; ++binding)
      views.push_back(
          {.binding = binding, .offset = 2 * (random() % 500), .size = 2 * (random() % 500), .block = layout});
    std::set<size_t> changed;
    for (int hit = 0; hit < 20; ++hit) {
      const size_t byte = random() % actual.size();
      actual[byte] = 'b';
      for (const OutputView& view : views) {
        if (byte >= view.offset && byte < view.offset + view.size) changed.insert(byte / 2);
      }
    }
    const std::array<std::string_view, 2> both{expected, actual};
    uint64_t counted = 0;
    for (const ResourceDifference& one : compare_outputs(views, {both.data(), 1}, {&both[1], 1}, {}).resources)
      counted += one.differing;
    CHECK(counted == changed.size());
  }
}

TEST_CASE("no tolerance accepts a NaN or an infinity for a number") {
  const OutputView view{.size = 4,
                        .block = std::make_shared<const BlockLayout>(shader::ScalarType{shader::Kind::real, 32})};
  const auto match = [&view](float expected, float actual, Tolerance tolerance = {1e30, 1e30}) {
    const std::string_view wanted(reinterpret_cast<const char*>(&expected), 4);
    const std::string_view got(reinterpret_cast<const char*>(&actual), 4);
    return compare_outputs({&view, 1}, {&wanted, 1}, {&got, 1}, tolerance).match;
  };
  for (const float odd : {NAN, INFINITY}) {
    CHECK(match(1, odd) == OutputMatch::differs);
    CHECK(match(odd, 1) == OutputMatch::differs);
  }
  CHECK(match(NAN, -NAN) == OutputMatch::within_tolerance);
  CHECK(match(0.0F, -0.0F, {}) == OutputMatch::differs);
}

}  // namespace wr::analysis
