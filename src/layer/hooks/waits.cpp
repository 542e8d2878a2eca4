// The program's waits and polls, which tell what has finished and may end a frame.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

/// `learn` takes in what a success means, and says whether it was about GPU work. A wait ends a frame, but a poll only
/// if it shows all work finished.
template <class Forward, class Learn>
VkResult observe(Device& device, const char* command, bool blocks, const Forward& forward, const Learn& learn) {
  const uint64_t frame = device.profiler.frames.frame();
  const uint64_t begin_ns = blocks ? device.profiler.events.now_ns() : 0;
  const VkResult result = forward();
  if (result != VK_SUCCESS) return device.check(result, command);
  guarded(device, [&] {
    if (!learn()) return;
    const bool all_finished = (!blocks || device.queues_used > 1) && device.completion.all_work_finished();
    if (blocks || all_finished) device.profiler.frames.mark(trace::Boundary::wait);
    if (blocks) device.profiler.frames.add_span(trace::HostCall::wait, frame, begin_ns);
  });
  return result;
}

struct WaitForFences {
  template <class Next>
  VkResult operator()(Device& device, Next next, uint32_t count, const VkFence* fences, VkBool32 all,
                      uint64_t timeout) const {
    const auto learn = [&] {
      bool submitted = false;
      for (VkFence fence : array_of(fences, count)) {
        // A wait for any does not say which it was.
        submitted |=
            all != VK_FALSE || count == 1 ? device.completion.signalled(fence) : device.completion.is_submitted(fence);
      }
      return submitted;
    };
    return observe(
        device, Next::kName, timeout != 0, [&] { return next(count, fences, all, timeout); }, learn);
  }
};

struct PollFence {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkFence fence) const {
    return observe(
        device, Next::kName, false, [&] { return next(fence); }, [&] { return device.completion.signalled(fence); });
  }
};

struct WaitSemaphores {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkSemaphoreWaitInfo* info, uint64_t timeout) const {
    const auto learn = [&] {
      const bool all = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0 || info->semaphoreCount == 1;
      bool submitted = false;
      for (uint32_t i = 0; i < info->semaphoreCount; ++i)
        submitted |= device.completion.reached(info->pSemaphores[i], all ? info->pValues[i] : 0);
      return submitted;
    };
    return observe(
        device, Next::kName, timeout != 0, [&] { return next(info, timeout); }, learn);
  }
};

struct PollSemaphore {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkSemaphore semaphore, uint64_t* value) const {
    return observe(
        device, Next::kName, false, [&] { return next(semaphore, value); },
        [&] { return device.completion.reached(semaphore, *value); });
  }
};

/// On a queue that the driver synchronizes, another thread may submit meanwhile, so only what came before counts.
struct WaitIdle {
  template <class Next>
  VkResult operator()(Device& device, Next next) const {
    std::vector<std::pair<Queue*, uint64_t>> submitted;
    const auto include = [&](Queue* queue) {
      const std::lock_guard turn(queue->turn);
      queue->end_run(device.capture.events.now_ns());
      submitted.emplace_back(queue, queue->launched());
    };
    guarded(device, [&] {
      if constexpr (std::is_same_v<decltype(next.handle), VkDevice>) {
        std::ranges::for_each(device.queues.all(), include);
      } else if (Queue* queue = device.queues.find(next.handle)) {
        include(queue);
      }
    });
    return observe(device, Next::kName, true, next, [&] {
      for (const auto& [queue, serial] : submitted) queue->finish_through(serial, Queue::Proof::fence);
      return true;
    });
  }
};

/// Queries and events end a frame as fences do: a wait always, and a poll only if it shows all work reached.
void observe_signal(Device& device, const HostSignal& signal, bool blocks, uint64_t frame, uint64_t begin_ns) {
  const Completion::Seen seen = device.completion.saw(signal);
  if (seen == Completion::Seen::nothing_new) return;
  if (blocks || seen == Completion::Seen::all_work) device.profiler.frames.mark(trace::Boundary::wait);
  if (blocks) device.profiler.frames.add_span(trace::HostCall::wait, frame, begin_ns);
}

