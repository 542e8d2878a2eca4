#include "analysis/counts/lines.hpp"

#include <algorithm>

#include "shader/block_text.hpp"

namespace wr::analysis {
namespace {

const trace::Stage& stage_of_total(const trace::Capture& capture, const StageTotal& total) {
  return capture.pipelines()[total.pipeline].stages[total.stage];
}

/// Specialization changes what a line costs, so each pipeline's figures come from its own costs.
void add_source_lines(ShaderLines& shader, const StageTotal& stage) {
  const std::vector<shader::Executed> lines = stage.by_line();
  shader.lines.resize(lines.size());
  for (size_t index = 0; index < lines.size(); ++index) {
    shader.lines[index].code = stage.costs->lines()[index];
    shader.lines[index].executed.add(lines[index]);
  }
}

void add_blocks(const trace::Capture& capture, ShaderLines& shader) {
  std::map<uint32_t, shader::Executed> by_label;
  for (const StageTotal* stage : shader.stages) {
    for (const auto& [costs, counts] : stage->counts_by_costs) {
      const std::vector<shader::Executed> blocks = costs->by_block(counts);
      for (size_t index = 0; index < blocks.size(); ++index) by_label[counts.blocks[index].label].add(blocks[index]);
    }
  }
  std::set<uint32_t> labels;
  for (const auto& entry : by_label) labels.insert(entry.first);
  const Measured<std::string> spirv = capture.shader(stage_of_total(capture, *shader.stages.front()));
  for (shader::BlockText& block : shader::disassemble_blocks(shader::Module(std::get<std::string>(spirv)), labels)) {
    if (const auto ran = by_label.find(block.label); ran != by_label.end())
      shader.lines.push_back({{.text = std::move(block.text)}, block.label, ran->second});
  }
}

}  // namespace

std::vector<ShaderLines> lines_of(const trace::Capture& capture, const std::vector<const StageTotal*>& stages) {
  std::vector<ShaderLines> shaders;
  std::map<std::tuple<std::string, std::string, uint32_t>, size_t> places;
  for (const StageTotal* total : stages) {
    const trace::Stage& stage = stage_of_total(capture, *total);
    const auto [place, is_new] =
        places.try_emplace({stage.shader.hex(), stage.entry_point, stage.stage}, shaders.size());
    ShaderLines& shader = is_new ? shaders.emplace_back() : shaders[place->second];
    shader.stages.push_back(total);
    shader.calls += total->calls;
    shader.uncounted_calls += total->uncounted_calls;
    if (shader.missing == Unavailable::none) shader.missing = total->missing;
    if (total->calls == 0) continue;
    shader.executed.add(total->executed());
    shader.has_lines = total->costs->has_lines();
    if (shader.has_lines) add_source_lines(shader, *total);
  }
  for (ShaderLines& shader : shaders) {
    if (shader.calls > 0 && !shader.has_lines) add_blocks(capture, shader);
  }
  std::ranges::stable_sort(shaders, std::greater(),
                           [](const ShaderLines& shader) { return shader.executed.instructions; });
  return shaders;
}

}  // namespace wr::analysis
