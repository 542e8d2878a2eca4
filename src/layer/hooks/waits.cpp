// The program's waits and polls, which tell what has finished and may end a frame.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

using trace::Awaits;
using trace::HostCall;

/// Whether the program has seen more work finished than at its last poll.
bool poll_is_news(Device& device) {
  uint64_t awaited = 0;
  for (const Queue* queue : device.queues.all()) awaited += queue->awaited();
  return device.awaited_at_poll.exchange(awaited) != awaited;
}

/// With several queues, this also lets the layer see its own fences on the others.
bool saw_all_finished(Device& device) {
  if (device.queues_used > 1) return device.completion.all_work_finished();
  if (!device.capture.window.records_host(device.capture.frames.frame())) return false;
  return std::ranges::all_of(device.queues.all(),
                             [](const Queue* queue) { return queue->finished() >= queue->last_work(); });
}

/// `learn` takes in what a success means, and says what it was about. A wait for work ends a frame.
template <class Forward, class Learn>
VkResult observe_wait(Device& device, const char* command, TimedCall call, const Forward& forward, const Learn& learn) {
  const VkResult result = forward();
  call.leave_driver();
  if (result != VK_SUCCESS) {
    call.post_as_failed();
    return device.check(result, command);
  }
  guarded(device, [&] {
    const Awaits awaits = learn();
    if (awaits == Awaits::work) device.profiler.frames.mark(trace::Boundary::wait, saw_all_finished(device));
    call.post(awaits);
  });
  return result;
}

/// Programs poll in tight loops, so a failure must cost next to nothing. A poll ends a frame only if it shows all work
/// finished.
template <class Learn>
VkResult observe_poll(Device& device, const char* command, VkResult result, const Learn& learn) {
  CaptureState& capture = device.capture;
  if (result != VK_SUCCESS) {
    note_failed_poll(capture, HostCall::poll);
    return device.check(result, command);
  }
  guarded(device, [&] {
    const bool timed = capture.window.records_host(capture.frames.frame());
    const uint64_t returned_ns = timed ? capture.events.now_ns() : 0;
    const Awaits awaits = learn();
    if (awaits == Awaits::work && device.completion.all_work_finished())
      capture.frames.mark(trace::Boundary::wait, true);
    if (!timed) return;
    if (awaits == Awaits::display || poll_is_news(device)) {
      note_successful_poll(capture, HostCall::poll, awaits, returned_ns);
    } else {
      note_failed_poll(capture, HostCall::poll);
    }
  });
  return result;
}

template <class Forward, class Learn>
VkResult observe(Device& device, const char* command, bool blocks, const Forward& forward, const Learn& learn) {
  return blocks ? observe_wait(device, command, TimedCall(device.capture, HostCall::wait), forward, learn)
                : observe_poll(device, command, forward(), learn);
}

Awaits work_if(bool submitted) { return submitted ? Awaits::work : Awaits::nothing; }

Awaits awaited_fences(Device& device, std::span<const VkFence> fences, bool all) {
  bool submitted = false;
  bool acquired = false;
  for (VkFence fence : fences) {
    // A wait for any does not say which it was.
    submitted |= all ? device.completion.signalled(fence) : device.completion.is_submitted(fence);
    acquired |= device.acquires_images && device.acquire_fences.exchange(handle_bits(fence), 0) != 0;
  }
  return acquired && !submitted ? Awaits::display : work_if(submitted);
}

struct WaitForFences {
  template <class Next>
  VkResult operator()(Device& device, Next next, uint32_t count, const VkFence* fences, VkBool32 all,
                      uint64_t timeout) const {
    const auto learn = [&] { return awaited_fences(device, array_of(fences, count), all != VK_FALSE || count == 1); };
    return observe(
        device, Next::kName, timeout != 0, [&] { return next(count, fences, all, timeout); }, learn);
  }
};

struct PollFence {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkFence fence) const {
    return observe(
        device, Next::kName, false, [&] { return next(fence); },
        [&] {
          return awaited_fences(device, {&fence, 1}, true);
        });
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
      return work_if(submitted);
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
        [&] { return work_if(device.completion.reached(semaphore, *value)); });
  }
};

/// On a queue that the driver synchronizes, another thread may submit meanwhile, so only what came before counts.
struct WaitIdle {
  template <class Next>
  VkResult operator()(Device& device, Next next) const {
    TimedCall call(device.capture, HostCall::wait);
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
    call.enter_driver();
    return observe_wait(device, Next::kName, call, next, [&] {
      for (const auto& [queue, serial] : submitted) queue->finish_through(serial, Queue::Proof::fence);
      return Awaits::work;
    });
  }
};

/// Queries and events end a frame as fences do: a wait always, and a poll only if it shows all work reached.
void observe_signal_poll(Device& device, bool succeeded, const HostSignal& signal) {
  CaptureState& capture = device.capture;
  if (!succeeded) return note_failed_poll(capture, HostCall::poll);
  guarded(device, [&] {
    const uint64_t returned_ns = capture.events.now_ns();
    const Completion::Seen seen = device.completion.saw(signal);
    if (seen == Completion::Seen::nothing_new) return;
    if (seen == Completion::Seen::all_work) capture.frames.mark(trace::Boundary::wait, true);
    note_successful_poll(capture, HostCall::poll, Awaits::work, returned_ns);
  });
}

