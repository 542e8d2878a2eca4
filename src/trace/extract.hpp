#pragma once

// All that one dispatch needs to run again without its program. Its shader and constants are those of its work item's
// pipeline. Vulkan's enums keep their values.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/container.hpp"
#include "trace/state.hpp"
#include "trace/work.hpp"

namespace wr::trace {

/// A stretch of buffer memory, or some layers of one mip level. Bindings that overlap share one, so they still alias.
struct ExtractRegion {
  uint64_t size = 0;
  uint64_t before = 0;  ///< Contents, as for a Dump. The two are equal if the dispatch changed nothing here.
  uint64_t after = 0;
  uint64_t start = 0;  ///< In the program's buffer or memory. It gives the alignment.
  uint32_t image = kNone;
  uint32_t mip = 0;
  uint32_t first_layer = 0;
  uint32_t layers = 0;
  WR_FIELDS(size, before, after, start, image, mip, first_layer, layers)
};

/// One aspect of an image. A plane, or a level that is seen as blocks, counts as an image of its own.
struct ExtractImage {
  Image shape;
  uint32_t aspect = 0;
  uint32_t flags = 0;  ///< VkImageCreateFlags.
  uint32_t tiling = 0;
  WR_FIELDS(shape, aspect, flags, tiling)
};

struct ExtractSampler {
  Sampler basic;
  double lod_bias = 0;
  uint32_t border_color = 0;
  uint32_t reduction_mode = 0;
  WR_FIELDS(basic, lod_bias, border_color, reduction_mode)
};

struct ExtractDescriptor {
  uint32_t element = 0;
  uint32_t type = 0;  ///< As written, which matters for mutable bindings.
  /// A null descriptor has no region, image or sampler. An inline uniform block is a buffer with a region of its own.
  uint32_t region = kNone;
  uint64_t offset = 0;  ///< Into the region.
  uint64_t size = 0;
  uint32_t image = kNone;
  ImageView view;  ///< With real counts. A texel buffer has only the format.
  std::array<uint32_t, 4> components{};
  std::optional<ExtractSampler> sampler;
  WR_FIELDS(element, type, region, offset, size, image, view, components, sampler)
};

/// A binding that the shader uses. Only the elements that it can reach are listed.
struct ExtractBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t type = 0;
  uint32_t count = 0;
  std::vector<ExtractDescriptor> descriptors;
  WR_FIELDS(set, binding, type, count, descriptors)
};

/// A buffer that the shader can reach by its device address.
struct ExtractAddress {
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t region = kNone;
  uint64_t offset = 0;  ///< Into the region.
  WR_FIELDS(address, size, region, offset)
};

/// A structure that the program created its device with: all that follows pNext.
struct FeatureStructure {
  uint32_t type = 0;
  std::string bytes;
  WR_FIELDS(type, bytes)
};

struct Extract {
  static constexpr ChunkKind kChunk = ChunkKind::extracts;

  uint64_t work = 0;
  uint32_t pattern = 0;  ///< Into Settings::extract.
  uint64_t ordinal = 0;  ///< Among the dispatches that the pattern matched, in the order of submission.
  /// Each ends the sentence "It can't be replayed, since". If there is any, no contents are stored.
  std::vector<std::string> problems;
  std::array<uint32_t, 3> groups{};
  std::array<uint32_t, 3> base{};
  bool indirect = false;  ///< `groups` is then what the buffer held.
  bool conditional = false;
  std::string push_constants;  ///< Words that were never set are zero.
  uint64_t pipeline_flags = 0;
  uint32_t stage_flags = 0;              ///< VkPipelineShaderStageCreateFlags.
  std::array<uint32_t, 2> robustness{};  ///< The pipeline's own, for storage buffers and for images.
  std::vector<std::string> extensions;
  std::vector<FeatureStructure> features;
  std::vector<ExtractRegion> regions;
  std::vector<ExtractImage> images;
  std::vector<ExtractBinding> bindings;   ///< By set and number.
  std::vector<ExtractAddress> addresses;  ///< By address.
  bool addresses_in_memory = false;       ///< Whether the shader may load addresses from buffers.
  WR_FIELDS(work, pattern, ordinal, problems, groups, base, indirect, conditional, push_constants, pipeline_flags,
            stage_flags, robustness, extensions, features, regions, images, bindings, addresses, addresses_in_memory)
};

/// Visits each 64-bit number, at `first` and every `step` bytes after it, that points into one of the buffers or at its
/// end. They must be sorted by address. `visit` gets the number's offset and the buffer's index.
void find_addresses(std::string_view bytes, size_t first, size_t step, std::span<const ExtractAddress> buffers,
                    const std::function<void(size_t offset, size_t buffer)>& visit);

/// The bytes of one layer of a mip level, as a copy packs them. 0 for a format that the headers don't know.
uint64_t layer_bytes(const ExtractImage& image, uint32_t mip);

}  // namespace wr::trace
