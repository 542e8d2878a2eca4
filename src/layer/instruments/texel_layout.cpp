// Alone in its file, since the format tables come with all of vulkan.hpp.

#include "layer/instruments/texel_layout.hpp"

// The tables assert on a format that is newer than they are.
#define VULKAN_HPP_ASSERT(condition) static_cast<void>(condition)
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_NO_TO_STRING
#include <vulkan/vulkan_format_traits.hpp>

namespace wr::layer {

uint32_t texel_bytes(uint32_t format) {
  const auto known = static_cast<vk::Format>(format);
  return vk::texelsPerBlock(known) == 1 ? vk::blockSize(known) : 0;
}

std::array<uint32_t, 2> plane_divisors(uint32_t format, uint32_t plane) {
  const auto known = static_cast<vk::Format>(format);
  const auto index = static_cast<uint8_t>(plane);
  return {vk::planeWidthDivisor(known, index), vk::planeHeightDivisor(known, index)};
}

}  // namespace wr::layer
