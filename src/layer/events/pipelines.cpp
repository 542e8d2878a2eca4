#include "layer/events/pipelines.hpp"

#include <algorithm>

#include "layer/base/chain.hpp"

namespace wr::layer {

namespace {

/// Joins the distinct names that are not empty. A ray tracing pipeline may have thousands.
template <class Items, class NameOf>
std::string join_names(const Items& items, const NameOf& name_of) {
  constexpr size_t kMostNames = 3;
  std::vector<std::string> names;
  std::string joined;
  for (const auto& item : items) {
    std::string name = name_of(item);
    if (name.empty() || std::ranges::count(names, name) > 0) continue;
    joined += (names.empty() ? "" : "+") + name;
    names.push_back(std::move(name));
    if (names.size() == kMostNames) break;
  }
  return joined.substr(0, trace::kMaxNameBytes);
}

}  // namespace

void ShaderNames::rename(std::string_view name) {
  const std::lock_guard lock(mutex_);
  debug_name_ = name;
}

std::string ShaderNames::debug_name() const {
  const std::lock_guard lock(mutex_);
  return debug_name_;
}

trace::Pipeline PipelineInfo::named(std::string debug_name) const {
  trace::Pipeline pipeline = record;
  pipeline.debug_name = std::move(debug_name);
  std::string& name = pipeline.shader_name;
  if (!pipeline.debug_name.empty() || !name.empty()) return pipeline;
  name = join_names(shader_names, [](const auto& shader) { return shader->debug_name(); });
  if (name.empty()) name = join_names(shader_names, [](const auto& shader) { return shader->source_file; });
  if (name.empty()) {
    name = join_names(record.stages,
                      [](const trace::Stage& stage) { return stage.entry_point == "main" ? "" : stage.entry_point; });
  }
  return pipeline;
}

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
  const std::lock_guard lock(mutex_);
  return info->named(name_);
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
  if (combined.debug_name.empty())
    combined.shader_name = join_names(shaders, [](const trace::Pipeline& shader) { return shader.shader_name; });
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
