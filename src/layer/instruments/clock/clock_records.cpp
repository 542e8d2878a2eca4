#include "layer/instruments/clock/clock_records.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

constexpr uint32_t kSmallChunkPages = 8;
constexpr uint32_t kLargeChunkPages = 64;
constexpr uint64_t kBytesPerSet = 512;  // What drivers spend, about.

}  // namespace

bool ClockRecords::allocate(RecordBlock& block, uint32_t chunk_pages) const {
  block.buffer = DeviceBuffer(driver_, RecordBlock::kBytes);
  if (block.buffer.handle == VK_NULL_HANDLE) return false;
  std::vector<VkDescriptorBufferInfo> ranges;
  for (uint32_t page = 0; page < RecordBlock::kPages; ++page)
    ranges.push_back({block.buffer.handle, block.page(page).offset,
                      (page % chunk_pages == 0 ? chunk_pages : 1) * RecordBlock::kPageBytes});
  block.sets = BufferSets(driver_, set_layout_, ranges);
  return block.sets.pool != VK_NULL_HANDLE;
}

void ClockRecords::free(const RecordBlock& block) const {
  driver_.DestroyDescriptorPool(driver_.device, block.sets.pool, nullptr);
  block.buffer.destroy(driver_);
}

Measured<RecordChunk> ClockRecords::take(uint32_t family, bool large) {
  const std::lock_guard lock(mutex_);
  std::vector<RecordChunk>& chunks = free_[family][large ? 1 : 0];
  if (chunks.empty()) {
    const OwnCalls own;
    Charge charge(budget_);
    if (!charge.try_add(Need::clock_records, RecordBlock::kBytes + RecordBlock::kPages * kBytesPerSet))
      return Unavailable::budget;
    RecordBlock& block = blocks_.emplace_back();
    const uint32_t size = large ? kLargeChunkPages : kSmallChunkPages;
    if (!allocate(block, size)) {
      free(block);
      blocks_.pop_back();
      return Unavailable::allocation_failed;
    }
    block.charge = std::move(charge);
    unused_bytes_ += block.charge.bytes();
    for (uint32_t end = RecordBlock::kPages; end > 0; end -= size) chunks.push_back({&block, end - size, size});
  }
  const RecordChunk chunk = chunks.back();
  chunks.pop_back();
  if (chunk.block->chunks_in_use++ == 0) unused_bytes_ -= chunk.block->charge.bytes();
  return chunk;
}

void ClockRecords::give_back(uint32_t family, std::span<const RecordChunk> chunks) {
  const std::lock_guard lock(mutex_);
  if (blocks_.empty()) return;
  // Backwards, so that the next recording gets them in the same order and its injected commands can be reused.
  std::for_each(chunks.rbegin(), chunks.rend(), [&](const RecordChunk& chunk) {
    if (--chunk.block->chunks_in_use == 0) unused_bytes_ += chunk.block->charge.bytes();
    free_[family][chunk.pages == kLargeChunkPages ? 1 : 0].push_back(chunk);
  });
}

void ClockRecords::trim() {
  const auto has_too_many = [this] { return unused_bytes_.load(std::memory_order_relaxed) > budget_.limit() / 5; };
  if (!has_too_many()) return;
  const OwnCalls own;
  const std::lock_guard lock(mutex_);
  blocks_.remove_if([&](const RecordBlock& block) {
    if (block.chunks_in_use > 0 || !has_too_many()) return false;
    for (auto& sizes : free_) {
      for (std::vector<RecordChunk>& chunks : sizes)
        std::erase_if(chunks, [&block](const RecordChunk& chunk) { return chunk.block == &block; });
    }
    unused_bytes_ -= block.charge.bytes();
    free(block);
    return true;
  });
}

void ClockRecords::destroy() {
  const std::lock_guard lock(mutex_);
  for (const RecordBlock& block : blocks_) free(block);
  blocks_.clear();
}

}  // namespace wr::layer
