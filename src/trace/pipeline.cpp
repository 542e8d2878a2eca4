#include "trace/definitions.hpp"

namespace wr::trace {

std::string Pipeline::name() const {
  if (!debug_name.empty()) return debug_name;
  return (stages.empty() ? "pipeline" : stages.back().entry_point) + '@' + id.hex().substr(0, 8);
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
  return wr::matches_pipeline(pattern, pipeline.name(), pipeline.id.hex());
}

}  // namespace wr::trace
