// Atomics on one address are slow, and so is waiting for each carry in turn. So a subgroup first sums a few counters,
// and then each of its invocations adds one of the sums. It takes one byte of each counter at a time, which lets
// invocations and subgroups share one sum that can't overflow. Most shaders need only the first byte.

#include "spirv/counter_sums.hpp"

#include <functional>
#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

enum WordHalf : uint32_t { kLowHalf, kHighHalf };

class SummingFunction {
 public:
  SummingFunction(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                  const CountLayout& layout, bool subgroups)
      : wrapper_(wrapper), record_(record), variables_(variables), layout_(layout), subgroups_(subgroups) {}

  uint32_t write() {
    const uint32_t word = editor_.new_type(spv::OpTypeStruct, {uint_, uint_});
    editor_.decorate_member(word, kLowHalf, {spv::DecorationOffset, 0});
    editor_.decorate_member(word, kHighHalf, {spv::DecorationOffset, sizeof(uint32_t)});
    record_.declare(word, sizeof(uint64_t));
    record_.share_with_other_functions();

    const uint32_t function = wrapper_.open_function(code_);
    if (variables_.is_live == 0) {
      add_all();
    } else {
      when(code_.value(spv::OpLoad, bool_, {variables_.is_live}), [this] {
        add_all();
        code_.statement(spv::OpStore, {variables_.is_live, editor_.bool_constant(false)});
      });
    }
    wrapper_.close_function(code_);
    return function;
  }

 private:
  using Body = std::function<void()>;

  uint32_t constant(size_t value) { return editor_.uint_constant(static_cast<uint32_t>(value)); }
  uint32_t compute(uint32_t op, const Words& operands) { return code_.value(op, uint_, operands); }
  uint32_t test(uint32_t op, const Words& operands) { return code_.value(op, bool_, operands); }
  uint32_t is_nonzero(uint32_t value) { return test(spv::OpINotEqual, {value, constant(0)}); }
  uint32_t load(uint32_t variable) { return compute(spv::OpLoad, {variable}); }
  uint32_t bits_at(uint32_t value, uint32_t shift, uint32_t mask) {
    return compute(spv::OpBitwiseAnd, {compute(spv::OpShiftRightLogical, {value, shift}), constant(mask)});
  }

  void when(uint32_t condition, const Body& body) {
    const uint32_t inside = editor_.new_id();
    const uint32_t merge = editor_.new_id();
    code_.statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    code_.statement(spv::OpBranchConditional, {condition, inside, merge});
    code_.statement(spv::OpLabel, {inside});
    body();
    go_on_at(merge);
  }

  void go_on_at(uint32_t label) {
    code_.statement(spv::OpBranch, {label});
    code_.statement(spv::OpLabel, {label});
  }

  /// for (variable = first; condition(variable); variable += step) body(variable)
  void repeat(uint32_t variable, uint32_t first, uint32_t step, const std::function<uint32_t(uint32_t)>& condition,
              const std::function<void(uint32_t)>& body) {
    const uint32_t header = editor_.new_id();
    const uint32_t inside = editor_.new_id();
    const uint32_t next = editor_.new_id();
    const uint32_t merge = editor_.new_id();
    code_.statement(spv::OpStore, {variable, first});
    go_on_at(header);
    code_.statement(spv::OpLoopMerge, {merge, next, spv::LoopControlDontUnrollMask});
    go_on_at(editor_.new_id());
    const uint32_t value = load(variable);
    code_.statement(spv::OpBranchConditional, {condition(value), inside, merge});
    code_.statement(spv::OpLabel, {inside});
    body(value);
    go_on_at(next);
    code_.statement(spv::OpStore, {variable, compute(spv::OpIAdd, {value, step})});
    code_.statement(spv::OpBranch, {header});
    code_.statement(spv::OpLabel, {merge});
  }

  /// Lavapipe ends all loops once a shader has gone round 65,535 times, these too.
  void mark_incomplete_if(uint32_t condition) {
    const uint32_t marked = compute(spv::OpSelect, {condition, constant(UINT32_MAX), load(variables_.bits_reached)});
    code_.statement(spv::OpStore, {variables_.bits_reached, marked});
  }

  uint32_t atomic(uint32_t op, uint32_t word, WordHalf half, uint32_t value) {
    // The device's scope needs a feature in Vulkan's memory model, and a queue family's exists only there.
    const bool is_vulkan = editor_.module().section(Section::memory_model).front().word(2) == spv::MemoryModelVulkan;
    return compute(
        op, {record_.member(code_, word, half, uint_), constant(is_vulkan ? spv::ScopeQueueFamily : spv::ScopeDevice),
             constant(spv::MemorySemanticsMaskNone), value});
  }

  void add_shifted(uint32_t word, uint32_t value, uint32_t shift) {
    const uint32_t low = compute(spv::OpShiftLeftLogical, {value, shift});
    const uint32_t above = compute(spv::OpShiftRightLogical, {compute(spv::OpShiftRightLogical, {value, constant(1)}),
                                                              compute(spv::OpISub, {constant(31), shift})});
    const uint32_t before = atomic(spv::OpAtomicIAdd, word, kLowHalf, low);
    const uint32_t carries = test(spv::OpULessThan, {compute(spv::OpIAdd, {before, low}), before});
    const uint32_t high = compute(spv::OpIAdd, {above, compute(spv::OpSelect, {carries, constant(1), constant(0)})});
    when(is_nonzero(high), [&] { atomic(spv::OpAtomicIAdd, word, kHighHalf, high); });
  }

