#include "layer/record/resource_details.hpp"

#include "layer/base/chain.hpp"
#include "layer/base/vulkan_compat.hpp"

namespace wr::layer {

using Details = ReadableResources::Details;

Details details_of(const VkBufferCreateInfo& given) {
  const auto* external = find_in_chain<VkExternalMemoryBufferCreateInfo>(
      given.pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
  Details details{.is_external = external != nullptr && external->handleTypes != 0};
  if ((given.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0) details.unreplayable = "a sparse buffer";
  if ((given.flags & VK_BUFFER_CREATE_PROTECTED_BIT) != 0) details.unreadable = "a protected buffer";
  return details;
}

Details details_of(const VkImageCreateInfo& given, VkImageUsageFlags usage) {
  Details details{.flags = given.flags,
                  .usage_without_copies = usage != given.usage ? given.usage : 0,
                  .tiling = static_cast<uint32_t>(given.tiling)};
  const auto* stencil =
      find_in_chain<VkImageStencilUsageCreateInfo>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO);
  if (stencil != nullptr) usage &= stencil->stencilUsage;
  if ((given.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) != 0) details.unreplayable = "a sparse image";
  if ((usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0)
    details.unreadable = "an image whose usage allows no copy, and which the layer may not change";
  if ((given.flags & VK_IMAGE_CREATE_SUBSAMPLED_BIT_EXT) != 0) details.unreadable = "a subsampled image";
  if ((given.flags & VK_IMAGE_CREATE_PROTECTED_BIT) != 0) details.unreadable = "a protected image";
  if (given.samples != VK_SAMPLE_COUNT_1_BIT) details.unreadable = "a multisampled image";
  return details;
}

Details details_of(const VkImageViewCreateInfo& given) {
  const VkComponentMapping& from = given.components;
  Details details{.components = {from.r, from.g, from.b, from.a}};
  const auto* lowest =
      find_in_chain<VkImageViewMinLodCreateInfoEXT>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT);
  if (lowest != nullptr && lowest->minLod > 0) details.unreplayable = "an image view with a least level of detail";
  if (find_in_chain<void>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_SLICED_CREATE_INFO_EXT) != nullptr)
    details.unreplayable = "a view of some slices of a 3D image";
  const auto* conversion =
      find_in_chain<VkSamplerYcbcrConversionInfo>(given.pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
  if (conversion != nullptr && conversion->conversion != VK_NULL_HANDLE)
    details.unreadable = "an image with a YCbCr conversion";
  return details;
}

Details details_of(const VkSamplerCreateInfo& given) {
  const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(
      given.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  const bool has_border = given.addressModeU == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER ||
                          given.addressModeV == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER ||
                          given.addressModeW == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
  Details details{.lod_bias = given.mipLodBias,
                  .border_color = has_border ? static_cast<uint32_t>(given.borderColor) : 0,
                  .reduction_mode = reduction != nullptr ? static_cast<uint32_t>(reduction->reductionMode) : 0};
  if (details.border_color > VK_BORDER_COLOR_INT_OPAQUE_WHITE)
    details.unreplayable = "a sampler with a custom border color";
  if (given.magFilter > VK_FILTER_LINEAR || given.minFilter > VK_FILTER_LINEAR)
    details.unreplayable = "a sampler with a cubic filter";
  if ((given.flags & ~VkSamplerCreateFlags{VK_SAMPLER_CREATE_DESCRIPTOR_BUFFER_CAPTURE_REPLAY_BIT_EXT}) != 0)
    details.unreplayable = "a sampler with the flags of an extension";
  return details;
}

}  // namespace wr::layer
