#include "layer/worker/transfer_size.hpp"

#include <algorithm>

#include "trace/format_traits.hpp"

namespace wr::layer {

std::optional<uint64_t> region_bytes(const trace::Image& image, const op::TransferTexels& region) {
  constexpr uint32_t kMostLevels = 32;
  constexpr uint32_t kBoth = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
  const uint32_t format = region.aspects == kBoth ? image.format : trace::copied_format(image.format, region.aspects);
  const auto at_most = [](uint32_t count, uint32_t base, uint32_t all) {
    return std::min(count, all - std::min(all, base));
  };
  if (trace::packed_bytes(format, {1, 1, 1}) == 0) return std::nullopt;
  const bool whole = region.extent == op::TransferTexels::kWholeLevel;
  uint64_t bytes = 0;
  for (uint32_t level = at_most(region.levels, region.base_level, std::min(image.mip_levels, kMostLevels)); level > 0;
       --level) {
    bytes += trace::packed_bytes(
        format, whole ? trace::mip_extent(image.extent, region.base_level + level - 1) : region.extent);
  }
  return bytes * at_most(region.layers, region.base_layer, image.array_layers) * image.samples;
}

}  // namespace wr::layer
