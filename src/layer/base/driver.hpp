#pragma once

// A device as the next layer down offers it: its commands, and what it can do. It never changes once the device is
// made, so any thread may read it. It owns no Vulkan object.

#include <vulkan/vk_layer.h>
#include <functional>
#include <optional>
#include <vector>

#include "layer/base/vulkan_compat.hpp"
#include "trace/measured.hpp"

// The commands that the layer calls for its own work.
// clang-format off
#define WR_OWN_COMMANDS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(CmdBeginDebugUtilsLabelEXT) X(CmdBeginQuery) X(CmdBindDescriptorBufferEmbeddedSamplersEXT) \
  X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdBindShadersEXT) X(CmdCopyBuffer) X(CmdCopyImageToBuffer) \
  X(CmdCopyQueryPoolResults) X(CmdDispatch) X(CmdEndDebugUtilsLabelEXT) X(CmdEndQuery) X(CmdFillBuffer) \
  X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResetQueryPool) X(CmdSetDescriptorBufferOffsetsEXT) \
  X(CmdWriteBufferMarkerAMD) X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) \
  X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateFence) \
  X(CreateGraphicsPipelines) X(CreatePipelineLayout) X(CreateQueryPool) \
  X(CreateShaderModule) X(CreateShadersEXT) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDescriptorPool) \
  X(DestroyDescriptorSetLayout) X(DestroyFence) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyQueryPool) \
  X(DestroyShaderEXT) X(DestroyShaderModule) X(EndCommandBuffer) X(FreeCommandBuffers) \
  X(GetBufferDeviceAddress) X(GetBufferDeviceAddressKHR) X(GetBufferMemoryRequirements) X(GetCalibratedTimestampsEXT) \
  X(GetDeviceFaultInfoEXT) X(GetDeviceQueue) X(GetFenceStatus) X(GetPipelineExecutablePropertiesKHR) \
  X(GetPipelineExecutableStatisticsKHR) X(MapMemory) X(QueueSubmit) X(ResetFences) X(UpdateDescriptorSets) \
  X(GetDescriptorSetLayoutBindingOffsetEXT) X(GetDescriptorSetLayoutSizeEXT) X(GetQueryPoolResults) X(ResetQueryPoolEXT)
// clang-format on

namespace wr::layer {

struct QueueFamily {
  VkQueueFlags flags = 0;
  uint32_t timestamp_bits = 0;
  uint32_t queues = 0;  ///< That the program created.
  /// Whether a copy waits for each query in turn, at a microsecond each, so that one barrier before it is far cheaper.
  bool slow_query_waits = false;

  /// Other queues can neither reset queries nor copy their results.
  bool runs_queries() const { return (flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0; }
  bool only_transfers() const {
    return (flags & ~(VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT)) == VK_QUEUE_TRANSFER_BIT;
  }
};

struct Driver {
  VkDevice device = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  PFN_vkGetPhysicalDeviceMemoryProperties2 memory_budget = nullptr;  ///< Null without VK_EXT_memory_budget.
  PFN_vkSetDeviceLoaderData set_loader_data = nullptr;
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceLimits limits{};
  VkDriverId id{};  ///< 0 if the driver does not say.
  /// The stages in which the program's version of Vulkan allows basic, vote, arithmetic and ballot operations.
  VkShaderStageFlags subgroup_stages = 0;
  std::vector<QueueFamily> families;
  uint64_t bytes_per_query = 0;  ///< What the driver spends on a slot and on the command that writes it.
  bool device_group = false;
  bool descriptor_buffers = false;
  bool buffer_addresses = false;  ///< The program has turned them on.
  /// Lavapipe before Mesa 23.1 crashes on a query if graphics stages were given inputs, and no pipeline yet.
  bool queries_need_graphics_pipeline = false;
  bool executable_statistics = false;
  bool creation_feedback = false;
  bool calibration = false;
  bool device_fault = false;
  bool sync_validation = false;
  bool host_query_reset = false;  ///< With it, the host resets and reads the queries of transfer queues.
  bool renders_in_tiles = false;

#define WR_DECLARE(name) PFN_vk##name name = nullptr;
  WR_OWN_COMMANDS(WR_DECLARE)
#undef WR_DECLARE
  // The Device wraps these two, to record the layer's own memory.
  std::function<std::remove_pointer_t<PFN_vkAllocateMemory>> AllocateMemory;
  std::function<std::remove_pointer_t<PFN_vkFreeMemory>> FreeMemory;

  void load(PFN_vkGetDeviceProcAddr get) {
#define WR_LOAD(name) name = reinterpret_cast<PFN_vk##name>(get(device, "vk" #name));
    WR_OWN_COMMANDS(WR_LOAD)
    WR_LOAD(AllocateMemory)
    WR_LOAD(FreeMemory)
#undef WR_LOAD
  }

  Unavailable cannot_time(uint32_t family) const {
    if (device_group) return Unavailable::device_group;
    const bool can = family < families.size() && families[family].timestamp_bits > 0 &&
                     (families[family].runs_queries() || (host_query_reset && families[family].only_transfers()));
    return can ? Unavailable::none : Unavailable::queue_cannot_time;
  }

  /// Of the types that `allowed` has a bit for, the first with these properties.
  std::optional<uint32_t> memory_type(uint32_t allowed, VkMemoryPropertyFlags wanted) const {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type) % 2 != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
    return std::nullopt;
  }

  void memory_barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkAccessFlags written,
                      VkPipelineStageFlags to, VkAccessFlags used) const {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, used};
    CmdPipelineBarrier(commands, from, to, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }
  void full_barrier(VkCommandBuffer commands) const {
    memory_barrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  }
};

/// While one lives, this thread's Vulkan calls are the layer's own, and advice about them is not for the program.
class OwnCalls {
 public:
  OwnCalls() { ++depth; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { --depth; }

  static bool active() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace wr::layer
