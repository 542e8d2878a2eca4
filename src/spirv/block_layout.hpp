#pragma once

#include "spirv/module_index.hpp"

namespace wr::spirv {

/// Whether a member could go at these bytes of an explicitly laid out structure: no other member has them, and they are
/// not the padding that Vulkan reserves after an array, a matrix or a structure. A member whose size depends on a
/// specialization constant takes all that follows it.
bool has_room(const ModuleIndex& module, const Instruction& structure, uint64_t offset, uint64_t bytes);

}  // namespace wr::spirv
