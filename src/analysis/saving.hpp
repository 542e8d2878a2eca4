#pragma once

// How much of the GPU's time mending a lint finding could save at most, which is what findings are ranked by.

#include <algorithm>
#include <array>
#include <string_view>

#include "trace/work_block.hpp"

namespace wr::analysis {

/// For a finding in a shader that takes `share` of the time. `invocations` are those of a workgroup, or 0 if unknown.
inline Measured<double> saving_in_shader(std::string_view rule, const Measured<double>& share, uint64_t invocations,
                                         uint64_t subgroup_size, uint64_t min_workgroup) {
  constexpr std::array kAboutPortability{"invalid-spirv", "workgroup-undefined", "workgroup-large"};
  const auto* all = std::get_if<double>(&share);
  if (all == nullptr) return share;
  if (std::ranges::count(kAboutPortability, rule) > 0) return 0.0;
  uint64_t lanes = 0;
  if (rule == "workgroup-small") lanes = min_workgroup;
  if (rule == "workgroup-partial-subgroup" && subgroup_size > 0)
    lanes = (invocations + subgroup_size - 1) / subgroup_size * subgroup_size;
  if (invocations == 0 || lanes <= invocations) return share;
  return *all * (1 - static_cast<double>(invocations) / static_cast<double>(lanes));
}

/// What more groups could save of a dispatch that leaves compute units idle.
inline int64_t saving_of_thin_dispatch(int64_t ns, uint64_t groups, uint64_t min_groups) {
  return static_cast<int64_t>(static_cast<double>(std::max<int64_t>(ns, 0)) *
                              (1 - static_cast<double>(groups) / static_cast<double>(min_groups)));
}

/// What merging tiny dispatches could save: their launches, and none of their work.
class LaunchCosts {
 public:
  void add(const trace::WorkBlock& block, size_t item) {
    const int64_t ns = block.duration_ns[item];
    if (block.has_span(item)) {
      gaps_ns_ += std::clamp(block.span_start_ns[item] - block.start_ns[item], int64_t{0}, ns);
    } else if (ns > 0) {
      ++unclocked_;
      shortest_ns_ = std::min(shortest_ns_, ns);
    }
  }
  void add(const LaunchCosts& other) {
    gaps_ns_ += other.gaps_ns_;
    unclocked_ += other.unclocked_;
    shortest_ns_ = std::min(shortest_ns_, other.shortest_ns_);
  }
  /// Timestamps show no gap, but no launch costs more than the shortest of the dispatches took in all.
  int64_t ns() const { return gaps_ns_ + (unclocked_ > 0 ? unclocked_ * shortest_ns_ : 0); }

 private:
  int64_t gaps_ns_ = 0;
  int64_t unclocked_ = 0;
  int64_t shortest_ns_ = INT64_MAX;
};

}  // namespace wr::analysis
