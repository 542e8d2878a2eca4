#pragma once

// Finds the handles and the index by which a validation message names its work. They mean something only while the
// program runs, so this can't be left to the readers as the rest of the text is. Any thread may use it, and it owns
// nothing.

#include <optional>
#include <string_view>

#include "trace/work.hpp"

namespace wr::layer {

/// What versions 1.3 and 1.4 of the validation layer say. What is not found stays unknown.
struct MessagePlace {
  /// `report` must not hold what a shader printed.
  explicit MessagePlace(std::string_view report);

  std::optional<uint64_t> tag;
  uint64_t pipeline = 0;
  uint64_t command_buffer = 0;
  std::optional<trace::WorkKind> kind;
  std::optional<uint64_t> index;  ///< Among the command buffer's work of that kind.
  bool index_counts_all_kinds = false;
  bool before_submission = false;
};

}  // namespace wr::layer
