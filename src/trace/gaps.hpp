#pragma once

#include <optional>
#include <vector>

#include "trace/capture.hpp"

namespace wr::trace {

/// How long its queue ran nothing just before each span, inside the submission. No idle time belongs to two gaps.
class Gaps {
 public:
  explicit Gaps(const Capture& capture) : capture_(capture) {}

  /// Work without a span has no gap, since its interval holds the wait before it.
  Measured<int64_t> before(const WorkBlock& block, size_t item);

 private:
  /// What is known of a submission's earlier work.
  struct Earlier {
    std::optional<int64_t> end_ns;
    Unavailable untimed = Unavailable::none;  ///< Why its last item has no time.
  };

  Earlier in_previous_block(const WorkBlock& block) const;
  void measure_submission(const WorkBlock& block, size_t first, size_t end, Earlier earlier);

  const Capture& capture_;
  std::optional<uint64_t> first_work_;  ///< Of the block that `gaps_` is for.
  std::vector<Measured<int64_t>> gaps_;
};

}  // namespace wr::trace
