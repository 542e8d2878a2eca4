#pragma once

// Where a counting shader keeps each invocation's counters, and the function that adds them to the record.

#include "spirv/counts.hpp"
#include "spirv/record_buffer.hpp"
#include "spirv/structured_code.hpp"

namespace wr::spirv {

/// Private variables, with two values for each counter: its invocations and its subgroups. The first counter has the
/// subgroup's size in the subgroup's first invocation, and its second word in the record says that a count is
/// incomplete.
class CounterVariables {
 public:
  /// So many counters are summed together.
  static constexpr uint32_t kGroup = 16;
  /// A count that has it is taken to have wrapped.
  static constexpr uint32_t kTopBit = 1U << 31;

  struct Values {
    uint32_t invocations;
    uint32_t subgroups;
  };

  /// Each begins at zero. With `in_array`, they are the elements of one variable.
  CounterVariables(EntryWrapper& wrapper, uint32_t counters, bool in_array);

  bool in_array() const { return array_ != 0; }
  /// Replaces a counter's values with what `change` makes of them.
  void update(Code& code, uint32_t counter, const std::function<Values(Values)>& change) const;
  /// Of variables that are in no array.
  Values load(Code& code, uint32_t counter) const;
  /// In an array: the word of the counter's group, shifted so that its lowest bit says whether that counter is set.
  uint32_t set_bits(Code& code, uint32_t counter_id) const;
  /// In an array: a counter's values, which are zeros unless `bits` has the bit of that number.
  Values load_if(Code& code, uint32_t counter_id, uint32_t bits, uint32_t bit) const;

  const uint32_t is_live;  ///< In a fragment shader: a boolean that is false for a helper invocation.

 private:
  uint32_t element(Code& code, uint32_t array, uint32_t index_id) const;

  Editor& editor_;
  Words variables_;
  /// It is never cleared, since an invocation runs little of a large shader. `set_` says which counters have values.
  uint32_t array_ = 0;
  uint32_t set_ = 0;  ///< An array with a word for each group, and a bit for each counter.
};

/// Returns the function, which takes nothing and returns void. `subgroups` allows it subgroup operations.
uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups);

}  // namespace wr::spirv
