#pragma once

// Decides which basic blocks need a counter. Most run exactly as often as some others do together: the block after an
// `if` as often as the one before it, and a function as often as its calls. That holds for subgroups too, if their
// invocations meet again where the shader's structure says that they may.

#include <vector>

#include "spirv/module_index.hpp"

namespace wr::spirv {

struct CountedBlock {
  /// From its label to its last instruction. A call that may end the invocation divides a block: the part before ends
  /// with that call, and the part after begins with it.
  std::span<const Instruction> code;
  /// The earlier blocks of the list whose runs add up to its own. With none, it needs a counter.
  std::vector<uint32_t> terms;
  /// An instruction such as one of cooperative matrices calls its function, where subgroup operations are forbidden.
  bool in_callback = false;

  /// The result of its first instruction.
  uint32_t label() const;
};

/// Every block that the function can reach, its own first block first. Throws Refused.
std::vector<CountedBlock> plan_block_counters(const ModuleIndex& module, uint32_t entry_function);

/// Whether an invocation can store nothing after this instruction, although it has not returned.
bool ends_invocation(uint32_t op);

}  // namespace wr::spirv
