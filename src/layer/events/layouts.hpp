#pragma once

// Descriptor set layouts and pipeline layouts. A program may destroy one that its pipelines, sets and command buffers
// still depend on, so each of those shares in owning it. Any thread may read one.

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "layer/base/budget.hpp"
#include "layer/events/resource_ids.hpp"
#include "trace/hash.hpp"
#include "trace/state.hpp"

namespace wr::layer {

/// An inline uniform block counts in bytes, and takes one descriptor for every four.
inline uint32_t in_descriptors(uint32_t type, uint32_t count) {
  return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? count / 4 : count;
}

inline bool is_dynamic(uint32_t type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

struct SetLayout {
  trace::SetLayout record;
  ContentId shape;  ///< Equal for layouts that are compatible.
  uint32_t descriptors = 0;
  uint32_t dynamic_offsets = 0;
  VkDescriptorSetLayoutCreateFlags flags = 0;
  std::map<uint32_t, ObjectId> immutable_samplers;  ///< By place in the flat array.
  std::vector<uint64_t> buffer_offsets;             ///< Of each binding, in a layout for descriptor buffers.
  uint64_t buffer_bytes = 0;
  Charge charge;
  mutable trace::BlobId blob = 0;  ///< For the worker alone.

  const trace::Binding* find(uint32_t binding) const;
  bool has_variable_count() const;
};

struct PipelineLayout {
  std::vector<std::shared_ptr<const SetLayout>> sets;  ///< Null where a library leaves one open.
  std::vector<ContentId> prefixes;                     ///< Equal where two layouts are compatible for that set.
  ContentId push_ranges;
  uint32_t push_bytes = 0;
  bool independent_sets = false;
  Charge charge;
  mutable uint32_t open_recording_count = 0;

  /// How many command buffers that are being recorded have bound something through it.
  std::atomic_ref<uint32_t> open_recordings() const { return std::atomic_ref(open_recording_count); }
  const SetLayout* set(uint32_t index) const { return index < sets.size() ? sets[index].get() : nullptr; }
  bool compatible(const PipelineLayout& other, uint32_t set) const;
};

// These return null when the budget is full.
std::shared_ptr<SetLayout> make_layout(const VkDescriptorSetLayoutCreateInfo& info, const ResourceIds& resources,
                                       Budget& budget);
std::shared_ptr<const PipelineLayout> make_layout(std::vector<std::shared_ptr<const SetLayout>> sets,
                                                  std::span<const VkPushConstantRange> ranges, bool independent_sets,
                                                  Budget& budget);

}  // namespace wr::layer
