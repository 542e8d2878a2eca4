#include "layer/gpu/device_request.hpp"

#include <algorithm>
#include <utility>

#include "layer/gpu/driver_traits.hpp"

namespace wr::layer {
namespace {

/// These bind state through commands that the layer does not follow.
constexpr std::array kUntrackedExtensions{"VK_EXT_descriptor_heap"};

}  // namespace

DeviceRequest::DeviceRequest(const InstanceLink& instance, VkPhysicalDevice physical, const VkDeviceCreateInfo& given,
                             const trace::Settings& settings, bool with_additions)
    : info(given), instance_(instance), physical_(physical), may_add_(with_additions) {
  const OwnCalls own;
  const auto enabled = array_of(given.ppEnabledExtensionNames, given.enabledExtensionCount);
  extensions_.assign(enabled.begin(), enabled.end());
  uint32_t count = 0;
  instance.extensions(physical, nullptr, &count, nullptr);
  offered_.resize(count);
  instance.extensions(physical, nullptr, &count, offered_.data());

  describe();
  add_for_every_capture(settings);
  // A driver may refuse a feature that only the layer has offered.
  if (offers("VK_EXT_frame_boundary")) return;
  if (auto* offered = chains_.own<VkPhysicalDeviceFrameBoundaryFeaturesEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT)) {
    offered->frameBoundary = VK_FALSE;
    changed_ = true;
  }
}

bool DeviceRequest::offers(std::string_view extension) const {
  return std::ranges::any_of(offered_,
                             [extension](const VkExtensionProperties& one) { return one.extensionName == extension; });
}

bool DeviceRequest::enables(std::string_view extension) const {
  return std::ranges::any_of(extensions_, [extension](const char* name) { return name == extension; });
}

