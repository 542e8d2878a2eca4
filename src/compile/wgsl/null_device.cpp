#include "compile/wgsl/null_device.hpp"

#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

namespace wr::wgsl {
namespace {

constexpr uint32_t kApiVersion = VK_API_VERSION_1_2;  // So that the result is SPIR-V 1.5, as for GLSL.
constexpr VkDeviceSize kHeapBytes = VkDeviceSize{1} << 34;

template <class Handle>
Handle new_handle(size_t bytes = 1) {
  return reinterpret_cast<Handle>(std::calloc(1, bytes));  // The process ends after one shader, so nothing is freed.
}

template <class Item, size_t kSize>
VkResult list(const std::array<Item, kSize>& items, uint32_t* count, Item* out) {
  *count = out == nullptr ? kSize : std::min<uint32_t>(*count, kSize);
  if (out != nullptr && kSize > 0) std::copy_n(items.begin(), *count, out);
  return VK_SUCCESS;
}

VkResult succeed() { return VK_SUCCESS; }

VkResult create_object(void*, const void*, const void*, void** object) {
  *object = new_handle<void*>();
  return VK_SUCCESS;
}

VkResult create_pipelines(VkDevice, VkPipelineCache, uint32_t count, const void*, const void*, VkPipeline* pipelines) {
  std::generate_n(pipelines, count, [] { return new_handle<VkPipeline>(); });
  return VK_SUCCESS;
}

/// Every structure of features holds nothing but flags after its head.
template <class Features>
void enable_all(void* features) {
  std::fill_n(reinterpret_cast<VkBool32*>(static_cast<VkBaseOutStructure*>(features) + 1),
              (sizeof(Features) - sizeof(VkBaseOutStructure)) / sizeof(VkBool32), VK_TRUE);
}

void get_features(VkPhysicalDevice, VkPhysicalDeviceFeatures* features) {
  std::fill_n(reinterpret_cast<VkBool32*>(features), sizeof *features / sizeof(VkBool32), VK_TRUE);
}

/// As on a desktop GPU, the device bounds accesses to buffers and images. Otherwise naga would add code for that.
void get_features2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  get_features(device, &features->features);
  for (auto* next = static_cast<VkBaseOutStructure*>(features->pNext); next != nullptr; next = next->pNext) {
    switch (next->sType) {
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT:
        enable_all<VkPhysicalDeviceRobustness2FeaturesEXT>(next);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES:
        enable_all<VkPhysicalDeviceShaderFloat16Int8Features>(next);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES:
        enable_all<VkPhysicalDevice16BitStorageFeatures>(next);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES:
        enable_all<VkPhysicalDeviceShaderIntegerDotProductFeatures>(next);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES:
        enable_all<VkPhysicalDeviceDescriptorIndexingFeatures>(next);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES:
        enable_all<VkPhysicalDeviceSubgroupSizeControlFeatures>(next);
        break;
      default: break;
    }
  }
}

/// The limits are beyond any real device's, so that the linter is the one to object to a size.
void get_properties(VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
  constexpr uint32_t kLarge = 1 << 24;
  *properties = {.apiVersion = kApiVersion, .deviceType = VK_PHYSICAL_DEVICE_TYPE_OTHER, .deviceName = "null"};
  VkPhysicalDeviceLimits& limits = properties->limits;
  std::fill_n(reinterpret_cast<uint32_t*>(&limits), sizeof limits / sizeof kLarge, kLarge);
  limits.bufferImageGranularity = limits.nonCoherentAtomSize = 1;
  limits.optimalBufferCopyOffsetAlignment = limits.optimalBufferCopyRowPitchAlignment = 1;
  limits.minUniformBufferOffsetAlignment = limits.minStorageBufferOffsetAlignment = 256;
  limits.maxStorageBufferRange = limits.maxUniformBufferRange = 1U << 30;
  limits.maxPushConstantsSize = 256;
  limits.maxVertexInputAttributes = 32;
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  get_properties(device, &properties->properties);
  for (auto* next = static_cast<VkBaseOutStructure*>(properties->pNext); next != nullptr; next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
      reinterpret_cast<VkPhysicalDeviceDriverProperties*>(next)->conformanceVersion = {1, 3};
    } else if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES) {
      reinterpret_cast<VkPhysicalDeviceMaintenance3Properties*>(next)->maxMemoryAllocationSize = kHeapBytes;
    } else if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_PROPERTIES_EXT) {
      reinterpret_cast<VkPhysicalDeviceRobustness2PropertiesEXT*>(next)->robustUniformBufferAccessSizeAlignment = 1;
    } else if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) {
      auto& subgroup = *reinterpret_cast<VkPhysicalDeviceSubgroupProperties*>(next);
      subgroup.subgroupSize = 32;
      subgroup.supportedStages = VK_SHADER_STAGE_ALL;
      subgroup.supportedOperations = (VK_SUBGROUP_FEATURE_QUAD_BIT << 1) - 1;
    }
  }
}

