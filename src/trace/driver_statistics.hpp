#pragma once

// Turns what a driver says about a pipeline into its record. The layer and a replay each bring their own commands.

#include <vulkan/vulkan_core.h>
#include <vector>

#include "trace/definitions.hpp"

namespace wr::trace {

inline void read_driver_statistics(VkDevice device, VkPipeline handle,
                                   PFN_vkGetPipelineExecutablePropertiesKHR get_executables,
                                   PFN_vkGetPipelineExecutableStatisticsKHR get_statistics, Pipeline& pipeline) {
  const VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, handle};
  uint32_t count = 0;
  if (get_executables(device, &info, &count, nullptr) != VK_SUCCESS) return;
  std::vector<VkPipelineExecutablePropertiesKHR> executables(count,
                                                             {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
  if (get_executables(device, &info, &count, executables.data()) != VK_SUCCESS) return;
  for (uint32_t index = 0; index < executables.size(); ++index) {
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, handle,
                                                 index};
    if (get_statistics(device, &executable, &count, nullptr) != VK_SUCCESS) continue;
    std::vector<VkPipelineExecutableStatisticKHR> statistics(count,
                                                             {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
    if (get_statistics(device, &executable, &count, statistics.data()) != VK_SUCCESS) continue;
    for (const VkPipelineExecutableStatisticKHR& one : statistics) {
      const bool is_bool = one.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR;
      pipeline.driver_statistics.push_back({executables[index].name, one.name, one.description,
                                            static_cast<StatisticType>(one.format),
                                            is_bool ? one.value.b32 : one.value.u64});
      pipeline.no_driver_statistics = Unavailable::none;
    }
  }
}

}  // namespace wr::trace
