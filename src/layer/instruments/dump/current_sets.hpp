#pragma once

// The descriptor sets as they are now. A copy needs them while recording, long before the worker has them. Any thread
// may use it under its lock, and it owns the tables.

#include <mutex>

#include "layer/record/descriptor_tables.hpp"
#include "layer/record/device_state.hpp"
#include "trace/codec.hpp"

namespace wr::layer {

/// Some descriptors that the program may still change after recording, and a hash of what they were.
struct WatchedDescriptors {
  uint64_t set = 0;
  uint32_t first = 0;  ///< In the set's flat array.
  uint32_t count = 0;
  ContentId hash;
};

struct CurrentSets {
  explicit CurrentSets(DeviceState& of) : device(of), tables(of.objects.resources, of.capture.budget) {}

  void apply(const DescriptorFact& fact) {
    const std::lock_guard lock(mutex);
    if (fact.kind != DescriptorFact::Kind::allocated) return void(tables.apply(fact));
    const uint64_t layout = fact.body<DescriptorFact::Allocated>().layout;
    tables.set_layout(layout, device.objects.layout(reinterpret_cast<VkDescriptorSetLayout>(layout)));
    tables.apply(fact);
    tables.set_layout(layout, nullptr);
  }

  /// The caller holds the lock.
  ContentId hash_of(const WatchedDescriptors& watched) const {
    const DescriptorSet* set = tables.find(watched.set);
    ContentId hash;
    for (uint32_t at = 0; set != nullptr && at < watched.count; ++at) {
      const Descriptor descriptor = set->at(watched.first + at);
      if (descriptor.missing != Unavailable::not_set)
        hash = content_id(trace::encode(hash) + trace::encode(at) + trace::encode(descriptor));
    }
    return hash;
  }

  DeviceState& device;
  std::mutex mutex;
  DescriptorTables tables;
};

}  // namespace wr::layer
