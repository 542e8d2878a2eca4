#pragma once

// The extracts of a capture, and what the capture says about their dispatches.

#include <string>
#include <vector>

#include "trace/capture.hpp"
#include "trace/extract.hpp"

namespace wr::analysis {

struct FoundExtract {
  trace::Extract extract;
  std::string pattern;  ///< As the user wrote it.
  trace::Pipeline pipeline;
  trace::Device device;
};

/// In the order of their patterns. Throws Error if one refers to anything that it or the capture lacks.
std::vector<FoundExtract> find_extracts(const trace::Capture& capture);
/// A sentence. The extract must have problems.
std::string why_not_replayable(const FoundExtract& found);

/// How long the dispatch ran in its program.
struct ProgramTime {
  Measured<int64_t> median_ns = Unavailable::no_timed_work;
  bool is_span = false;
  /// Other dispatches with its pipeline, launch and push constants. With none, the time is the extracted dispatch's,
  /// which ran between the layer's copies.
  uint64_t calls = 0;
};

ProgramTime time_in_program(const trace::Capture& capture, const trace::Extract& extract);

}  // namespace wr::analysis
