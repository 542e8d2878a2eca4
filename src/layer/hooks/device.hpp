#pragma once

// The layer's side of one VkDevice. Any thread may use it, as far as Vulkan lets that thread use the objects concerned.
// It owns the trackers of the device's command buffers, and its queues.

#include <functional>
#include <unordered_set>

#include "layer/gpu/completion.hpp"
#include "layer/hooks/memory.hpp"
#include "layer/hooks/profiler.hpp"
#include "layer/hooks/shader_origins.hpp"
#include "layer/record/command_buffer_tracker.hpp"
#include "layer/record/kept_layouts.hpp"

namespace wr::layer {

struct CommandPool {
  uint32_t family = 0;
  bool is_protected = false;
  std::unordered_set<VkCommandBuffer> buffers;
};

struct Device : DeviceState {
  Device(Profiler& owner, Driver beneath, trace::Device record, Instruments chosen);

  /// Frees the layer's own Vulkan objects, and forgets the program's.
  void destroy();
  /// Returns `result`, after writing what is known if it says that the device is lost.
  VkResult check(VkResult result, const char* command) noexcept;
  /// At most twice a second, and only where the device can.
  std::optional<Calibration> calibrate(uint64_t now);

  /// `readable` is for --dump and --indirect.
  void add_resource(VkObjectType type, uint64_t handle, trace::Resource resource, bool readable);
  void remove_resource(VkObjectType type, uint64_t handle);
  /// Null if a set layout is unknown, or the budget is full.
  std::shared_ptr<const PipelineLayout> layout_of(std::span<const VkDescriptorSetLayout> sets,
                                                  std::span<const VkPushConstantRange> ranges, bool independent_sets);
  void rename(ObjectId object, const char* name);

  Profiler& profiler;
  ObjectMap<VkCommandPool, CommandPool> command_pools;
  ObjectMap<VkCommandBuffer, CommandBufferTracker> trackers;
  ObjectMap<VkQueue, Queue> queues;
  std::atomic<uint32_t> queues_used = 0;
  Completion completion{queues};
  /// Each registers the pipelines of a deferred creation, once that has ended.
  ObjectMap<VkDeferredOperationKHR, std::function<void()>> deferred;
  std::atomic<bool> lost = false;
  KeptLayouts kept_layouts;
  HeapBudgets heap_budgets;
  ShaderOrigins origins{capture.budget};

  /// What an acquire was told to signal, until that has been used. They are empty unless `acquires_images`.
  HandleMap acquire_semaphores;
  HandleMap acquire_fences;
  std::atomic<bool> acquires_images = false;
  std::atomic<bool> shares_semaphores = false;
  /// The sum over all queues of the submissions that the program had seen finished, at its last poll.
  std::atomic<uint64_t> awaited_at_poll = 0;

 private:
  trace::DeviceLoss describe_loss(const char* command) const;

  std::atomic<uint64_t> next_calibration_ns_ = 0;
  std::atomic<uint64_t> usual_deviation_ns_ = 0;
};

}  // namespace wr::layer
