#pragma once

// The layer's own compute shaders, each of which takes one storage buffer. Any thread may use one once it is made.
// Each owns its Vulkan objects until `destroy`.

#include <span>

#include "layer/base/driver.hpp"

namespace wr::layer {

/// A set layout with one storage buffer, for compute shaders. Null if the driver refuses it.
VkDescriptorSetLayout make_buffer_set_layout(const Driver& driver);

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

/// Makes `info` with this code in place of its module. Null if the driver refuses it.
VkPipeline make_pipeline(const Driver& driver, VkComputePipelineCreateInfo info, std::span<const uint32_t> code);

}  // namespace wr::layer
