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
  uint32_t constant(size_t value) { return editor_.uint_constant(static_cast<uint32_t>(value)); }
  uint32_t compute(uint32_t op, const Words& operands) { return code_.value(op, uint_, operands); }
  uint32_t test(uint32_t op, const Words& operands) { return code_.value(op, bool_, operands); }
  uint32_t is_nonzero(uint32_t value) { return test(spv::OpINotEqual, {value, constant(0)}); }
  uint32_t load(uint32_t variable) { return compute(spv::OpLoad, {variable}); }
  uint32_t bits_at(uint32_t value, uint32_t shift, uint32_t mask) {
    return compute(spv::OpBitwiseAnd, {compute(spv::OpShiftRightLogical, {value, shift}), constant(mask)});
  }

  void when(uint32_t condition, const std::function<void()>& body) { add_if(editor_, code_, condition, body); }
  void repeat(const Loop& loop, const std::function<void(uint32_t)>& body) { add_loop(editor_, code_, loop, body); }

  void mark_incomplete_if(uint32_t condition) {
    code_.statement(spv::OpStore,
                    {is_incomplete_, test(spv::OpLogicalOr, {condition, test(spv::OpLoad, {is_incomplete_})})});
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
  uint32_t packed_sum(uint32_t invocations, uint32_t subgroups, uint32_t shift) {
    const uint32_t high = compute(spv::OpShiftLeftLogical, {bits_at(subgroups, shift, 0xff), constant(16)});
    const uint32_t packed = compute(spv::OpBitwiseOr, {bits_at(invocations, shift, 0xff), high});
    return subgroups_ ? compute(spv::OpGroupNonUniformIAdd, {subgroup_, spv::GroupOperationReduce, packed}) : packed;
  }

  void add_byte(const Words& values, uint32_t first_word, uint32_t shift) {
    Words sums;
    for (size_t at = 0; at < values.size(); at += 2) sums.push_back(packed_sum(values[at], values[at + 1], shift));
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
    repeat({word_, rank, step, is_inside}, [&](uint32_t word) {
      const uint32_t counter = compute(spv::OpShiftRightLogical, {word, constant(1)});
      const uint32_t second = compute(spv::OpBitwiseAnd, {word, constant(1)});
      uint32_t sum = sums.front();
      for (size_t at = 1; at < sums.size(); ++at)
        sum = compute(spv::OpSelect, {test(spv::OpIEqual, {counter, constant(at)}), sums[at], sum});
      const uint32_t value = bits_at(sum, compute(spv::OpIMul, {second, constant(16)}), 0xffff);
      when(is_nonzero(value), [&] {
        const uint32_t offset = compute(spv::OpIMul, {counter, constant(2 * size_t{layout_.stride})});
        const uint32_t start = compute(spv::OpIAdd, {first_word, second});
        add_shifted(compute(spv::OpIAdd, {start, offset}), value, shift);
      });
    });
    // Lavapipe ends all loops once a shader has gone round 65,535 times, these too.
    mark_incomplete_if(is_inside(load(word_)));
  }

  /// `base` is as in CounterVariables::value.
  void add_counters(uint32_t first, uint32_t count, uint32_t base) {
    Words values;
    uint32_t bits = constant(0);
    for (uint32_t index = 2 * first; index < 2 * (first + count); ++index) {
      values.push_back(load(variables_.value(code_, index, base)));
      if (index % 2 == 0) bits = compute(spv::OpBitwiseOr, {bits, values.back()});
    }
    mark_incomplete_if(test(spv::OpUGreaterThanEqual, {bits, constant(CounterVariables::kTopBit)}));
    uint32_t first_word = constant(layout_.word_of(first));
    if (base != 0)
      first_word = compute(spv::OpIAdd, {first_word, compute(spv::OpIMul, {base, constant(layout_.stride)})});
    const auto has_more = [&](uint32_t shift) {
      const uint32_t rest =
          compute(spv::OpShiftRightLogical, {bits, compute(spv::OpBitwiseAnd, {shift, constant(31)})});
      return test(spv::OpLogicalAnd, {test(spv::OpULessThan, {shift, constant(32)}), is_nonzero(rest)});
    };
    const auto any_has_more = [&](uint32_t shift) {
      return subgroups_ ? test(spv::OpGroupNonUniformAny, {subgroup_, has_more(shift)}) : has_more(shift);
    };
    repeat({shift_, constant(0), constant(8), any_has_more},
           [&](uint32_t shift) { add_byte(values, first_word, shift); });
    mark_incomplete_if(has_more(load(shift_)));
  }

  void add_all() {
    // A whole group keeps 32 invocations busy. One that is alone picks each sum from a shorter list.
    const uint32_t together = subgroups_ ? CounterVariables::kGroup : CounterVariables::kGroup / 4;
    if (variables_.in_array()) {
      const uint32_t base = wrapper_.private_variable(uint_, 0);
      const auto is_inside = [&](uint32_t index) {
        return test(spv::OpULessThan, {index, constant(2 * size_t{layout_.counters})});
      };
      repeat({base, constant(0), constant(2 * size_t{together}), is_inside},
             [&](uint32_t index) { add_counters(0, together, index); });
      mark_incomplete_if(is_inside(load(base)));
    } else {
      for (uint32_t first = 0; first < layout_.counters; first += together)
        add_counters(first, std::min(together, layout_.counters - first), 0);
    }
    when(test(spv::OpLoad, {is_incomplete_}),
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
  uint32_t is_incomplete_ = wrapper_.private_variable(bool_, editor_.bool_constant(false));
  uint32_t shift_ = wrapper_.private_variable(uint_, constant(0));
  uint32_t word_ = wrapper_.private_variable(uint_, constant(0));
};

}  // namespace

CounterVariables::CounterVariables(EntryWrapper& wrapper, uint32_t counters, bool in_array)
    : is_live(wrapper.model() == spv::ExecutionModelFragment
                  ? wrapper.private_variable(wrapper.editor().type(spv::OpTypeBool, {}), 0)
                  : 0),
      editor_(wrapper.editor()) {
  const uint32_t uint = editor_.uint_type();
  const uint32_t zero = editor_.uint_constant(0);
  while (!in_array && variables_.size() < 2 * size_t{counters})
    variables_.push_back(wrapper.private_variable(uint, zero));
  if (!in_array) return;

  // A loop clears it, since a compiler would follow each value of an initializer through the whole shader.
  const uint32_t length = editor_.uint_constant((counters + kGroup - 1) / kGroup * 2 * kGroup);
  array_ = wrapper.private_variable(editor_.new_type(spv::OpTypeArray, {uint, length}), 0);
  Code& code = wrapper.code();
  const auto is_inside = [&](uint32_t base) {
    return code.value(spv::OpULessThan, editor_.type(spv::OpTypeBool, {}), {base, length});
  };
  add_loop(editor_, code, {wrapper.private_variable(uint, 0), zero, editor_.uint_constant(2 * kGroup), is_inside},
           [&](uint32_t base) {
             for (uint32_t index = 0; index < 2 * kGroup; ++index)
               code.statement(spv::OpStore, {value(code, index, base), zero});
           });
}

uint32_t CounterVariables::value(Code& code, uint32_t index, uint32_t base) const {
  if (!in_array()) return variables_[index];
  const uint32_t uint = editor_.uint_type();
  const uint32_t element =
      base == 0 ? editor_.uint_constant(index) : code.value(spv::OpIAdd, uint, {base, editor_.uint_constant(index)});
  return code.value(spv::OpAccessChain, editor_.pointer_type(spv::StorageClassPrivate, uint), {array_, element});
}

uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups) {
  return SummingFunction(wrapper, record, variables, layout, subgroups).write();
}

}  // namespace wr::spirv
