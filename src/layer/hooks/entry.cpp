// What the loader sees: the chain's links for instances and devices, and the lookup of commands.

#include <pthread.h>

#include "layer/gpu/device_request.hpp"
#include "layer/hooks/hook.hpp"
#include "layer/hooks/layers_above.hpp"
#include "layer/hooks/messages.hpp"
#include "layer/hooks/offered_extensions.hpp"
#include "layer/instruments/instruments.hpp"

namespace wr::layer {
namespace {

ObjectMap<void*, InstanceLink>& instance_links() {
  static auto& links = *new ObjectMap<void*, InstanceLink>;
  return links;
}

/// By name. Where several families hook one command, each hook calls the next.
const Hooks& device_hooks() {
  static const Hooks& all = *[] {
    auto* hooks = new Hooks;
    for (const auto family : {command_buffer_hooks, transfer_hooks, work_hooks, memory_hooks, shader_origin_hooks,
                              binding_hooks, dynamic_state_hooks, descriptor_hooks, pipeline_hooks, resource_hooks,
                              label_hooks, submit_hooks, wait_hooks}) {
      for (const Hook& hook : family()) hooks->push_back(hook);
    }
    std::ranges::stable_sort(*hooks, {}, [](const Hook& hook) { return std::string_view(hook.name); });
    if (hooks->size() > DeviceLink::kMostHooks) throw std::length_error("too many hooks");
    for (size_t slot = 0; slot < hooks->size(); ++slot) *(*hooks)[slot].slot = slot;
    return hooks;
  }();
  return all;
}

/// A command is null exactly when it would be without the layer.
PFN_vkVoidFunction hook_over(PFN_vkVoidFunction next, std::string_view name) {
  const Hooks& hooks = device_hooks();
  const auto found =
      std::ranges::lower_bound(hooks, name, {}, [](const Hook& hook) { return std::string_view(hook.name); });
  return next != nullptr && found != hooks.end() && found->name == name ? found->function : next;
}

/// The loader's own nodes are there to be written.
template <class Node>
Node* loader_node(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Node* node = find_in_chain<Node>(chain, type);
  while (node != nullptr && node->function != function) node = find_in_chain<Node>(node->pNext, type);
  return const_cast<Node*>(node);
}

void keep_links_whole_across_fork() {
  const auto lock = [] {
    instance_links().lock();
    device_links().lock();
  };
  static constexpr auto kUnlock = [] {
    device_links().unlock();
    instance_links().unlock();
  };
  const auto leave_devices_to_parent = [] {
    kUnlock();
    for (DeviceLink* link : device_links().all()) link->followed = nullptr;
  };
  [[maybe_unused]] static const int registered = pthread_atfork(lock, kUnlock, leave_devices_to_parent);
}

void load_commands(InstanceLink& link, const VkInstanceCreateInfo& info) {
  link.load(link.destroy, "vkDestroyInstance");
  link.load(link.properties, "vkGetPhysicalDeviceProperties");
  link.load(link.features, "vkGetPhysicalDeviceFeatures");
  link.load(link.memory, "vkGetPhysicalDeviceMemoryProperties");
  link.load(link.families, "vkGetPhysicalDeviceQueueFamilyProperties");
  link.load(link.extensions, "vkEnumerateDeviceExtensionProperties");
  link.load(link.time_domains, "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT");
  if (info.pApplicationInfo != nullptr) link.api_version = info.pApplicationInfo->apiVersion;
  const bool core = link.api_version >= VK_API_VERSION_1_1;
  const auto names_extension = [](std::string_view name) {
    return name == VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
  };
  if (core ||
      std::ranges::any_of(array_of(info.ppEnabledExtensionNames, info.enabledExtensionCount), names_extension)) {
    link.load(link.properties2, core ? "vkGetPhysicalDeviceProperties2" : "vkGetPhysicalDeviceProperties2KHR");
    link.load(link.memory2, core ? "vkGetPhysicalDeviceMemoryProperties2" : "vkGetPhysicalDeviceMemoryProperties2KHR");
    link.load(link.features2, core ? "vkGetPhysicalDeviceFeatures2" : "vkGetPhysicalDeviceFeatures2KHR");
  }
}

void add_messenger(InstanceLink& link) {
  PFN_vkCreateDebugUtilsMessengerEXT create = nullptr;
  link.load(create, "vkCreateDebugUtilsMessengerEXT");
  link.load(link.destroy_messenger, "vkDestroyDebugUtilsMessengerEXT");
  const VkDebugUtilsMessengerCreateInfoEXT info = messenger_info(*link.profiler);
  if (create == nullptr || create(link.handle, &info, nullptr, &link.messenger) != VK_SUCCESS)
    link.messenger = VK_NULL_HANDLE;
}

VkResult create_instance(const VkInstanceCreateInfo* given, Allocator allocator, VkInstance* handle) try {
  auto* chain = loader_node<VkLayerInstanceCreateInfo>(given->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                                       VK_LAYER_LINK_INFO);
  if (chain == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  keep_links_whole_across_fork();
  device_hooks();
  auto link = std::make_unique<InstanceLink>();
  link->get = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->profiler = Profiler::of_this_process();
  chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;

  VkInstanceCreateInfo info = *given;
  const auto enabled = array_of(given->ppEnabledExtensionNames, given->enabledExtensionCount);
  std::vector<const char*> extensions(enabled.begin(), enabled.end());
  VkDebugUtilsMessengerCreateInfoEXT messenger{};
  const bool validates = link->profiler != nullptr && link->profiler->settings.validates();
  const auto add_extension = [&](const char* wanted) {
    if (std::ranges::find(extensions, std::string_view(wanted)) == extensions.end()) extensions.push_back(wanted);
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
  };
  // Under Vulkan 1.0, the shader clock can be seen and turned on only through this one.
  const bool is_1_0 = given->pApplicationInfo == nullptr || given->pApplicationInfo->apiVersion < VK_API_VERSION_1_1;
  if (link->profiler != nullptr && is_1_0 && asks_for_clock(link->profiler->settings) && !validates)
    add_extension(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
  if (validates) {
    add_extension(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    messenger = messenger_info(*link->profiler);
    messenger.pNext = std::exchange(info.pNext, &messenger);
  }
  PFN_vkCreateInstance create = nullptr;
  link->load(create, "vkCreateInstance");
  const VkResult result = create(link->profiler != nullptr ? &info : given, allocator, handle);
  if (result != VK_SUCCESS) return result;

  link->handle = *handle;
  load_commands(*link, info);
  if (validates) add_messenger(*link);
  instance_links().put(dispatch_key(*handle), std::move(link));
  return result;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_instance(VkInstance handle, Allocator allocator) {
  if (handle == nullptr) return;
  const std::unique_ptr<InstanceLink> link = instance_links().take(dispatch_key(handle));
  if (link->messenger != VK_NULL_HANDLE) link->destroy_messenger(handle, link->messenger, nullptr);
  link->destroy(handle, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* given, Allocator allocator,
                       VkDevice* handle) try {
  constexpr auto kLoaderNode = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* chain = loader_node<VkLayerDeviceCreateInfo>(given->pNext, kLoaderNode, VK_LAYER_LINK_INFO);
  const auto* callback = loader_node<VkLayerDeviceCreateInfo>(given->pNext, kLoaderNode, VK_LOADER_DATA_CALLBACK);
  const InstanceLink* instance = instance_links().find(dispatch_key(physical));
  if (chain == nullptr || instance == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const VkLayerDeviceLink below = *chain->u.pLayerInfo;
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(below.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice"));
  auto link = std::make_unique<DeviceLink>();
  link->get = below.pfnNextGetDeviceProcAddr;

  Profiler* profiler = callback != nullptr ? instance->profiler : nullptr;
  // A forked child that makes a device on its parent's instance gets a capture of its own.
  if (profiler != nullptr && profiler->inherited) profiler = Profiler::of_this_process();
  std::optional<DeviceRequest> request;
  Instruments instruments;
  VkResult result = VK_SUCCESS;
  // If the driver refuses the layer's additions, the program still gets the device that it asked for.
  for (const bool with_additions : {true, false}) {
    chain->u.pLayerInfo = below.pNext;
    const auto prepare = [&] {
      instruments = make_instruments(profiler->settings);
      request.emplace(*instance, physical, *given, profiler->settings, with_additions);
      for (const auto& instrument : instruments) instrument->request(*request);
    };
    if (profiler != nullptr && !profiler->guarded(prepare)) request.reset();
    const bool changed = request && request->changed();
    result = create(physical, changed ? &request->info : given, allocator, handle);
    if (result == VK_SUCCESS || !changed) break;
  }
  if (result != VK_SUCCESS) return result;

  const Hooks& hooks = device_hooks();
  for (size_t slot = 0; slot < hooks.size(); ++slot) {
    const bool is_shared = slot + 1 < hooks.size() && std::string_view(hooks[slot].name) == hooks[slot + 1].name;
    link->next[slot] = is_shared ? hooks[slot + 1].function : link->get(*handle, hooks[slot].name);
  }
  if (request) {
    link->hidden = std::move(request->hidden_commands);
    request->driver.device = *handle;
    request->driver.set_loader_data = callback->u.pfnSetDeviceLoaderData;
    request->driver.sync_validation = std::ranges::count(profiler->settings.validate, "sync") > 0;
    request->driver.load(link->get);
    if (profiler->settings.validates())
      request->record.validation_gaps = validation_gaps(instance->messenger != VK_NULL_HANDLE);
    profiler->guarded([&] {
      request->record.layers_above = layers_above(reinterpret_cast<const void*>(callback->u.pfnSetDeviceLoaderData));
      link->device = std::make_unique<Device>(*profiler, std::move(request->driver), std::move(request->record),
                                              std::move(instruments));
      link->followed = link->device.get();
    });
  }
  add_link(*handle, std::move(link));
  return result;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_device(VkDevice handle, Allocator allocator) {
  if (handle == nullptr) return;
  const std::unique_ptr<DeviceLink> link = take_link(handle);
  if (link->device && link->device->profiler.inherited) {
    // Its locks may have been held by threads that the fork left behind.
    [[maybe_unused]] const Device* const left_alone = link->device.release();
  } else if (link->device) {
    guarded(*link->device, [&] { link->device->destroy(); });
  }
  reinterpret_cast<PFN_vkDestroyDevice>(link->get(handle, "vkDestroyDevice"))(handle, allocator);
}

VkResult list_extensions(VkPhysicalDevice physical, const char* layer, uint32_t* count, VkExtensionProperties* listed) {
  return list_device_extensions(*instance_links().find(dispatch_key(physical)), physical, layer, count, listed);
}

void get_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
  get_device_features(*instance_links().find(dispatch_key(physical)), physical, features);
}

template <class Command>
PFN_vkVoidFunction untyped(Command* command) {
  return reinterpret_cast<PFN_vkVoidFunction>(command);
}

PFN_vkVoidFunction get_device_command(VkDevice handle, const char* command) {
  const std::string_view name = command;
  if (name == "vkGetDeviceProcAddr") return untyped(get_device_command);
  if (name == "vkDestroyDevice") return untyped(destroy_device);
  const DeviceLink& link = link_of(handle);
  if (std::ranges::find(link.hidden, name) != link.hidden.end()) return nullptr;
  const PFN_vkVoidFunction next = link.get(handle, command);
  if (!link.device) return next;
  const PFN_vkVoidFunction hooked = hook_over(next, name);
  if (next != nullptr && hooked == next && name.starts_with("vkCmdDispatch")) link.device->has_unseen_dispatches = true;
  return hooked;
}

PFN_vkVoidFunction get_instance_command(VkInstance handle, const char* command) {
  const std::string_view name = command;
  if (name == "vkGetInstanceProcAddr") return untyped(get_instance_command);
  if (name == "vkGetDeviceProcAddr") return untyped(get_device_command);
  if (name == "vkCreateInstance") return untyped(create_instance);
  if (name == "vkDestroyInstance") return untyped(destroy_instance);
  if (name == "vkCreateDevice") return untyped(create_device);
  if (name == "vkDestroyDevice") return untyped(destroy_device);
  const InstanceLink* link = handle == nullptr ? nullptr : instance_links().find(dispatch_key(handle));
  if (link == nullptr) return nullptr;
  const PFN_vkVoidFunction next = link->get(handle, command);
  if (link->profiler == nullptr || next == nullptr) return next;
  if (name == "vkEnumerateDeviceExtensionProperties") return untyped(list_extensions);
  if (name.starts_with("vkGetPhysicalDeviceFeatures2") && link->features2 != nullptr) return untyped(get_features);
  return hook_over(next, name);
}

}  // namespace
}  // namespace wr::layer

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* loader) {
  constexpr uint32_t kInterfaceVersion = 2;
  if (loader->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  loader->loaderLayerInterfaceVersion = kInterfaceVersion;
  loader->pfnGetInstanceProcAddr = wr::layer::get_instance_command;
  loader->pfnGetDeviceProcAddr = wr::layer::get_device_command;
  loader->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
