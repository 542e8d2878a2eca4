#include "analysis/counts/lint_counts.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <functional>

#include "shader/spirv.hpp"

namespace wr::analysis {
namespace {

/// Visits each call of a pipeline, with how many of that pipeline's came before it.
void for_each_call(const trace::Capture& capture,
                   const std::function<void(const trace::WorkBlock&, size_t item, uint64_t number)>& visit) {
  std::vector<uint64_t> calls(capture.pipelines().size());
  capture.for_each_block({}, [&](const trace::WorkBlock& block) {
    for (size_t item = 0; item < block.site_of.size(); ++item) {
      const trace::Site& site = block.site(item);
      if (site.pipeline != trace::kNone && is_countable(site.kind)) visit(block, item, calls[site.pipeline]++);
    }
  });
}

/// Of the parts, the one that leaves most lanes idle.
size_t most_idle(const std::vector<shader::Executed>& parts) {
  return std::ranges::max_element(parts, {},
                                  [](const shader::Executed& part) { return part.issued_lanes - part.used_lanes; }) -
         parts.begin();
}

}  // namespace

LintCounts::LintCounts(const trace::Capture& counted, const trace::Capture& timed,
                       const std::map<uint32_t, uint64_t>& typical_work)
    : totals_(stage_totals(counted, {})) {
  std::map<std::string, uint32_t> by_identity;
  const auto identity = [](const trace::Pipeline& pipeline) { return pipeline.id.hex() + pipeline.name(); };
  for (uint32_t index = 0; index < counted.pipelines().size(); ++index)
    by_identity.emplace(identity(counted.pipelines()[index]), index);
  for (const trace::Pipeline& pipeline : timed.pipelines()) {
    const auto found = by_identity.find(identity(pipeline));
    counted_pipelines_.push_back(found == by_identity.end() ? trace::kNone : found->second);
  }

  std::map<std::pair<uint32_t, uint64_t>, std::pair<uint32_t, shader::Extent>>
      wanted;  // By counted pipeline and number.
  for_each_call(timed, [&](const trace::WorkBlock& block, size_t item, uint64_t number) {
    const trace::Site& site = block.site(item);
    const auto typical = typical_work.find(site.pipeline);
    if (typical != typical_work.end() && typical->second == block.first_work + item)
      wanted[{counted_pipelines_[site.pipeline], number}] = {site.pipeline, site.size};
  });
  // Push constants may hold addresses and times, so they tell two calls apart only if the commands differ too.
  const bool is_same_command = counted.program().arguments == timed.program().arguments;
  CountsReader reader(counted);
  for_each_call(counted, [&](const trace::WorkBlock& block, size_t item, uint64_t number) {
    const auto found = wanted.find({block.site(item).pipeline, number});
    if (found == wanted.end() || found->second.second != block.site(item).size) return;
    const uint32_t pipeline = found->second.first;
    if (is_same_command ||
        counted.state(block.first_work + item).push_constants == timed.state(typical_work.at(pipeline)).push_constants)
      typical_[pipeline] = reader.read(block, item);
  });
}

Measured<shader::Executed> LintCounts::typical(uint32_t pipeline, uint32_t stage) const {
  const auto found = typical_.find(pipeline);
  if (found == typical_.end()) return Unavailable::untracked;
  const ExecutedWork& work = found->second;
  if (stage >= work.stages.size()) return work.missing;
  if (work.stages[stage].missing != Unavailable::none) return work.stages[stage].missing;
  return work.stages[stage].executed;
}

const StageTotal* LintCounts::total(uint32_t pipeline, uint32_t stage) const {
  const auto key = [](const StageTotal& total) { return std::pair(total.pipeline, total.stage); };
  const std::pair sought(counted_pipelines_[pipeline], stage);
  const auto found = std::ranges::lower_bound(totals_, sought, {}, key);
  return found != totals_.end() && key(*found) == sought && found->calls > 0 ? &*found : nullptr;
}

std::optional<shader::Finding> check_divergence(const shader::Module& module, const StageTotal& total,
                                                const shader::Thresholds& thresholds) {
  const shader::Executed executed = total.executed();
  if (executed.issued_lanes == 0) return std::nullopt;
  // Lanes that never start, as in a small workgroup, are another rule's matter.
  const double percent = 100 * executed.used_lanes / executed.issued_lanes / total.costs->starting_lanes(total.counts);
  if (percent >= static_cast<double>(thresholds.min_active_percent)) return std::nullopt;

  const shader::Instruction& label =
      module.definition(total.counts.blocks[most_idle(total.costs->by_block(total.counts))].label);
  shader::Location location = shader::locate(module, label.offset);
  const shader::CodeLine& line = total.costs->lines()[most_idle(total.costs->by_line(total.counts))];
  if (line.line != 0) location = {location.word, location.function, line.file, line.line, line.trimmed_text()};
  return shader::Finding{
      "divergence", trace::Severity::warning,
      fmt::format("an average instruction runs in {:.0f}% of a subgroup's invocations, while the others wait", percent),
      "Give neighbouring invocations like work: sort or bin the items by their branch or trip count, compact those "
      "that "
      "are left, or let a whole subgroup share one long item.",
      location};
}

}  // namespace wr::analysis
