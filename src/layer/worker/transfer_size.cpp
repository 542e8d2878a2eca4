#include "layer/worker/transfer_size.hpp"

#include <algorithm>

// The tables assert on a format that is newer than they are.
#define VULKAN_HPP_ASSERT(condition) static_cast<void>(condition)
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_NO_TO_STRING
#include <vulkan/vulkan_format_traits.hpp>

namespace wr::layer {
namespace {

/// Of one texel block of these aspects.
uint64_t block_bytes(vk::Format format, uint32_t aspects) {
  const bool depth = (aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0;
  const bool stencil = (aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0;
  if (depth == stencil) return vk::blockSize(format);
  // A copy pads 24 bits of depth to 32.
  return stencil ? 1 : vk::componentBits(format, 0) == 16 ? 2 : 4;
}

vk::Format format_of_plane(vk::Format format, uint32_t aspects) {
  for (uint8_t plane = 0; vk::planeCount(format) > 1 && plane < vk::planeCount(format); ++plane) {
    if (aspects == uint32_t{VK_IMAGE_ASPECT_PLANE_0_BIT} << plane) return vk::planeCompatibleFormat(format, plane);
  }
  return format;
}

}  // namespace

std::optional<uint64_t> region_bytes(const trace::Image& image, const op::TransferTexels& region) {
  const vk::Format format = format_of_plane(static_cast<vk::Format>(image.format), region.aspects);
  if (vk::blockSize(format) == 0 || region.base_level >= 32) return std::nullopt;
  const auto at_most = [](uint32_t count, uint32_t base, uint32_t all) {
    return std::min(count, all - std::min(all, base));
  };
  const uint32_t end_level = region.base_level + at_most(region.levels, region.base_level, image.mip_levels);
  uint64_t blocks = 0;
  for (uint32_t level = region.base_level; level < std::min(end_level, 32U); ++level) {
    uint64_t in_level = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint64_t texels = region.extent == op::TransferTexels::kWholeLevel
                                  ? std::max(image.extent[axis] >> level, 1U)
                                  : region.extent[axis];
      const uint64_t block = vk::blockExtent(format)[axis];
      in_level *= (texels + block - 1) / block;
    }
    blocks += in_level;
  }
  return blocks * at_most(region.layers, region.base_layer, image.array_layers) * image.samples *
         block_bytes(format, region.aspects);
}

}  // namespace wr::layer
