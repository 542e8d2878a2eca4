#pragma once

// Which groups of two ranges stand for the same work.

#include <functional>
#include <vector>

#include "analysis/range/range.hpp"

namespace wr::analysis {

/// One side is empty for work that was added or removed. Several on a side are candidates that can't be told apart.
struct Pair {
  std::vector<const Group*> base;
  std::vector<const Group*> head;

  bool is_ambiguous() const { return !base.empty() && !head.empty() && base.size() + head.size() > 2; }
};

std::vector<Pair> pair_groups(const Range& base, const Range& head);
/// For ranges without `codes`. `constants_of` gives Code::constants, for a group that has one Code.
std::vector<Pair> pair_groups(const Range& base, const Range& head,
                              const std::function<std::string(const Group&)>& constants_of);

}  // namespace wr::analysis
