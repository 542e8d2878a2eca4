#pragma once

// Reads from a create info what --dump and --extract must know of a resource. Any thread may call these.

#include "layer/record/readable_resources.hpp"

namespace wr::layer {

ReadableResources::Details details_of(const VkBufferCreateInfo& given);
/// `usage` is what the image was really made with.
ReadableResources::Details details_of(const VkImageCreateInfo& given, VkImageUsageFlags usage);
ReadableResources::Details details_of(const VkImageViewCreateInfo& given);
ReadableResources::Details details_of(const VkSamplerCreateInfo& given);

}  // namespace wr::layer
