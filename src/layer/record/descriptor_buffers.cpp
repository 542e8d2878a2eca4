#include "layer/record/descriptor_buffers.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

constexpr uint64_t kBytesPerTableEntry = 96;
/// The processor reads memory that it does not cache far more slowly, and the program's thread pays for it.
constexpr uint64_t kCostOfUncachedByte = 32;

uint64_t key_of_bytes(uint32_t type, std::string_view bytes) { return checksum(bytes) + type; }
uint64_t key_of_address(uint64_t address) {
  return checksum({reinterpret_cast<const char*>(&address), sizeof address});
}

bool names_buffer(uint32_t type) {
  return type >= VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER && type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

}  // namespace

void DescriptorBuffers::update_charge() {
  charge_.resize(kBytesPerTableEntry * (2 * buffers_.size() + memories_.size() + recent_.size() + earlier_.size()));
}

void DescriptorBuffers::remember(uint64_t key, const Descriptor& descriptor) {
  // Both generations together take at most an eighth of the budget.
  if (recent_.size() * kBytesPerTableEntry >= budget_.limit() / 16) earlier_ = std::exchange(recent_, {});
  if (recent_.insert_or_assign(key, descriptor).second) update_charge();
}

const Descriptor* DescriptorBuffers::recall(uint64_t key) {
  if (const auto found = recent_.find(key); found != recent_.end()) return &found->second;
  const auto node = earlier_.extract(key);
  if (!node) return nullptr;
  remember(key, node.mapped());
  return &recent_.at(key);
}

void DescriptorBuffers::add_descriptor(std::string_view bytes, const Descriptor& descriptor) {
  const uint64_t key = key_of_bytes(descriptor.type, bytes);
  const std::lock_guard lock(mutex_);
  sizes_[descriptor.type] = bytes.size();
  remember(key, descriptor);
  const bool can_write = descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                         descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  if (Buffer* buffer = can_write ? buffer_at(descriptor.offset, descriptor.range) : nullptr) mark_written(*buffer);
}

void DescriptorBuffers::mark_written(Buffer& buffer) {
  buffer.is_written_by_device = true;
  for (auto [at, end] = descriptor_holders_.equal_range(buffer.memory); at != end; ++at) {
    Buffer& holder = *at->second;
    holder.is_written_by_device |= holder.memory_offset < buffer.memory_offset + buffer.size &&
                                   buffer.memory_offset < holder.memory_offset + holder.size;
  }
}

void DescriptorBuffers::add_structure(uint64_t address, ObjectId structure) {
  const std::lock_guard lock(mutex_);
  remember(key_of_address(address), {.resource = structure});
}

ObjectId DescriptorBuffers::structure_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const Descriptor* found = recall(key_of_address(address));
  return found != nullptr ? found->resource : kUntracked;
}

void DescriptorBuffers::add_buffer(VkBuffer handle, ObjectId id, uint64_t size, uint64_t usage) {
  constexpr uint64_t kHoldsDescriptors =
      VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  if ((usage & (VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)) == 0) return;
  const std::lock_guard lock(mutex_);
  if (!budget_.allows(Need::objects)) return;
  buffers_[handle] = {id, size, (usage & kHoldsDescriptors) != 0, (usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT) != 0};
  update_charge();
}

void DescriptorBuffers::bind_buffer(VkBuffer handle, VkDeviceMemory memory, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return;
  found->second.memory = memory;
  found->second.memory_offset = offset;
  if (found->second.holds_descriptors) descriptor_holders_.emplace(memory, &found->second);
}

void DescriptorBuffers::set_address(VkBuffer handle, uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found != buffers_.end() && std::exchange(found->second.address, address) == 0)
    addresses_.emplace(address, &found->second);
}

void DescriptorBuffers::mark_written_by_device(VkBuffer handle) {
  const std::lock_guard lock(mutex_);
  if (const auto found = buffers_.find(handle); found != buffers_.end()) mark_written(found->second);
}

void DescriptorBuffers::remove_buffer(VkBuffer handle) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return;
  for (auto [at, end] = addresses_.equal_range(found->second.address); at != end;)
    at = at->second == &found->second ? addresses_.erase(at) : std::next(at);
  for (auto [at, end] = descriptor_holders_.equal_range(found->second.memory); at != end;)
    at = at->second == &found->second ? descriptor_holders_.erase(at) : std::next(at);
  buffers_.erase(found);
  update_charge();
}

void DescriptorBuffers::add_memory(VkDeviceMemory handle, uint64_t size, bool is_cached) {
  const std::lock_guard lock(mutex_);
  if (!budget_.allows(Need::objects)) return;
  memories_[handle] = {size, is_cached};
  update_charge();
}

void DescriptorBuffers::map_memory(VkDeviceMemory handle, uint64_t offset, uint64_t size, const void* mapped) {
  const std::lock_guard lock(mutex_);
  const auto found = memories_.find(handle);
  if (found == memories_.end()) return;
  found->second.mapped_offset = offset;
  found->second.mapped = {static_cast<const char*>(mapped), std::min(size, found->second.size - offset)};
}

void DescriptorBuffers::remove_memory(VkDeviceMemory handle) {
  const std::lock_guard lock(mutex_);
  memories_.erase(handle);
  update_charge();
}

