#pragma once

// Debug information gives lines for instructions, but none for declarations. These find them in the source that the
// module holds, and give nothing if it holds none.

#include "shader/program.hpp"
#include "shader/source.hpp"

namespace wr::shader {

std::optional<Location> locate_entry_point(const Program& program);
std::optional<Location> locate_workgroup_size(const Program& program);
std::optional<Location> locate_variable(const Program& program, const Instruction& variable);

}  // namespace wr::shader
