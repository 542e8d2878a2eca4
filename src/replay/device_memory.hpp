#pragma once

// A kernel's buffers and images on a device, with a copy of their first contents to restore them from.

#include <span>

#include "replay/device.hpp"
#include "replay/kernel.hpp"

namespace wr::replay {

class DeviceMemory {
 public:
  /// Uploads the inputs. Throws Error if the device can't hold or bind one of them.
  DeviceMemory(const Device& device, const Kernel& kernel, bool has_guards);

  void restore(VkCommandBuffer commands, std::span<const uint32_t> regions) const;
  /// Changes the first of the kernel's `altered` ranges. Their regions must have been restored.
  void alter_outputs(VkCommandBuffer commands, size_t ranges) const;
  // With guards, each buffer ends in one, which only a write past its end changes. These copy a pattern to it, and copy
  // it back.
  void set_guards(VkCommandBuffer commands, std::span<const uint32_t> regions) const;
  void read_guards(VkCommandBuffer commands, std::span<const uint32_t> regions) const;
  bool is_guard_whole(uint32_t region) const;
  void read_back(VkCommandBuffer commands, std::span<const uint32_t> regions) const;
  /// Of a region that has been read back, with the program's addresses in place of this device's.
  void copy_out(uint32_t region, char* to) const;
  /// Changes each of the program's addresses, at every `step` bytes from `first`, to this device's.
  void relocate(std::span<char> bytes, size_t first, size_t step) const;

  /// With `over_guard`, an output that ends with its buffer includes the guard, since some drivers drop a write past
  /// the range.
  VkDescriptorBufferInfo range_of(const trace::ExtractDescriptor& descriptor, bool over_guard) const;
  VkImage image(uint32_t index) const { return images_[index]; }

 private:
  struct Region {
    DeviceBuffer buffer;
    uint64_t lead = 0;    ///< Bytes before it in that buffer, which give it the alignment that it had.
    uint64_t staged = 0;  ///< Where it lies in the two buffers that hold all regions.
  };

  void make_buffer(uint32_t index, uint64_t guard_bytes);
  VkImage make_image(uint32_t index) const;
  void upload();
  void stage(uint32_t region) const;
  void copy(VkCommandBuffer commands, uint32_t region, VkBuffer other, bool to_region) const;

  const Device& device_;
  const Kernel& kernel_;
  const trace::Extract& extract_ = kernel_.extract;
  std::vector<Region> regions_;
  std::vector<VkImage> images_;
  std::vector<trace::ExtractAddress> new_addresses_;  // In the order of the extract's.
  DeviceBuffer host_;
  DeviceBuffer guards_;
  DeviceBuffer first_contents_;
};

}  // namespace wr::replay
