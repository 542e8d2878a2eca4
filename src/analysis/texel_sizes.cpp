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
  if (has_depth) return trace::texel_bytes(trace::copied_format(view->format, view->aspect));
  // A compressed texel has its share of a block, rounded up.
  const std::array<uint32_t, 3> block = trace::block_extent(view->format);
  const uint64_t texels = uint64_t{block[0]} * block[1] * block[2];
  return static_cast<uint32_t>((trace::packed_bytes(view->format, block) + texels - 1) / texels);
}

}  // namespace

shader::TexelSizes texel_sizes_in(const trace::Capture& capture, const trace::BoundSet& set) {
  shader::TexelSizes sizes;
  if (set.missing != Unavailable::none || set.layout == 0) return sizes;
  for (const trace::Binding& binding : capture.blob<trace::SetLayout>(set.layout).bindings) {
    std::optional<shader::TexelBytes> bytes;
    uint32_t seen = 0;
    capture.for_each_descriptor(set, binding, [&](uint32_t, const trace::Descriptor& descriptor) {
      const bool is_past_limit = ++seen > kMostSizedDescriptors;
      // Nothing is read through these.
      if (!is_past_limit &&
          (descriptor.missing == Unavailable::destroyed || descriptor.missing == Unavailable::null_descriptor))
        return true;
      const uint32_t size = is_past_limit ? 0 : texel_bytes_of(capture, descriptor);
      bytes = bytes.value_or(shader::TexelBytes{size, size}).joined({size, size});
      return size != 0;
    });
    if (bytes && bytes->least != 0) sizes[{set.set, binding.binding}] = *bytes;
  }
  return sizes;
}

}  // namespace wr::analysis
