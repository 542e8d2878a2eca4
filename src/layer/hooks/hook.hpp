#pragma once

// A hook is one line of a table, and a plain function that takes the layer's object for the first argument and then as
// many of the other arguments as it needs. Forwarding, the lookup and the guard against exceptions are all here.
// Hooks run on the program's threads, and own nothing.

#include <algorithm>
#include <tuple>

#include "layer/base/chain.hpp"
#include "layer/hooks/device_links.hpp"

namespace wr::layer {

struct Hook {
  const char* name;
  PFN_vkVoidFunction function;
  size_t* slot;  ///< Where its command is in each DeviceLink.
};
using Hooks = std::vector<Hook>;

Hooks command_buffer_hooks();
Hooks work_hooks();
Hooks transfer_hooks();
Hooks memory_hooks();
Hooks shader_origin_hooks();
Hooks binding_hooks();
Hooks dynamic_state_hooks();
Hooks descriptor_hooks();
Hooks pipeline_hooks();
Hooks resource_hooks();
Hooks label_hooks();
Hooks submit_hooks();
Hooks wait_hooks();

inline Device* owner_in(Device& device, VkDevice) { return &device; }
inline Device* owner_in(Device& device, VkQueue) { return &device; }
inline CommandBufferTracker* owner_in(Device& device, VkCommandBuffer handle) {
  CommandBufferTracker* tracker = device.trackers.find(handle);
  return tracker != nullptr && tracker->is_open() ? tracker : nullptr;
}

template <class Body>
bool guarded(Device& device, Body&& body) noexcept {
  return device.profiler.guarded(body);
}

template <class Body>
bool guarded(CommandBufferTracker& tracker, Body&& body) noexcept {
  if (tracker.device().capture.guarded(body)) return true;
  if (tracker.recording()) tracker.mark_damaged();
  return false;
}

template <size_t N>
struct CommandName {
  constexpr CommandName(const char (&name)[N]) { std::copy_n(name, N, text); }  // NOLINT(google-explicit-constructor)
  char text[N]{};
};

template <class Result, class... Taken, class... Given>
Result call_with_first(Result (*function)(Taken...), Given&&... given) {
  const auto call = [&]<size_t... At>(std::index_sequence<At...>) {
    return function(std::get<At>(std::forward_as_tuple(given...))...);
  };
  return call(std::index_sequence_for<Taken...>());
}

template <CommandName Name, class Command, auto Body>
struct Hooked;

template <CommandName Name, class Result, class Handle, class... Args, auto Body>
struct Hooked<Name, Result (*)(Handle, Args...), Body> {
  static inline size_t slot = 0;

  /// What an `around` body gets, to go on down with.
  struct Next {
    Result (*function)(Handle, Args...);
    Handle handle;
    static constexpr const char* kName = Name.text;

    Result operator()(Args... args) const { return function(handle, args...); }
  };

  static auto resolve(Handle handle) {
    const DeviceLink& link = link_of(handle);
    return std::pair(Next{reinterpret_cast<Result (*)(Handle, Args...)>(link.next[slot]), handle},
                     link.followed != nullptr ? owner_in(*link.followed, handle) : nullptr);
  }

  static Result before(Handle handle, Args... args) {
    const auto call = resolve(handle);
    if (call.second != nullptr) guarded(*call.second, [&] { call_with_first(Body, *call.second, args...); });
    return call.first(args...);
  }

  /// Only if the command succeeded.
  static Result after(Handle handle, Args... args) {
    const auto call = resolve(handle);
    const auto observe = [&] {
      if (call.second != nullptr) guarded(*call.second, [&] { call_with_first(Body, *call.second, args...); });
    };
    if constexpr (std::is_void_v<Result>) {
      call.first(args...);
      observe();
    } else {
      const Result result = call.first(args...);
      if (result >= VK_SUCCESS) observe();
      return result;
    }
  }

  /// The body is an object whose call takes the owner, Next and all arguments. It guards itself.
  static Result around(Handle handle, Args... args) {
    const auto call = resolve(handle);
    return call.second == nullptr ? call.first(args...) : Body(*call.second, call.first, args...);
  }

  /// The body describes the work, and takes a place for indirect arguments.
  static void work(Handle handle, Args... args) {
    const auto call = resolve(handle);
    CommandBufferTracker* const tracker = call.second;
    IndirectArguments indirect;
    const bool begun = tracker != nullptr && guarded(*tracker, [&] {
                         tracker->begin_work(Name.text, call_with_first(Body, indirect, args...));
                       });
    call.first(args...);
    if (begun) guarded(*tracker, [tracker] { tracker->end_work(); });
  }
};

/// For a spelling whose signature is that of another command.
#define WR_HOOK_AS(how, name, Command, ...)                                                           \
  Hook {                                                                                              \
    "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(&Hooked<"vk" #name, Command, __VA_ARGS__>::how), \
        &Hooked<"vk" #name, Command, __VA_ARGS__>::slot                                               \
  }
#define WR_HOOK(how, name, ...) WR_HOOK_AS(how, name, PFN_vk##name, __VA_ARGS__)
/// A command that came from an extension, in both spellings.
#define WR_HOOK_BOTH(how, name, suffix, ...) \
  WR_HOOK_AS(how, name, PFN_vk##name##suffix, __VA_ARGS__), WR_HOOK(how, name##suffix, __VA_ARGS__)

using Allocator = const VkAllocationCallbacks*;
/// For a command that is newer than the headers, and whose structure the layer does not read.
using WithInfo = void (*)(VkCommandBuffer, const void*);

}  // namespace wr::layer
