#pragma once

#include "spirv/block_counters.hpp"

namespace wr::spirv {

/// Whether a fragment shader with these blocks draws the same if the depth and stencil tests come before it: it
/// discards nothing, sets no depth or coverage, reads no attachment and stores nothing. Drivers then test early by
/// themselves, and stop doing so once the shader stores its counts. Throws Refused.
bool can_test_early(const ModuleIndex& module, std::span<const CountedBlock> blocks);

}  // namespace wr::spirv
