// Atomics on one address are slow, and so is waiting for each carry in turn. So a subgroup first sums a few counters,
// and then each of its invocations adds one of the sums. It takes one byte of each counter at a time, which lets
// invocations and subgroups share one sum that can't overflow. Most shaders need only the first byte.

#include "spirv/counter_sums.hpp"

#include <functional>
#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

using Counters = std::vector<CounterVariables::Values>;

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

  void add_byte(const Counters& counters, uint32_t first_word, uint32_t shift) {
    Words sums;
    for (const auto& counter : counters) sums.push_back(packed_sum(counter.invocations, counter.subgroups, shift));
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

  uint32_t in_any_invocation(uint32_t condition) {
    return subgroups_ ? test(spv::OpGroupNonUniformAny, {subgroup_, condition}) : condition;
  }

  void add_counters(const Counters& counters, uint32_t first_word) {
    uint32_t bits = constant(0);
    for (const auto& counter : counters) bits = compute(spv::OpBitwiseOr, {bits, counter.invocations});
    mark_incomplete_if(test(spv::OpUGreaterThanEqual, {bits, constant(CounterVariables::kTopBit)}));
    const auto has_more = [&](uint32_t shift) {
      const uint32_t rest =
          compute(spv::OpShiftRightLogical, {bits, compute(spv::OpBitwiseAnd, {shift, constant(31)})});
      return test(spv::OpLogicalAnd, {test(spv::OpULessThan, {shift, constant(32)}), is_nonzero(rest)});
    };
    const auto any_has_more = [&](uint32_t shift) { return in_any_invocation(has_more(shift)); };
    repeat({shift_, constant(0), constant(8), any_has_more},
           [&](uint32_t shift) { add_byte(counters, first_word, shift); });
    mark_incomplete_if(has_more(load(shift_)));
  }

  void add_array(uint32_t together) {
    const uint32_t cursor = wrapper_.private_variable(uint_, 0);
    const auto is_inside = [&](uint32_t first) { return test(spv::OpULessThan, {first, constant(layout_.counters)}); };
    repeat({cursor, constant(0), constant(together), is_inside}, [&](uint32_t first) {
      const uint32_t bits = variables_.set_bits(code_, first);
      when(in_any_invocation(is_nonzero(bits)), [&] {
        Counters counters;
        for (uint32_t at = 0; at < together; ++at)
          counters.push_back(variables_.load_if(code_, compute(spv::OpIAdd, {first, constant(at)}), bits, at));
        const uint32_t offset = compute(spv::OpIMul, {first, constant(2 * size_t{layout_.stride})});
        add_counters(counters, compute(spv::OpIAdd, {constant(layout_.word_of(0)), offset}));
      });
    });
    mark_incomplete_if(is_inside(load(cursor)));
  }

  void add_variables(uint32_t together) {
    for (uint32_t first = 0; first < layout_.counters; first += together) {
      Counters counters;
      for (uint32_t at = first; at < std::min(first + together, layout_.counters); ++at)
        counters.push_back(variables_.load(code_, at));
      add_counters(counters, constant(layout_.word_of(first)));
    }
  }

  void add_all() {
    // A whole group keeps 32 invocations busy. One that is alone picks each sum from a shorter list.
    const uint32_t together = subgroups_ ? CounterVariables::kGroup : CounterVariables::kGroup / 4;
    variables_.in_array() ? add_array(together) : add_variables(together);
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

  const uint32_t groups = (counters + kGroup - 1) / kGroup;
  const auto new_array = [&](uint32_t length) {
    return wrapper.private_variable(editor_.new_type(spv::OpTypeArray, {uint, editor_.uint_constant(length)}), 0);
  };
  array_ = new_array(groups * 2 * kGroup);
  set_ = new_array(groups);
  // A loop clears the bits, since a compiler would follow each value of an initializer through the whole shader.
  Code& code = wrapper.code();
  const auto is_inside = [&](uint32_t group) {
    return code.value(spv::OpULessThan, editor_.type(spv::OpTypeBool, {}), {group, editor_.uint_constant(groups)});
  };
  add_loop(editor_, code, {wrapper.private_variable(uint, 0), zero, editor_.uint_constant(1), is_inside},
           [&](uint32_t group) {
             code.statement(spv::OpStore, {element(code, set_, group), zero});
           });
}

uint32_t CounterVariables::element(Code& code, uint32_t array, uint32_t index_id) const {
  return code.value(spv::OpAccessChain, editor_.pointer_type(spv::StorageClassPrivate, editor_.uint_type()),
                    {array, index_id});
}

CounterVariables::Values CounterVariables::load(Code& code, uint32_t counter) const {
  const auto value = [&](size_t index) { return code.value(spv::OpLoad, editor_.uint_type(), {variables_[index]}); };
  return {value(2 * size_t{counter}), value(2 * size_t{counter} + 1)};
}

uint32_t CounterVariables::set_bits(Code& code, uint32_t counter_id) const {
  const uint32_t uint = editor_.uint_type();
  const uint32_t size = editor_.uint_constant(kGroup);
  const uint32_t word = element(code, set_, code.value(spv::OpUDiv, uint, {counter_id, size}));
  return code.value(spv::OpShiftRightLogical, uint,
                    {code.value(spv::OpLoad, uint, {word}), code.value(spv::OpUMod, uint, {counter_id, size})});
}

CounterVariables::Values CounterVariables::load_if(Code& code, uint32_t counter_id, uint32_t bits, uint32_t bit) const {
  const uint32_t uint = editor_.uint_type();
  const uint32_t zero = editor_.uint_constant(0);
  const uint32_t masked = code.value(spv::OpBitwiseAnd, uint, {bits, editor_.uint_constant(1U << bit)});
  const uint32_t is_set = code.value(spv::OpINotEqual, editor_.type(spv::OpTypeBool, {}), {masked, zero});
  const uint32_t first = code.value(spv::OpIMul, uint, {counter_id, editor_.uint_constant(2)});
  const auto value = [&](uint32_t offset) {
    const uint32_t index = code.value(spv::OpIAdd, uint, {first, editor_.uint_constant(offset)});
    return code.value(spv::OpSelect, uint,
                      {is_set, code.value(spv::OpLoad, uint, {element(code, array_, index)}), zero});
  };
  return {value(0), value(1)};
}

void CounterVariables::update(Code& code, uint32_t counter, const std::function<Values(Values)>& change) const {
  const auto store = [&](uint32_t index, uint32_t value) {
    const uint32_t pointer = in_array() ? element(code, array_, editor_.uint_constant(index)) : variables_[index];
    code.statement(spv::OpStore, {pointer, value});
  };
  Values before{};
  if (in_array()) {
    const uint32_t uint = editor_.uint_type();
    const uint32_t word = element(code, set_, editor_.uint_constant(counter / kGroup));
    const uint32_t bits = code.value(spv::OpLoad, uint, {word});
    before = load_if(code, editor_.uint_constant(counter), bits, counter % kGroup);
    code.statement(spv::OpStore,
                   {word, code.value(spv::OpBitwiseOr, uint, {bits, editor_.uint_constant(1U << counter % kGroup)})});
  } else {
    before = load(code, counter);
  }
  const Values after = change(before);
  store(2 * counter, after.invocations);
  store(2 * counter + 1, after.subgroups);
}

uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups) {
  return SummingFunction(wrapper, record, variables, layout, subgroups).write();
}

}  // namespace wr::spirv
