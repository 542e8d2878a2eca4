#pragma once

// One slow frame, held against the usual frame around it.

#include "analysis/host/breakdown.hpp"

namespace wr::analysis {

/// A pipeline, or a command that has none.
struct SlowerWork {
  std::string name;
  int64_t ns = 0;
  int64_t usual_ns = 0;  ///< 0 if most frames don't run it.
  double calls = 0;
  double usual_calls = 0;
};

struct SlowFrame {
  Period own;
  /// Each is a median over the whole frames near it. The causes need not add up to the wall time.
  CauseTimes usual;
  int64_t usual_wall_ns = 0;
  uint64_t usual_frames = 0;
  Measured<int64_t> gpu_ns = Unavailable::no_timed_work;
  Measured<int64_t> usual_gpu_ns = Unavailable::no_timed_work;
  std::vector<SlowerWork> work;  ///< What took longer than usual, by how much.
  Cause cause = Cause::host;     ///< That grew most.
};

SlowFrame compare_with_usual(const trace::Capture& capture, uint64_t frame, size_t most_rows);

}  // namespace wr::analysis
