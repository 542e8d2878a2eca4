#pragma once

// Finds a frame boundary that comes once in each repetition of a program's work, for the advice on irregular frames.

#include <cstdint>
#include <optional>

#include "trace/capture.hpp"

namespace wr::analysis {

struct Repetition {
  trace::Selector boundary;
  uint64_t frames = 0;  ///< That it gives, in the whole capture.
  bool exact = false;   ///< All sampled repetitions ran the same pipelines equally often.
  double coverage = 0;  ///< The share of the sampled shader calls that lie in repetitions.
};

/// Ranks the scopes and pipelines of the sampled stretches. It then divides the whole capture at the best few, and
/// returns the first whose frames are regular. Each such check reads all the work.
std::optional<Repetition> find_repetition(const trace::Capture& capture);

/// Whether nearly all sampled submissions with work run the same pipelines, so that each could be a frame.
bool submissions_are_alike(const trace::Capture& capture);

}  // namespace wr::analysis
