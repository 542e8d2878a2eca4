// Device memory: allocations, the program's and the layer's own, and what is bound to them.

#include "layer/hooks/memory.hpp"

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

using trace::HostCall;

/// Programs map and bind thousands of times in a frame, and most such calls only store a pointer.
constexpr uint64_t kShortestMappingNs = 2000;

bool is_import(const VkMemoryAllocateInfo& info) {
  const auto* file = find_in_chain<VkImportMemoryFdInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const auto* pointer = find_in_chain<VkImportMemoryHostPointerInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  return (file != nullptr && file->handleType != 0) || (pointer != nullptr && pointer->handleType != 0);
}

/// A null handle says that the driver refused.
void note_allocation(DeviceState& device, const VkMemoryAllocateInfo& info, VkDeviceMemory handle, bool is_layers) {
  CaptureState& capture = device.capture;
  if (!capture.budget.allows(Need::objects) || info.memoryTypeIndex >= device.driver.memory.memoryTypeCount) {
    ++capture.counters.lost_allocations;
    return;
  }
  capture.events.post(event::MemoryAllocated{device.id, handle_bits(handle), capture.events.now_ns(),
                                             capture.frames.frame(), info.allocationSize, info.memoryTypeIndex,
                                             device.driver.memory.memoryTypes[info.memoryTypeIndex].heapIndex,
                                             is_layers, is_import(info)});
}

/// Before the driver's call, after which another thread may get the same handle.
void note_free(DeviceState& device, VkDeviceMemory handle) {
  CaptureState& capture = device.capture;
  if (handle == VK_NULL_HANDLE) return;
  capture.events.post(
      event::MemoryFreed{device.id, handle_bits(handle), capture.events.now_ns(), capture.frames.frame()});
}

struct AllocateMemory {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkMemoryAllocateInfo* info, Allocator allocator,
                      VkDeviceMemory* handle) const {
    // The program counts on having back what it has freed.
    if (device.capture.settings.copies_resources()) guarded(device, [&] { device.readable.release(device.driver); });
    TimedCall call(device.capture, HostCall::allocate);
    call.bytes = info->allocationSize;
    const VkResult result = next(info, device.allocator_for_copied(allocator), handle);
    call.leave_driver();
    guarded(device, [&] {
      note_allocation(device, *info, result == VK_SUCCESS ? *handle : VK_NULL_HANDLE, false);
      device.heap_budgets.after_allocation(device, result == VK_SUCCESS ? info->allocationSize : UINT64_MAX);
    });
    call.post();
    return result;
  }
};

struct FreeMemory {
  template <class Next>
  void operator()(Device& device, Next next, VkDeviceMemory handle, Allocator allocator) const {
    if (handle == VK_NULL_HANDLE) return next(handle, allocator);
    TimedCall call(device.capture, HostCall::free);
    bool is_held_by_copy = false;
    guarded(device, [&] {
      note_free(device, handle);
      is_held_by_copy = device.capture.settings.copies_resources() && device.readable.free_later(handle);
      if (is_held_by_copy && device.driver.descriptor_buffers) device.descriptor_buffers.remove_memory(handle);
    });
    call.enter_driver();
    if (!is_held_by_copy) next(handle, device.allocator_for_copied(allocator));
    call.post();
  }
};

template <class Resource>
void note_binding(Device& device, Resource resource, VkDeviceMemory memory, std::optional<VkDeviceSize> offset = {}) {
  const ObjectId id = device.objects.resources.of(resource);
  if (std::is_same_v<Resource, VkBuffer> && offset && device.capture.settings.copies_resources())
    device.readable.bind(id, memory, *offset);
  if (memory == VK_NULL_HANDLE || id == kUntracked || !device.capture.budget.allows(Need::objects)) return;
  device.capture.events.post(event::MemoryBound{device.id, handle_bits(memory), id});
}

void note_binding(Device& device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const auto& info : array_of(infos, count)) note_binding(device, info.buffer, info.memory, info.memoryOffset);
}

void note_binding(Device& device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const auto& info : array_of(infos, count)) note_binding(device, info.image, info.memory);
}

struct BindMemory {
  template <class Next, class First, class Second, class... Offset>
  VkResult operator()(Device& device, Next next, First first, Second second, Offset... offset) const {
    TimedCall call(device.capture, HostCall::bind);
    const VkResult result = next(first, second, offset...);
    call.leave_driver();
    if (result == VK_SUCCESS) guarded(device, [&] { note_binding(device, first, second, offset...); });
    call.post(trace::Awaits::nothing, kShortestMappingNs);
    return result;
  }
};

