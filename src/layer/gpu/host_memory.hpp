#pragma once

// Mapped memory for results and copies. Any thread may take a slice or let go of one. HostMemory owns the buffers, and
// a Lease keeps its slice from being used again.

#include <array>
#include <memory>
#include <mutex>

#include "layer/base/driver.hpp"

namespace wr::layer {

/// A piece of a buffer that the GPU writes and the host reads without a Vulkan call.
struct Slice {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize size = 0;
  uint64_t* words = nullptr;
  VkDeviceMemory memory = VK_NULL_HANDLE;
};

class HostMemory : public std::enable_shared_from_this<HostMemory> {
 public:
  /// The buffer of a larger slice is destroyed after its use.
  static constexpr VkDeviceSize kLargestKept = VkDeviceSize{1} << 20;

  /// Calls nothing in Vulkan, so any thread may let go of a slice, even after `destroy`.
  struct GiveBack {
    std::shared_ptr<HostMemory> owner;
    void operator()(const Slice* slice) const;
  };
  using Lease = std::unique_ptr<const Slice, GiveBack>;

  explicit HostMemory(const Driver& driver, VkMemoryPropertyFlags preferred = 0)
      : driver_(driver),
        preferred_(preferred != 0 ? preferred : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT}) {}

  /// Null if the driver has no memory for it.
  Lease take(VkDeviceSize bytes);
  void destroy();

 private:
  bool allocate(Slice& block) const;
  void free(const Slice& block) const;

  const Driver& driver_;
  VkMemoryPropertyFlags preferred_;
  std::mutex mutex_;
  std::vector<Slice> blocks_;
  std::array<std::vector<Slice>, 64> free_;  ///< By the logarithm of their size.
  std::vector<Slice> spent_;                 ///< Whole blocks, too large to keep.
};

}  // namespace wr::layer
