#pragma once

// A capture holds the validation layer's messages as they came. This reads the prose of its versions 1.3 and 1.4: what
// a message says, whether it is about the program, and which checks did not run. Text that it doesn't know stays whole.

#include <vector>

#include "trace/findings.hpp"
#include "trace/settings.hpp"

namespace wr::analysis {

/// Fills in `text` from `raw`, and gives the source `gap` to a message that says something went unchecked. It drops
/// those about the set-up, and adds up repeats that differ only in handles and indices. A message with no `raw`, as in
/// a capture whose layer read the text itself, stays as it is.
std::vector<trace::Message> read_messages(std::vector<trace::Message> stored, const trace::Settings& settings);

}  // namespace wr::analysis
