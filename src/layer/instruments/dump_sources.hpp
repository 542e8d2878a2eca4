#pragma once

// Finds the storage buffers and images that a dispatch is bound to, for --dump. It runs on the recording thread, and
// owns nothing.

#include "layer/record/descriptor_set.hpp"
#include "layer/record/readable_resources.hpp"
#include "trace/findings.hpp"

namespace wr::layer {

struct DumpSource {
  trace::Dump record;  ///< Where it is missing, the rest is unset.
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkImage image = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  VkBufferImageCopy region{};
};

/// `contents` is the set, or why it is unknown.
void add_dump_sources(uint32_t set_index, const SetLayout& layout, const Measured<const DescriptorSet*>& contents,
                      std::span<const uint32_t> dynamic_offsets, const ReadableResources& readable,
                      std::vector<DumpSource>& sources);

}  // namespace wr::layer
