#pragma once

// The descriptor sets as they are now. A copy needs them while recording, long before the worker has them. Any thread
// may use it under its lock, and it owns the tables.

#include <algorithm>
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
  std::optional<DescriptorBufferSets::Key> in_buffer;  ///< In place of the handle, for a set in a descriptor buffer.

  ContentId hash_in(const DescriptorSet* contents) const {
    ContentId result;
    for (uint32_t at = 0; contents != nullptr && at < count; ++at) {
      const Descriptor descriptor = contents->at(first + at);
      if (descriptor.missing != Unavailable::not_set)
        result = content_id(trace::encode(result) + trace::encode(at) + trace::encode(descriptor));
    }
    return result;
  }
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

  /// Whether any of those that a dispatch of this log relies on is no longer what it was.
  bool have_changed(std::span<const WatchedDescriptors> all, const CommandLog& log) {
    std::shared_ptr<DescriptorBufferSets> in_buffers;
    const std::lock_guard lock(mutex);
    return std::ranges::any_of(all, [&](const WatchedDescriptors& watched) {
      if (!watched.in_buffer) return watched.hash_in(tables.find(watched.set)) != watched.hash;
      if (!in_buffers) device.descriptor_buffers.read_sets(log, in_buffers);
      const auto found = in_buffers->sets.find(*watched.in_buffer);
      return found == in_buffers->sets.end() ||
             watched.hash_in(std::get_if<DescriptorSet>(&found->second)) != watched.hash;
    });
  }

  DeviceState& device;
  std::mutex mutex;
  DescriptorTables tables;
};

}  // namespace wr::layer
