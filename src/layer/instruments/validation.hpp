#pragma once

// How a validation message that comes after recording names its work. Any thread may use it, and it owns nothing.

#include "trace/work.hpp"

namespace wr::layer {

/// Names the work at one place of a command buffer, as the validation layer counts places: each kind from 0.
uint64_t place_key(uint64_t command_buffer, trace::WorkKind kind, uint64_t index);

}  // namespace wr::layer
