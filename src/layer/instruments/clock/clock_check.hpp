#pragma once

// Checks a device's shader clock against its timestamps. It runs once, on the thread that creates the device, before
// the program can have a queue. It owns nothing afterwards.

#include <string>

#include "layer/record/device_state.hpp"

namespace wr::layer {

/// A shader's first and last reading of the clock, between two timestamps.
struct ClockReading {
  uint64_t stamp_before = 0;
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t stamp_after = 0;
  uint32_t smallest_step = 0;
};

struct ClockVerdict {
  std::string fault;  ///< Empty if the clock can be used.
  uint32_t bits = 0;
  uint32_t step_ticks = 0;
};

/// A clock that reads between the timestamps each time has their unit and their origin.
ClockVerdict judge_clock(std::span<const ClockReading> readings, uint32_t timestamp_bits, double period_ns);

/// Runs a few tiny submissions on the first queue of this family, and waits for them.
ClockVerdict check_clock(DeviceState& device, uint32_t family, VkDescriptorSetLayout set_layout);

}  // namespace wr::layer
