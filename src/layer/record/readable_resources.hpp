#pragma once

// The resources that --dump, --extract and --indirect may copy from. It stays empty without them. Any thread may use
// it. It owns its records, and the buffers and memory that the program has destroyed while a copy still held them.

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "layer/base/driver.hpp"
#include "layer/base/object_id.hpp"
#include "trace/state.hpp"

namespace wr::layer {

class ReadableResources {
 public:
  /// What a copy or a replay must know beyond a trace::Resource.
  struct Details {
    const char* unreadable = nullptr;  ///< What it is, if no copy can read it.
    const char* unreplayable = nullptr;
    bool is_external = false;  ///< Its memory may be the host's or another API's, which a hold does not keep alive.
    uint32_t flags = 0;        ///< These three are of an image, as the program asked for it.
    uint32_t usage_without_copies = 0;  ///< 0 if the layer added none.
    uint32_t tiling = 0;
    std::array<uint32_t, 4> components{};  ///< Of a view.
    float lod_bias = 0;                    ///< These three are of a sampler.
    uint32_t border_color = 0;
    uint32_t reduction_mode = 0;
  };

  struct Entry {
    uint64_t handle = 0;
    trace::Resource resource;  ///< Its parent is an object id.
    uint64_t address = 0;
    Details details;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    ObjectId memory_id = 0;  ///< Of a buffer's memory, since handles are reused. 0 until it is bound.
    uint64_t memory_offset = 0;
    std::optional<VkImageLayout> layout;  ///< From the last barrier that was recorded, if that was for the whole image.
  };

  /// While it lives, a buffer and its memory stay alive.
  using Hold = std::array<std::shared_ptr<const void>, 2>;

  void add(ObjectId id, Entry entry);
  void remove(ObjectId id);
  void describe(ObjectId id, const Details& details);
  void set_address(ObjectId id, uint64_t address);
  void bind(ObjectId buffer, VkDeviceMemory memory, uint64_t offset);
  void set_layout(ObjectId image, const VkImageSubresourceRange& range, VkImageLayout layout);
  bool is_in_other_layout(ObjectId image, VkImageLayout layout) const;

  std::optional<Entry> find(ObjectId id) const;
  std::optional<Entry> buffer_at(uint64_t address) const;
  /// By address.
  std::vector<Entry> addressed_buffers() const;

  /// For a copy from a buffer that the program's own command may not use, and that the program may therefore destroy.
  /// Gives `destroyed` if the buffer or its memory is gone, and `untracked` if a hold could not keep it.
  Measured<Hold> hold(ObjectId buffer);
  // Each returns true if the object is held. The driver must then not be called, since `release` does that later.
  bool destroy_later(VkBuffer buffer);
  bool free_later(VkDeviceMemory memory);
  /// Destroys what is no longer held, or everything if the device is about to go. Only on the program's threads.
  void release(const Driver& driver, bool everything = false);

  /// The program can use imageless framebuffers, which demand that a view has exactly the usage that it expects.
  std::atomic<bool> keeps_view_usage = false;

 private:
  struct Memory {
    ObjectId id = new_object_id();
    std::weak_ptr<const void> hold;
  };
  struct Postponed {
    std::weak_ptr<const void> hold;
    VkBuffer buffer;
    VkDeviceMemory memory;
  };

  bool postpone(Postponed object);

  mutable std::mutex mutex_;
  std::unordered_map<ObjectId, Entry> entries_;
  std::map<uint64_t, ObjectId> addresses_;
  std::unordered_map<VkDeviceMemory, Memory> memories_;
  std::unordered_map<VkBuffer, std::weak_ptr<const void>> held_buffers_;
  std::vector<Postponed> postponed_;
};

}  // namespace wr::layer
