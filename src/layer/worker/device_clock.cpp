#include "layer/worker/device_clock.hpp"

#include <algorithm>
#include <cmath>

namespace wr::layer {
namespace {

/// Multiplies the gaps and lengths by `rate`, carrying each rounding error on. Returns their sum.
uint64_t rescale(std::vector<trace::Interval>& intervals, double rate) {
  uint64_t before = 0;
  uint64_t after = 0;
  const auto scale = [&](uint64_t& ticks) {
    before += ticks;
    ticks = static_cast<uint64_t>(static_cast<double>(before) * rate) - after;
    after += ticks;
  };
  for (trace::Interval& interval : intervals) {
    scale(interval.gap);
    const uint64_t length = interval.length;
    scale(interval.length);
    if (interval.span) *interval.span -= std::min(*interval.span, length - std::min(length, interval.length));
  }
  return after;
}

}  // namespace

void DeviceClock::calibrate(const Calibration& point, Ticks ticks) {
  // A calibration is good to some microseconds, so a shorter baseline would add more error than it takes away.
  constexpr uint64_t kShortestBaselineNs = 400'000'000;
  constexpr size_t kMostPoints = 16;
  // Drivers round the period, but a larger error means that the clock stopped or stepped, as in a suspend.
  constexpr double kMostRateError = 0.01;
  const auto rate_since = [&](const Calibration& earlier) {
    const auto host_ns = static_cast<double>(point.host_ns) - static_cast<double>(earlier.host_ns);
    return host_ns / (ticks.since(earlier.ticks, point.ticks, host_ns / period_ns_) * period_ns_);
  };
  if (!points_.empty() && !(std::abs(rate_since(points_.back()) - 1) < kMostRateError)) points_.clear();
  if (!points_.empty() && point.host_ns >= points_.front().host_ns + kShortestBaselineNs)
    rate_ = rate_since(points_.front());
  if (points_.size() == kMostPoints) points_.pop_front();
  anchor_ = points_.emplace_back(point);
}

double DeviceClock::host_time(uint64_t reading, Ticks ticks, uint64_t near_ns) const {
  const auto anchor_ns = static_cast<double>(anchor_->host_ns);
  const double expected = (static_cast<double>(near_ns) - anchor_ns) / period_ns_;
  return anchor_ns + ticks.since(anchor_->ticks, reading, expected) * period_ns_ * rate_;
}

uint64_t DeviceClock::place(Intervals& work, Ticks ticks, uint64_t submit_ns, uint64_t& busy_until_ns) {
  constexpr uint64_t kMostLagNs = 20'000;
  // Without calibration, all that is known is that no work begins before its submission.
  const auto is_too_early = [&] {
    return !work.list.empty() && work.origin == work.ticks->begin &&
           host_time(work.origin, ticks, submit_ns) < static_cast<double>(submit_ns);
  };
  if (!anchor_ || (points_.empty() && is_too_early())) anchor_ = {work.origin, submit_ns};
  const double placed = host_time(work.origin, ticks, submit_ns);
  const bool plausible = placed >= 0 && placed < static_cast<double>(submit_ns + trace::kMaxIntervalNs);
  const uint64_t placed_ns = plausible ? static_cast<uint64_t>(placed) : submit_ns;

  // Where the device's clock is the faster one and the queue never rests, its intervals would fall ever further behind.
  uint64_t length = work.ticks->end - work.origin;
  if (rate_ < 1 && busy_until_ns > placed_ns + kMostLagNs) length = rescale(work.list, 1 - 2 * (1 - rate_));
  // Readers round each gap and interval, by at most a nanosecond together.
  const size_t rounding = period_ns_ == 1 ? 0 : work.list.size();
  const uint64_t origin_ns = std::max(placed_ns, busy_until_ns);
  busy_until_ns = origin_ns + static_cast<uint64_t>(static_cast<double>(length) * period_ns_) + rounding;
  return origin_ns;
}

}  // namespace wr::layer
