#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>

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
  std::map<uint32_t, ObjectId> immutable_samplers;  ///< By place in the flat array.

  const trace::Binding* find(uint32_t binding) const;
  /// In the flat array, where a write that runs past its binding rolls over into the next by itself.
  std::optional<uint32_t> place(uint32_t binding, uint32_t element) const;
  bool has_variable_count() const;
};

struct PipelineLayout {
  std::vector<const SetLayout*> sets;  ///< Null where a library leaves one open.
  std::vector<ContentId> prefixes;     ///< Equal where two layouts are compatible for that set.
  ContentId push_ranges;
  uint32_t push_bytes = 0;
  bool independent_sets = false;

  const SetLayout* set(uint32_t index) const { return index < sets.size() ? sets[index] : nullptr; }
  bool compatible(const PipelineLayout& other, uint32_t set) const;
};

/// Keeps one of each distinct layout for good, since a program may destroy a layout that its pipelines, sets and
/// command buffers still stand on. Returns null when the budget is full.
class Layouts {
 public:
  explicit Layouts(Budget& budget) : charge_(budget) {}

  const SetLayout* intern(const VkDescriptorSetLayoutCreateInfo& info, const ResourceIds& resources);
  const PipelineLayout* intern(std::vector<const SetLayout*> sets, std::span<const VkPushConstantRange> ranges,
                               bool independent_sets);

 private:
  template <class Layout>
  const Layout* keep(std::unordered_map<ContentId, Layout>& kept, const std::string& key, Layout layout);

  std::mutex mutex_;
  Charge charge_;
  std::unordered_map<ContentId, SetLayout> set_layouts_;
  std::unordered_map<ContentId, PipelineLayout> pipeline_layouts_;
};

}  // namespace wr::layer
