#include "analysis/texel_sizes.hpp"

#include "trace/format_traits.hpp"

namespace wr::analysis {
namespace {

/// A bindless array would be read anew after each change to it.
constexpr uint32_t kMostSizedDescriptors = 4096;

/// 0 if it is not known.
uint32_t texel_bytes_of(const trace::Capture& capture, const trace::Descriptor& descriptor) {
  if (descriptor.missing != Unavailable::none || descriptor.resource == 0) return 0;
  const auto resource = capture.blob<trace::Resource>(descriptor.resource);
  if (const auto* view = std::get_if<trace::BufferView>(&resource.what)) return trace::texel_bytes(view->format);
  const auto* view = std::get_if<trace::ImageView>(&resource.what);
  if (view == nullptr) return 0;
  const bool has_depth = trace::depth_stencil_aspects(view->format) != 0;
  return trace::texel_bytes(has_depth ? trace::copied_format(view->format, view->aspect) : view->format);
}

}  // namespace

shader::TexelSizes texel_sizes_in(const trace::Capture& capture, const trace::BoundSet& set) {
  shader::TexelSizes sizes;
  if (set.missing != Unavailable::none || set.layout == 0) return sizes;
  for (const trace::Binding& binding : capture.blob<trace::SetLayout>(set.layout).bindings) {
    std::optional<shader::TexelBytes> bytes;
    uint32_t seen = 0;
    capture.for_each_descriptor(set, binding, [&](uint32_t, const trace::Descriptor& descriptor) {
      const uint32_t size = ++seen > kMostSizedDescriptors ? 0 : texel_bytes_of(capture, descriptor);
      bytes = bytes.value_or(shader::TexelBytes{size, size}).joined({size, size});
      return size != 0;
    });
    if (bytes && bytes->least != 0) sizes[{set.set, binding.binding}] = *bytes;
  }
  return sizes;
}

}  // namespace wr::analysis
