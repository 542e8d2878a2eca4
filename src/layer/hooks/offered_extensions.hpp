#pragma once

// The layer offers VK_EXT_frame_boundary on any driver, since the extension exists only to speak to tools.
// These run on the program's threads, and own nothing.

#include "layer/base/instance.hpp"

namespace wr::layer {

VkResult list_device_extensions(const InstanceLink& instance, VkPhysicalDevice physical, const char* layer,
                                uint32_t* count, VkExtensionProperties* listed) noexcept;
void get_device_features(const InstanceLink& instance, VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features);

}  // namespace wr::layer
