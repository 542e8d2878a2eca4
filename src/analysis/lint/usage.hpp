#pragma once

// What a capture measured of each pipeline, and the lint rules that need those measurements.

#include <vector>

#include "analysis/lint.hpp"

namespace wr::analysis {

struct Usage {
  std::vector<PipelineUse> pipelines;
  std::vector<uint32_t> devices;  ///< For each pipeline, where it ran last.
  std::vector<LintFinding> findings;
  bool lost_work = false;  ///< Then a pipeline with no calls may have run.
};

/// There are thresholds for each device, and a flag for each pipeline. Shares are of all timed work in the frames.
Usage measure_usage(const trace::Capture& capture, const std::vector<shader::Thresholds>& thresholds,
                    const std::vector<bool>& selected, const FrameRange& frames);

}  // namespace wr::analysis
