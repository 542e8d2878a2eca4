#pragma once

// The layer's command buffers for one queue. They belong to the thread that holds that queue's turn.
// It owns their pool, and those that are not in flight.

#include <deque>

#include "layer/gpu/injected_commands.hpp"

namespace wr::layer {

struct InjectedCommandBuffer {
  VkCommandBuffer handle = nullptr;
  InjectedCommands steps;  ///< What it holds, if it may be submitted again.
  uint64_t digest = 0;
};

/// The layer's command buffers for one queue. In a steady program the same few lists of commands come round again, and
/// recording them anew would cost more than all else that the layer does in a submit call.
class InjectedCommandBuffers {
 public:
  InjectedCommandBuffers(const Driver& driver, uint32_t family) : driver_(driver), family_(family) {}

  /// Its handle is null if the driver has no memory for it. `lasting` says that all it names lives as long as the
  /// device.
  InjectedCommandBuffer take(InjectedCommands steps, bool lasting);
  /// Once the GPU is done with it.
  void give_back(InjectedCommandBuffer buffer) { free_.push_back(std::move(buffer)); }
  bool can_record();
  void destroy();

 private:
  VkCommandBuffer allocate();
  VkCommandBuffer take_any();

  const Driver& driver_;
  uint32_t family_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::deque<InjectedCommandBuffer> free_;  ///< The last one was used last.
};

}  // namespace wr::layer
