#pragma once

// The descriptor sets of a replay.

#include "replay/device_memory.hpp"

namespace wr::replay {

struct DescriptorSet {
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  VkDescriptorSet handle = VK_NULL_HANDLE;
};

/// From a pool of its own. `flags` has an entry for each binding, or none.
DescriptorSet make_set(const Device& device, std::span<const VkDescriptorSetLayoutBinding> bindings,
                       std::span<const VkDescriptorBindingFlags> flags = {});
/// With one buffer, at binding 0.
DescriptorSet make_buffer_set(const Device& device, VkDescriptorType type, const VkDescriptorBufferInfo& range);
/// One for each set up to the kernel's highest. Throws Error if the device can't bind them.
/// See DeviceMemory::range_of for `over_guards`.
std::vector<DescriptorSet> make_kernel_sets(const Device& device, const Kernel& kernel, const DeviceMemory& memory,
                                            bool over_guards);

}  // namespace wr::replay
