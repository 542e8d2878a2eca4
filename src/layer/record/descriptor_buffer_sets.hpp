#pragma once

// The sets that one submission has in descriptor buffers, as they were when it was submitted. The submitting thread
// fills it in and hands it to the worker. It owns the sets.

#include <map>

#include "layer/events/command_log.hpp"
#include "layer/record/descriptor_set.hpp"

namespace wr::layer {

struct DescriptorBufferSets {
  /// The address is 0 for embedded samplers.
  using Key = std::pair<uint64_t, const SetLayout*>;

  /// Nothing if the set's buffer is not bound.
  static std::optional<Key> key_of(std::span<const op::DescriptorBuffer> bound, const op::BindBufferSet& set) {
    const SetLayout* layout = set.target.layout->set(set.target.set);
    if (set.buffer == trace::kNone) return Key{0, layout};
    return set.buffer < bound.size() ? std::optional(Key{bound[set.buffer].address + set.offset, layout})
                                     : std::nullopt;
  }

  std::map<Key, Measured<DescriptorSet>> sets;
  uint64_t allowance = uint64_t{4} << 20;  ///< How many more bytes may be read.
};

inline Measured<DescriptorSet*> find_buffer_set(DescriptorBufferSets* all, std::span<const op::DescriptorBuffer> bound,
                                                const op::BindBufferSet& set) {
  const std::optional<DescriptorBufferSets::Key> key = DescriptorBufferSets::key_of(bound, set);
  if (!key) return Unavailable::not_set;
  if (all == nullptr) return Unavailable::descriptor_buffer;
  const auto found = all->sets.find(*key);
  if (found == all->sets.end()) return Unavailable::too_large;
  if (auto* contents = std::get_if<DescriptorSet>(&found->second)) return contents;
  return std::get<Unavailable>(found->second);
}

}  // namespace wr::layer
