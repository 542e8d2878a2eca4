// What the staged device says about itself.

#include <cstring>

#include "hook.hpp"
#include "layer/base/vulkan_compat.hpp"

namespace strict {
namespace {

template <class T, class Out, class Assign>
VkResult enumerate(const std::vector<T>& items, uint32_t* count, Out* out, Assign assign) {
  const auto size = static_cast<uint32_t>(items.size());
  *count = out ? std::min(*count, size) : size;
  for (uint32_t i = 0; out && i < *count; ++i) assign(out[i], items[i]);
  return *count < size ? VK_INCOMPLETE : VK_SUCCESS;
}

VkQueueFamilyProperties& core_of(VkQueueFamilyProperties& family) { return family; }
VkQueueFamilyProperties& core_of(VkQueueFamilyProperties2& family) { return family.queueFamilyProperties; }
VkPhysicalDeviceProperties& core_of(VkPhysicalDeviceProperties& properties) { return properties; }
VkPhysicalDeviceProperties& core_of(VkPhysicalDeviceProperties2& properties) { return properties.properties; }

constexpr auto kFamilies = []<class Family>(auto call, VkPhysicalDevice physical, uint32_t* count, Family* out) {
  Family real{};
  if constexpr (requires { real.sType; }) real.sType = VK_STRUCTURE_TYPE_QUEUE_FAMILY_PROPERTIES_2;
  uint32_t one = 1;
  call(physical, &one, &real);
  enumerate(staged_families(core_of(real)), count, out, [](Family& to, const auto& from) { core_of(to) = from; });
};

constexpr auto kProperties = [](auto call, VkPhysicalDevice physical, auto* out) {
  call(physical, out);
  core_of(*out).limits.timestampPeriod = stage().period;
  core_of(*out).limits.timestampComputeAndGraphics = stage().valid_bits > 0;
  if constexpr (requires { out->pNext; }) {
    const auto* driver =
        find_in<VkPhysicalDeviceDriverProperties>(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (driver && stage().driver_id)
      const_cast<VkDriverId&>(driver->driverID) = static_cast<VkDriverId>(stage().driver_id);
  }
};

/// A second type of memory, as AMD's drivers have it. objects.cpp gives the driver its first in place of it.
constexpr auto kMemory = [](auto call, VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties* out) {
  call(physical, out);
  if (!stage().offers(VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME)) return;
  out->memoryTypes[out->memoryTypeCount++] = {out->memoryTypes[0].propertyFlags |
                                              VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD};
};

void stage_features(VkPhysicalDeviceFeatures& features) {
  features.inheritedQueries = VK_TRUE;
  if (stage().statistics == "none") features.pipelineStatisticsQuery = VK_FALSE;
}

constexpr auto kFeatures = [](auto call, VkPhysicalDevice physical, VkPhysicalDeviceFeatures* out) {
  call(physical, out);
  stage_features(*out);
};

void offer_feature(void* chain, VkStructureType type, const char* extension) {
  const auto* features = find_in<VkBaseInStructure>(chain, type);
  if (features && stage().offers(extension))
    *const_cast<VkBool32*>(reinterpret_cast<const VkBool32*>(features + 1)) = 1;
}

constexpr auto kFeatures2 = [](auto call, VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* out) {
  call(physical, out);
  stage_features(out->features);
  offer_feature(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT, "VK_EXT_device_fault");
  offer_feature(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD,
                VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME);
  offer_feature(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, "VK_EXT_frame_boundary");
  offer_feature(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
                VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
};

constexpr auto kExtensions = [](auto call, VkPhysicalDevice physical, const char* layer, uint32_t* count,
                                VkExtensionProperties* out) {
  if (layer && *layer) return call(physical, layer, count, out);
  uint32_t size = 0;
  call(physical, layer, &size, nullptr);
  std::vector<VkExtensionProperties> all(size);
  call(physical, layer, &size, all.data());
  if (stage().counts_groups()) {
    std::erase_if(all, [](const auto& one) {
      return std::strstr(one.extensionName, "calibrated_timestamps") ||
             (std::strstr(one.extensionName, "shader_clock") && !stage().offers("VK_KHR_shader_clock"));
    });
  }
  for (const VkExtensionProperties& staged : {VkExtensionProperties{"VK_EXT_device_fault", 2},
                                              {"VK_AMD_buffer_marker", 1},
                                              {"VK_EXT_frame_boundary", 1},
                                              {"VK_KHR_pipeline_binary", 1},
                                              {"VK_NVX_binary_import", 1},
                                              {VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME, 1},
                                              {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1}}) {
    if (stage().offers(staged.extensionName)) all.push_back(staged);
  }
  return enumerate(all, count, out, [](auto& to, const auto& from) { to = from; });
};

}  // namespace

std::vector<VkQueueFamilyProperties> staged_families(const VkQueueFamilyProperties& real) {
  std::vector families(stage().several_queues() ? 3 : 1, real);
  for (auto& family : families) family.timestampValidBits = stage().valid_bits;
  if (stage().several_queues()) {
    families[0].queueCount = 2;
    families[1].queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
    families[2].queueFlags = VK_QUEUE_TRANSFER_BIT;
  }
  return families;
}

void add_physical_device_hooks(Hooks& hooks) {
  HOOK(vkGetPhysicalDeviceQueueFamilyProperties, kFamilies);
  HOOK(vkGetPhysicalDeviceQueueFamilyProperties2, kFamilies);
  HOOK(vkGetPhysicalDeviceQueueFamilyProperties2KHR, kFamilies);
  HOOK(vkGetPhysicalDeviceProperties, kProperties);
  HOOK(vkGetPhysicalDeviceProperties2, kProperties);
  HOOK(vkGetPhysicalDeviceProperties2KHR, kProperties);
  HOOK(vkGetPhysicalDeviceMemoryProperties, kMemory);
  HOOK(vkGetPhysicalDeviceFeatures, kFeatures);
  HOOK(vkGetPhysicalDeviceFeatures2, kFeatures2);
  HOOK(vkGetPhysicalDeviceFeatures2KHR, kFeatures2);
  HOOK(vkEnumerateDeviceExtensionProperties, kExtensions);
}

}  // namespace strict
