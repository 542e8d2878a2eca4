#pragma once

#include "analysis/measures/measure.hpp"

namespace wr::analysis {

/// Gives `instructions` and `traffic`, with a row for each group of the selection. Its captures must have counts.
std::unique_ptr<MeasureSource> make_counts_source(const Selection& selection);

}  // namespace wr::analysis
