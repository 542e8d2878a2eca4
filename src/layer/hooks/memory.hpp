#pragma once

// What a Device needs for following its memory. Any thread may use it, and it owns nothing.

#include "layer/record/device_state.hpp"

namespace wr::layer {

/// The same driver, through which the layer's own allocations are recorded too. `device` may still be under
/// construction.
Driver with_own_memory_noted(Driver driver, DeviceState* device);

/// Records what the driver says that each heap holds and may hold, where it has VK_EXT_memory_budget.
class HeapBudgets {
 public:
  void after_allocation(DeviceState& device, uint64_t bytes);

 private:
  std::atomic<uint64_t> asked_ns_ = 0;
  std::atomic<uint64_t> cost_ns_ = 0;
};

}  // namespace wr::layer
