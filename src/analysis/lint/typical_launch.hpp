#pragma once

#include "analysis/lint.hpp"

namespace wr::analysis {

/// What the counter needs to know of a pipeline's typical work. It fills in the groups of an indirect dispatch, and
/// `state`, to which the result points.
shader::Launch typical_launch(const trace::Capture& capture, const trace::Pipeline& pipeline, TypicalWork& work,
                              trace::WorkState& state);

}  // namespace wr::analysis
