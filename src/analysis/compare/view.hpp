#pragma once

// Pairs and judges the rows of two ranges, either per frame or per run.

#include "analysis/compare/compare.hpp"

namespace wr::analysis {

/// With an `obstacle`, the differences are given and nothing is judged.
View compare_view(const Side& base, const Side& head, const Gate& gate, Per per, Doubt obstacle);

}  // namespace wr::analysis
