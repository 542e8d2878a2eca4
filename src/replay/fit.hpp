#pragma once

#include "replay/kernel.hpp"
#include "replay/shader_interface.hpp"

namespace wr::replay {

/// Holds a launch's shader against the kernel's bindings, and fills in what the launch derives from its shader. Throws
/// Error, saying what does not fit. The original's descriptors were good enough for its program, so they are not
/// judged.
void fit(const Kernel& kernel, Launch& launch, bool is_original = false);

}  // namespace wr::replay
