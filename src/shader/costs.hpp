#pragma once

#include <span>

#include "shader/operations.hpp"
#include "shader/program.hpp"

namespace wr::shader {

/// Of running straight-line code once, without the functions that it calls. Throws Unreadable.
Measured<Counts> cost_of(const Program& program, std::span<const Instruction> code, uint32_t subgroup_size);

/// The word that holds the image, for an instruction that reads or writes a texel. Otherwise 0.
size_t image_operand(uint32_t op);

/// An atomic that changes memory by what it finds there, so not a load or a store.
bool is_atomic_update(uint32_t op);

}  // namespace wr::shader
