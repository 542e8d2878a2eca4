#pragma once

// The sizes of Vulkan's formats, from the headers' own tables. Both the layer and the readers use it, on any thread.

#include <array>
#include <cstdint>

namespace wr::trace {

/// 0 for a format that is compressed, or that the headers don't know.
uint32_t texel_bytes(uint32_t format);
/// What the image's width and height are divided by in that plane.
std::array<uint32_t, 2> plane_divisors(uint32_t format, uint32_t plane);
/// How many texels one block spans on each axis: 1 unless the format is compressed or subsampled.
std::array<uint32_t, 3> block_extent(uint32_t format);
/// The depth and stencil bits of VkImageAspectFlags that the format has.
uint32_t depth_stencil_aspects(uint32_t format);
/// The format in which a copy packs one aspect, which differs from the image's for depth, stencil and planes.
uint32_t copied_format(uint32_t format, uint32_t aspect);
/// Of so many texels, tightly packed in whole blocks. 0 for a format that the headers don't know.
uint64_t packed_bytes(uint32_t format, const std::array<uint32_t, 3>& extent);
std::array<uint32_t, 3> mip_extent(const std::array<uint32_t, 3>& extent, uint32_t mip);

}  // namespace wr::trace
