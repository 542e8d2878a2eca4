#pragma once

#include "spirv/entry_wrapper.hpp"

namespace wr::spirv {

/// Adds two words at `offset` to the entry point's push constants, and loads them in the wrapper as a uvec2. They need
/// only be aligned to 4 bytes. Call it before anything else asks the editor for a type. Throws Refused.
uint32_t load_added_push_constant(EntryWrapper& wrapper, uint32_t offset);

}  // namespace wr::spirv