struct ReadQueries {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                      void* data, VkDeviceSize stride, VkQueryResultFlags flags) const {
    const bool blocks = (flags & VK_QUERY_RESULT_WAIT_BIT) != 0;
    const uint64_t frame = device.profiler.frames.frame();
    const uint64_t begin_ns = device.profiler.events.now_ns();
    const VkResult result = next(pool, first, count, size, data, stride, flags);
    if (result == VK_SUCCESS && count > 0) {
      guarded(device, [&] {
        observe_signal(device, {handle_bits(pool), first, first + count - 1}, blocks, frame, begin_ns);
      });
    }
    return device.check(result, Next::kName);
  }
};

struct PollEvent {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkEvent event) const {
    const VkResult result = next(event);
    if (result == VK_EVENT_SET) guarded(device, [&] { observe_signal(device, {handle_bits(event)}, false, 0, 0); });
    return device.check(result, Next::kName);
  }
};

template <class Stage>
void write_timestamp(CommandBufferTracker& tracker, Stage, VkQueryPool pool, uint32_t query) {
  tracker.add_signal({handle_bits(pool), query, query});
}

template <class Structure>
void write_properties(CommandBufferTracker& tracker, uint32_t count, const Structure*, VkQueryType, VkQueryPool pool,
                      uint32_t first) {
  tracker.add_signal({handle_bits(pool), first, first + count - 1});
}

void set_event(CommandBufferTracker& tracker, VkEvent event) { tracker.add_signal({handle_bits(event)}); }
void destroy_event(Device& device, VkEvent event) { device.completion.forget_signals(handle_bits(event)); }

/// A fence may be reset or destroyed only once its submission has finished.
void release_fence(Device& device, VkFence fence) {
  device.completion.signalled(fence);
  device.completion.forget(fence);
}

void reset_fences(Device& device, uint32_t count, const VkFence* fences) {
  for (VkFence fence : array_of(fences, count)) release_fence(device, fence);
}

/// Exporting may reset a fence that is still pending.
void export_fence(Device& device, const VkFenceGetFdInfoKHR* info) { device.completion.forget(info->fence); }

void destroy_semaphore(Device& device, VkSemaphore semaphore) { device.completion.forget(semaphore); }

struct Acquire {
  template <class Next, class... Args>
  VkResult operator()(Device& device, Next next, Args... args) const {
    guarded(device, [&] { device.profiler.frames.expect_present(); });
    return device.check(next(args...), Next::kName);
  }
};

struct MayLoseDevice {
  template <class Next, class... Args>
  VkResult operator()(Device& device, Next next, Args... args) const {
    return device.check(next(args...), Next::kName);
  }
};

}  // namespace

Hooks wait_hooks() {
  return {
      WR_HOOK(around, WaitForFences, WaitForFences{}),
      WR_HOOK(around, GetFenceStatus, PollFence{}),
      WR_HOOK_BOTH(around, WaitSemaphores, KHR, WaitSemaphores{}),
      WR_HOOK_BOTH(around, GetSemaphoreCounterValue, KHR, PollSemaphore{}),
      WR_HOOK(around, QueueWaitIdle, WaitIdle{}),
      WR_HOOK(around, DeviceWaitIdle, WaitIdle{}),
      WR_HOOK(before, ResetFences, reset_fences),
      WR_HOOK(before, DestroyFence, release_fence),
      WR_HOOK(after, GetFenceFdKHR, export_fence),
      WR_HOOK(before, DestroySemaphore, destroy_semaphore),

      WR_HOOK(before, CmdWriteTimestamp, write_timestamp<VkPipelineStageFlagBits>),
      WR_HOOK_BOTH(before, CmdWriteTimestamp2, KHR, write_timestamp<VkPipelineStageFlags2>),
      WR_HOOK(before, CmdWriteAccelerationStructuresPropertiesKHR, write_properties<VkAccelerationStructureKHR>),
      WR_HOOK(around, GetQueryPoolResults, ReadQueries{}),
      WR_HOOK(before, CmdSetEvent, set_event),
      WR_HOOK_BOTH(before, CmdSetEvent2, KHR, set_event),
      WR_HOOK(around, GetEventStatus, PollEvent{}),
      WR_HOOK(before, DestroyEvent, destroy_event),

      WR_HOOK(around, QueueBindSparse, MayLoseDevice{}),
      WR_HOOK(around, AcquireNextImageKHR, Acquire{}),
      WR_HOOK(around, AcquireNextImage2KHR, Acquire{}),
      WR_HOOK(around, WaitForPresentKHR, MayLoseDevice{}),
  };
}

}  // namespace wr::layer
