#include "layer/events/layouts.hpp"

#include <algorithm>
#include <numeric>

#include "layer/base/chain.hpp"
#include "trace/codec.hpp"

namespace wr::layer {
namespace {

template <class Layout>
std::shared_ptr<Layout> charged(Layout layout, size_t entries, Budget& budget) {
  constexpr size_t kBytesPerEntry = 64;
  layout.charge = Charge::lasting(budget);
  if (!layout.charge.try_add(Need::objects, 2 * sizeof layout + entries * kBytesPerEntry)) return nullptr;
  return std::make_shared<Layout>(std::move(layout));
}

}  // namespace

const trace::Binding* SetLayout::find(uint32_t binding) const {
  const std::vector<trace::Binding>& all = record.bindings;
  if (binding < all.size() && all[binding].binding == binding) return &all[binding];
  const auto found = std::ranges::lower_bound(all, binding, {}, &trace::Binding::binding);
  return found == all.end() || found->binding != binding ? nullptr : &*found;
}

bool SetLayout::has_variable_count() const {
  return !record.bindings.empty() &&
         (record.bindings.back().flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
}

bool PipelineLayout::compatible(const PipelineLayout& other, uint32_t set) const {
  if (set >= sets.size() || set >= other.sets.size()) return false;
  if (!independent_sets || !other.independent_sets) return prefixes[set] == other.prefixes[set];
  // A set that either layout leaves open is compatible with any.
  return sets[set] == nullptr || other.sets[set] == nullptr || sets[set]->shape == other.sets[set]->shape;
}

std::shared_ptr<SetLayout> make_layout(const VkDescriptorSetLayoutCreateInfo& info, const ResourceIds& resources,
                                       Budget& budget) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  std::vector<uint32_t> order(info.bindingCount);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&info](uint32_t index) { return info.pBindings[index].binding; });

  SetLayout layout{.flags = info.flags};
  for (const uint32_t index : order) {
    const VkDescriptorSetLayoutBinding& binding = info.pBindings[index];
    const uint32_t type = binding.descriptorType;
    const uint32_t count = in_descriptors(type, binding.descriptorCount);
    if (count > UINT32_MAX - layout.descriptors) return nullptr;
    layout.record.bindings.push_back(
        {binding.binding, type, layout.descriptors, count, binding.stageFlags,
         flags != nullptr && index < flags->bindingCount ? flags->pBindingFlags[index] : 0});
    if (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
      uint32_t place = layout.descriptors;
      for (VkSampler sampler : array_of(binding.pImmutableSamplers, count)) {
        layout.immutable_samplers[place++] = resources.of(sampler);
      }
    }
    layout.descriptors += count;
    layout.dynamic_offsets += is_dynamic(type) ? count : 0;
  }
  layout.shape = content_id(trace::encode(layout.record) + trace::encode(info.flags));
  const size_t entries = layout.record.bindings.size() + layout.immutable_samplers.size();
  return charged(std::move(layout), entries, budget);
}

std::shared_ptr<const PipelineLayout> make_layout(std::vector<std::shared_ptr<const SetLayout>> sets,
                                                  std::span<const VkPushConstantRange> ranges, bool independent_sets,
                                                  Budget& budget) {
  PipelineLayout layout{.sets = std::move(sets), .independent_sets = independent_sets};
  std::vector<std::array<uint32_t, 3>> sorted;
  for (const VkPushConstantRange& range : ranges) {
    sorted.push_back({range.offset, range.size, range.stageFlags});
    layout.push_bytes = std::max(layout.push_bytes, range.offset + range.size);
  }
  std::ranges::sort(sorted);
  std::string prefix = trace::encode(sorted);
  layout.push_ranges = content_id(prefix);
  for (const auto& set : layout.sets) {
    prefix += trace::encode(set == nullptr ? ContentId{} : set->shape);
    layout.prefixes.push_back(content_id(prefix));
  }
  const size_t entries = layout.sets.size();
  return charged(std::move(layout), entries, budget);
}

}  // namespace wr::layer
