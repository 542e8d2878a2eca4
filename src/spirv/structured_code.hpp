#pragma once

// Branches and loops in the code that a pass adds. Each takes a Code whose block is open, and leaves another open.

#include <functional>

#include "spirv/editor.hpp"

namespace wr::spirv {

/// if (condition) body()
void add_if(Editor& editor, Code& code, uint32_t condition, const std::function<void()>& body);

/// for (variable = first; condition(variable); variable += step) body(variable), on a variable of 32 unsigned bits.
struct Loop {
  uint32_t variable;
  uint32_t first;
  uint32_t step;
  std::function<uint32_t(uint32_t)> condition;
};
void add_loop(Editor& editor, Code& code, const Loop& loop, const std::function<void(uint32_t)>& body);

}  // namespace wr::spirv
