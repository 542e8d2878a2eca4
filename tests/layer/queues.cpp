// Submissions and waits: several queues on one, failed submits, and device loss.

#include <thread>
#include <utility>

#include "execution.hpp"
#include "hook.hpp"

namespace strict {
namespace {

Batch batch_of(const VkSubmitInfo& info) {
  Batch batch{.waits = {info.pWaitSemaphores, info.pWaitSemaphores + info.waitSemaphoreCount},
              .buffers = {info.pCommandBuffers, info.pCommandBuffers + info.commandBufferCount},
              .signals = {info.pSignalSemaphores, info.pSignalSemaphores + info.signalSemaphoreCount}};
  if (auto* values =
          find_in<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO)) {
    batch.wait_values.assign(values->pWaitSemaphoreValues,
                             values->pWaitSemaphoreValues + values->waitSemaphoreValueCount);
    batch.signal_values.assign(values->pSignalSemaphoreValues,
                               values->pSignalSemaphoreValues + values->signalSemaphoreValueCount);
  }
  batch.wait_values.resize(batch.waits.size());
  batch.signal_values.resize(batch.signals.size());
  const auto* protection = find_in<VkProtectedSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
  batch.is_protected = protection && protection->protectedSubmit;
  return batch;
}

Batch batch_of(const VkSubmitInfo2& info) {
  Batch batch{.is_protected = (info.flags & VK_SUBMIT_PROTECTED_BIT) != 0};
  for (uint32_t i = 0; i < info.waitSemaphoreInfoCount; ++i) {
    batch.waits.push_back(info.pWaitSemaphoreInfos[i].semaphore);
    batch.wait_values.push_back(info.pWaitSemaphoreInfos[i].value);
  }
  for (uint32_t i = 0; i < info.commandBufferInfoCount; ++i) {
    batch.buffers.push_back(info.pCommandBufferInfos[i].commandBuffer);
  }
  for (uint32_t i = 0; i < info.signalSemaphoreInfoCount; ++i) {
    batch.signals.push_back(info.pSignalSemaphoreInfos[i].semaphore);
    batch.signal_values.push_back(info.pSignalSemaphoreInfos[i].value);
    if (info.pSignalSemaphoreInfos[i].stageMask != VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)
      ++state().account.totals["early_signals"];
  }
  return batch;
}

void send(Device& device, Batch batch) {
  if (stage().signals == "early" && !batch.signals.empty() && !batch.buffers.empty()) {
    std::thread([&device, rest = Batch{.buffers = {batch.buffers.back()}, .fence = std::exchange(batch.fence, {})}] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      const Lock lock(state().mutex);
      send(device, rest);
    }).detach();
    batch.buffers.pop_back();
  }
  const auto waits = static_cast<uint32_t>(batch.waits.size());
  const auto signals = static_cast<uint32_t>(batch.signals.size());
  const std::vector<VkPipelineStageFlags> stages(waits, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             nullptr,
                                             waits,
                                             batch.wait_values.data(),
                                             signals,
                                             batch.signal_values.data()};
  const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          &values,
                          waits,
                          batch.waits.data(),
                          stages.data(),
                          static_cast<uint32_t>(batch.buffers.size()),
                          batch.buffers.data(),
                          signals,
                          batch.signals.data()};
  NEXT(device, vkQueueSubmit)(device.real_queue, 1, &info, batch.fence);
  for (uint32_t i = 0; i < signals; ++i) device.promised[batch.signals[i]] = batch.signal_values[i];
}

/// Of the batch that loses the device, only the markers reach memory. All that came before it finishes.
void write_last_markers(Device& device, const std::vector<Op>& markers) {
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  NEXT(device, vkCreateCommandPool)(device.handle, &pool_info, nullptr, &allocation.commandPool);
  NEXT(device, vkAllocateCommandBuffers)(device.handle, &allocation, &commands);
  NEXT(device, vkBeginCommandBuffer)(commands, &begin);
  for (const Op& op : markers) NEXT(device, vkCmdFillBuffer)(commands, op.buffer, op.offset, sizeof op.value, op.value);
  NEXT(device, vkEndCommandBuffer)(commands);
  send(device, {.buffers = {commands}});
  NEXT(device, vkQueueWaitIdle)(device.real_queue);
  NEXT(device, vkDestroyCommandPool)(device.handle, allocation.commandPool, nullptr);
}

bool can_start(Device& device, const Batch& batch) {
  for (size_t i = 0; stage().several_queues() && i < batch.waits.size(); ++i) {
    if (batch.wait_values[i] <= device.promised[batch.waits[i]]) continue;
    uint64_t reached = 0;
    NEXT(device, vkGetSemaphoreCounterValue)(device.handle, batch.waits[i], &reached);
    if (reached < batch.wait_values[i]) return false;
  }
  return true;
}

void release_batches(Device& device) {
  for (bool moved = true; std::exchange(moved, false);) {
    for (auto& [place, queue] : device.queues) {
      for (; !device.lost && !queue.held.empty() && can_start(device, queue.held.front()); queue.held.pop_front()) {
        std::vector<Op> markers;
        execute(device, queue, queue.held.front(), markers);
        // What breaks the rules could crash the driver.
        if (!state().account.violations.empty()) queue.held.front().buffers.clear();
        device.lost ? write_last_markers(device, markers) : send(device, queue.held.front());
        moved = true;
      }
    }
  }
}

