#pragma once

// The way down from each VkDevice. Any thread may look one up. The table owns the links, and each link its Device.

#include "layer/hooks/device.hpp"

namespace wr::layer {

struct DeviceLink {
  static constexpr size_t kMostHooks = 512;

  Device* followed = nullptr;  ///< Null while the layer is inert, and in a forked child.
  std::array<PFN_vkVoidFunction, kMostHooks> next{};
  PFN_vkGetDeviceProcAddr get = nullptr;
  std::vector<std::string_view> hidden;  ///< Commands of extensions that the layer enabled for itself.
  std::unique_ptr<Device> device;
};

/// The loader gives a device and all that it owns the same first word.
template <class Handle>
void* dispatch_key(Handle handle) {
  return *reinterpret_cast<void**>(handle);
}

/// Never destroyed, like all that a hook may touch during exit.
inline ObjectMap<void*, DeviceLink>& device_links() {
  static auto& links = *new ObjectMap<void*, DeviceLink>;
  return links;
}

/// Every hook needs its link, and most programs have one device, so one link is found without a lookup.
struct NearLink {
  std::atomic<void*> key = nullptr;
  std::atomic<const DeviceLink*> link = nullptr;
};
inline constinit NearLink near_link;

template <class Handle>
const DeviceLink& link_of(Handle handle) {
  void* const key = dispatch_key(handle);
  return near_link.key == key ? *near_link.link : *device_links().find(key);
}

inline void add_link(VkDevice handle, std::unique_ptr<DeviceLink> link) {
  const DeviceLink* const added = link.get();
  device_links().put(dispatch_key(handle), std::move(link));
  if (const DeviceLink* none = nullptr; near_link.link.compare_exchange_strong(none, added)) {
    near_link.key = dispatch_key(handle);
  }
}

inline std::unique_ptr<DeviceLink> take_link(VkDevice handle) {
  if (near_link.key == dispatch_key(handle)) {
    near_link.key = nullptr;
    near_link.link = nullptr;
  }
  return device_links().take(dispatch_key(handle));
}

}  // namespace wr::layer
