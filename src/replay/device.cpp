#include "replay/device.hpp"

#include <fmt/core.h>
#include <vulkan/vk_enum_string_helper.h>
#include <algorithm>
#include <cstring>

namespace wr::replay {
namespace {

constexpr uint32_t kLeastMinor = 2;
constexpr uint32_t kMostMinor = 4;

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  return properties;
}

/// Whether the extract's program had turned a feature on.
bool had_feature(const trace::Extract& extract, VkStructureType type, size_t /*flags*/, size_t place) {
  return std::ranges::any_of(extract.features, [&](const trace::FeatureStructure& structure) {
    const size_t offset = place * sizeof(VkBool32);
    return structure.type == static_cast<uint32_t>(type) && offset < structure.bytes.size() &&
           structure.bytes[offset] != 0;
  });
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result == VK_ERROR_DEVICE_LOST)
    throw DeviceLost("the device was lost, as after an access out of bounds or a hang");
  if (result < VK_SUCCESS) throw Error(fmt::format("the driver refused {}: {}", call, string_VkResult(result)));
}

Device::Device(const std::string& choice, const std::string& captured, const trace::Extract& extract,
               const ShaderNeeds& needs) {
  uint32_t version = 0;
  check(vkEnumerateInstanceVersion(&version), "to give its version");
  api_minor = std::min(VK_API_VERSION_MINOR(version), kMostMinor);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "wr-replay",
                                      .apiVersion = VK_MAKE_API_VERSION(0, 1, api_minor, 0)};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  if (const VkResult result = vkCreateInstance(&info, nullptr, &instance); result != VK_SUCCESS) {
    throw Error(fmt::format("Vulkan does not start ({}): install a driver, such as mesa-vulkan-drivers",
                            string_VkResult(result)));
  }
  choose(choice, captured);
  describe();
  features_.emplace(physical, api_minor).enable(needs);
  enable_robustness(extract);
  enable_tools(extract);
  create();
}

void Device::choose(const std::string& choice, const std::string& captured) {
  uint32_t count = 0;
  vkEnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> all(count);
  vkEnumeratePhysicalDevices(instance, &count, all.data());
  all.resize(count);
  if (all.empty()) throw Error("Vulkan finds no device: install a driver, such as mesa-vulkan-drivers");
  const bool is_number = choice.size() <= 2 && choice.find_first_not_of("0123456789") == std::string::npos;
  std::string names;
  int best = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    const VkPhysicalDeviceProperties one = properties_of(all[index]);
    names += fmt::format("{}{} ({})", index == 0 ? "" : ", ", index, one.deviceName);
    if (!choice.empty() && (is_number ? choice != std::to_string(index) : !strcasestr(one.deviceName, choice.c_str())))
      continue;
    const int rank = one.deviceName == captured                               ? 4
                     : one.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3
                     : one.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU          ? 2
                                                                              : 1;
    if (rank > best) physical = all[index];
    best = std::max(best, rank);
  }
  if (physical == VK_NULL_HANDLE) throw Error(fmt::format("--device '{}' is none of these: {}", choice, names));
}

void Device::describe() {
  const VkPhysicalDeviceProperties basic = properties_of(physical);
  api_minor = std::min(api_minor, VK_API_VERSION_MINOR(basic.apiVersion));
  if (api_minor < kLeastMinor) throw Error(fmt::format("{} lacks Vulkan 1.2, which a replay needs", basic.deviceName));
  subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
  VkPhysicalDeviceVulkan12Properties named{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
                                           api_minor >= 3 ? &subgroups : nullptr};
  VkPhysicalDeviceVulkan11Properties more{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &named};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &more};
  vkGetPhysicalDeviceProperties2(physical, &all);
  limits = basic.limits;
  driver_ = named.driverID;
  record = {.name = basic.deviceName,
            .vendor_id = basic.vendorID,
            .device_id = basic.deviceID,
            .type = basic.deviceType,
            .api_version = basic.apiVersion,
            .driver_version = basic.driverVersion,
            .driver_name = named.driverName,
            .driver_info = named.driverInfo,
            .timestamp_period = limits.timestampPeriod,
            .subgroup_size = more.subgroupSize,
            .max_workgroup_invocations = limits.maxComputeWorkGroupInvocations,
            .max_shared_bytes = limits.maxComputeSharedMemorySize};
}

/// Bounds checks change both what a shader reads and how long it takes, so they are as in the program.
void Device::enable_robustness(const trace::Extract& extract) {
  const auto follow = [&](const char* name, bool had_it, const auto& enable) {
    const bool has_it = had_it && enable();
    if (had_it && !has_it) warnings.push_back(fmt::format("the program had {} on, which this device lacks", name));
    return has_it;
  };
  const auto follow_flag = [&](const char* name, const char* extension, VkStructureType type, size_t flags,
                               size_t place) {
    return follow(name, had_feature(extract, type, flags, place), [&] {
      return (extension == nullptr || features_->enable(std::string(extension))) &&
             features_->enable(type, flags, place);
    });
  };
  using Second = VkPhysicalDeviceRobustness2FeaturesEXT;
  constexpr auto kSecond = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT;
  constexpr auto kCore = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
  constexpr const char* kExtension = VK_EXT_ROBUSTNESS_2_EXTENSION_NAME;
  checks_buffer_bounds = follow_flag("robustBufferAccess", nullptr, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     WR_FEATURE(VkPhysicalDeviceFeatures2, features.robustBufferAccess));
  follow_flag("robustBufferAccess2", kExtension, kSecond, WR_FEATURE(Second, robustBufferAccess2));
  follow_flag("robustImageAccess2", kExtension, kSecond, WR_FEATURE(Second, robustImageAccess2));
  has_null_descriptors = follow_flag("nullDescriptor", kExtension, kSecond, WR_FEATURE(Second, nullDescriptor));
  follow("robustImageAccess",
         had_feature(extract, kCore, WR_FEATURE(VkPhysicalDeviceVulkan13Features, robustImageAccess)) ||
             had_feature(extract, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, 1, 0),
         [&] {
           return api_minor >= 3 &&
                  features_->enable(kCore, WR_FEATURE(VkPhysicalDeviceVulkan13Features, robustImageAccess));
         });
  has_pipeline_robustness = follow("pipelineRobustness", extract.robustness != std::array<uint32_t, 2>{}, [&] {
    return features_->enable(std::string(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME)) &&
           features_->enable(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT, 1, 0);
  });
  if (has_pipeline_robustness && extract.robustness[0] != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT)
    checks_buffer_bounds = extract.robustness[0] != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
}

