#pragma once

// Tells which stored nodes of descriptor trees may name a resource that was renamed or destroyed since. It goes by a
// node's position in its tree, whichever set that belongs to, so the rest of a bindless set is not looked at again.
// Only the worker uses it, and it owns no node.

#include <tsl/robin_set.h>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "layer/base/budget.hpp"
#include "layer/base/handle_map.hpp"

namespace wr::layer {

class StaleNodes {
 public:
  /// The leaves in which one resource was stored, by their index.
  class Leaves {
   public:
    void add(uint32_t leaf, Budget& budget);

   private:
    friend class StaleNodes;
    struct More {
      tsl::robin_set<uint64_t, HandleHash> leaves;
      Charge charge;
    };
    std::array<uint32_t, 2> first_{};
    uint8_t count_ = 0;
    bool overflowed_ = false;  ///< The budget had no room for some, so any leaf may hold it.
    std::unique_ptr<More> more_;
  };

  void invalidate(const Leaves& leaves);
  void invalidate_all() { all_changed_at_ = ++now_; }
  /// Never 0, so that 0 can stand for a node that was not stored yet.
  uint64_t now() const { return now_; }
  /// Of the node with this index among those `height` levels above the leaves.
  bool is_stale(uint32_t height, uint32_t index, uint64_t stored_at) const {
    return stored_at != now_ && (stored_at < all_changed_at_ || stored_at < changed_at(height, index));
  }

 private:
  uint64_t changed_at(uint32_t height, uint32_t index) const;

  uint64_t now_ = 1;
  uint64_t all_changed_at_ = 1;
  std::unordered_map<uint64_t, uint64_t> changed_at_;  ///< At most an entry for each node of the largest set.
};

}  // namespace wr::layer