void DeviceRequest::describe() {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  const VkPhysicalDeviceProperties& basic = all.properties;
  instance_.properties(physical_, &all.properties);
  VkPhysicalDeviceDriverProperties named{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  const auto ask = [&all](bool known, auto& more) {
    if (known) more.pNext = std::exchange(all.pNext, &more);
  };
  ask(offers(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME), named);
  ask(std::min(basic.apiVersion, instance_.api_version) >= VK_API_VERSION_1_1, subgroups);
  ask(offers(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME), nvidia);
  ask(offers(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME), amd);
  if (instance_.properties2 != nullptr) instance_.properties2(physical_, &all);
  record = {basic.deviceName,
            basic.vendorID,
            basic.deviceID,
            basic.deviceType,
            basic.apiVersion,
            basic.driverVersion,
            named.driverName,
            named.driverInfo,
            basic.limits.timestampPeriod > 0 ? basic.limits.timestampPeriod : 1,
            false,
            subgroups.subgroupSize,
            basic.limits.maxComputeWorkGroupInvocations,
            basic.limits.maxComputeSharedMemorySize,
            std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount)};
  for (const char* extension : kUntrackedExtensions) {
    if (enables(extension)) record.untracked_extensions.emplace_back(extension);
  }

  instance_.memory(physical_, &driver.memory);
  for (const VkMemoryHeap& heap : std::span(driver.memory.memoryHeaps).first(driver.memory.memoryHeapCount))
    record.heaps.push_back({heap.size, heap.flags});
  driver.physical = physical_;
  if (offers(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) driver.memory_budget = instance_.memory2;
  driver.creation_feedback = std::min(basic.apiVersion, instance_.api_version) >= VK_API_VERSION_1_3;
  uint32_t count = 0;
  instance_.families(physical_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  instance_.families(physical_, &count, families.data());
  for (const VkQueueFamilyProperties& family : families) {
    const bool slow = named.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY &&
                      (family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) == VK_QUEUE_COMPUTE_BIT;
    driver.families.push_back(
        {.flags = family.queueFlags, .timestamp_bits = family.timestampValidBits, .slow_query_waits = slow});
  }
  for (const VkDeviceQueueCreateInfo& queues : array_of(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queues.queueFamilyIndex < count) driver.families[queues.queueFamilyIndex].queues += queues.queueCount;
  }
  const auto* group =
      find_in_chain<VkDeviceGroupDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  driver.device_group = group != nullptr && group->physicalDeviceCount > 1;
  driver.queries_need_graphics_pipeline =
      std::string_view(basic.deviceName).starts_with("llvmpipe") && std::string_view(named.driverInfo) < "Mesa 23.1";
  // A driver that runs on the processor keeps an object for each query and each command.
  driver.bytes_per_query = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1024 : 64;
  driver.limits = basic.limits;
  driver.id = named.driverID;
  driver.renders_in_tiles = renders_in_tiles(driver.id) || enables("VK_QCOM_tile_shading");
  constexpr VkSubgroupFeatureFlags kOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                                 VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT;
  if ((subgroups.supportedOperations & kOperations) == kOperations) driver.subgroup_stages = subgroups.supportedStages;
  const auto* core = find_in_chain<VkPhysicalDeviceVulkan12Features>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const auto* addresses = find_in_chain<VkPhysicalDeviceBufferDeviceAddressFeatures>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES);
  driver.buffer_addresses = (core != nullptr && core->bufferDeviceAddress != VK_FALSE) ||
                            (addresses != nullptr && addresses->bufferDeviceAddress != VK_FALSE);
  driver.descriptor_buffers = enables(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME);
}

Unavailable DeviceRequest::enable(const char* extension, std::initializer_list<std::string_view> commands) {
  if (enables(extension)) return Unavailable::none;
  if (!may_add_ || !offers(extension)) return Unavailable::unsupported;
  extensions_.push_back(extension);
  info.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
  info.ppEnabledExtensionNames = extensions_.data();
  hidden_commands.insert(hidden_commands.end(), commands);
  changed_ = true;
  return Unavailable::none;
}

Unavailable DeviceRequest::enable(VkBool32 VkPhysicalDeviceFeatures::*feature) {
  VkPhysicalDeviceFeatures supported{};
  instance_.features(physical_, &supported);
  if (!may_add_ || supported.*feature == VK_FALSE) return Unavailable::unsupported;
  constexpr auto kType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  if (const auto* given = find_in_chain<VkPhysicalDeviceFeatures2>(info.pNext, kType)) {
    if (given->features.*feature != VK_FALSE) return Unavailable::none;
    auto* changed = chains_.own<VkPhysicalDeviceFeatures2>(info.pNext, kType);
    if (changed == nullptr) return Unavailable::untracked;
    changed->features.*feature = VK_TRUE;
  } else {
    if (info.pEnabledFeatures != nullptr) features_ = *info.pEnabledFeatures;
    features_.*feature = VK_TRUE;
    info.pEnabledFeatures = &features_;
  }
  changed_ = true;
  return Unavailable::none;
}

bool DeviceRequest::can_calibrate() const {
  if (!offers(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) || instance_.time_domains == nullptr) return false;
  uint32_t count = 0;
  instance_.time_domains(physical_, &count, nullptr);
  std::vector<VkTimeDomainEXT> domains(count);
  instance_.time_domains(physical_, &count, domains.data());
  domains.resize(count);
  return std::ranges::count(domains, VK_TIME_DOMAIN_DEVICE_EXT) > 0 &&
         std::ranges::count(domains, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT) > 0;
}

void DeviceRequest::add_for_every_capture(const trace::Settings& settings) {
  const auto has_transfer_queue = [](const QueueFamily& family) {
    return family.only_transfers() && family.queues > 0 && family.timestamp_bits > 0;
  };
  if (may_add_ && std::ranges::any_of(driver.families, has_transfer_queue)) {
    // A chain may not name the feature in both of its structures.
    constexpr auto kCore = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    constexpr const char* kExtension = VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME;
    if (find_in_chain<void>(info.pNext, kCore) == nullptr) {
      driver.host_query_reset =
          enable(kExtension, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                 &VkPhysicalDeviceHostQueryResetFeatures::hostQueryReset, {"vkResetQueryPoolEXT"}) == Unavailable::none;
    } else {
      driver.host_query_reset = enable(kExtension, kCore, &VkPhysicalDeviceVulkan12Features::hostQueryReset,
                                       {"vkResetQueryPoolEXT"}) == Unavailable::none;
    }
  }
  record.calibrated = driver.calibration =
      instance_.features2 != nullptr && can_calibrate() &&
      enable(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, {"vkGetCalibratedTimestampsEXT"}) == Unavailable::none;
  // Validation's best practices would blame the program for this extension.
  if (!driver.creation_feedback && std::ranges::count(settings.validate, "best") == 0)
    driver.creation_feedback = enable(VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME) == Unavailable::none;
  driver.device_fault =
      enable(VK_EXT_DEVICE_FAULT_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT,
             &VkPhysicalDeviceFaultFeaturesEXT::deviceFault, {"vkGetDeviceFaultInfoEXT"}) == Unavailable::none;
  driver.executable_statistics =
      settings.driver_statistics &&
      enable(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
             &VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR::pipelineExecutableInfo,
             {"vkGetPipelineExecutablePropertiesKHR", "vkGetPipelineExecutableStatisticsKHR",
              "vkGetPipelineExecutableInternalRepresentationsKHR"}) == Unavailable::none;
}

}  // namespace wr::layer
