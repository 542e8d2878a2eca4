#pragma once

#include <algorithm>

#include "state.hpp"

/// Makes the lambda `body` the hook for `name`. It is called with a Call, and then the command's own arguments.
#define HOOK(name, body) \
  hooks[#name] = reinterpret_cast<PFN_vkVoidFunction>(&Hook<#name, PFN_##name, std::decay_t<decltype(body)>>::call)

namespace strict {

using Hooks = std::map<std::string, PFN_vkVoidFunction>;

void add_physical_device_hooks(Hooks& hooks);
void add_object_hooks(Hooks& hooks);
void add_command_hooks(Hooks& hooks);
void add_queue_hooks(Hooks& hooks);

/// The commands of a staged extension, which no driver stands behind.
void add_marker_hooks(Hooks& hooks);
void add_launch_hooks(Hooks& hooks);
void add_fault_hooks(Hooks& hooks);
void add_executable_hooks(Hooks& hooks);
void add_origin_hooks(Hooks& hooks);

std::vector<VkQueueFamilyProperties> staged_families(const VkQueueFamilyProperties& real);

/// Calling it calls the next layer, in the same spelling.
template <class Function>
struct Call {
  const char* name;
  Function next;
  Device* device;  ///< Null for a command of a physical device.

  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    return next(arguments...);
  }
};

template <size_t N>
struct Name {
  constexpr Name(const char (&name)[N]) { std::copy_n(name, N, text); }
  char text[N]{};
};

template <Name name, class Function, class Body>
struct Hook;

template <Name name, class Result, class Handle, class... Arguments, class Body>
struct Hook<name, Result (*)(Handle, Arguments...), Body> {
  using Function = Result (*)(Handle, Arguments...);

  static Result call(Handle handle, Arguments... arguments) { return Body{}(call_for(handle), handle, arguments...); }

  static Call<Function> call_for(Handle handle) {
    const Lock lock(state().mutex);
    if constexpr (std::is_same_v<Handle, VkPhysicalDevice>) {
      const Instance& instance = state().instances.at(key_of(handle));
      return {name.text, reinterpret_cast<Function>(instance.next.at(name.text)), nullptr};
    } else {
      Device& device = device_of(handle);
      return {name.text, reinterpret_cast<Function>(device.proc(device.handle, name.text)), &device};
    }
  }
};

}  // namespace strict
