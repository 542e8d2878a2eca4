#pragma once

#include "layer/record/descriptor_set.hpp"
#include "layer/record/recording.hpp"

namespace wr::layer {

struct Device;

/// Copies a dispatch's storage buffers and images before and after it.
class Dumper {
 public:
  Dumper(Device& device, VkCommandBuffer commands) : device_(device), commands_(commands) {}

  /// These return whether they recorded commands.
  bool before(uint64_t patterns, const PipelineLayout* layout, Recording& recording);
  bool after(Recording& recording) { return !sources_.empty() && copy(true, recording); }

 private:
  struct Source {
    size_t before = 0;  ///< Among the recording's dumps. The one for after is next to it.
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkImage image = VK_NULL_HANDLE;
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    VkBufferImageCopy region{};
  };

  uint64_t claim(uint64_t patterns, Recording& recording) const;
  void add_set(uint32_t index, const SetSnapshot& set, std::span<const uint32_t> dynamic_offsets, Recording& recording);
  Unavailable locate(const Descriptor& descriptor, trace::Dump& dump, Source& source) const;
  void add(trace::Dump dump, Source source, Recording& recording);
  bool copy(bool after, Recording& recording);

  Device& device_;
  VkCommandBuffer commands_;
  std::vector<Source> sources_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace wr::layer
