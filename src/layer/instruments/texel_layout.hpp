#pragma once

// The sizes of formats, from the Vulkan headers' traits. Any thread may ask.

#include <array>
#include <cstdint>

namespace wr::layer {

/// 0 for a format that is compressed or unknown.
uint32_t texel_bytes(uint32_t format);

/// By how much a plane of a multi-planar format is narrower and lower than its image.
std::array<uint32_t, 2> plane_divisors(uint32_t format, uint32_t plane);

}  // namespace wr::layer
