#pragma once

// The commands of one VkInstance, as the next layer down offers them. It never changes once made, so any thread may
// read it.

#include <vulkan/vulkan_core.h>

namespace wr::layer {

struct Profiler;

struct InstanceLink {
  VkInstance handle = nullptr;
  PFN_vkGetInstanceProcAddr get = nullptr;
  Profiler* profiler = nullptr;  ///< Null while the layer is inert.
  uint32_t api_version = VK_API_VERSION_1_0;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;

  // Taken as the instance is created: afterwards the loader's own table would lead back to the top of the chain.
  PFN_vkDestroyInstance destroy = nullptr;
  PFN_vkGetPhysicalDeviceProperties properties = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 properties2 = nullptr;
  PFN_vkGetPhysicalDeviceFeatures features = nullptr;
  PFN_vkGetPhysicalDeviceFeatures2 features2 = nullptr;
  PFN_vkGetPhysicalDeviceMemoryProperties memory = nullptr;
  PFN_vkGetPhysicalDeviceMemoryProperties2 memory2 = nullptr;
  PFN_vkGetPhysicalDeviceQueueFamilyProperties families = nullptr;
  PFN_vkEnumerateDeviceExtensionProperties extensions = nullptr;
  PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT time_domains = nullptr;
  PFN_vkDestroyDebugUtilsMessengerEXT destroy_messenger = nullptr;

  template <class Command>
  void load(Command& command, const char* name) const {
    command = reinterpret_cast<Command>(get(handle, name));
  }
};

}  // namespace wr::layer
