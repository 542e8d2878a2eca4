#include "layer/events/pipelines.hpp"

#include <algorithm>

#include "layer/base/chain.hpp"

namespace wr::layer {

void PipelineObject::rename(std::string_view name, const Matcher& matcher) {
  if (!matcher.asks_for_pipelines()) return;
  {
    const std::lock_guard lock(mutex_);
    name_ = name;
  }
  const Matches found = matcher.pipeline(named());
  selectors_ = found.selectors;
  dumps_ = found.dumps;
}

trace::Pipeline PipelineObject::named() const {
  trace::Pipeline pipeline = info->record;
  const std::lock_guard lock(mutex_);
  pipeline.debug_name = name_;
  return pipeline;
}

void identify(trace::Pipeline& pipeline) {
  // In the order in which they run, which puts the fragment stage last although task and mesh have higher bits.
  std::ranges::stable_sort(pipeline.stages, {}, [](const trace::Stage& stage) {
    return stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? UINT32_MAX : stage.stage;
  });
  pipeline.id = trace::pipeline_id(pipeline.stages);
}

trace::Pipeline combine_shaders(const std::vector<trace::Pipeline>& shaders) {
  trace::Pipeline combined{.kind = trace::PipelineKind::graphics, .shader_objects = true};
  for (const trace::Pipeline& shader : shaders) {
    combined.stages.insert(combined.stages.end(), shader.stages.begin(), shader.stages.end());
    if (shader.debug_name.empty()) continue;
    combined.debug_name += (combined.debug_name.empty() ? "" : "+") + shader.debug_name;
  }
  identify(combined);
  return combined;
}

std::vector<trace::SpecializationValue> specialization_of(const VkSpecializationInfo* info) {
  std::vector<trace::SpecializationValue> values;
  if (info == nullptr) return values;
  for (const VkSpecializationMapEntry& entry : array_of(info->pMapEntries, info->mapEntryCount)) {
    if (entry.offset > info->dataSize || entry.size > info->dataSize - entry.offset) continue;
    values.push_back({entry.constantID, std::string(static_cast<const char*>(info->pData) + entry.offset, entry.size)});
  }
  std::ranges::stable_sort(values, {}, &trace::SpecializationValue::id);
  return values;
}

}  // namespace wr::layer
