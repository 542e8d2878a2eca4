#pragma once

// The device memory in which dispatches store their times. Any thread may take a chunk of records or give one back.
// It owns the blocks that the chunks lie in.

#include <list>
#include <mutex>

#include "layer/base/budget.hpp"
#include "layer/base/object_id.hpp"
#include "layer/gpu/injected_commands.hpp"
#include "layer/instruments/clock/own_shader.hpp"

namespace wr::layer {

/// One buffer of pages, divided into chunks of equal size. The first page of a chunk has a summary of two words for
/// each of the others, which are records. summarize.comp has the same layout.
struct RecordBlock {
  static constexpr uint32_t kPages = 256;
  static constexpr VkDeviceSize kPageBytes = 4096;
  static constexpr VkDeviceSize kBytes = kPages * kPageBytes;

  step::Place page(uint32_t index) const { return {buffer.handle, index * kPageBytes, serial}; }

  const uint64_t serial = new_object_id();
  DeviceBuffer buffer;
  /// One for each page, and no dynamic offset, so that validation sees that no two records overlap. That of a chunk's
  /// first page covers the whole chunk.
  BufferSets sets;
  uint32_t chunks_in_use = 0;
  Charge charge;
};

struct RecordChunk {
  RecordBlock* block = nullptr;
  uint32_t first_page = 0;
  uint32_t pages = 0;
  uint64_t clear_at = 0;  ///< The `generation` in which it was last left all zeros. 0 if it was not.

  uint32_t records() const { return pages - 1; }
  VkDeviceSize bytes() const { return pages * RecordBlock::kPageBytes; }
};

class ClockRecords {
 public:
  ClockRecords(const Driver& driver, Budget& budget, VkDescriptorSetLayout set_layout)
      : driver_(driver), budget_(budget), set_layout_(set_layout), free_(driver.families.size()) {}

  /// A chunk stays with one queue family, so that its zeros need no transfer of ownership.
  Measured<RecordChunk> take(uint32_t family, bool large);
  /// Calls nothing in Vulkan, so any thread may, even after `destroy`.
  void give_back(uint32_t family, std::span<const RecordChunk> chunks);
  void trim();
  void destroy();

 private:
  bool allocate(RecordBlock& block, uint32_t chunk_pages) const;
  void free(const RecordBlock& block) const;

  const Driver& driver_;
  Budget& budget_;
  VkDescriptorSetLayout set_layout_;
  std::mutex mutex_;
  std::list<RecordBlock> blocks_;
  std::vector<std::array<std::vector<RecordChunk>, 2>> free_;  ///< By family, and then small or large.
  std::atomic<uint64_t> unused_bytes_ = 0;
};

}  // namespace wr::layer
