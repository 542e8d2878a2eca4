#include "analysis/lint/typical_launch.hpp"

#include <vulkan/vulkan_core.h>

#include "trace/format_traits.hpp"

namespace wr::analysis {
namespace {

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

std::optional<uint64_t> buffer_bytes_of(const trace::Capture& capture, const trace::Descriptor& descriptor) {
  if (descriptor.missing != Unavailable::none || descriptor.resource == 0) return std::nullopt;
  const auto resource = capture.blob<trace::Resource>(descriptor.resource);
  const auto* buffer = std::get_if<trace::Buffer>(&resource.what);
  if (buffer == nullptr || descriptor.offset > buffer->size) return std::nullopt;
  return descriptor.range == VK_WHOLE_SIZE ? buffer->size - descriptor.offset : descriptor.range;
}

void add_sizes(const trace::Capture& capture, const trace::BoundSet& set, shader::Launch& launch) {
  if (set.missing != Unavailable::none || set.layout == 0) return;
  for (const trace::Binding& binding : capture.blob<trace::SetLayout>(set.layout).bindings) {
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) continue;
    std::optional<shader::TexelBytes> bytes;
    capture.for_each_descriptor(set, binding, [&](uint32_t, const trace::Descriptor& descriptor) {
      if (const auto length = binding.count == 1 ? buffer_bytes_of(capture, descriptor) : std::nullopt)
        launch.buffer_bytes[{set.set, binding.binding}] = *length;
      const uint32_t size = texel_bytes_of(capture, descriptor);
      bytes = bytes.value_or(shader::TexelBytes{size, size}).joined({size, size});
      return size != 0;
    });
    if (bytes && bytes->least != 0) launch.texel_bytes[{set.set, binding.binding}] = *bytes;
  }
}

}  // namespace

shader::Launch typical_launch(const trace::Capture& capture, const trace::Pipeline& pipeline, TypicalWork& work,
                              trace::WorkState& state) {
  shader::Launch launch;
  if (pipeline.kind == trace::PipelineKind::compute) {
    const auto readback = capture.readback(work.id);
    if (readback && readback->argument_words == 3 && readback->arguments.size() == 3)
      work.groups = shader::Extent{readback->arguments[0], readback->arguments[1], readback->arguments[2]};
    if (const auto* groups = std::get_if<shader::Extent>(&work.groups)) launch.groups = *groups;
  }
  state = capture.state(work.id);
  if (state.no_push_constants != Unavailable::none) state.push_constants.clear();
  if (state.missing != Unavailable::none) return launch;
  launch.state = &state;
  for (const trace::BoundSet& set : state.sets) add_sizes(capture, set, launch);
  return launch;
}

}  // namespace wr::analysis