struct ReadQueries {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                      void* data, VkDeviceSize stride, VkQueryResultFlags flags) const {
    const auto forward = [&] { return next(pool, first, count, size, data, stride, flags); };
    const HostSignal signal{handle_bits(pool), first, first + count - 1};
    if (count == 0) return device.check(forward(), Next::kName);
    if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) {
      return observe_wait(device, Next::kName, TimedCall(device.capture, HostCall::wait), forward,
                          [&] { return work_if(device.completion.saw(signal) != Completion::Seen::nothing_new); });
    }
    const VkResult result = forward();
    observe_signal_poll(device, result == VK_SUCCESS, signal);
    return device.check(result, Next::kName);
  }
};

struct PollEvent {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkEvent event) const {
    const VkResult result = next(event);
    observe_signal_poll(device, result == VK_EVENT_SET, {handle_bits(event)});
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
  if (device.acquires_images && fence != VK_NULL_HANDLE) device.acquire_fences.exchange(handle_bits(fence), 0);
}

void reset_fences(Device& device, uint32_t count, const VkFence* fences) {
  for (VkFence fence : array_of(fences, count)) release_fence(device, fence);
}

/// Exporting may reset a fence that is still pending.
void export_fence(Device& device, const VkFenceGetFdInfoKHR* info) { device.completion.forget(info->fence); }

void destroy_semaphore(Device& device, VkSemaphore semaphore) {
  device.completion.forget(semaphore);
  if (device.acquires_images && semaphore != VK_NULL_HANDLE)
    device.acquire_semaphores.exchange(handle_bits(semaphore), 0);
}

/// A loop of calls with a timeout of 0 is a wait too.
template <class Forward>
VkResult wait_for_display(Device& device, const char* command, HostCall kind, const Forward& forward) {
  TimedCall call(device.capture, kind);
  const VkResult result = forward();
  call.leave_driver();
  result == VK_TIMEOUT || result == VK_NOT_READY ? call.post_as_failed() : call.post(Awaits::display);
  return device.check(result, command);
}

struct Acquire {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
                      VkFence fence, uint32_t* index) const {
    return run(device, Next::kName, semaphore, fence,
               [&] { return next(swapchain, timeout, semaphore, fence, index); });
  }
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkAcquireNextImageInfoKHR* info, uint32_t* index) const {
    return run(device, Next::kName, info->semaphore, info->fence, [&] { return next(info, index); });
  }

  template <class Forward>
  static VkResult run(Device& device, const char* command, VkSemaphore semaphore, VkFence fence,
                      const Forward& forward) {
    if (!device.acquires_images.exchange(true)) guarded(device, [&] { device.profiler.frames.expect_present(); });
    const VkResult result = wait_for_display(device, command, HostCall::acquire, forward);
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return result;
    guarded(device, [&] {
      if (semaphore != VK_NULL_HANDLE) device.acquire_semaphores.exchange(handle_bits(semaphore), 1);
      if (fence != VK_NULL_HANDLE) device.acquire_fences.exchange(handle_bits(fence), 1);
    });
    return result;
  }
};

struct WaitForPresent {
  template <class Next, class... Args>
  VkResult operator()(Device& device, Next next, Args... args) const {
    return wait_for_display(device, Next::kName, HostCall::present_wait, [&] { return next(args...); });
  }
};
using WaitForPresent2 = VkResult (*)(VkDevice, VkSwapchainKHR, const void*);

/// Work that waits for this signal can't start before it, however early it was submitted.
struct SignalSemaphore {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkSemaphoreSignalInfo* info) const {
    const TimedCall call(device.capture, HostCall::signal);
    const VkResult result = next(info);
    call.post();
    return result;
  }
};

void share_semaphore(Device& device) { device.shares_semaphores = true; }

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
      WR_HOOK_BOTH(around, SignalSemaphore, KHR, SignalSemaphore{}),
      WR_HOOK(after, ImportSemaphoreFdKHR, share_semaphore),
      WR_HOOK(after, GetSemaphoreFdKHR, share_semaphore),

      WR_HOOK(before, CmdWriteTimestamp, write_timestamp<VkPipelineStageFlagBits>),
      WR_HOOK_BOTH(before, CmdWriteTimestamp2, KHR, write_timestamp<VkPipelineStageFlags2>),
      WR_HOOK(before, CmdWriteAccelerationStructuresPropertiesKHR, write_properties<VkAccelerationStructureKHR>),
      WR_HOOK(around, GetQueryPoolResults, ReadQueries{}),
      WR_HOOK(before, CmdSetEvent, set_event),
      WR_HOOK_BOTH(before, CmdSetEvent2, KHR, set_event),
      WR_HOOK(around, GetEventStatus, PollEvent{}),
      WR_HOOK(before, DestroyEvent, destroy_event),

      WR_HOOK(around, AcquireNextImageKHR, Acquire{}),
      WR_HOOK(around, AcquireNextImage2KHR, Acquire{}),
      WR_HOOK(around, WaitForPresentKHR, WaitForPresent{}),
      WR_HOOK_AS(around, WaitForPresent2KHR, WaitForPresent2, WaitForPresent{}),
  };
}

}  // namespace wr::layer