constexpr auto kSubmit = [](auto call, VkQueue handle, uint32_t count, const auto* infos, VkFence fence) {
  const Lock lock(state().mutex);
  Device& device = *call.device;
  if (call_fails(device, call.name)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (device.lost) return VK_ERROR_DEVICE_LOST;
  auto& held = device.queue_handles.at(handle)->held;
  for (uint32_t i = 0; i < count; ++i) held.emplace_back(batch_of(infos[i])).starts_call = i == 0;
  if (count == 0) held.emplace_back();
  held.back().fence = fence;
  release_batches(device);
  return VK_SUCCESS;
};

constexpr auto kSignal = [](auto call, VkDevice device, const VkSemaphoreSignalInfo* info) {
  const Lock lock(state().mutex);
  const VkResult result = call(device, info);
  release_batches(*call.device);
  return result;
};

constexpr auto kDestroySemaphore = [](auto call, VkDevice device, VkSemaphore semaphore, auto allocator) {
  const Lock lock(state().mutex);
  call.device->promised.erase(semaphore);
  call(device, semaphore, allocator);
};

/// Counts the call, and says whether the device is lost.
template <class Function>
bool finds_loss(const Call<Function>& call) {
  const Lock lock(state().mutex);
  call_fails(*call.device, call.name);
  return call.device->lost;
}

constexpr auto kWait = [](auto call, auto... arguments) {
  return finds_loss(call) ? VK_ERROR_DEVICE_LOST : call(arguments...);
};

/// With several queues, the staged clock answers a poll, since lavapipe would idle the device for it.
constexpr auto kQueryResults = [](auto call, VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                                  size_t size, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  if (!stage().several_queues() || !stage().counts_groups() || flags != VK_QUERY_RESULT_64_BIT)
    return kWait(call, device, pool, first, count, size, data, stride, flags);
  const Lock lock(state().mutex);
  for (uint32_t i = 0; i < count; ++i) {
    const QueryPool::Slot& slot = call.device->query_pools.at(pool).slots.at(first + i);
    if (slot.state != QueryPool::State::written) return VK_NOT_READY;
    static_cast<uint64_t*>(data)[i * stride / sizeof(uint64_t)] = slot.ticks;
  }
  return VK_SUCCESS;
};

constexpr auto kFenceStatus = [](auto call, VkDevice device, VkFence fence) {
  const bool lost = finds_loss(call);
  const VkResult result = call(device, fence);
  return lost && result == VK_NOT_READY ? VK_ERROR_DEVICE_LOST : result;
};

/// Through a fence, because other threads may be using the real queue.
constexpr auto kQueueWaitIdle = [](auto call, VkQueue handle) {
  if (finds_loss(call)) return VK_ERROR_DEVICE_LOST;
  Device& device = *call.device;
  const VkFenceCreateInfo info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence = VK_NULL_HANDLE;
  NEXT(device, vkCreateFence)(device.handle, &info, nullptr, &fence);
  {
    const Lock lock(state().mutex);
    device.queue_handles.at(handle)->held.push_back({.fence = fence});
    release_batches(device);
  }
  const VkResult result = NEXT(device, vkWaitForFences)(device.handle, 1, &fence, VK_TRUE, UINT64_MAX);
  NEXT(device, vkDestroyFence)(device.handle, fence, nullptr);
  return result;
};

constexpr auto kGetQueue = [](auto call, VkDevice handle, uint32_t family, uint32_t index, VkQueue* out) {
  const Lock lock(state().mutex);
  Queue& queue = call.device->queues[{family, index}];
  queue.loader_data = key_of(handle);
  queue.flags = staged_families({VK_QUEUE_GRAPHICS_BIT}).at(family).queueFlags;
  *out = stage().several_queues() ? reinterpret_cast<VkQueue>(&queue) : call.device->real_queue;
  call.device->queue_handles[*out] = &queue;
};

constexpr auto kGetQueue2 = [](auto call, VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* out) {
  kGetQueue(call, handle, info->queueFamilyIndex, info->queueIndex, out);
};

constexpr auto kOnRealQueue = [](auto call, VkQueue, auto... arguments) {
  const Lock lock(state().mutex);
  return call(call.device->real_queue, arguments...);
};

constexpr auto kIgnore = [](auto...) {};

}  // namespace

void add_queue_hooks(Hooks& hooks) {
  HOOK(vkGetDeviceQueue, kGetQueue);
  HOOK(vkGetDeviceQueue2, kGetQueue2);
  HOOK(vkQueueSubmit, kSubmit);
  HOOK(vkQueueSubmit2, kSubmit);
  HOOK(vkQueueSubmit2KHR, kSubmit);
  HOOK(vkQueuePresentKHR, kOnRealQueue);
  HOOK(vkQueueBeginDebugUtilsLabelEXT, kIgnore);
  HOOK(vkQueueEndDebugUtilsLabelEXT, kIgnore);
  // Mesa 22 crashes on a label that ends in another command buffer than it began in.
  HOOK(vkCmdBeginDebugUtilsLabelEXT, kIgnore);
  HOOK(vkCmdEndDebugUtilsLabelEXT, kIgnore);
  HOOK(vkSignalSemaphore, kSignal);
  HOOK(vkDestroySemaphore, kDestroySemaphore);
  HOOK(vkQueueWaitIdle, kQueueWaitIdle);
  HOOK(vkDeviceWaitIdle, kWait);
  HOOK(vkWaitForFences, kWait);
  HOOK(vkWaitSemaphores, kWait);
  HOOK(vkWaitSemaphoresKHR, kWait);
  HOOK(vkGetQueryPoolResults, kQueryResults);
  HOOK(vkGetSemaphoreCounterValue, kWait);
  HOOK(vkGetFenceStatus, kFenceStatus);
}

}  // namespace strict
