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

  /// Sets them to zero in the wrapper. With `in_array`, they are the elements of one variable.
  CounterVariables(EntryWrapper& wrapper, uint32_t counters, bool in_array);

  bool in_array() const { return array_ != 0; }
  /// A pointer to a value. In an array, the id `base` may add to its index.
  uint32_t value(Code& code, uint32_t index, uint32_t base = 0) const;

  const uint32_t is_live;  ///< In a fragment shader: a boolean that is false for a helper invocation.

 private:
  Editor& editor_;
  Words variables_;
  uint32_t array_ = 0;
};

/// Returns the function, which takes nothing and returns void. `subgroups` allows it subgroup operations.
uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups);

}  // namespace wr::spirv
