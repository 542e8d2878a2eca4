// What the loader calls, and the lives of instances and devices.

#include <cstring>

#include "hook.hpp"
#include "layer/base/vulkan_compat.hpp"

namespace strict {
namespace {

PFN_vkVoidFunction get_instance_proc(VkInstance instance, const char* name);
PFN_vkVoidFunction get_device_proc(VkDevice handle, const char* name);

/// Takes this layer's link off the loader's list.
template <class Info>
auto take_link(const void* chain, VkStructureType type) {
  const Info* info = find_in<Info>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = find_in<Info>(info->pNext, type);
  const auto link = *info->u.pLayerInfo;
  const_cast<Info*>(info)->u.pLayerInfo = link.pNext;
  return link;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* out) {
  const auto proc = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                        .pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(proc(nullptr, "vkCreateInstance"))(info, allocator, out);
  if (result != VK_SUCCESS) return result;
  const Lock lock(state().mutex);
  Instance& instance = state().instances[key_of(*out)] = {*out, proc};
  Hooks hooks;
  add_physical_device_hooks(hooks);
  for (const auto& hook : hooks) instance.next[hook.first] = proc(*out, hook.first.c_str());
  write_account_at_exit();
  return result;
}

/// Turns off staged features for as long as the driver looks at them.
class HiddenFeatures {
 public:
  HiddenFeatures(const VkPhysicalDeviceFeatures* core, const void* chain) {
    if (core) hide(core->inheritedQueries);
    for (const auto type : {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT,
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD,
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT}) {
      const auto* features = find_in<VkBaseInStructure>(chain, type);
      if (features && !stage().extensions.empty()) hide(*reinterpret_cast<const VkBool32*>(features + 1));
    }
  }
  HiddenFeatures(const HiddenFeatures&) = delete;
  ~HiddenFeatures() {
    for (VkBool32* flag : hidden_) *flag = VK_TRUE;
  }

 private:
  void hide(const VkBool32& flag) {
    if (flag) *hidden_.emplace_back(const_cast<VkBool32*>(&flag)) = VK_FALSE;
  }

  std::vector<VkBool32*> hidden_;
};

void make_ticks_buffer(Device& device) {
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = kStagedTicks * sizeof(uint64_t),
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT};
  // lavapipe has one type of memory, which the host can map.
  const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = buffer.size};
  void* mapped = nullptr;
  NEXT(device, vkCreateBuffer)(device.handle, &buffer, nullptr, &device.ticks_buffer);
  NEXT(device, vkAllocateMemory)(device.handle, &memory, nullptr, &device.ticks_memory);
  NEXT(device, vkBindBufferMemory)(device.handle, device.ticks_buffer, device.ticks_memory, 0);
  NEXT(device, vkMapMemory)(device.handle, device.ticks_memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  device.ticks = static_cast<uint64_t*>(mapped);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* out) {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const Lock lock(state().mutex);
  const auto* features = find_in<VkPhysicalDeviceFeatures2>(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const VkPhysicalDeviceFeatures* core = features ? &features->features : info->pEnabledFeatures;
  if (core && core->pipelineStatisticsQuery && stage().statistics == "none") return VK_ERROR_FEATURE_NOT_PRESENT;

  const float priority = 1;
  const VkDeviceQueueCreateInfo one_queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo real = *info;
  real.queueCreateInfoCount = 1;
  real.pQueueCreateInfos = &one_queue;
  const HiddenFeatures hidden(core, info->pNext);
  VkInstance instance = state().instances.at(key_of(physical)).handle;
  const auto next = reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(instance, "vkCreateDevice"));
  const VkResult result = next(physical, &real, allocator, out);
  if (result != VK_SUCCESS) return result;

  Device& device = state().devices[key_of(*out)] = {.handle = *out, .proc = link.pfnNextGetDeviceProcAddr};
  device.extensions = {info->ppEnabledExtensionNames, info->ppEnabledExtensionNames + info->enabledExtensionCount};
  NEXT(device, vkGetDeviceQueue)(*out, 0, 0, &device.real_queue);
  if (stage().counts_groups()) make_ticks_buffer(device);
  return result;
}

constexpr auto kDestroyDevice = [](auto call, VkDevice handle, const VkAllocationCallbacks* allocator) {
  const Lock lock(state().mutex);
  NEXT(*call.device, vkDestroyBuffer)(handle, call.device->ticks_buffer, nullptr);
  NEXT(*call.device, vkFreeMemory)(handle, call.device->ticks_memory, nullptr);
  state().devices.erase(key_of(handle));
  call(handle, allocator);
};

struct Tables {
  Hooks instance;
  Hooks device;
  std::map<std::string, Hooks> staged;  ///< By extension.

  Tables() {
    instance = {{"vkGetInstanceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(get_instance_proc)},
                {"vkCreateInstance", reinterpret_cast<PFN_vkVoidFunction>(create_instance)},
                {"vkCreateDevice", reinterpret_cast<PFN_vkVoidFunction>(create_device)}};
    add_physical_device_hooks(instance);
    Hooks& hooks = device;
    hooks["vkGetDeviceProcAddr"] = reinterpret_cast<PFN_vkVoidFunction>(get_device_proc);
    HOOK(vkDestroyDevice, kDestroyDevice);
    add_object_hooks(hooks);
    add_command_hooks(hooks);
    add_queue_hooks(hooks);
    add_marker_hooks(staged[VK_AMD_BUFFER_MARKER_EXTENSION_NAME]);
    add_executable_hooks(staged[VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME]);
    add_launch_hooks(staged[VK_NVX_BINARY_IMPORT_EXTENSION_NAME]);
    add_fault_hooks(staged[VK_EXT_DEVICE_FAULT_EXTENSION_NAME]);
    add_origin_hooks(staged["VK_KHR_pipeline_binary"]);
  }
};

const Tables& tables() {
  static const Tables& all = *new Tables;
  return all;
}

PFN_vkVoidFunction hook_or(PFN_vkVoidFunction next, const Hooks& hooks, const char* name) {
  const auto found = hooks.find(name);
  return next && found != hooks.end() ? found->second : next;
}

PFN_vkVoidFunction get_instance_proc(VkInstance instance, const char* name) {
  if (!instance || std::strcmp(name, "vkCreateInstance") == 0) {
    return tables().instance.contains(name) ? tables().instance.at(name) : nullptr;
  }
  const Lock lock(state().mutex);
  const PFN_vkVoidFunction next = state().instances.at(key_of(instance)).proc(instance, name);
  // The debug commands belong to the instance, and old loaders look for them here.
  return hook_or(hook_or(next, tables().instance, name), tables().device, name);
}

PFN_vkVoidFunction get_device_proc(VkDevice handle, const char* name) {
  const Device& device = device_of(handle);
  for (const auto& [extension, hooks] : tables().staged) {
    if (device.extensions.contains(extension) && hooks.contains(name)) return hooks.at(name);
  }
  return hook_or(device.proc(handle, name), tables().device, name);
}

}  // namespace
}  // namespace strict

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = strict::get_instance_proc;
  pVersionStruct->pfnGetDeviceProcAddr = strict::get_device_proc;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
