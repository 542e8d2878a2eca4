#include "layer/instruments/dump/source.hpp"

#include <algorithm>
#include <bit>

#include "trace/format_traits.hpp"

namespace wr::layer {
namespace {

using Entry = ReadableResources::Entry;

constexpr VkImageAspectFlags kPlanes =
    VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT;

void take_obstacles(const Entry& entry, Source& source) {
  if (entry.details.unreplayable != nullptr) source.obstacle = entry.details.unreplayable;
  if (entry.details.unreadable != nullptr) source.refuse(Unavailable::unsupported, entry.details.unreadable);
}

/// Nothing once the source is refused.
std::optional<Entry> find_or_refuse(ObjectId id, const ReadableResources& readable, Source& source) {
  std::optional<Entry> entry = readable.find(id);
  if (entry) {
    take_obstacles(*entry, source);
  } else if (id == kUntracked) {
    source.refuse(Unavailable::untracked, "an object that the layer did not see created");
  } else {
    source.refuse(Unavailable::destroyed, "a destroyed object");
  }
  return entry;
}

/// A transition names both aspects of a depth and stencil image, unless the layout is for only one of them.
VkImageAspectFlags aspects_to_transition(const trace::Image& image, uint32_t image_flags, const Source& source) {
  const uint32_t both = trace::depth_stencil_aspects(image.format);
  const bool is_separate = source.layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL ||
                           source.layout == VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL;
  if (both != 0) return is_separate ? source.copy_aspect : both;
  return (image_flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0 ? source.copy_aspect
                                                           : VkImageAspectFlags{VK_IMAGE_ASPECT_COLOR_BIT};
}

void locate_image(const Entry& view_entry, const Entry& whole, Source& source) {
  const auto& image = std::get<trace::Image>(whole.resource.what);
  trace::ImageView& view = source.descriptor.view = std::get<trace::ImageView>(view_entry.resource.what);
  const bool has_slices = image.type == VK_IMAGE_TYPE_3D && view.type != VK_IMAGE_VIEW_TYPE_3D;
  const uint32_t layers = has_slices ? trace::mip_extent(image.extent, view.base_mip)[2] : image.array_layers;
  view.mip_count = std::min(view.mip_count, image.mip_levels - view.base_mip);
  view.layer_count = std::min(view.layer_count, layers - view.base_layer);
  source.descriptor.components = view_entry.details.components;
  source.image = reinterpret_cast<VkImage>(whole.handle);
  source.space = whole.resource.object;
  source.copy_aspect = view.aspect;
  source.barrier_aspect = aspects_to_transition(image, whole.details.flags, source);
  source.texels = image.extent;

  trace::Image shape = image;
  shape.format = view.format;
  if ((view.aspect & kPlanes) != 0) {
    const auto plane = static_cast<uint32_t>(std::countr_zero(view.aspect / VK_IMAGE_ASPECT_PLANE_0_BIT));
    const std::array<uint32_t, 2> divisors = trace::plane_divisors(image.format, plane);
    for (size_t axis = 0; axis < divisors.size(); ++axis) source.texels[axis] /= divisors[axis];
    shape.extent = source.texels;
    view.aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  } else if (const auto block = trace::block_extent(image.format); block != trace::block_extent(view.format)) {
    // Each texel of the view is one block of the image, and the blocks of one level are no mip chain.
    shape.extent = trace::mip_extent(image.extent, view.base_mip);
    for (size_t axis = 0; axis < block.size(); ++axis)
      shape.extent[axis] = (shape.extent[axis] + block[axis] - 1) / block[axis];
    shape.mip_levels = 1;
    source.mip_shift = std::exchange(view.base_mip, 0);
  }
  source.shape = {shape, view.aspect, whole.details.flags, whole.details.tiling};
  const uint64_t bytes = trace::layer_bytes(source.shape, view.base_mip);
  source.descriptor.size = (has_slices ? bytes / layers : bytes) * view.layer_count;
  if (bytes == 0) source.refuse(Unavailable::unsupported, "an image of a format that is newer than this build");
}

}  // namespace

bool Source::is_storage() const {
  const uint32_t type = descriptor.type;
  return role == Role::address ||
         (role == Role::descriptor &&
          (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE));
}

void Source::refuse(Unavailable why, std::string what) {
  missing = why;
  obstacle = std::move(what);
  hold = {};
}

void locate_buffer(const Entry& buffer, uint64_t offset, uint64_t range, bool may_be_unused,
                   ReadableResources& readable, Source& source) {
  const uint64_t size = std::get<trace::Buffer>(buffer.resource.what).size;
  source.buffer = reinterpret_cast<VkBuffer>(buffer.handle);
  source.offset = offset;
  source.space = buffer.memory_id != 0 ? buffer.memory_id : buffer.resource.object;
  source.start = buffer.memory_offset + offset;
  source.descriptor.size = std::min(range, size - std::min(size, offset));
  take_obstacles(buffer, source);
  if (source.descriptor.size == 0) source.refuse(Unavailable::not_applicable, "an empty range");
  if (!may_be_unused || source.missing != Unavailable::none) return;
  Measured<ReadableResources::Hold> hold = readable.hold(buffer.resource.object);
  if (hold.index() == 0) return void(source.hold = std::move(std::get<0>(hold)));
  if (std::get<1>(hold) == Unavailable::destroyed) return source.refuse(Unavailable::destroyed, "a destroyed object");
  source.refuse(Unavailable::untracked,
                "a buffer in sparse or external memory, which the program may free if the shader does not use it");
}

void locate_descriptor(const Descriptor& descriptor, uint64_t dynamic_offset, bool may_be_unused,
                       ReadableResources& readable, Source& source) {
  if (descriptor.type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
    return source.refuse(Unavailable::unsupported, "an acceleration structure");
  if (descriptor.type == VK_DESCRIPTOR_TYPE_SAMPLER || descriptor.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    const std::optional<Entry> sampler = find_or_refuse(descriptor.sampler, readable, source);
    if (!sampler) return;
    const ReadableResources::Details& more = sampler->details;
    source.descriptor.sampler = {std::get<trace::Sampler>(sampler->resource.what), more.lod_bias, more.border_color,
                                 more.reduction_mode};
    if (descriptor.type == VK_DESCRIPTOR_TYPE_SAMPLER) return;
  }
  const std::optional<Entry> bound = find_or_refuse(descriptor.resource, readable, source);
  const auto whole =
      bound && bound->resource.parent != 0 ? find_or_refuse(bound->resource.parent, readable, source) : bound;
  if (!bound || !whole || source.missing != Unavailable::none) return;

  if (std::holds_alternative<trace::ImageView>(bound->resource.what)) {
    source.layout = static_cast<VkImageLayout>(descriptor.image_layout);
    locate_image(*bound, *whole, source);
    if (may_be_unused)
      source.refuse(Unavailable::may_be_unused,
                    "a partially bound image that the shader may never access, so its layout is unknown");
  } else if (const auto* texels = std::get_if<trace::BufferView>(&bound->resource.what)) {
    source.descriptor.view.format = texels->format;
    locate_buffer(*whole, texels->offset, texels->range, may_be_unused, readable, source);
    source.descriptor.size -= source.descriptor.size % std::max(trace::texel_bytes(texels->format), 1U);
  } else {
    // A texel buffer in a descriptor buffer has no view, and this field holds its format.
    if (descriptor.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
        descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
      source.descriptor.view.format = descriptor.image_layout;
    locate_buffer(*whole, descriptor.offset + dynamic_offset, descriptor.range, may_be_unused, readable, source);
  }
}

}  // namespace wr::layer
