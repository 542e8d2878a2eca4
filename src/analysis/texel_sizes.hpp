#pragma once

#include "shader/operations.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

/// Of each binding of the set whose images or texel buffers all have a known format.
shader::TexelSizes texel_sizes_in(const trace::Capture& capture, const trace::BoundSet& set);

}  // namespace wr::analysis
