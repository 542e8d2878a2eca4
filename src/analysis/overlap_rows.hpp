#pragma once

#include <algorithm>
#include <vector>

#include "trace/work_block.hpp"

namespace wr::analysis {

/// Puts one queue's work on rows, so that slices which overlap in time are drawn one below the other.
class OverlapRows {
 public:
  static constexpr size_t kMost = 64;

  struct Place {
    size_t row = 0;
    trace::TimeExtent drawn;  ///< It begins late if all kMost rows were taken at the work's start.
  };

  /// Takes the first row that is free. Each row's slices come in order of time.
  Place place(trace::TimeExtent extent) {
    auto row = std::ranges::find_if(ends_, [&](int64_t end_ns) { return end_ns <= extent.begin_ns; });
    if (row == ends_.end())
      row = ends_.size() < kMost ? ends_.insert(row, extent.begin_ns) : std::ranges::min_element(ends_);
    extent.begin_ns = std::max(extent.begin_ns, *row);
    *row = extent.end_ns = std::max(extent.end_ns, extent.begin_ns);
    return {static_cast<size_t>(row - ends_.begin()), extent};
  }

 private:
  std::vector<int64_t> ends_;
};

}  // namespace wr::analysis
