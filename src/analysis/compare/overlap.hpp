#pragma once

// What spans say about a row: whether the clock timed both sides alike, and how its overlap with other work changed.

#include <optional>
#include <string>

#include "analysis/compare/pairing.hpp"

namespace wr::analysis {

/// A phrase, if the clock timed another share of the row's dispatches on each side.
std::optional<std::string> clock_change(const Pair& pair);

/// By how much more the row's duration grew than its span, in a median frame. It is above 0 if the row overlaps less
/// or waits longer than before, and 0 unless the row is one group with spans on each side.
int64_t overlap_lost_ns(const Pair& pair);

/// Whether, on both sides, the row's durations come to less than half of the time for which its work ran.
bool is_mostly_hidden(const Pair& pair);

}  // namespace wr::analysis