struct BindSparse {
  template <class Next>
  VkResult operator()(Device& device, Next next, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) const {
    TimedCall call(device.capture, HostCall::bind);
    const VkResult result = next(count, infos, fence);
    call.leave_driver();
    const auto note_all = [&device](const auto& ranges, auto resource) {
      VkDeviceMemory last = VK_NULL_HANDLE;
      for (const auto& range : array_of(ranges.pBinds, ranges.bindCount)) {
        if (std::exchange(last, range.memory) != range.memory) note_binding(device, resource, range.memory);
      }
    };
    guarded(device, [&] {
      for (const VkBindSparseInfo& info : array_of(infos, result == VK_SUCCESS ? count : 0)) {
        for (const auto& one : array_of(info.pBufferBinds, info.bufferBindCount)) note_all(one, one.buffer);
        for (const auto& one : array_of(info.pImageOpaqueBinds, info.imageOpaqueBindCount)) note_all(one, one.image);
        for (const auto& one : array_of(info.pImageBinds, info.imageBindCount)) note_all(one, one.image);
      }
    });
    call.post();
    return device.check(result, Next::kName);
  }
};

struct MapMemory {
  template <class Next, class... Args>
  auto operator()(Device& device, Next next, Args... args) const {
    struct Poster {
      TimedCall call;
      ~Poster() { call.post(trace::Awaits::nothing, kShortestMappingNs); }
    };
    const Poster at_return{TimedCall(device.capture, HostCall::map)};
    return next(args...);
  }
};

using MapMemory2 = VkResult (*)(VkDevice, const void*, void**);
using UnmapMemory2 = VkResult (*)(VkDevice, const void*);

}  // namespace

Driver with_own_memory_noted(Driver driver, DeviceState* device) {
  driver.AllocateMemory = [allocate = driver.AllocateMemory, device](VkDevice owner, const VkMemoryAllocateInfo* info,
                                                                     Allocator allocator, VkDeviceMemory* handle) {
    const TimedCall call(device->capture, HostCall::layer);
    const VkResult result = allocate(owner, info, allocator, handle);
    if (result == VK_SUCCESS) device->capture.guarded([&] { note_allocation(*device, *info, *handle, true); });
    call.post();
    return result;
  };
  driver.FreeMemory = [free = driver.FreeMemory, device](VkDevice owner, VkDeviceMemory handle, Allocator allocator) {
    device->capture.guarded([&] { note_free(*device, handle); });
    free(owner, handle, allocator);
  };
  return driver;
}

void HeapBudgets::after_allocation(DeviceState& device, uint64_t bytes) {
  // Asking can cost a system call, so small allocations get a hundredth of the time for it, and large ones a fifth.
  constexpr uint64_t kLargeBytes = uint64_t{16} << 20;
  constexpr uint64_t kShortestPauseNs = 1'000'000;
  if (device.driver.memory_budget == nullptr) return;
  CaptureState& capture = device.capture;
  const uint64_t now = capture.events.now_ns();
  const uint64_t cost = cost_ns_;
  const uint64_t pause = bytes >= kLargeBytes ? 4 * cost : std::max(100 * cost, kShortestPauseNs);
  if ((cost > 0 && now < asked_ns_ + pause) || !capture.budget.allows(Need::totals)) return;

  VkPhysicalDeviceMemoryBudgetPropertiesEXT heaps{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &heaps};
  device.driver.memory_budget(device.driver.physical, &all);
  asked_ns_ = capture.events.now_ns();
  cost_ns_ = std::max<uint64_t>(asked_ns_, now + 1) - now;
  for (uint32_t heap = 0; heap < device.driver.memory.memoryHeapCount; ++heap) {
    capture.events.post(event::HeapBudget{device.id, heap, now, heaps.heapUsage[heap], heaps.heapBudget[heap]});
  }
}

Hooks memory_hooks() {
  return {
      WR_HOOK(around, AllocateMemory, AllocateMemory{}),
      WR_HOOK(around, FreeMemory, FreeMemory{}),
      WR_HOOK(around, BindBufferMemory, BindMemory{}),
      WR_HOOK(around, BindImageMemory, BindMemory{}),
      WR_HOOK_BOTH(around, BindBufferMemory2, KHR, BindMemory{}),
      WR_HOOK_BOTH(around, BindImageMemory2, KHR, BindMemory{}),
      WR_HOOK(around, QueueBindSparse, BindSparse{}),
      WR_HOOK(around, MapMemory, MapMemory{}),
      WR_HOOK(around, UnmapMemory, MapMemory{}),
      WR_HOOK_AS(around, MapMemory2, MapMemory2, MapMemory{}),
      WR_HOOK_AS(around, MapMemory2KHR, MapMemory2, MapMemory{}),
      WR_HOOK_AS(around, UnmapMemory2, UnmapMemory2, MapMemory{}),
      WR_HOOK_AS(around, UnmapMemory2KHR, UnmapMemory2, MapMemory{}),
  };
}

}  // namespace wr::layer