void Device::enable_tools(const trace::Extract& extract) {
  using Core = VkPhysicalDeviceVulkan12Features;
  constexpr auto kCore = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  const auto enable = [this](const char* extension, VkStructureType type, size_t flags, size_t place) {
    return features_->enable(std::string(extension)) && features_->enable(type, flags, place);
  };
  has_partial_binding = features_->enable(kCore, WR_FEATURE(Core, descriptorBindingPartiallyBound));
  has_addresses = features_->enable(kCore, WR_FEATURE(Core, bufferDeviceAddress));
  has_statistics = enable(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, 1, 0);
  const auto has_slices = [](const trace::ExtractImage& image) {
    return (image.flags & VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT) != 0;
  };
  for (size_t place = 0; place < 2 && std::ranges::any_of(extract.images, has_slices); ++place) {
    enable(VK_EXT_IMAGE_2D_VIEW_OF_3D_EXTENSION_NAME,
           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_2D_VIEW_OF_3D_FEATURES_EXT, 2, place);
  }
  if (!enable(VK_KHR_SHADER_CLOCK_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
              WR_FEATURE(VkPhysicalDeviceShaderClockFeaturesKHR, shaderDeviceClock))) {
    record.why_no_clock = "the device has no shader clock";
    return;
  }
  record.clock_bits = 32;  // No more are read.
  record.uses_clock = driver_ == VK_DRIVER_ID_MESA_LLVMPIPE || driver_ == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  if (!record.uses_clock)
    record.why_no_clock = "this driver's shader clock is not proven, so only --timing clock uses it";
}

void Device::create() {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const auto found = std::ranges::find_if(families, [](const VkQueueFamilyProperties& family) {
    return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && family.timestampValidBits > 0;
  });
  if (found == families.end()) throw Error(record.name + " has no compute queue with timestamps");
  const auto family = static_cast<uint32_t>(found - families.begin());
  timestamp_bits = found->timestampValidBits;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  VkDeviceCreateInfo info = features_->create_info();
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  check(vkCreateDevice(physical, &info, nullptr, &handle), "a device");
  vkGetDeviceQueue(handle, family, 0, &queue_);
  VkCommandPool pool = make(
      vkCreateCommandPool,
      {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family},
      "a command pool");
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(handle, &one, &commands_), "a command buffer");
  fence_ = make(vkCreateFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "a fence");
}

std::string Device::lacks(std::string_view spirv) {
  ShaderNeeds needs;
  needs.add(spirv);
  uint32_t version = 0;
  std::memcpy(&version, spirv.data() + sizeof version, sizeof version);
  if (version > 0x10500 && version <= 0x10600 && api_minor < 3) return "Vulkan 1.3, which SPIR-V 1.6 needs";
  return features_->enable(needs);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& needs, bool mapped, bool has_address) const {
  constexpr VkMemoryPropertyFlags kHost = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags needed = mapped ? kHost : 0;
  const VkMemoryPropertyFlags better =
      mapped ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (const VkMemoryPropertyFlags wanted : {needed | better, needed}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits >> type) % 2 == 0 || (memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        continue;
      return make(vkAllocateMemory,
                  {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_address ? &flags : nullptr, needs.size, type},
                  fmt::format("{} bytes of memory", needs.size).c_str());
    }
  }
  throw Error(record.name + " has no suitable type of memory");
}

DeviceBuffer Device::make_buffer(uint64_t size, VkBufferUsageFlags usage, bool mapped) const {
  const bool has_address = (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0;
  DeviceBuffer buffer{make(vkCreateBuffer,
                           {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, std::max<uint64_t>(size, 1),
                            usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                           "a buffer")};
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(handle, buffer.handle, &needs);
  VkDeviceMemory memory = allocate(needs, mapped, has_address);
  check(vkBindBufferMemory(handle, buffer.handle, memory, 0), "to bind memory");
  void* bytes = nullptr;
  if (mapped) check(vkMapMemory(handle, memory, 0, VK_WHOLE_SIZE, 0, &bytes), "to map memory");
  buffer.mapped = static_cast<char*>(bytes);
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
  if (has_address) buffer.address = vkGetBufferDeviceAddress(handle, &info);
  return buffer;
}

void Device::barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0,
                       nullptr);
}

void Device::run(const std::function<void(VkCommandBuffer)>& record_commands) const {
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(commands_, &begin), "to record");
  record_commands(commands_);
  barrier(commands_);
  check(vkEndCommandBuffer(commands_), "to record");
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
  check(vkQueueSubmit(queue_, 1, &submit, fence_), "a submission");
  check(vkWaitForFences(handle, 1, &fence_, VK_TRUE, UINT64_MAX), "to wait");
  check(vkResetFences(handle, 1, &fence_), "to reset a fence");
}

}  // namespace wr::replay
