#pragma once

// The descriptor sets of one device, built from the facts of the DescriptorLog. The worker has one for each device, and
// --dump keeps another under a lock. One thread at a time may use it. It owns the sets.

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include "layer/events/descriptor_log.hpp"
#include "layer/record/descriptor_set.hpp"

namespace wr::layer {

class DescriptorTables {
 public:
  /// `resources` must be as they were at the point of each fact.
  DescriptorTables(const ResourceIds& resources, Budget& budget) : resources_(resources), budget_(budget) {}

  /// A null layout forgets the handle.
  void set_layout(uint64_t handle, std::shared_ptr<const SetLayout> layout);
  /// Returns whether a set began to lack something that the budget had no room for.
  bool apply(const DescriptorFact& fact);
  /// Returns how many sets there were.
  size_t lose(const event::DescriptorsLost& lost);

  /// Null if the budget had no room for it.
  DescriptorSet* find(uint64_t handle) const;

 private:
  struct Entry {
    std::unique_ptr<DescriptorSet> set;
    uint64_t pool;
  };

  bool allocate(uint64_t handle, const DescriptorFact::Allocated& allocated);
  void free(uint64_t handle);
  void empty_pool(uint64_t pool);
  void copy(const DescriptorFact::Copied& copied, DescriptorSet& to) const;

  const ResourceIds& resources_;
  Budget& budget_;
  tsl::robin_map<uint64_t, std::shared_ptr<const SetLayout>, HandleHash> layouts_;
  tsl::robin_map<uint64_t, Entry, HandleHash> sets_;
  tsl::robin_map<uint64_t, tsl::robin_set<uint64_t, HandleHash>, HandleHash> pools_;
};

}  // namespace wr::layer
