#pragma once

// The resources that --dump and --indirect may copy from. It stays empty without them. Any thread may use it, and it
// owns only its records.

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "layer/base/object_id.hpp"
#include "trace/state.hpp"

namespace wr::layer {

class ReadableResources {
 public:
  struct Entry {
    uint64_t handle = 0;
    trace::Resource resource;  ///< Its parent is an object id.
    uint64_t address = 0;
  };

  void add(ObjectId id, Entry entry) {
    const std::lock_guard lock(mutex_);
    entries_[id] = std::move(entry);
  }
  void remove(ObjectId id) {
    const std::lock_guard lock(mutex_);
    const auto node = entries_.extract(id);
    if (!node) return;
    const auto at = addresses_.find(node.mapped().address);
    if (at != addresses_.end() && at->second == id) addresses_.erase(at);
  }
  void set_address(ObjectId id, uint64_t address) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(id); found != entries_.end()) addresses_[found->second.address = address] = id;
  }

  std::optional<Entry> find(ObjectId id) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(id);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<Entry> buffer_at(uint64_t address) const {
    const std::lock_guard lock(mutex_);
    auto after = addresses_.upper_bound(address);
    if (after == addresses_.begin()) return std::nullopt;
    const Entry& entry = entries_.at((--after)->second);
    return address - entry.address < std::get<trace::Buffer>(entry.resource.what).size ? std::optional(entry)
                                                                                       : std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<ObjectId, Entry> entries_;
  std::map<uint64_t, ObjectId> addresses_;
};

}  // namespace wr::layer
