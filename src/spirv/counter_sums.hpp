#pragma once

// The function of a counting shader that adds an invocation's counters to the record, together with its subgroup's.

#include "spirv/counts.hpp"
#include "spirv/record_buffer.hpp"

namespace wr::spirv {

/// The private variables of a counting shader.
struct CounterVariables {
  struct Counter {
    uint32_t invocations = 0;
    uint32_t subgroups = 0;  ///< 0 if it has no such variable.
  };

  /// The first has the subgroup's size in its first invocation. Its second word in the record is set if any count is
  /// incomplete.
  std::vector<Counter> counters;
  uint32_t bits_reached = 0;  ///< Every bit that any counter has had.
  uint32_t is_live = 0;       ///< In a fragment shader: a boolean that is false for a helper invocation.
};

/// Returns the function, which takes nothing and returns void. `subgroups` allows it subgroup operations.
uint32_t add_summing_function(EntryWrapper& wrapper, RecordBuffer& record, const CounterVariables& variables,
                              const CountLayout& layout, bool subgroups);

}  // namespace wr::spirv
