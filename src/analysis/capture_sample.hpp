#pragma once

// A stretch at the start of a capture and one in its middle. Reading them costs the same however long the capture is.

#include <functional>
#include <string>
#include <vector>

#include "analysis/nearest.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

struct Stretch {
  const trace::Capture& capture;
  size_t next_block = 0;

  /// Visits its blocks in order. Call it once.
  void read(const std::function<void(const trace::WorkBlock&)>& visit);
};

void for_each_stretch(const trace::Capture& capture, const std::function<void(Stretch&)>& visit);

/// Adds the names and the paths of the block's scopes.
void add_scope_names(const trace::WorkBlock& block, Suggestions& names);
/// The names and paths that the stretches show.
std::vector<std::string> sampled_scopes(const trace::Capture& capture);
std::vector<std::string> pipeline_names(const trace::Capture& capture);

}  // namespace wr::analysis
