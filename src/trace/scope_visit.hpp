#pragma once

// A capture stores the labels around each work item, and not the moments at which they opened. This infers those.

#include <cstdint>

namespace wr::trace {

/// One work item inside one scope.
struct ScopeVisit {
  uint64_t path = 0;    ///< A hash of the scope's path.
  uint64_t serial = 0;  ///< As in ScopeRecord: 0 if the label opened in this item's own frame.
  bool generated = false;
  uint64_t frame = 0;  ///< As captured.
  uint64_t submission = 0;

  /// Whether the scope surely opened after `previous`, the visit of the queue's work item before this one. A label that
  /// closes and opens again within one captured frame, with no other work between, leaves no sign.
  bool opened_since(const ScopeVisit& previous) const {
    if (path != previous.path) return true;
    if (generated) return submission != previous.submission;
    if (frame == previous.frame) return serial != previous.serial;
    return serial == 0 || (previous.serial != 0 && serial != previous.serial);
  }
};

}  // namespace wr::trace
