#pragma once

// The layer's own compute shaders, each of which takes one storage buffer. Any thread may use one once it is made.
// Each owns its Vulkan objects until `destroy`.

#include <span>

#include "layer/base/driver.hpp"

namespace wr::layer {

/// A set layout with one storage buffer. Null if the driver refuses it.
VkDescriptorSetLayout make_buffer_set_layout(const Driver& driver,
                                             VkShaderStageFlags stages = VK_SHADER_STAGE_COMPUTE_BIT);

/// A buffer for shaders and transfers, in the device's own memory. The handle is null if the driver refuses it.
struct DeviceBuffer {
  DeviceBuffer() = default;
  DeviceBuffer(const Driver& driver, VkDeviceSize bytes);
  void destroy(const Driver& driver) const;

  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceAddress address = 0;  ///< If the program has turned addresses on.
};

/// Sets of that layout, one for each range, from a pool of their own. The pool is null if the driver refuses them.
struct BufferSets {
  BufferSets() = default;
  BufferSets(const Driver& driver, VkDescriptorSetLayout layout, std::span<const VkDescriptorBufferInfo> ranges);

  VkDescriptorPool pool = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> sets;
};

/// It also takes one word of push constants. The pipeline is null if the driver refuses it.
struct OwnShader {
  OwnShader() = default;
  OwnShader(const Driver& driver, VkDescriptorSetLayout set_layout, std::span<const uint32_t> code);
  void destroy(const Driver& driver) const;

  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

/// Null if the driver refuses it.
VkShaderModule make_module(const Driver& driver, std::span<const uint32_t> code);
/// Makes `info` with this code in place of its module. Null if the driver refuses it.
VkPipeline make_pipeline(const Driver& driver, VkComputePipelineCreateInfo info, std::span<const uint32_t> code);

}  // namespace wr::layer
