#include "analysis/counts/counts_reader.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/texel_sizes.hpp"
#include "trace/records.hpp"

namespace wr::analysis {
namespace {

/// Why work that should have a record has none.
Unavailable why_no_record(const trace::WorkBlock& block, size_t item) {
  const trace::Site& site = block.site(item);
  if (site.kind == trace::WorkKind::trace) return Unavailable::unsupported;
  if (const Unavailable lost = block.part_of(item).lost; lost != Unavailable::none) return lost;
  const bool says_nothing = site.untimed == Unavailable::none || site.in_batch;
  return says_nothing ? Unavailable::untracked : site.untimed;
}

}  // namespace

const trace::CountedWork* CountsReader::record_of(uint64_t work) {
  constexpr uint64_t kWorkAtOnce = 8192;
  if (work < loaded_.first || work >= loaded_.end) {
    const trace::Keys keys{work / kWorkAtOnce * kWorkAtOnce, (work / kWorkAtOnce + 1) * kWorkAtOnce};
    loaded_ = {};
    records_.clear();
    trace::for_each_record<trace::CountedWork>(capture_, keys, [&](trace::CountedWork& record) {
      if (record.work < keys.first || record.work >= keys.end) return;
      for (const trace::StageCounts& stage : record.stages) {
        trace::require(std::ranges::adjacent_find(stage.blocks, std::greater_equal(), &trace::BlockCount::label) ==
                           stage.blocks.end(),
                       "a shader's blocks are out of order");
      }
      const uint64_t id = record.work;
      trace::require(records_.emplace(id, std::move(record)).second, "a work item has two sets of counts");
    });
    loaded_ = keys;
  }
  const auto found = records_.find(work);
  return found == records_.end() ? nullptr : &found->second;
}

shader::TexelSizes CountsReader::texel_sizes_of(uint64_t work) {
  constexpr size_t kMostKnownSets = 4096;
  if (texels_by_set_.size() > kMostKnownSets) texels_by_set_.clear();
  shader::TexelSizes all;
  for (const trace::BoundSet& set : capture_.state(work).sets) {
    if (set.missing != Unavailable::none) continue;
    const auto [known, is_new] = texels_by_set_.try_emplace({set.set, set.layout, set.root});
    if (is_new) known->second = texel_sizes_in(capture_, set);
    all.insert(known->second.begin(), known->second.end());
  }
  return all;
}

const CountsReader::Costs& CountsReader::costs_of(uint32_t pipeline, uint32_t stage, uint32_t subgroup_size,
                                                  const shader::TexelSizes& texels) {
  const std::tuple key(pipeline, stage, subgroup_size, texels);
  if (const auto known = costs_.find(key); known != costs_.end()) return known->second;
  const trace::Stage& described = capture_.pipelines()[pipeline].stages[stage];
  const Measured<std::string> spirv = capture_.shader(described);
  if (const auto* why = std::get_if<Unavailable>(&spirv)) return costs_[key] = *why;
  try {
    const shader::Program program(std::make_shared<const shader::Module>(std::get<std::string>(spirv)), described);
    return costs_[key] = std::make_shared<const shader::BlockCosts>(program, subgroup_size, texels);
  } catch (const shader::Unreadable& error) {
    return costs_[key] = error.reason;
  }
}

ExecutedStage CountsReader::read_stage(const trace::CountedWork& record, uint32_t pipeline, uint32_t index,
                                       uint32_t usual_size) {
  const auto counts =
      std::ranges::find(record.stages, capture_.pipelines()[pipeline].stages[index].stage, &trace::StageCounts::stage);
  if (counts == record.stages.end()) return {index, Unavailable::untracked};
  if (counts->missing != Unavailable::none) return {index, counts->missing};
  const uint32_t subgroup_size = counts->subgroup_size != 0 ? counts->subgroup_size : usual_size;
  Costs costs = costs_of(pipeline, index, subgroup_size, {});
  if (costs.index() == 0 && std::get<0>(costs)->accesses_texels())
    costs = costs_of(pipeline, index, subgroup_size, texel_sizes_of(record.work));
  if (const auto* why = std::get_if<Unavailable>(&costs)) return {index, *why};
  try {
    const shader::Executed executed = std::get<0>(costs)->total(*counts);
    if (executed.too_large) return {index, Unavailable::too_large};
    return {index, Unavailable::none, std::get<0>(costs), &*counts, executed};
  } catch (const shader::Unreadable& error) {
    throw Error(fmt::format("{} is damaged: in work {}, {}", capture_.path(), record.work, error.what()));
  }
}

ExecutedWork CountsReader::read(const trace::WorkBlock& block, size_t item) {
  const trace::Site& site = block.site(item);
  if (!is_countable(site.kind)) return {Unavailable::not_applicable};
  if (!capture_.settings().count) return {Unavailable::not_requested};
  const trace::CountedWork* record = record_of(block.first_work + item);
  if (record == nullptr) return {why_no_record(block, item)};
  if (record->missing == Unavailable::not_selected && site.untimed == Unavailable::scope_known_late)
    return {site.untimed};
  if (record->missing != Unavailable::none) return {record->missing};
  if (site.pipeline == trace::kNone) return {Unavailable::untracked};

  const trace::Device& device = capture_.devices()[capture_.queues()[block.part_of(item).queue].device];
  ExecutedWork work;
  for (uint32_t index = 0; index < capture_.pipelines()[site.pipeline].stages.size(); ++index) {
    const ExecutedStage& stage =
        work.stages.emplace_back(read_stage(*record, site.pipeline, index, device.subgroup_size));
    work.executed.add(stage.executed);
    if (work.missing == Unavailable::none) work.missing = stage.missing;
  }
  return work;
}

void StageTotal::add(const ExecutedWork& work) {
  const Unavailable why = work.stages.empty() ? work.missing : work.stages[stage].missing;
  if (why != Unavailable::none) {
    if (uncounted_calls++ == 0) missing = why;
    return;
  }
  ++calls;
  costs = work.stages[stage].costs;
  if (!shader::add_block_counts(counts, *work.stages[stage].counts))
    throw Error("a block ran over 2^64 times in these frames: select fewer with --frames");
  shader::add_block_counts(counts_by_costs[costs], *work.stages[stage].counts);
}

shader::Executed StageTotal::executed() const {
  shader::Executed sum;
  for (const auto& [own_costs, own_counts] : counts_by_costs) sum.add(own_costs->total(own_counts));
  return sum;
}

std::vector<shader::Executed> StageTotal::by_line() const {
  std::vector<shader::Executed> sums(costs->lines().size());
  for (const auto& [own_costs, own_counts] : counts_by_costs) {
    const std::vector<shader::Executed> lines = own_costs->by_line(own_counts);
    for (size_t index = 0; index < lines.size(); ++index) sums[index].add(lines[index]);
  }
  return sums;
}

std::vector<StageTotal> stage_totals(const trace::Capture& capture, const FrameRange& frames) {
  CountsReader reader(capture);
  std::map<std::pair<uint32_t, uint32_t>, StageTotal> by_stage;
  capture.for_each_block(frames, [&](const trace::WorkBlock& block) {
    for (const trace::BlockPart& part : block.parts) {
      for (size_t item = part.first_item; frames.contains(part.frame) && item < size_t{part.first_item} + part.items;
           ++item) {
        const trace::Site& site = block.site(item);
        if (site.pipeline == trace::kNone || !is_countable(site.kind)) continue;
        const ExecutedWork work = reader.read(block, item);
        for (uint32_t stage = 0; stage < capture.pipelines()[site.pipeline].stages.size(); ++stage)
          by_stage.try_emplace({site.pipeline, stage}, StageTotal{site.pipeline, stage}).first->second.add(work);
      }
    }
  });
  std::vector<StageTotal> totals;
  totals.reserve(by_stage.size());
  for (auto& entry : by_stage) totals.push_back(std::move(entry.second));
  return totals;
}

}  // namespace wr::analysis
