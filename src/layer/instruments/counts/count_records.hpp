#pragma once

// The device memory in which shaders sum their counts. Any thread may take a chunk of records or give one back.
// It owns the blocks that the chunks lie in.

#include <list>
#include <map>
#include <mutex>

#include "layer/base/budget.hpp"
#include "layer/base/object_id.hpp"
#include "layer/gpu/injected_commands.hpp"
#include "layer/instruments/clock/own_shader.hpp"

namespace wr::layer {

/// One buffer of records of one size, each with a descriptor set of its own.
struct CountBlock {
  const uint64_t serial = new_object_id();
  VkDeviceSize record_bytes = 0;
  DeviceBuffer buffer;
  BufferSets sets;
  uint32_t chunks_in_use = 0;
  Charge charge;
};

/// Neighbouring records, which are cleared and copied together.
struct CountChunk {
  CountBlock* block = nullptr;
  uint32_t first = 0;
  uint32_t records = 0;

  step::Place place(uint32_t record) const {
    return {block->buffer.handle, (first + record) * block->record_bytes, block->serial};
  }
};

class CountRecords {
 public:
  CountRecords(const Driver& driver, Budget& budget, VkDescriptorSetLayout set_layout)
      : driver_(driver), budget_(budget), set_layout_(set_layout) {}

  /// The size of the records that hold this many words.
  static VkDeviceSize record_bytes(size_t words);

  Measured<CountChunk> take(VkDeviceSize record_bytes);
  /// Calls nothing in Vulkan, so any thread may, even after `destroy`.
  void give_back(const CountChunk& chunk);
  void destroy();

 private:
  Unavailable add_block(VkDeviceSize record_bytes);
  void free_blocks(bool unused_only);

  const Driver& driver_;
  Budget& budget_;
  VkDescriptorSetLayout set_layout_;
  std::mutex mutex_;
  std::list<CountBlock> blocks_;
  std::map<VkDeviceSize, std::vector<CountChunk>> free_;
};

}  // namespace wr::layer
