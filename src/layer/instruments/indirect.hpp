#pragma once

// With --indirect, the arguments that the GPU reads are copied where it reads them.

#include "layer/record/recording.hpp"

namespace wr::layer {

struct Device;

struct IndirectArguments {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;    ///< A device address if there is no buffer.
  uint32_t launch_words = 0;  ///< 0 if they have no form that can be read back.
  uint32_t launches = 1;
  uint32_t stride = 0;
  VkBuffer count_buffer = VK_NULL_HANDLE;
  VkDeviceSize count_offset = 0;
  VkDeviceSize skip = 0;  ///< Bytes before the launch size.
};

/// Logs where they come from, and adds their copy to those waiting if it is asked for and nothing stands in its way.
void add_indirect(Device& device, const IndirectArguments& arguments, Unavailable obstacle, Recording& recording);

void copy_waiting_arguments(const Driver& driver, VkCommandBuffer commands, Recording& recording);

}  // namespace wr::layer
