#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/nearest.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

/// What a stretch at the start of a capture and one in its middle show. Its cost does not grow with the capture.
struct CaptureSample {
  std::vector<std::string> scopes;   ///< Names and paths.
  std::vector<uint64_t> frame_work;  ///< Of each frame that lies wholly inside a stretch and has work, ascending.

  /// Whether a third of the frames or more are far from the typical one in their amount of work.
  bool frames_are_irregular() const;
};

CaptureSample sample_capture(const trace::Capture& capture);

/// Adds the names and the paths of the block's scopes.
void add_scope_names(const trace::WorkBlock& block, Suggestions& names);
std::vector<std::string> pipeline_names(const trace::Capture& capture);

}  // namespace wr::analysis
