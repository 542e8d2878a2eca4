#pragma once

// When a series of runs that may end early is judged. Each look at the data is one more chance to err, so the looks
// share the gate's error rates between them.

#include <cstdint>

namespace wr::analysis {

struct Look {
  uint64_t number = 1;
  uint64_t runs = 10;  ///< Of each side. A series that runs out of time takes this look with fewer.

  Look next() const { return {number + 1, runs + (runs + 1) / 2}; }
  /// 1/2, 1/6, 1/12 and so on, which add up to 1.
  double error_share() const { return 1 / static_cast<double>(number * (number + 1)); }
};

}  // namespace wr::analysis
