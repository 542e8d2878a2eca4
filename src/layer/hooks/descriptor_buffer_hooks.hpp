#pragma once

// The hooks that feed a device's DescriptorBuffers. They run on the program's threads, and own nothing.

#include "layer/hooks/hook.hpp"

namespace wr::layer {

/// They must come before the resource hooks, so that a new buffer has its id by the time that they see it.
Hooks descriptor_buffer_hooks();

/// Asks the driver where each binding lies, if the layout is for descriptor buffers.
void add_buffer_offsets(const Device& device, VkDescriptorSetLayout handle, SetLayout& layout);

}  // namespace wr::layer
