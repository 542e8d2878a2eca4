#pragma once

// What the program created its device with, for an extract. It runs on the creating thread, and owns nothing.

#include <algorithm>
#include <array>

#include "layer/base/chain.hpp"
#include "trace/extract.hpp"

namespace wr::layer {

/// An extract with only its extensions and features. The basic features are stored as VkPhysicalDeviceFeatures2's.
inline trace::Extract describe_device(const VkDeviceCreateInfo& info) {
  // These hold pointers or handles, and no features.
  constexpr std::array kOthers{VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
                               VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                               VK_STRUCTURE_TYPE_DEVICE_DEVICE_MEMORY_REPORT_CREATE_INFO_EXT};
  trace::Extract facts;
  for (const char* name : array_of(info.ppEnabledExtensionNames, info.enabledExtensionCount))
    facts.extensions.emplace_back(name);
  if (info.pEnabledFeatures != nullptr) {
    facts.features.push_back(
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, std::string(trace::bytes_of(*info.pEnabledFeatures))});
  }
  for (const auto* node = static_cast<const VkBaseInStructure*>(info.pNext); node != nullptr; node = node->pNext) {
    const size_t size = structure_size(node->sType);
    if (size <= sizeof *node || std::ranges::count(kOthers, node->sType) > 0) continue;
    facts.features.push_back({static_cast<uint32_t>(node->sType),
                              std::string(reinterpret_cast<const char*>(node + 1), size - sizeof *node)});
  }
  return facts;
}

}  // namespace wr::layer
