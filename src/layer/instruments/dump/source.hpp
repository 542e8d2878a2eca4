#pragma once

// One thing that a dispatch can reach, and where a copy finds it. It is made on the recording thread, and owns only its
// hold on a buffer.

#include "layer/events/descriptor_writes.hpp"
#include "layer/record/readable_resources.hpp"
#include "trace/extract.hpp"

namespace wr::layer {

struct Source {
  enum class Role : uint8_t { descriptor, address, arguments };

  bool is_storage() const;
  bool is_image() const { return image != VK_NULL_HANDLE; }
  bool can_copy() const { return missing == Unavailable::none && (is_image() || buffer != VK_NULL_HANDLE); }
  /// `what` says what it is, as in "a multisampled image".
  void refuse(Unavailable why, std::string what);

  Role role = Role::descriptor;
  uint32_t set = 0;
  uint32_t binding = 0;
  trace::ExtractDescriptor descriptor;      ///< Its region and image are set once the copies are planned.
  Unavailable missing = Unavailable::none;  ///< Why it is not copied.
  std::string obstacle;                     ///< What it is, if that keeps an extract from being replayed.
  std::string inline_bytes;

  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  ObjectId space = 0;  ///< Sources can alias only within one: the buffer's memory if known, or else it or the image.
  uint64_t start = 0;  ///< Of a buffer's bytes in that space.
  uint64_t address = 0;
  ReadableResources::Hold hold;

  VkImage image = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  VkImageAspectFlags copy_aspect = 0;
  VkImageAspectFlags barrier_aspect = 0;
  std::array<uint32_t, 3> texels{};  ///< Of that aspect's first level, as a copy counts them.
  uint32_t mip_shift = 0;            ///< The program's level that is level 0 of `shape`.
  trace::ExtractImage shape;
};

// Each fills in the source, or refuses it. `may_be_unused` says that the program is free to destroy the resource, or to
// keep it in another layout, because its command may not use it.
void locate_descriptor(const Descriptor& descriptor, uint64_t dynamic_offset, bool may_be_unused,
                       ReadableResources& readable, Source& source);
void locate_buffer(const ReadableResources::Entry& buffer, uint64_t offset, uint64_t range, bool may_be_unused,
                   ReadableResources& readable, Source& source);

}  // namespace wr::layer