/// Where buffers overlap, it is the one that begins last.
DescriptorBuffers::Buffer* DescriptorBuffers::buffer_at(uint64_t address, uint64_t bytes) {
  constexpr int kMostOverlaps = 8;
  auto at = addresses_.upper_bound(address);
  for (int tried = 0; tried < kMostOverlaps && at != addresses_.begin(); ++tried) {
    Buffer* buffer = (--at)->second;
    if (bytes <= buffer->size && address - buffer->address <= buffer->size - bytes) return buffer;
  }
  return nullptr;
}

/// 0 if the program has made no descriptor of that type.
size_t DescriptorBuffers::stride_of(const SetLayout& layout, size_t index) const {
  const trace::Binding& binding = layout.record.bindings[index];
  if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return sizeof(uint32_t);
  if (binding.type != VK_DESCRIPTOR_TYPE_MUTABLE_EXT)
    return sizes_.contains(binding.type) ? sizes_.at(binding.type) : 0;
  uint64_t end = layout.buffer_bytes;
  for (const uint64_t offset : layout.buffer_offsets) {
    if (offset > layout.buffer_offsets[index]) end = std::min(end, offset);
  }
  return (end - layout.buffer_offsets[index]) / std::max(binding.count, 1U);
}

Descriptor DescriptorBuffers::identify(uint32_t type, std::string_view bytes) {
  if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
    Descriptor word{Unavailable::none, type};
    std::memcpy(&word.offset, bytes.data(), bytes.size());
    return word;
  }
  for (const auto& [candidate, size] : sizes_) {
    if (type != candidate && type != VK_DESCRIPTOR_TYPE_MUTABLE_EXT) continue;
    const Descriptor* found = recall(key_of_bytes(candidate, bytes.substr(0, size)));
    if (found == nullptr) continue;
    Descriptor descriptor = *found;
    if (!names_buffer(candidate) || descriptor.missing != Unavailable::none) return descriptor;
    const Buffer* buffer = buffer_at(descriptor.offset, descriptor.range);
    if (buffer == nullptr) return {Unavailable::destroyed, candidate};
    descriptor.resource = buffer->id;
    descriptor.offset -= buffer->address;
    return descriptor;
  }
  const bool is_blank = bytes.find_first_not_of('\0') == std::string_view::npos;
  return {is_blank ? Unavailable::not_set : Unavailable::untracked, type};
}

Measured<DescriptorSet> DescriptorBuffers::read_set(uint64_t address, const std::shared_ptr<const SetLayout>& layout,
                                                    uint64_t& allowance) {
  const uint32_t variable_count = layout->has_variable_count() ? layout->record.bindings.back().count : 0;
  if (address == 0) return DescriptorSet(layout, variable_count, budget_);
  const Buffer* buffer = buffer_at(address, 1);
  if (buffer == nullptr || layout->buffer_offsets.empty()) return Unavailable::untracked;
  const auto memory = memories_.find(buffer->memory);
  const bool may_change =
      buffer->is_written_by_device || (buffer->is_transfer_target && has_transfers_by_address_) || waits.any_open();
  if (!buffer->holds_descriptors || may_change || memory == memories_.end()) return Unavailable::descriptor_buffer;
  const uint64_t start = buffer->memory_offset + (address - buffer->address) - memory->second.mapped_offset;
  if (start >= memory->second.mapped.size()) return Unavailable::descriptor_buffer;

  // A set with a variable count may end with its buffer.
  const uint64_t in_buffer = std::min(layout->buffer_bytes, buffer->address + buffer->size - address);
  const std::string_view mapped = memory->second.mapped.substr(start, in_buffer);
  if (mapped.size() < in_buffer) return Unavailable::descriptor_buffer;
  const uint64_t cost = mapped.size() * (memory->second.is_cached ? 1 : kCostOfUncachedByte);
  if (cost > allowance) return Unavailable::too_large;
  allowance -= cost;
  const std::string bytes(mapped);

  DescriptorSet set(layout, variable_count, budget_);
  for (size_t index = 0; index < layout->buffer_offsets.size(); ++index) {
    const trace::Binding& binding = layout->record.bindings[index];
    const uint64_t first = layout->buffer_offsets[index];
    const size_t stride = stride_of(*layout, index);
    for (uint32_t element = 0; stride > 0 && element < binding.count && first + (element + 1) * stride <= bytes.size();
         ++element) {
      const Descriptor descriptor =
          identify(binding.type, std::string_view(bytes).substr(first + element * stride, stride));
      if (descriptor.missing != Unavailable::not_set) set.write(binding.first + element, descriptor);
    }
  }
  return set;
}

void DescriptorBuffers::read_sets(const CommandLog& log, std::shared_ptr<DescriptorBufferSets>& all) {
  if (!all) all = std::make_shared<DescriptorBufferSets>();
  std::span<const op::DescriptorBuffer> bound;
  const std::lock_guard lock(mutex_);
  log.for_each([&]<class Op>(const Op& op) {
    if constexpr (std::is_same_v<Op, op::BindDescriptorBuffers>) bound = op.buffers();
    if constexpr (std::is_same_v<Op, op::BindBufferSet>) {
      const auto key = DescriptorBufferSets::key_of(bound, op);
      if (!key || all->sets.contains(*key)) return;
      Measured<DescriptorSet> set = read_set(key->first, op.target.layout->sets[op.target.set], all->allowance);
      const auto* why = std::get_if<Unavailable>(&set);
      if (why == nullptr || *why != Unavailable::too_large) all->sets.emplace(*key, std::move(set));
    }
  });
}

}  // namespace wr::layer
