#pragma once

// How long the driver took to create each pipeline.

#include <functional>

#include "trace/capture.hpp"
#include "trace/host_records.hpp"

namespace wr::analysis {

/// In no order. Frames are the capture's, also if a reader has divided it.
void for_each_compile(const trace::Capture& capture, const std::function<void(const trace::Compile&)>& visit);

std::string name_of(const trace::Capture& capture, const trace::Compile& compile);
/// Of the driver's call.
trace::TimeExtent extent_of(const trace::Compile& compile);
/// Its own duration, or else an equal share of the call.
int64_t share_of_call(const trace::Compile& compile);

/// All creations of one pipeline.
struct PipelineCompiles {
  uint64_t count = 0;
  Measured<int64_t> ns = int64_t{0};
  /// These are of the first.
  uint64_t begin_ns = 0;
  uint64_t frame = 0;
  std::optional<bool> cache_hit;
};
/// One for each of the capture's pipelines.
std::vector<PipelineCompiles> compiles_by_pipeline(const trace::Capture& capture);

}  // namespace wr::analysis
