// Alone in its file, since the format tables come with all of vulkan.hpp.

#include "trace/format_traits.hpp"

#include <algorithm>

// A capture may hold any number as a format, and the tables assert on one that they do not know.
#define VULKAN_HPP_ASSERT(condition) static_cast<void>(condition)
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_NO_TO_STRING
#include <vulkan/vulkan_format_traits.hpp>

namespace wr::trace {

uint32_t texel_bytes(uint32_t format) {
  const auto known = static_cast<vk::Format>(format);
  return vk::texelsPerBlock(known) == 1 ? vk::blockSize(known) : 0;
}

std::array<uint32_t, 2> plane_divisors(uint32_t format, uint32_t plane) {
  const auto known = static_cast<vk::Format>(format);
  const auto index = static_cast<uint8_t>(plane);
  return {vk::planeWidthDivisor(known, index), vk::planeHeightDivisor(known, index)};
}

std::array<uint32_t, 3> block_extent(uint32_t format) {
  const std::array<uint8_t, 3> extent = vk::blockExtent(static_cast<vk::Format>(format));
  return {extent[0], extent[1], extent[2]};
}

uint32_t depth_stencil_aspects(uint32_t format) {
  if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT) return 0;
  return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
         (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

uint32_t copied_format(uint32_t format, uint32_t aspect) {
  const auto known = static_cast<vk::Format>(format);
  for (uint8_t plane = 0; vk::planeCount(known) > 1 && plane < vk::planeCount(known); ++plane) {
    if (aspect == uint32_t{VK_IMAGE_ASPECT_PLANE_0_BIT} << plane)
      return static_cast<uint32_t>(vk::planeCompatibleFormat(known, plane));
  }
  if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return VK_FORMAT_S8_UINT;
  switch (format) {
    case VK_FORMAT_D16_UNORM_S8_UINT: return VK_FORMAT_D16_UNORM;
    case VK_FORMAT_D24_UNORM_S8_UINT: return VK_FORMAT_X8_D24_UNORM_PACK32;
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_FORMAT_D32_SFLOAT;
    default: return format;
  }
}

uint64_t packed_bytes(uint32_t format, const std::array<uint32_t, 3>& extent) {
  const std::array<uint32_t, 3> block = block_extent(format);
  uint64_t bytes = vk::blockSize(static_cast<vk::Format>(format));
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    if (__builtin_mul_overflow(bytes, (uint64_t{extent[axis]} + block[axis] - 1) / block[axis], &bytes)) return 0;
  }
  return bytes;
}

std::array<uint32_t, 3> mip_extent(const std::array<uint32_t, 3>& extent, uint32_t mip) {
  const auto side = [mip](uint32_t full) { return mip < 32 ? std::max(1U, full >> mip) : 1U; };
  return {side(extent[0]), side(extent[1]), side(extent[2])};
}

}  // namespace wr::trace
