// Device ticks on the host's clock, over an hour in which the two clocks run at different rates.

#include <cmath>
#include <random>

#include "catch.hpp"
#include "layer/worker/device_clock.hpp"

namespace wr::layer {
namespace {

/// The largest error in nanoseconds, after the first seconds, of work that fills `busy` of every 100 ms.
double worst_error(double drift_ppm, double busy, uint32_t valid_bits) {
  constexpr uint64_t kStepNs = 100'000'000;
  constexpr uint64_t kStepsInHour = 36'000;
  const auto ticks_at = [drift_ppm](double ns) {
    // The rate itself wanders, as it does with temperature.
    return static_cast<uint64_t>(1e12 + ns + drift_ppm * 1e-6 * (ns + 2e10 * std::sin(ns / 2e11)));
  };
  const Ticks ticks(valid_bits);
  std::mt19937 random(1);
  DeviceClock clock;
  uint64_t busy_until_ns = 0;
  double worst = 0;
  for (uint64_t step = 1; step < kStepsInHour; ++step) {
    const uint64_t now = step * kStepNs;
    const auto ns = static_cast<double>(now);
    if (step % 5 == 1) clock.calibrate({ticks_at(ns), now + random() % 2000}, ticks);
    const TickRange range{ticks_at(ns), ticks_at(ns + busy * kStepNs)};
    Intervals work{.list = {{0, range.end - range.begin}}, .origin = range.begin, .ticks = range};
    const uint64_t earlier_end_ns = busy_until_ns;
    const uint64_t placed = clock.place(work, ticks, now, busy_until_ns);
    if (placed < earlier_end_ns) return INFINITY;
    if (step > 100) worst = std::max(worst, std::abs(static_cast<double>(placed) - ns));
  }
  return worst;
}

TEST_CASE("work stays within microseconds of the host's clock for an hour") {
  for (const double ppm : {-200.0, 0.0, 200.0}) CHECK(worst_error(ppm, 0.5, 64) < 4000);
  CHECK(worst_error(200, 0.5, 36) < 4000);
}

TEST_CASE("a queue that never rests does not fall behind a slower host") { CHECK(worst_error(200, 1, 64) < 50'000); }

TEST_CASE("without calibration, no work begins before its submission") {
  DeviceClock clock;
  uint64_t busy_until_ns = 0;
  const auto place = [&](uint64_t tick, uint64_t submit_ns) {
    Intervals work{.list = {{0, 10}}, .origin = tick, .ticks = TickRange{tick, tick + 10}};
    return clock.place(work, Ticks(64), submit_ns, busy_until_ns);
  };
  CHECK(place(5000, 100) == 100);
  CHECK(place(5400, 300) == 500);
  CHECK(place(5500, 900) == 900);
  CHECK(place(5600, 950) == 1000);
}

}  // namespace
}  // namespace wr::layer
