#pragma once

// The sizes of Vulkan's formats, from the headers' own tables.

#include <array>
#include <cstdint>

namespace wr::report {

/// 0 for a format that is compressed, or that the headers don't know.
uint32_t texel_bytes(uint32_t format);
/// What the image's width and height are divided by in that plane.
std::array<uint32_t, 2> plane_divisors(uint32_t format, uint32_t plane);

}  // namespace wr::report
