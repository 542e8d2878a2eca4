#include "spirv/counts.hpp"

#include <spirv/unified1/spirv.hpp>

#include "spirv/block_counters.hpp"
#include "spirv/counter_sums.hpp"
#include "spirv/early_tests.hpp"

namespace wr::spirv {
namespace {

/// For a VkShaderStageFlagBits.
Words models_of(uint32_t stage) {
  switch (stage) {
    case 0x01: return {spv::ExecutionModelVertex};
    case 0x10: return {spv::ExecutionModelFragment};
    case 0x20: return {spv::ExecutionModelGLCompute};
    case 0x40: return {spv::ExecutionModelTaskEXT, spv::ExecutionModelTaskNV};
    case 0x80: return {spv::ExecutionModelMeshEXT, spv::ExecutionModelMeshNV};
    default: return {};
  }
}

class CountPass {
 public:
  CountPass(EntryWrapper& wrapper, RecordBuffer record, const CountOptions& options)
      : wrapper_(wrapper), record_(record), options_(options) {}

  CountLayout run() {
    const std::vector<CountedBlock> blocks = plan_block_counters(editor_.module(), wrapper_.original_function());
    const CountLayout layout = lay_out(blocks);
    const CounterVariables& variables =
        variables_.emplace(wrapper_, layout.counters, layout.counters > options_.most_in_registers);
    const uint32_t summing = add_summing_function(wrapper_, record_, variables, layout, options_.subgroups);
    const auto call_summing = [&](Code& code) {
      code.value(spv::OpFunctionCall, editor_.type(spv::OpTypeVoid, {}), {summing});
    };
    for (size_t index = 0; index < blocks.size(); ++index) {
      if (layout.blocks[index].counter != 0) count_block(blocks[index].code, layout.blocks[index]);
      for (const Instruction& in : blocks[index].code) {
        if (!ends_invocation(in.op)) continue;
        Code code(editor_);
        call_summing(code);
        editor_.insert_before(in, code.take());
      }
    }
    if (is_fragment_ && options_.may_test_early && can_test_early(editor_.module(), blocks))
      wrapper_.require_mode(spv::ExecutionModeEarlyFragmentTests);

    begin_invocation(wrapper_.code());
    wrapper_.call_original();
    call_summing(wrapper_.code());
    wrapper_.finish_alone();
    return layout;
  }

 private:
  CountLayout lay_out(std::span<const CountedBlock> blocks) const {
    CountLayout layout{.slot = options_.slot, .stride = options_.stride};
    std::map<const Instruction*, size_t> counted;
    for (const CountedBlock& block : blocks) {
      if (block.terms.empty()) counted[block.code.data()] = layout.blocks.size();
      layout.blocks.push_back({block.label(), 0, block.terms, options_.subgroups && !block.in_callback});
    }
    require(counted.size() < kMaxCounters, Refusal::too_large);
    // In the order of the code, the counters of a branch that nobody takes fill whole groups, which are not summed.
    for (const auto& [place, index] : counted) layout.blocks[index].counter = layout.counters++;
    return layout;
  }

  void begin_invocation(Code& code) {
    if (is_fragment_) {
      const uint32_t is_helper = wrapper_.load_built_in(spv::BuiltInHelperInvocation, EntryWrapper::kBoolean);
      code.statement(spv::OpStore, {variables_->is_live, code.value(spv::OpLogicalNot, bool_, {is_helper})});
    }
    if (!options_.subgroups) return;
    for (const uint32_t capability : {spv::CapabilityGroupNonUniform, spv::CapabilityGroupNonUniformVote,
                                      spv::CapabilityGroupNonUniformArithmetic, spv::CapabilityGroupNonUniformBallot})
      editor_.require_capability(capability);
    if (lane_ != 0)
      code.statement(spv::OpStore, {lane_, wrapper_.load_built_in(spv::BuiltInSubgroupLocalInvocationId, 1)});
    const uint32_t size = wrapper_.load_built_in(spv::BuiltInSubgroupSize, 1);
    variables_->update(code, 0, [&](CounterVariables::Values values) {
      values.invocations = in_first_invocation(code, size);
      return values;
    });
  }

  /// A helper's counts are dropped, so it may not be the only one for which this is true.
  uint32_t is_first_active(Code& code) {
    const uint32_t scope = editor_.uint_constant(spv::ScopeSubgroup);
    if (is_fragment_) {
      const uint32_t live = code.value(spv::OpGroupNonUniformBallot, editor_.type(spv::OpTypeVector, {uint_, 4}),
                                       {scope, code.value(spv::OpLoad, bool_, {variables_->is_live})});
      const uint32_t rank =
          code.value(spv::OpGroupNonUniformBallotBitCount, uint_, {scope, spv::GroupOperationExclusiveScan, live});
      return code.value(spv::OpIEqual, bool_, {rank, editor_.uint_constant(0)});
    }
    if (lane_ == 0) return code.value(spv::OpGroupNonUniformElect, bool_, {scope});
    const uint32_t lane = code.value(spv::OpLoad, uint_, {lane_});
    return code.value(spv::OpIEqual, bool_,
                      {lane, code.value(spv::OpGroupNonUniformBroadcastFirst, uint_, {scope, lane})});
  }

