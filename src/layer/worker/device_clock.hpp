#pragma once

// Places a device's ticks on the host's clock. The two run at slightly different rates, so it follows the latest
// calibration, at the rate that the last seconds have shown. It is pure arithmetic, and only the worker uses it.

#include <deque>

#include "layer/events/submission.hpp"
#include "layer/worker/intervals.hpp"

namespace wr::layer {

class DeviceClock {
 public:
  explicit DeviceClock(double period_ns = 1) : period_ns_(period_ns) {}

  /// As the driver states it.
  double period_ns() const { return period_ns_; }
  void calibrate(const Calibration& point, Ticks ticks);

  /// Where the intervals of work that was submitted at `submit_ns` begin. `busy_until_ns` is the end of the queue's
  /// earlier work, which they never overlap, and moves to their end.
  uint64_t place(Intervals& work, Ticks ticks, uint64_t submit_ns, uint64_t& busy_until_ns);

 private:
  double host_time(uint64_t reading, Ticks ticks, uint64_t near_ns) const;

  double period_ns_;
  double rate_ = 1;  ///< The host's nanoseconds in one of the device's.
  std::deque<Calibration> points_;
  std::optional<Calibration> anchor_;
};

}  // namespace wr::layer
