#include "layer/instruments/clock/compute_bindings.hpp"

#include <cstring>

namespace wr::layer {

using Way = SetBinding::Way;

void ComputeBindings::note(const SetBinding& binding) {
  if (sets_.size() <= binding.index) sets_.resize(binding.index + 1);
  // No pipeline can use two sets whose layouts disagree about the lower one, so the older of them is of no more use.
  for (uint32_t index = 0; index < sets_.size(); ++index) {
    const PipelineLayout*& other = sets_[index].binding.layout;
    if (index != binding.index && other != nullptr && other != binding.layout &&
        !other->compatible(*binding.layout, std::min(index, binding.index)))
      other = nullptr;
  }
  sets_[binding.index].binding = binding;
  sets_[binding.index].dynamic_offsets.assign(binding.dynamic_offsets.begin(), binding.dynamic_offsets.end());
}

void ComputeBindings::note(const PushedConstants& pushed) {
  const size_t first = pushed.offset / sizeof(uint32_t);
  const size_t count = pushed.size / sizeof(uint32_t);
  if (pushed_.size() < first + count) {
    pushed_.resize(first + count);
    pushed_with_.resize(first + count);
  }
  std::memcpy(pushed_.data() + first, pushed.values, count * sizeof(uint32_t));
  std::fill_n(pushed_with_.data() + first, count, Word{pushed.layout, pushed.stages});
}

void ComputeBindings::forget_buffer_offsets() {
  for (Set& set : sets_) {
    if (set.binding.way == Way::buffer_offset) set.binding.layout = nullptr;
  }
}

void ComputeBindings::forget_all() {
  sets_.clear();
  pushed_.clear();
  pushed_with_.clear();
}

/// A layout with other push constant ranges is compatible with no set of the program's.
bool ComputeBindings::is_disturbed(const SetBinding& binding, const TimedLayout& by) {
  if (binding.layout == nullptr) return false;
  return by.by_address || binding.index >= by.place ||
         (binding.layout != by.original.get() && !binding.layout->compatible(*by.original, binding.index));
}

bool ComputeBindings::has_room(const TimedLayout& layout) const {
  return std::ranges::none_of(
      sets_, [&layout](const Set& set) { return set.binding.way == Way::pushed && is_disturbed(set.binding, layout); });
}

void ComputeBindings::bind_again(const CommandContext& context, const Set& set, VkPipelineLayout layout) const {
  const Driver& driver = context.device.driver;
  const SetBinding& binding = set.binding;
  auto* const handle = reinterpret_cast<VkDescriptorSet>(binding.value);
  if (binding.way == Way::buffer_offset) {
    driver.CmdSetDescriptorBufferOffsetsEXT(context.commands, point_, layout, binding.index, 1, &binding.buffer,
                                            &binding.value);
  } else if (binding.way == Way::embedded_samplers) {
    driver.CmdBindDescriptorBufferEmbeddedSamplersEXT(context.commands, point_, layout, binding.index);
  } else if (handle != VK_NULL_HANDLE) {
    driver.CmdBindDescriptorSets(context.commands, point_, layout, binding.index, 1, &handle,
                                 static_cast<uint32_t>(set.dynamic_offsets.size()), set.dynamic_offsets.data());
  }
}

void ComputeBindings::bind_record(const CommandContext& context, const TimedLayout& layout, const RecordBlock& block,
                                  uint32_t page) const {
  bind_record(context, layout, block.sets.sets[page], block.buffer.address + block.page(page).offset);
}

void ComputeBindings::bind_record(const CommandContext& context, const TimedLayout& layout, VkDescriptorSet record,
                                  VkDeviceAddress address) const {
  const Driver& driver = context.device.driver;
  if (!layout.by_address) {
    return driver.CmdBindDescriptorSets(context.commands, point_, layout.handle, layout.place, 1, &record, 0, nullptr);
  }
  for (const Set& set : sets_) {
    if (set.binding.layout != nullptr && set.binding.layout->compatible(*layout.original, set.binding.index))
      bind_again(context, set, layout.handle);
  }
  std::vector<uint32_t> words = pushed_;
  words.resize(layout.place / sizeof(uint32_t));
  words.insert(words.end(), {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)});
  driver.CmdPushConstants(context.commands, layout.handle, layout.push_stages, 0,
                          static_cast<uint32_t>(words.size() * sizeof(uint32_t)), words.data());
}

void ComputeBindings::restore(const CommandContext& context, const TimedLayout& layout) const {
  for (const Set& set : sets_) {
    if (is_disturbed(set.binding, layout)) bind_again(context, set, set.binding.layout_handle);
  }
  if (!layout.by_address) return;
  // From the end, since the words there may be left from a layout with longer ranges, and the newest must come last.
  for (size_t end = pushed_.size(), first = 0; end > 0; end = first) {
    const Word& with = pushed_with_[end - 1];
    for (first = end - 1;
         first > 0 && pushed_with_[first - 1].layout == with.layout && pushed_with_[first - 1].stages == with.stages;)
      --first;
    if (with.layout == VK_NULL_HANDLE) continue;
    context.device.driver.CmdPushConstants(context.commands, with.layout, with.stages,
                                           static_cast<uint32_t>(first * sizeof(uint32_t)),
                                           static_cast<uint32_t>((end - first) * sizeof(uint32_t)), &pushed_[first]);
  }
}

}  // namespace wr::layer
