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

bool ReadableResources::postpone(Postponed object, const VkAllocationCallbacks* allocator) {
  if (object.hold.expired()) return false;
  if (allocator != nullptr) object.allocator = *allocator;
  postponed_.push_back(std::move(object));
  return true;
}

bool ReadableResources::destroy_later(VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(mutex_);
  const auto node = held_buffers_.extract(buffer);
  return node && postpone({node.mapped(), buffer, VK_NULL_HANDLE}, allocator);
}

bool ReadableResources::free_later(VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(mutex_);
  const auto node = memories_.extract(memory);
  return node && postpone({node.mapped().hold, VK_NULL_HANDLE, memory}, allocator);
}

void ReadableResources::release(const Driver& driver, bool everything) {
  std::vector<Postponed> released;
  {
    const std::lock_guard lock(mutex_);
    for (Postponed& object : std::exchange(postponed_, {}))
      (everything || object.hold.expired() ? released : postponed_).push_back(std::move(object));
  }
  for (const Postponed& object : released) {
    const VkAllocationCallbacks* allocator = object.allocator ? &*object.allocator : nullptr;
    if (object.buffer != VK_NULL_HANDLE) driver.DestroyBuffer(driver.device, object.buffer, allocator);
    if (object.memory != VK_NULL_HANDLE) driver.FreeMemory(driver.device, object.memory, allocator);
  }
}

}  // namespace wr::layer
