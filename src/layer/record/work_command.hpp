#pragma once

// A dispatch, draw, trace, transfer or edge of a pass, while it is being recorded. These live on the recording thread
// for one call, and own nothing.

#include <vulkan/vulkan_core.h>

#include "layer/events/matcher.hpp"
#include "trace/work.hpp"

namespace wr::layer {

struct IndirectArguments {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;    ///< A device address if there is no buffer.
  uint32_t launch_words = 0;  ///< 0 if they have no form that can be read back.
  uint32_t launches = 1;
  uint32_t stride = 0;
  VkBuffer count_buffer = VK_NULL_HANDLE;
  VkDeviceSize count_offset = 0;
  VkDeviceSize skip = 0;  ///< Bytes before the launch size.

  /// With no buffer, `count_offset` is a device address, or 0.
  bool has_count() const { return count_buffer != VK_NULL_HANDLE || count_offset != 0; }
};

/// A work command, as its hook describes it.
struct WorkCommand {
  trace::WorkKind kind = trace::WorkKind::transfer;
  trace::Launch launch = trace::Launch::none;
  std::array<uint32_t, 3> size{};
  std::array<uint32_t, 3> base{};
  const IndirectArguments* indirect = nullptr;
  bool own_pipeline = false;
  bool obeys_conditions = false;  ///< Conditional rendering can skip it, as it can any dispatch or draw.
};

/// A work command, with what the tracker has found out about it.
struct WorkItem {
  WorkCommand command;
  uint32_t index = 0;  ///< Among the work of its own recording.
  Matches matches;
  bool selected = true;
  Unavailable obstacle = Unavailable::none;  ///< For after_work: why it has no timestamps of its own.

  /// The end of a tiled pass begins inside the pass, but a timestamp may follow it.
  bool ends_interval() const { return obstacle == Unavailable::none || obstacle == Unavailable::tiled_pass; }
};

}  // namespace wr::layer
