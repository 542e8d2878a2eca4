#pragma once

// What the words of an instruction are. The answers come from Khronos's grammar, read at build time.

#include <optional>
#include <vector>

#include "spirv/walker.hpp"

namespace wr::spirv {

/// Like OpExtInst, it may name a function without calling it.
inline constexpr uint32_t kOpDebugWithForwardRefs = 4433;

struct Form {
  bool has_type = false;
  bool has_result = false;

  size_t result_word() const { return has_type ? 2 : 1; }
};

/// Nothing for an opcode that the grammar lacks.
std::optional<Form> form_of(uint32_t op);

/// Sets, for each word, whether it is an id. The operands of an unknown instruction all count as ids, as most are.
/// The literals of an OpSwitch are as wide as its selector, which only the caller can look up: one word or two.
void mark_ids(const Instruction& instruction, size_t selector_words, std::vector<bool>& is_id);

}  // namespace wr::spirv
