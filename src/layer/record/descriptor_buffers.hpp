#pragma once

// Reads the sets in a program's descriptor buffers, by looking their bytes up among those that vkGetDescriptorEXT has
// returned. It stays empty unless the device has the extension. Any thread may use it, and it owns only its tables.

#include <map>
#include <mutex>
#include <unordered_map>

#include "layer/record/descriptor_buffer_sets.hpp"
#include "layer/record/timeline_waits.hpp"

namespace wr::layer {

class DescriptorBuffers {
 public:
  explicit DescriptorBuffers(Budget& budget) : budget_(budget), charge_(Charge::lasting(budget)) {}

  /// A descriptor of a buffer has no resource here, and its address as its offset. One of a texel buffer has its format
  /// as its image layout.
  void add_descriptor(std::string_view bytes, const Descriptor& descriptor);
  void add_structure(uint64_t address, ObjectId structure);
  ObjectId structure_at(uint64_t address);

  void add_buffer(VkBuffer handle, ObjectId id, uint64_t size, uint64_t usage);
  void bind_buffer(VkBuffer handle, VkDeviceMemory memory, uint64_t offset);
  void set_address(VkBuffer handle, uint64_t address);
  /// From now on the host's view of the buffer, and of those that share its memory, may not be what the GPU reads.
  void mark_written_by_device(VkBuffer handle);
  /// For a transfer whose target is an address.
  void mark_transfer_targets() { has_transfers_by_address_ = true; }
  void remove_buffer(VkBuffer handle);

  void add_memory(VkDeviceMemory handle, uint64_t size, bool is_cached);
  /// A size of 0 unmaps it.
  void map_memory(VkDeviceMemory handle, uint64_t offset, uint64_t size, const void* mapped);
  void remove_memory(VkDeviceMemory handle);

  /// Adds the sets that this log binds, for as long as the submission's allowance lasts.
  void read_sets(const CommandLog& log, std::shared_ptr<DescriptorBufferSets>& all);

  TimelineWaits waits;

 private:
  struct Buffer {
    ObjectId id = 0;
    uint64_t size = 0;
    bool holds_descriptors = false;
    bool is_transfer_target = false;
    bool is_written_by_device = false;
    uint64_t address = 0;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    uint64_t memory_offset = 0;
  };
  struct Memory {
    uint64_t size = 0;
    bool is_cached = false;
    uint64_t mapped_offset = 0;
    std::string_view mapped;
  };

  void remember(uint64_t key, const Descriptor& descriptor);
  const Descriptor* recall(uint64_t key);
  void mark_written(Buffer& buffer);
  Buffer* buffer_at(uint64_t address, uint64_t bytes);
  size_t stride_of(const SetLayout& layout, size_t index) const;
  Descriptor identify(uint32_t type, std::string_view bytes);
  Measured<DescriptorSet> read_set(uint64_t address, const std::shared_ptr<const SetLayout>& layout,
                                   uint64_t& allowance);
  void update_charge();

  Budget& budget_;
  std::mutex mutex_;
  std::unordered_map<VkBuffer, Buffer> buffers_;
  std::multimap<uint64_t, Buffer*> addresses_;
  std::unordered_multimap<VkDeviceMemory, Buffer*> descriptor_holders_;
  std::atomic<bool> has_transfers_by_address_ = false;
  std::unordered_map<VkDeviceMemory, Memory> memories_;
  std::map<uint32_t, size_t> sizes_;  ///< By type of descriptor.
  /// Descriptors are never destroyed, so those that were neither made nor found for a whole generation are forgotten.
  std::unordered_map<uint64_t, Descriptor> recent_;
  std::unordered_map<uint64_t, Descriptor> earlier_;
  Charge charge_;
};

}  // namespace wr::layer