  /// The subgroup's sum of one byte of a counter: of its invocations in the low half, and of its subgroups in the high.
  uint32_t packed_sum(const CounterVariables::Counter& counter, uint32_t shift) {
    uint32_t packed = bits_at(load(counter.invocations), shift, 0xff);
    if (counter.subgroups != 0) {
      const uint32_t high =
          compute(spv::OpShiftLeftLogical, {bits_at(load(counter.subgroups), shift, 0xff), constant(16)});
      packed = compute(spv::OpBitwiseOr, {packed, high});
    }
    return subgroups_ ? compute(spv::OpGroupNonUniformIAdd, {subgroup_, spv::GroupOperationReduce, packed}) : packed;
  }

  void add_byte(std::span<const CounterVariables::Counter> counters, uint32_t first_counter, uint32_t shift) {
    Words sums;
    for (const CounterVariables::Counter& counter : counters) sums.push_back(packed_sum(counter, shift));
    // These come from the same block as the sums, and so hold for the same invocations, however they have diverged.
    uint32_t rank = constant(0);
    uint32_t step = constant(2);
    if (subgroups_) {
      const uint32_t active = code_.value(spv::OpGroupNonUniformBallot, editor_.type(spv::OpTypeVector, {uint_, 4}),
                                          {subgroup_, editor_.bool_constant(true)});
      rank = compute(spv::OpGroupNonUniformBallotBitCount, {subgroup_, spv::GroupOperationExclusiveScan, active});
      step = compute(spv::OpGroupNonUniformBallotBitCount, {subgroup_, spv::GroupOperationReduce, active});
    }
    const auto is_inside = [&](uint32_t word) { return test(spv::OpULessThan, {word, constant(2 * sums.size())}); };
    repeat(word_, rank, step, is_inside, [&](uint32_t word) {
      const uint32_t counter = compute(spv::OpShiftRightLogical, {word, constant(1)});
      const uint32_t second = compute(spv::OpBitwiseAnd, {word, constant(1)});
      uint32_t sum = sums.front();
      for (size_t at = 1; at < sums.size(); ++at)
        sum = compute(spv::OpSelect, {test(spv::OpIEqual, {counter, constant(at)}), sums[at], sum});
      const uint32_t value = bits_at(sum, compute(spv::OpIMul, {second, constant(16)}), 0xffff);
      when(is_nonzero(value), [&] {
        const uint32_t offset = compute(spv::OpIMul, {counter, constant(2 * size_t{layout_.stride})});
        const uint32_t start = compute(spv::OpIAdd, {constant(layout_.word_of(first_counter)), second});
        add_shifted(compute(spv::OpIAdd, {start, offset}), value, shift);
      });
    });
    mark_incomplete_if(is_inside(load(word_)));
  }

  void add_counters(std::span<const CounterVariables::Counter> counters, uint32_t first_counter) {
    uint32_t bits = constant(0);
    for (const auto& counter : counters) bits = compute(spv::OpBitwiseOr, {bits, load(counter.invocations)});
    const auto has_more = [&](uint32_t shift) {
      const uint32_t rest =
          compute(spv::OpShiftRightLogical, {bits, compute(spv::OpBitwiseAnd, {shift, constant(31)})});
      return test(spv::OpLogicalAnd, {test(spv::OpULessThan, {shift, constant(32)}), is_nonzero(rest)});
    };
    const auto any_has_more = [&](uint32_t shift) {
      return subgroups_ ? test(spv::OpGroupNonUniformAny, {subgroup_, has_more(shift)}) : has_more(shift);
    };
    repeat(shift_, constant(0), constant(8), any_has_more,
           [&](uint32_t shift) { add_byte(counters, first_counter, shift); });
    mark_incomplete_if(has_more(load(shift_)));
  }

  void add_all() {
    // Sixteen counters keep 32 invocations busy. One that is alone picks each sum from a shorter list.
    const size_t together = subgroups_ ? 16 : 4;
    const std::span<const CounterVariables::Counter> all = variables_.counters;
    for (size_t first = 0; first < all.size(); first += together)
      add_counters(all.subspan(first, std::min(together, all.size() - first)), static_cast<uint32_t>(first));
    when(is_nonzero(bits_at(load(variables_.bits_reached), constant(31), 1)),
         [this] { atomic(spv::OpAtomicOr, constant(layout_.word_of(0) + 1), kLowHalf, constant(1)); });
  }

  EntryWrapper& wrapper_;
  RecordBuffer& record_;
  const CounterVariables& variables_;
  const CountLayout& layout_;
  bool subgroups_;
  Editor& editor_ = wrapper_.editor();
  Code code_{editor_};
  uint32_t uint_ = editor_.uint_type();
  uint32_t bool_ = editor_.type(spv::OpTypeBool, {});
  uint32_t subgroup_ = constant(spv::ScopeSubgroup);
  uint32_t shift_ = wrapper_.private_variable(uint_, constant(0));
  uint32_t word_ = wrapper_.private_variable(uint_, constant(0));
};

}  // namespace

uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups) {
  return SummingFunction(wrapper, record, variables, layout, subgroups).write();
}

}  // namespace wr::spirv
