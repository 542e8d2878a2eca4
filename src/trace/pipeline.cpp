#include "trace/definitions.hpp"

#include <optional>
#include <unordered_map>

namespace wr::trace {

std::string Pipeline::name() const {
  if (!debug_name.empty()) return debug_name;
  if (shader_name.empty()) return hash_name();
  return shares_shader_name ? shader_name + '@' + id.hex().substr(0, 8) : shader_name;
}

std::string Pipeline::hash_name() const {
  return (stages.empty() ? "pipeline" : stages.back().entry_point) + '@' + id.hex().substr(0, 8);
}

void mark_shared_names(std::vector<Pipeline>& pipelines) {
  std::unordered_map<std::string_view, std::optional<ContentId>> only_ids;
  for (const Pipeline& pipeline : pipelines) {
    const bool named = !pipeline.debug_name.empty();
    auto& only = only_ids.try_emplace(named ? pipeline.debug_name : pipeline.shader_name, pipeline.id).first->second;
    if (named || only != pipeline.id) only.reset();
  }
  for (Pipeline& pipeline : pipelines)
    pipeline.shares_shader_name = pipeline.debug_name.empty() && !only_ids[pipeline.shader_name];
}

/// Baselines and scripts hold these ids, so the recipe may never change.
ContentId pipeline_id(const std::vector<Stage>& stages) {
  std::string recipe;
  for (const Stage& stage : stages) {
    recipe += std::to_string(stage.stage) + ' ' + stage.shader.hex() + ' ' + stage.entry_point + '\0';
    for (const SpecializationValue& value : stage.specialization) {
      recipe += std::to_string(value.id) + ' ' + std::to_string(value.bytes.size()) + ' ' + value.bytes;
    }
    recipe += '\n';
  }
  return content_id(recipe);
}

bool matches_pipeline(const std::string& pattern, const Pipeline& pipeline) {
  const auto matches_as = [&](const std::string& name) {
    return wr::matches_pipeline(pattern, name, pipeline.id.hex());
  };
  if (matches_as(pipeline.name())) return true;
  const bool has_shader_name = pipeline.debug_name.empty() && !pipeline.shader_name.empty();
  return has_shader_name && (matches_as(pipeline.shader_name) || matches_as(pipeline.hash_name()));
}

}  // namespace wr::trace
