#include "layer/gpu/host_memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wr::layer {
namespace {

constexpr VkDeviceSize kSmallestSlice = 64;
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{64} << 10;

uint32_t readback_type(const Driver& driver, uint32_t allowed, VkMemoryPropertyFlags preferred) {
  // Vulkan promises such a type for every plain buffer.
  constexpr VkMemoryPropertyFlags kNeeded = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  return driver.memory_type(allowed, kNeeded | preferred).value_or(driver.memory_type(allowed, kNeeded).value_or(0));
}

}  // namespace

bool HostMemory::allocate(Slice& block) const {
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = block.size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                           VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  if (driver_.CreateBuffer(driver_.device, &buffer, nullptr, &block.buffer) != VK_SUCCESS) return false;
  VkMemoryRequirements needs{};
  driver_.GetBufferMemoryRequirements(driver_.device, block.buffer, &needs);
  const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = readback_type(driver_, needs.memoryTypeBits, preferred_)};
  if (driver_.AllocateMemory(driver_.device, &memory, nullptr, &block.memory) != VK_SUCCESS)
    block.memory = VK_NULL_HANDLE;
  void* mapped = nullptr;
  if (block.memory == VK_NULL_HANDLE ||
      driver_.BindBufferMemory(driver_.device, block.buffer, block.memory, 0) != VK_SUCCESS ||
      driver_.MapMemory(driver_.device, block.memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
    free(block);
    return false;
  }
  block.words = static_cast<uint64_t*>(mapped);
  return true;
}

void HostMemory::free(const Slice& block) const {
  driver_.DestroyBuffer(driver_.device, block.buffer, nullptr);
  driver_.FreeMemory(driver_.device, block.memory, nullptr);
}

HostMemory::Lease HostMemory::take(VkDeviceSize bytes) {
  const VkDeviceSize size = bytes > kLargestKept ? (bytes + 7) / 8 * 8 : std::bit_ceil(std::max(bytes, kSmallestSlice));
  const OwnCalls own;
  const std::lock_guard lock(mutex_);
  for (const Slice& block : std::exchange(spent_, {})) {
    std::erase_if(blocks_, [&block](const Slice& kept) { return kept.buffer == block.buffer; });
    free(block);
  }
  std::vector<Slice>& free = free_[size > kLargestKept ? 0 : std::bit_width(size)];
  if (free.empty()) {
    Slice block{.size = std::max(size, kBlockBytes)};
    if (!allocate(block)) return nullptr;
    blocks_.push_back(block);
    for (VkDeviceSize offset = 0; offset < block.size; offset += size) {
      free.push_back({block.buffer, offset, size, &block.words[offset / 8], block.memory});
    }
  }
  Lease lease(new Slice(free.back()), {shared_from_this()});
  free.pop_back();
  return lease;
}

void HostMemory::GiveBack::operator()(const Slice* slice) const {
  const std::unique_ptr<const Slice> owned(slice);
  const std::lock_guard lock(owner->mutex_);
  (slice->size > kLargestKept ? owner->spent_ : owner->free_[std::bit_width(slice->size)]).push_back(*slice);
}

void HostMemory::destroy() {
  for (const Slice& block : std::exchange(blocks_, {})) free(block);
}

}  // namespace wr::layer
