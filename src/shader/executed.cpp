#include "shader/executed.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "shader/costs.hpp"
#include "shader/dead_code.hpp"
#include "shader/launch_costs.hpp"
#include "shader/source.hpp"
#include "shader/spirv.hpp"
#include "spirv/block_counters.hpp"

namespace wr::shader {
namespace {

/// These only give the code its structure. A compiler adds and removes them freely, as it does for debug information.
bool is_structure(uint32_t op) {
  return op == spv::OpLabel || op == spv::OpBranch || op == spv::OpSelectionMerge || op == spv::OpLoopMerge ||
         op == spv::OpPhi || op == spv::OpVariable || op == spv::OpUndef || op == spv::OpUnreachable ||
         op == spv::OpFunctionEnd;
}

void add_times(Executed& sum, const Executed& part, uint64_t times) {
  const auto add = [&](uint64_t& to, uint64_t each) {
    uint64_t product = 0;
    sum.too_large |=
        __builtin_mul_overflow(each, times, &product) || __builtin_add_overflow(to, product, &to) || to > INT64_MAX;
  };
  add(sum.invocations, part.invocations);
  add(sum.instructions, part.instructions);
  for (size_t index = 0; index < sum.counts.values.size(); ++index)
    add(sum.counts.values[index], part.counts.values[index]);
  sum.too_large |= part.too_large;
  sum.reads_unsized |= part.reads_unsized;
  sum.writes_unsized |= part.writes_unsized;
  if (sum.no_counts == Unavailable::none) sum.no_counts = part.no_counts;
}

void add_runs(Executed& sum, const Executed& once, const trace::BlockCount& runs, uint32_t subgroup_size) {
  add_times(sum, once, runs.invocations);
  if (runs.subgroups == 0 || subgroup_size == 0) return;
  const auto instructions = static_cast<double>(once.instructions);
  sum.used_lanes += instructions * static_cast<double>(runs.invocations);
  sum.issued_lanes += instructions * static_cast<double>(runs.subgroups) * subgroup_size;
}

/// The ids at which the counting pass begins a block.
std::set<uint32_t> counted_labels(const Program& program) {
  try {
    const spirv::ModuleIndex index(program.module.words());
    std::set<uint32_t> labels;
    for (const spirv::CountedBlock& block : spirv::plan_block_counters(index, program.entry.function))
      labels.insert(block.label());
    return labels;
  } catch (const spirv::Refused& refused) {
    throw Unreadable(std::string(describe(refused.reason)));
  }
}

Executed cost_of_one(const Program& program, const Instruction& in, uint32_t subgroup_size, const TexelSizes& texels) {
  const Measured<Counts> cost = cost_of(program, {&in, 1}, subgroup_size);
  if (const auto* why = std::get_if<Unavailable>(&cost)) return {.instructions = 1, .no_counts = *why};
  Executed one{.instructions = 1, .counts = std::get<Counts>(cost)};
  const size_t image = image_operand(in.op);
  if (image == 0) return one;
  const bool writes = in.op == spv::OpImageWrite;
  if (const auto bytes = texel_bytes_of(program.module, in[image], texels); bytes && bytes->least == bytes->most) {
    one.counts[Count::unsized_texels] = 0;
    one.counts[writes ? Count::bytes_written : Count::bytes_read] = bytes->most;
  }
  (writes ? one.writes_unsized : one.reads_unsized) = one.counts[Count::unsized_texels] != 0;
  return one;
}

}  // namespace

void Executed::add(const Executed& more) {
  add_times(*this, more, 1);
  used_lanes += more.used_lanes;
  issued_lanes += more.issued_lanes;
}

Measured<double> Executed::active_lanes() const {
  if (issued_lanes > 0) return std::min(used_lanes / issued_lanes, 1.0);
  return instructions == 0 ? Unavailable::undefined_result : Unavailable::unsupported;
}

Measured<uint64_t> Executed::traffic() const {
  if (too_large || no_counts != Unavailable::none) return too_large ? Unavailable::too_large : no_counts;
  return sum(sum(counts[Count::bytes_read], counts[Count::bytes_written]), counts[Count::uniform_bytes_read]);
}

BlockCosts::BlockCosts(const Program& program, uint32_t subgroup_size, const TexelSizes& texels) {
  const Module& module = program.module;
  const LiveCode code = find_live_code(program);
  may_vary_ = code.may_vary;
  const SourceText source(module);
  // By the file's name, since a module may have several strings for one.
  std::map<std::pair<std::string, uint32_t>, std::map<uint32_t, Executed>> by_line;
  std::map<uint32_t, Block> by_label;
  const std::set<uint32_t> labels = counted_labels(program);
  for (const uint32_t function : program.functions) {
    LineFollower place(module);
    uint32_t label = 0;
    for (const Instruction& in : module.function(function)) {
      place.pass(in);
      if (label != 0 && !is_structure(in.op) && code.is_live[module.index_of(in)]) {
        const Executed cost = cost_of_one(program, in, subgroup_size, texels);
        accesses_texels_ |= image_operand(in.op) != 0;
        by_label[label].once.add(cost);
        by_line[{place.file(), place.line()}][label].add(cost);
      }
      // Only helper invocations run what follows a demotion, and nothing runs a block that has no count.
      if (in.op == spv::OpLabel || in.op == spv::OpDemoteToHelperInvocation) label = 0;
      if (labels.contains(in.result)) by_label[label = in.result].label = in.result;
      if (first_label_ == 0) first_label_ = label;
    }
  }
  for (const auto& [place, blocks] : by_line) {
    for (const auto& [label, cost] : blocks) by_label[label].lines.emplace_back(lines_.size(), cost);
    lines_.push_back({place.first, place.second, source.line(place.first, place.second)});
  }
  for (auto& entry : by_label) blocks_.push_back(std::move(entry.second));
}

const BlockCosts::Block& BlockCosts::block(uint32_t label) const {
  const auto found = std::ranges::lower_bound(blocks_, label, {}, &Block::label);
  if (found == blocks_.end() || found->label != label)
    throw Unreadable(fmt::format("block {} has a count, and is no block of the shader", label));
  return *found;
}

bool BlockCosts::has_lines() const {
  return std::ranges::any_of(lines_, [](const CodeLine& line) { return line.line != 0; });
}

Executed BlockCosts::total(const trace::StageCounts& counts) const {
  Executed all;
  for (const trace::BlockCount& runs : counts.blocks) {
    add_runs(all, block(runs.label).once, runs, counts.subgroup_size);
    if (runs.label == first_label_) all.invocations = runs.invocations;
  }
  return all;
}

std::vector<Executed> BlockCosts::by_line(const trace::StageCounts& counts) const {
  std::vector<Executed> lines(lines_.size());
  for (const trace::BlockCount& runs : counts.blocks) {
    for (const auto& [line, once] : block(runs.label).lines) {
      add_runs(lines[line], once, runs, counts.subgroup_size);
      lines[line].invocations = std::max(lines[line].invocations, runs.invocations);
    }
  }
  return lines;
}

std::vector<Executed> BlockCosts::by_block(const trace::StageCounts& counts) const {
  std::vector<Executed> blocks;
  for (const trace::BlockCount& runs : counts.blocks)
    add_runs(blocks.emplace_back(Executed{runs.invocations}), block(runs.label).once, runs, counts.subgroup_size);
  return blocks;
}

double BlockCosts::starting_lanes(const trace::StageCounts& counts) const {
  const auto first = std::ranges::find(counts.blocks, first_label_, &trace::BlockCount::label);
  if (first == counts.blocks.end() || first->subgroups == 0 || counts.subgroup_size == 0) return 1;
  return static_cast<double>(first->invocations) / static_cast<double>(first->subgroups) / counts.subgroup_size;
}

bool add_block_counts(trace::StageCounts& sum, const trace::StageCounts& more) {
  sum.stage = more.stage;
  sum.subgroup_size = std::max(sum.subgroup_size, more.subgroup_size);
  bool fits = true;
  auto at = sum.blocks.begin();
  for (const trace::BlockCount& runs : more.blocks) {
    while (at != sum.blocks.end() && at->label < runs.label) ++at;
    if (at == sum.blocks.end() || at->label != runs.label) at = sum.blocks.insert(at, {runs.label});
    fits &= !__builtin_add_overflow(at->invocations, runs.invocations, &at->invocations);
    at->subgroups += runs.subgroups;
  }
  return fits;
}

}  // namespace wr::shader
