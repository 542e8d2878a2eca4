#include "layer/instruments/counts/count_records.hpp"

#include <algorithm>
#include <bit>

namespace wr::layer {

VkDeviceSize CountRecords::record_bytes(size_t words) {
  constexpr VkDeviceSize kLargestAlignment = 256;  // That Vulkan lets a device ask of a storage buffer's offset.
  return std::max(kLargestAlignment, std::bit_ceil(VkDeviceSize{words * sizeof(uint64_t)}));
}

Unavailable CountRecords::add_block(VkDeviceSize record_bytes) {
  constexpr VkDeviceSize kBlockBytes = VkDeviceSize{256} << 10;
  constexpr uint32_t kChunksInBlock = 16;
  constexpr uint64_t kBytesForSet = 512;  // What drivers spend, about.
  const auto records = static_cast<uint32_t>(std::clamp<VkDeviceSize>(kBlockBytes / record_bytes, 4, 256));
  const OwnCalls own;
  Charge charge(budget_);
  const uint64_t bytes = records * (record_bytes + kBytesForSet);
  // They go before the details do, without which nothing can be counted.
  if (!budget_.allows(Need::clock_records, bytes)) free_blocks(true);
  if (!charge.try_add(Need::clock_records, bytes)) return Unavailable::budget;

  CountBlock& block = blocks_.emplace_back();
  block.record_bytes = record_bytes;
  block.buffer = DeviceBuffer(driver_, records * record_bytes);
  std::vector<VkDescriptorBufferInfo> ranges;
  for (uint32_t record = 0; record < records; ++record)
    ranges.push_back({block.buffer.handle, record * record_bytes, record_bytes});
  if (block.buffer.handle != VK_NULL_HANDLE) block.sets = BufferSets(driver_, set_layout_, ranges);
  if (block.sets.pool == VK_NULL_HANDLE) {
    block.buffer.destroy(driver_);
    blocks_.pop_back();
    return Unavailable::allocation_failed;
  }
  block.charge = std::move(charge);
  const uint32_t each = std::max(records / kChunksInBlock, 1U);
  free_[record_bytes].reserve(kChunksInBlock * blocks_.size());  // So that giving one back can't fail.
  for (uint32_t end = records; end > 0; end -= each) free_[record_bytes].push_back({&block, end - each, each});
  return Unavailable::none;
}

Measured<CountChunk> CountRecords::take(VkDeviceSize record_bytes) {
  const std::lock_guard lock(mutex_);
  std::vector<CountChunk>& chunks = free_[record_bytes];
  if (const Unavailable why = chunks.empty() ? add_block(record_bytes) : Unavailable::none; why != Unavailable::none)
    return why;
  const CountChunk chunk = chunks.back();
  chunks.pop_back();
  ++chunk.block->chunks_in_use;
  return chunk;
}

void CountRecords::give_back(const CountChunk& chunk) {
  const std::lock_guard lock(mutex_);
  if (blocks_.empty()) return;
  --chunk.block->chunks_in_use;
  free_[chunk.block->record_bytes].push_back(chunk);
}

void CountRecords::free_blocks(bool unused_only) {
  blocks_.remove_if([&](const CountBlock& block) {
    if (unused_only && block.chunks_in_use > 0) return false;
    std::erase_if(free_[block.record_bytes], [&block](const CountChunk& chunk) { return chunk.block == &block; });
    driver_.DestroyDescriptorPool(driver_.device, block.sets.pool, nullptr);
    block.buffer.destroy(driver_);
    return true;
  });
}

void CountRecords::destroy() {
  const std::lock_guard lock(mutex_);
  free_blocks(false);
}

}  // namespace wr::layer