void get_memory_properties(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* memory) {
  *memory = {.memoryTypeCount = 1, .memoryHeapCount = 1};
  memory->memoryTypes[0].propertyFlags =
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  memory->memoryHeaps[0] = {kHeapBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
}

template <class Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction find_command(void*, const char* name);

/// A buffer's handle points to its size, and that of memory to its bytes.
const std::map<std::string_view, PFN_vkVoidFunction>& commands() {
  static const std::map<std::string_view, PFN_vkVoidFunction> table{
      {"vkGetDeviceProcAddr", erased(find_command)},
      {"vkGetPhysicalDeviceFeatures", erased(get_features)},
      {"vkGetPhysicalDeviceFeatures2", erased(get_features2)},
      {"vkGetPhysicalDeviceProperties", erased(get_properties)},
      {"vkGetPhysicalDeviceProperties2", erased(get_properties2)},
      {"vkGetPhysicalDeviceMemoryProperties", erased(get_memory_properties)},
      {"vkCreateComputePipelines", erased(create_pipelines)},
      {"vkCreateGraphicsPipelines", erased(create_pipelines)},
      {"vkEnumerateInstanceVersion", erased(+[](uint32_t* version) {
         *version = kApiVersion;
         return VK_SUCCESS;
       })},
      {"vkEnumerateInstanceLayerProperties",
       erased(+[](uint32_t* count, VkLayerProperties* out) { return list<VkLayerProperties, 0>({}, count, out); })},
      {"vkEnumerateInstanceExtensionProperties", erased(+[](const char*, uint32_t* count, VkExtensionProperties* out) {
         return list<VkExtensionProperties, 1>({{{VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME}}}, count,
                                               out);
       })},
      {"vkEnumerateDeviceExtensionProperties",
       erased(+[](VkPhysicalDevice, const char*, uint32_t* count, VkExtensionProperties* out) {
         return list<VkExtensionProperties, 7>({{{VK_KHR_SWAPCHAIN_EXTENSION_NAME},
                                                 {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME},
                                                 {VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME},
                                                 {VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME},
                                                 {VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME},
                                                 {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME},
                                                 {VK_KHR_16BIT_STORAGE_EXTENSION_NAME}}},
                                               count, out);
       })},
      {"vkCreateInstance",
       erased(+[](const void*, const void*, void** instance) { return create_object({}, {}, {}, instance); })},
      {"vkEnumeratePhysicalDevices", erased(+[](VkInstance, uint32_t* count, VkPhysicalDevice* out) {
         return list(std::array{new_handle<VkPhysicalDevice>()}, count, out);
       })},
      {"vkGetPhysicalDeviceQueueFamilyProperties",
       erased(+[](VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties* out) {
         list(std::array{VkQueueFamilyProperties{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1}}, count, out);
       })},
      {"vkGetPhysicalDeviceFormatProperties", erased(+[](VkPhysicalDevice, VkFormat, VkFormatProperties* format) {
         *format = {~0U, ~0U, ~0U};
       })},
      {"vkCreateBuffer", erased(+[](VkDevice, const VkBufferCreateInfo* info, const void*, VkDeviceSize** buffer) {
         *buffer = new_handle<VkDeviceSize*>(sizeof info->size);
         **buffer = info->size;
         return VK_SUCCESS;
       })},
      {"vkGetBufferMemoryRequirements", erased(+[](VkDevice, const VkDeviceSize* buffer, VkMemoryRequirements* needs) {
         *needs = {*buffer, 256, 1};
       })},
      {"vkAllocateMemory", erased(+[](VkDevice, const VkMemoryAllocateInfo* info, const void*, char** memory) {
         *memory = new_handle<char*>(info->allocationSize);
         return *memory != nullptr ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
       })},
      {"vkMapMemory", erased(+[](VkDevice, char* memory, VkDeviceSize offset, VkDeviceSize, VkFlags, void** mapped) {
         *mapped = memory + offset;
         return VK_SUCCESS;
       })},
      {"vkCreateShaderModule", erased(+[](VkDevice, const VkShaderModuleCreateInfo* info, const void*, void** module) {
         created_modules().emplace_back(reinterpret_cast<const char*>(info->pCode), info->codeSize);
         return create_object({}, {}, {}, module);
       })},
  };
  return table;
}

PFN_vkVoidFunction find_command(void*, const char* name) {
  std::string_view core = name;
  if (core.ends_with("KHR")) core.remove_suffix(3);
  if (const auto found = commands().find(core); found != commands().end()) return found->second;
  return core.starts_with("vkCreate") ? erased(create_object) : erased(succeed);
}

}  // namespace

std::vector<std::string>& created_modules() {
  static std::vector<std::string> modules;
  return modules;
}

}  // namespace wr::wgsl

/// The executable has the loader's soname, so this is what wgpu finds when it opens libvulkan.so.1.
extern "C" __attribute__((visibility("default"))) PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                                                           const char* pName) {
  return wr::wgsl::find_command(instance, pName);
}
