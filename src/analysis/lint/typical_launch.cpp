#include "analysis/lint/typical_launch.hpp"

#include "analysis/texel_sizes.hpp"

namespace wr::analysis {
namespace {

std::optional<uint64_t> buffer_bytes_of(const trace::Capture& capture, const trace::Descriptor& descriptor) {
  if (descriptor.missing != Unavailable::none || descriptor.resource == 0) return std::nullopt;
  const auto resource = capture.blob<trace::Resource>(descriptor.resource);
  const auto* buffer = std::get_if<trace::Buffer>(&resource.what);
  if (buffer == nullptr || descriptor.offset > buffer->size) return std::nullopt;
  return std::min(descriptor.range, buffer->size - descriptor.offset);  // VK_WHOLE_SIZE is the largest range.
}

void add_sizes(const trace::Capture& capture, const trace::BoundSet& set, shader::Launch& launch) {
  if (set.missing != Unavailable::none || set.layout == 0) return;
  launch.texel_bytes.merge(texel_sizes_in(capture, set));
  for (const trace::Binding& binding : capture.blob<trace::SetLayout>(set.layout).bindings) {
    if (binding.count != 1) continue;
    capture.for_each_descriptor(set, binding, [&](uint32_t, const trace::Descriptor& descriptor) {
      if (const auto length = buffer_bytes_of(capture, descriptor))
        launch.buffer_bytes[{set.set, binding.binding}] = *length;
      return false;
    });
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
