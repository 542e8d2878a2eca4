#pragma once

// Why a comparison could not decide, and what would let it.

#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"

namespace wr::report {

struct Reason {
  analysis::Doubt doubt = analysis::Doubt::none;
  std::string message;
  std::string cure;
};

/// Everything that keeps a gate from passing, weightiest first.
std::vector<Reason> reasons_of(const analysis::Comparison& comparison, const analysis::Side& base,
                               const analysis::Side& head, const analysis::Gate& gate);
std::vector<Reason> reasons_of(const std::vector<analysis::Mismatch>& mismatches, const analysis::Gate& gate);
/// The first few names, and how many more there are.
std::string some_of(std::vector<std::string> names);

/// The one or two views.
std::vector<const analysis::View*> views_of(const analysis::Comparison& comparison);
/// The total and, per frame, its mean.
std::vector<const analysis::Row*> totals_of(const analysis::View& view);
std::string label_of(const analysis::View& view, const analysis::Row& row);

}  // namespace wr::report
