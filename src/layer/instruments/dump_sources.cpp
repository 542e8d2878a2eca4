#include "layer/instruments/dump_sources.hpp"

#include <bit>

#include "trace/format_traits.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kMaxElements = 64;

bool is_storage(uint32_t type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
}

VkBufferImageCopy first_mip_of(const trace::ImageView& view, const trace::Image& image) {
  const bool is_plane = view.aspect >= VK_IMAGE_ASPECT_PLANE_0_BIT && view.aspect <= VK_IMAGE_ASPECT_PLANE_2_BIT;
  const auto divisors =
      is_plane ? trace::plane_divisors(
                     image.format, static_cast<uint32_t>(std::countr_zero(view.aspect / VK_IMAGE_ASPECT_PLANE_0_BIT)))
               : std::array<uint32_t, 2>{1, 1};
  const auto side = [&](size_t axis, uint32_t divisor) {
    return std::max(1U, (image.extent[axis] >> view.base_mip) / divisor);
  };
  VkBufferImageCopy region{.imageSubresource = {view.aspect, view.base_mip, view.base_layer, view.layer_count},
                           .imageExtent = {side(0, divisors[0]), side(1, divisors[1]), side(2, 1)}};
  if (image.type == VK_IMAGE_TYPE_3D) {
    region.imageSubresource = {view.aspect, view.base_mip, 0, 1};
    if (view.type != VK_IMAGE_VIEW_TYPE_3D) {
      region.imageOffset.z = static_cast<int32_t>(view.base_layer);
      region.imageExtent.depth = 1;
    }
  } else if (view.layer_count == VK_REMAINING_ARRAY_LAYERS) {
    region.imageSubresource.layerCount = image.array_layers - view.base_layer;
  }
  return region;
}

Unavailable locate(const Descriptor& descriptor, const ReadableResources& readable, DumpSource& source) {
  trace::Dump& dump = source.record;
  const std::optional<ReadableResources::Entry> bound = readable.find(descriptor.resource);
  const auto whole = bound && bound->resource.parent != 0 ? readable.find(bound->resource.parent) : bound;
  if (!whole) return Unavailable::untracked;

  if (const auto* view = std::get_if<trace::ImageView>(&bound->resource.what)) {
    source.image = reinterpret_cast<VkImage>(whole->handle);
    source.layout = static_cast<VkImageLayout>(descriptor.image_layout);
    source.region = first_mip_of(*view, std::get<trace::Image>(whole->resource.what));
    const VkExtent3D& extent = source.region.imageExtent;
    dump.format = view->format;
    dump.extent = {extent.width, extent.height, extent.depth * source.region.imageSubresource.layerCount};
    dump.size = uint64_t{trace::texel_bytes(view->format)} * dump.extent[0] * dump.extent[1] * dump.extent[2];
    return std::has_single_bit(trace::texel_bytes(view->format)) ? Unavailable::none : Unavailable::unsupported;
  }
  const auto* texels = std::get_if<trace::BufferView>(&bound->resource.what);
  const uint64_t offset = texels != nullptr ? texels->offset : descriptor.offset;
  const uint64_t range = texels != nullptr ? texels->range : descriptor.range;
  const uint64_t size = std::get<trace::Buffer>(whole->resource.what).size;
  source.buffer = reinterpret_cast<VkBuffer>(whole->handle);
  source.offset += offset;
  dump.format = texels != nullptr ? texels->format : 0;
  dump.size = std::min(range, size - std::min(size, source.offset));
  return dump.size > 0 ? Unavailable::none : Unavailable::not_applicable;
}

}  // namespace

void add_dump_sources(uint32_t set_index, const SetLayout& layout, const Measured<const DescriptorSet*>& contents,
                      std::span<const uint32_t> dynamic_offsets, const ReadableResources& readable,
                      std::vector<DumpSource>& sources) {
  size_t next_offset = 0;
  for (const trace::Binding& binding : layout.record.bindings) {
    const size_t first_offset =
        std::exchange(next_offset, next_offset + (is_dynamic(binding.type) ? binding.count : 0));
    if (!is_storage(binding.type)) continue;
    for (uint32_t element = 0; element < std::min(binding.count, kMaxElements); ++element) {
      Descriptor descriptor = contents.index() == 0 ? std::get<0>(contents)->at(binding.first + element)
                                                    : Descriptor{std::get<1>(contents)};
      if (descriptor.missing == Unavailable::not_set) continue;
      // The copy is recorded now, but such a binding may be another by the time that it runs.
      if ((binding.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0)
        descriptor.missing = Unavailable::update_after_bind;
      DumpSource& source = sources.emplace_back();
      source.record = {.set = set_index,
                       .binding = binding.binding,
                       .element = element,
                       .is_image = binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
      if (is_dynamic(binding.type) && first_offset + element < dynamic_offsets.size())
        source.offset = dynamic_offsets[first_offset + element];
      source.record.missing =
          descriptor.missing != Unavailable::none ? descriptor.missing : locate(descriptor, readable, source);
    }
  }
}

}  // namespace wr::layer