  uint32_t in_first_invocation(Code& code, uint32_t value) {
    return code.value(spv::OpSelect, uint_, {is_first_active(code), value, editor_.uint_constant(0)});
  }

  void count_block(std::span<const Instruction> block, const CountLayout::Block& counted) {
    Code code(editor_);
    const uint32_t one = editor_.uint_constant(1);
    variables_->update(code, counted.counter, [&](CounterVariables::Values values) {
      // The top bit stays once it is set, so a counter that wraps still shows it.
      const uint32_t top_bit =
          code.value(spv::OpBitwiseAnd, uint_, {values.invocations, editor_.uint_constant(CounterVariables::kTopBit)});
      values.invocations =
          code.value(spv::OpBitwiseOr, uint_, {code.value(spv::OpIAdd, uint_, {values.invocations, one}), top_bit});
      if (counted.has_subgroups)
        values.subgroups = code.value(spv::OpIAdd, uint_, {values.subgroups, in_first_invocation(code, one)});
      return values;
    });

    constexpr uint32_t kOpUntypedLocal = 4418;
    const Instruction* next = &block[1];
    for (const Instruction& in : block.first(block.size() - 1)) {
      if (in.op == spv::OpPhi || in.op == spv::OpVariable || in.op == kOpUntypedLocal) next = &in + 1;
    }
    editor_.insert_before(*next, code.take());
  }

  EntryWrapper& wrapper_;
  RecordBuffer record_;
  const CountOptions& options_;
  Editor& editor_ = wrapper_.editor();
  bool is_fragment_ = wrapper_.model() == spv::ExecutionModelFragment;
  uint32_t uint_ = editor_.uint_type();
  uint32_t bool_ = editor_.type(spv::OpTypeBool, {});
  uint32_t lane_ =
      options_.subgroups && options_.avoids_elect && !is_fragment_ ? wrapper_.private_variable(uint_, 0) : 0;
  std::optional<CounterVariables> variables_;
};

}  // namespace

std::optional<ShaderRuns> CountLayout::read(std::span<const uint64_t> record) const {
  if (record.size() < record_words() || record[word_of(0) + 1] != 0) return std::nullopt;
  ShaderRuns runs;
  runs.blocks.reserve(blocks.size());
  bool wrapped = false;
  for (const Block& block : blocks) {
    BlockRuns own{block.label};
    if (block.counter != 0) own = {block.label, record[word_of(block.counter)], record[word_of(block.counter) + 1]};
    for (const uint32_t term : block.terms) {
      wrapped |= __builtin_add_overflow(own.invocations, runs.blocks[term].invocations, &own.invocations);
      own.subgroups += block.has_subgroups ? runs.blocks[term].subgroups : 0;
    }
    runs.blocks.push_back(own);
  }
  if (wrapped) return std::nullopt;
  if (const uint64_t subgroups = runs.blocks.front().subgroups; subgroups > 0)
    runs.subgroup_size = static_cast<uint32_t>((record[word_of(0)] + subgroups - 1) / subgroups);
  std::erase_if(runs.blocks, [](const BlockRuns& block) { return block.invocations == 0; });
  std::ranges::sort(runs.blocks, {}, &BlockRuns::label);
  return runs;
}

std::variant<CountingShader, Refusal> add_counts(std::span<const uint32_t> words, std::string_view entry_point,
                                                 const CountOptions& options) {
  try {
    const ModuleIndex module(words);
    Editor editor(module);
    EntryWrapper wrapper(editor, entry_point, models_of(options.stage));
    const auto* address = std::get_if<ClockAddress>(&options.record);
    CountLayout layout =
        CountPass(wrapper,
                  address != nullptr ? RecordBuffer::at_address(wrapper, address->push_offset)
                                     : RecordBuffer::at_binding(wrapper, std::get<ClockBinding>(options.record).set),
                  options)
            .run();
    Words counting = editor.finish();
    // Subgroup operations came with SPIR-V 1.3, which changes the meaning of nothing older.
    if (options.subgroups) counting[1] = std::max(counting[1], version_1(3));
    return CountingShader{std::move(counting), std::move(layout)};
  } catch (const Refused& refused) {
    return refused.reason;
  }
}

}  // namespace wr::spirv
