#pragma once

// The measures of the host's side: wall time, peak memory and compile time.

#include "analysis/measures/measure.hpp"

namespace wr::analysis {

std::unique_ptr<MeasureSource> make_wall_source(const Selection& selection);
std::unique_ptr<MeasureSource> make_memory_source(const Selection& selection);
std::unique_ptr<MeasureSource> make_compile_source(const Selection& selection);

}  // namespace wr::analysis
