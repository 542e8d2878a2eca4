#include "layer/record/readable_resources.hpp"

#include <algorithm>
#include <utility>

namespace wr::layer {
namespace {

std::shared_ptr<const void> share_hold(std::weak_ptr<const void>& hold) {
  std::shared_ptr<const void> shared = hold.lock();
  if (!shared) hold = shared = std::make_shared<char>();
  return shared;
}

}  // namespace

void ReadableResources::add(ObjectId id, Entry entry) {
  const std::lock_guard lock(mutex_);
  entries_[id] = std::move(entry);
}

void ReadableResources::remove(ObjectId id) {
  const std::lock_guard lock(mutex_);
  const auto node = entries_.extract(id);
  if (!node) return;
  const auto at = addresses_.find(node.mapped().address);
  if (at != addresses_.end() && at->second == id) addresses_.erase(at);
}

void ReadableResources::describe(ObjectId id, const Details& details) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) found->second.details = details;
}

void ReadableResources::set_address(ObjectId id, uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) addresses_[found->second.address = address] = id;
}

void ReadableResources::bind(ObjectId buffer, VkDeviceMemory memory, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(buffer);
  if (found == entries_.end()) return;
  found->second.memory = memory;
  found->second.memory_id = memories_[memory].id;
  found->second.memory_offset = offset;
}

void ReadableResources::set_layout(ObjectId image, const VkImageSubresourceRange& range, VkImageLayout layout) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(image);
  if (found == entries_.end()) return;
  const auto& shape = std::get<trace::Image>(found->second.resource.what);
  const bool is_whole = range.baseMipLevel == 0 && range.levelCount >= shape.mip_levels && range.baseArrayLayer == 0 &&
                        range.layerCount >= shape.array_layers;
  found->second.layout = is_whole ? std::optional(layout) : std::nullopt;
}

bool ReadableResources::is_in_other_layout(ObjectId image, VkImageLayout layout) const {
  // Several layouts for reading mean the same, and a descriptor may name another of them than the barrier did.
  const auto meaning = [](VkImageLayout of) {
    const bool only_reads =
        of == VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL || of == VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL ||
        of == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL || of == VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL;
    return only_reads ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL : of;
  };
  const std::optional<Entry> entry = find(image);
  return entry && entry->layout && meaning(*entry->layout) != meaning(layout);
}

std::optional<ReadableResources::Entry> ReadableResources::find(ObjectId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ReadableResources::Entry> ReadableResources::buffer_at(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  auto after = addresses_.upper_bound(address);
  if (after == addresses_.begin()) return std::nullopt;
  const Entry& entry = entries_.at((--after)->second);
  return address - entry.address < std::get<trace::Buffer>(entry.resource.what).size ? std::optional(entry)
                                                                                     : std::nullopt;
}

std::vector<ReadableResources::Entry> ReadableResources::addressed_buffers() const {
  std::vector<Entry> buffers;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.address != 0) buffers.push_back(entry);
    }
  }
  std::ranges::sort(buffers, {}, [](const Entry& entry) {
    return std::pair(entry.address, std::get<trace::Buffer>(entry.resource.what).size);
  });
  return buffers;
}

Measured<ReadableResources::Hold> ReadableResources::hold(ObjectId buffer) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(buffer);
  if (found == entries_.end()) return Unavailable::destroyed;
  const Entry& entry = found->second;
  if (entry.memory_id == 0 || entry.details.is_external) return Unavailable::untracked;
  const auto memory = memories_.find(entry.memory);
  if (memory == memories_.end() || memory->second.id != entry.memory_id) return Unavailable::destroyed;
  return Hold{share_hold(held_buffers_[reinterpret_cast<VkBuffer>(entry.handle)]), share_hold(memory->second.hold)};
}

bool ReadableResources::postpone(Postponed object) {
  if (object.hold.expired()) return false;
  postponed_.push_back(std::move(object));
  return true;
}

bool ReadableResources::destroy_later(VkBuffer buffer) {
  const std::lock_guard lock(mutex_);
  const auto node = held_buffers_.extract(buffer);
  return node && postpone({node.mapped(), buffer, VK_NULL_HANDLE});
}

bool ReadableResources::free_later(VkDeviceMemory memory) {
  const std::lock_guard lock(mutex_);
  const auto node = memories_.extract(memory);
  return node && postpone({node.mapped().hold, VK_NULL_HANDLE, memory});
}

void ReadableResources::release(const Driver& driver, bool everything) {
  std::vector<Postponed> released;
  {
    const std::lock_guard lock(mutex_);
    for (Postponed& object : std::exchange(postponed_, {}))
      (everything || object.hold.expired() ? released : postponed_).push_back(std::move(object));
  }
  for (const Postponed& object : released) {
    if (object.buffer != VK_NULL_HANDLE) driver.DestroyBuffer(driver.device, object.buffer, nullptr);
    if (object.memory != VK_NULL_HANDLE) driver.FreeMemory(driver.device, object.memory, nullptr);
  }
}

}  // namespace wr::layer
