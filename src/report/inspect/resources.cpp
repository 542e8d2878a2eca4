#include "report/inspect/resources.hpp"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <utility>

#include "report/text.hpp"
#include "report/vulkan_names.hpp"
#include "trace/format_traits.hpp"

namespace wr::report {
namespace {

using trace::BlobId;
using trace::Capture;

template <class T>
struct Known {
  std::string name;
  BlobId parent = 0;
  T what;
};

template <class T>
std::optional<Known<T>> resource(const Capture& capture, BlobId id) {
  if (id == 0) return std::nullopt;
  auto stored = capture.blob<trace::Resource>(id);
  const T* what = std::get_if<T>(&stored.what);
  return what != nullptr ? std::optional(Known<T>{std::move(stored.name), stored.parent, *what}) : std::nullopt;
}

Value rest_of(std::optional<uint64_t> whole, uint64_t start) {
  if (!whole) return Unavailable::untracked;
  return start <= *whole ? Value(*whole - start) : Value(Unavailable::undefined_result);
}

/// Of the view's first mip and of its plane.
std::array<uint32_t, 3> view_extent(const trace::Image& image, const trace::ImageView& view) {
  std::array<uint32_t, 3> extent = image.extent;
  for (uint32_t& length : extent) length = std::max(length >> std::min(view.base_mip, 31U), 1U);
  if (view.aspect == VK_IMAGE_ASPECT_PLANE_1_BIT || view.aspect == VK_IMAGE_ASPECT_PLANE_2_BIT) {
    const auto divisors = trace::plane_divisors(image.format, view.aspect == VK_IMAGE_ASPECT_PLANE_1_BIT ? 1 : 2);
    for (size_t axis = 0; axis < divisors.size(); ++axis) extent[axis] /= divisors[axis];
  }
  return extent;
}

Object view_of(const Known<trace::ImageView>& known, const trace::Image* image) {
  const trace::ImageView& view = known.what;
  std::optional<uint64_t> mips;
  std::optional<uint64_t> layers;
  Value extent = Unavailable::untracked;
  if (image != nullptr) {
    std::array<uint32_t, 3> size = view_extent(*image, view);
    // A flat view of a 3D image counts its slices as layers.
    const bool slices = image->type == VK_IMAGE_TYPE_3D && view.type != VK_IMAGE_VIEW_TYPE_3D;
    mips = image->mip_levels;
    layers = slices ? std::exchange(size[2], 1) : image->array_layers;
    extent = size;
  }
  return Object()
      .set("name", name_or_unnamed(known.name))
      .set("type", vulkan_name(Vulkan::view_type, view.type))
      .set("format", vulkan_name(Vulkan::format, view.format))
      .set("aspect", vulkan_flags(Vulkan::aspect, view.aspect))
      .set("extent", extent)
      .set("base_mip", view.base_mip)
      .set("mip_count", view.mip_count == VK_REMAINING_MIP_LEVELS ? rest_of(mips, view.base_mip) : view.mip_count)
      .set("base_layer", view.base_layer)
      .set("layer_count",
           view.layer_count == VK_REMAINING_ARRAY_LAYERS ? rest_of(layers, view.base_layer) : view.layer_count);
}

std::string named(const char* kind, const Value& resource) {
  return resource["name"].is_null() ? kind : fmt::format("{} '{}'", kind, resource["name"].text());
}

/// "mips 1..2 of 4", or nothing if the image has only one.
std::string subresources(const char* noun, const Value& first, const Value& count, const Value& total) {
  if (total.number().value_or(1) <= 1) return "";
  const double last = first.number().value_or(0) + count.number().value_or(1) - 1;
  const std::string range = count.number() == 1 ? " " + format_cell(first, Unit::id)
                                                : fmt::format("s {}..{:.0f}", format_cell(first, Unit::id), last);
  return fmt::format(", {}{} of {}", noun, range, format_cell(total, Unit::id));
}

}  // namespace

Value buffer_of(const Capture& capture, BlobId id) {
  const auto buffer = resource<trace::Buffer>(capture, id);
  if (!buffer) return Unavailable::untracked;
  return Object()
      .set("name", name_or_unnamed(buffer->name))
      .set("size", buffer->what.size)
      .set("usage", vulkan_flags(Vulkan::buffer_usage, buffer->what.usage));
}

Value buffer_range_of(const Capture& capture, BlobId id, uint64_t offset, uint64_t range, uint64_t dynamic_offset) {
  Value buffer = buffer_of(capture, id);
  if (buffer.is_null()) return buffer;
  const Value bound = range == VK_WHOLE_SIZE ? rest_of(*buffer["size"].get<uint64_t>(), offset) : range;
  buffer.object().set("offset", offset + dynamic_offset).set("range", bound);
  return buffer;
}

Value texel_buffer_of(const Capture& capture, BlobId id) {
  const auto view = resource<trace::BufferView>(capture, id);
  if (!view) return Unavailable::untracked;
  Value buffer = buffer_range_of(capture, view->parent, view->what.offset, view->what.range);
  if (buffer.is_null()) return buffer;
  const std::string format = vulkan_name(Vulkan::format, view->what.format);
  const uint32_t bytes = trace::texel_bytes(view->what.format);
  // VK_WHOLE_SIZE stops at the last whole texel.
  if (const auto* range = buffer["range"].get<uint64_t>(); range != nullptr && bytes > 0) {
    buffer.object().set("range", *range - *range % bytes);
  }
  buffer.object().set("format", format).set("view_name", name_or_unnamed(view->name));
  return buffer;
}

Value image_of(const Capture& capture, BlobId id, uint32_t layout) {
  const auto view = resource<trace::ImageView>(capture, id);
  if (!view) return Unavailable::untracked;
  const auto image = resource<trace::Image>(capture, view->parent);
  const trace::Image what = image ? image->what : trace::Image{};
  Object result = Object()
                      .set("name", name_or_unnamed(image ? image->name : ""))
                      .set("type", vulkan_name(Vulkan::image_type, what.type))
                      .set("format", vulkan_name(Vulkan::format, what.format))
                      .set("extent", what.extent)
                      .set("mip_levels", what.mip_levels)
                      .set("array_layers", what.array_layers)
                      .set("samples", what.samples)
                      .set("swapchain", what.swapchain);
  if (!image) {
    for (const Member& member : result.members()) result.set(member.key, Unavailable::untracked);
  }
  return result.set("layout", vulkan_name(Vulkan::image_layout, layout))
      .set("view", view_of(*view, image ? &what : nullptr));
}

Value sampler_of(const Capture& capture, BlobId id) {
  const auto known = resource<trace::Sampler>(capture, id);
  if (!known) return Unavailable::untracked;
  const trace::Sampler& sampler = known->what;
  constexpr Unavailable kOff = Unavailable::not_applicable;
  return Object()
      .set("name", name_or_unnamed(known->name))
      .set("mag_filter", vulkan_name(Vulkan::filter, sampler.mag_filter))
      .set("min_filter", vulkan_name(Vulkan::filter, sampler.min_filter))
      .set("mipmap_mode", vulkan_name(Vulkan::mipmap_mode, sampler.mipmap_mode))
      .set("address_modes",
           list_of(sampler.address_modes, [](uint32_t mode) { return vulkan_name(Vulkan::address_mode, mode); }))
      .set("max_anisotropy", sampler.max_anisotropy ? Value(sampler.max_anisotropy) : Value(kOff))
      .set("compare_op", sampler.compare_op ? Value(vulkan_name(Vulkan::compare_op, *sampler.compare_op)) : Value(kOff))
      .set("min_lod", sampler.min_lod)
      .set("max_lod", sampler.max_lod)
      .set("unnormalized", sampler.unnormalized);
}

Value acceleration_structure_of(const Capture& capture, BlobId id) {
  const auto structure = resource<trace::AccelerationStructure>(capture, id);
  if (!structure) return Unavailable::untracked;
  return Object()
      .set("name", name_or_unnamed(structure->name))
      .set("type", vulkan_name(Vulkan::acceleration_structure_type, structure->what.type))
      .set("size", structure->what.size)
      .set("buffer", buffer_range_of(capture, structure->parent, structure->what.offset, structure->what.size));
}

std::string describe_buffer(const Value& buffer) {
  if (buffer.is_null()) return format_cell(buffer, Unit::text);
  std::string text = named("buffer", buffer) + ", ";
  const std::string size = format_cell(buffer["size"], Unit::count) + " bytes";
  if (buffer["offset"].is_null() || buffer["range"].number() == buffer["size"].number()) {
    text += size;
  } else {
    text += fmt::format("{} of {}, from {}", format_cell(buffer["range"], Unit::count), size,
                        format_cell(buffer["offset"], Unit::count));
  }
  return buffer["format"].is_null() ? text : text + " as " + brief_name(buffer["format"].text());
}

std::string describe_image(const Value& image) {
  if (image.is_null()) return format_cell(image, Unit::text);
  const Value& view = image["view"];
  std::string extent = format_cell(view["extent"], Unit::size);
  if (view["extent.2"].number() == 1) extent.erase(extent.rfind("×"));
  return fmt::format("{}, {} {}{}{}{}, {}", named(image["swapchain"].is_true() ? "swapchain image" : "image", image),
                     extent, brief_name(view["format"].text()),
                     image["samples"].number() > 1 ? ", " + format_cell(image["samples"], Unit::id) + " samples" : "",
                     subresources("mip", view["base_mip"], view["mip_count"], image["mip_levels"]),
                     subresources("layer", view["base_layer"], view["layer_count"], image["array_layers"]),
                     brief_name(image["layout"].text()));
}

std::string describe_sampler(const Value& sampler) {
  if (sampler.is_null()) return format_cell(sampler, Unit::text);
  return fmt::format("{} {} {}", named("sampler", sampler), brief_name(sampler["min_filter"].text()),
                     brief_name(sampler["address_modes.0"].text()));
}

}  // namespace wr::report
