// Queues, both submit calls, and presents.

#include "layer/hooks/hook.hpp"
#include "layer/submit/spliced_info.hpp"

namespace wr::layer {
namespace {

/// A fence costs the submit call a little, and a later one vouches for all before it.
constexpr uint64_t kMostUnfenced = 16;
/// Past this the program's fences are taken to be ones that it waits for outside Vulkan.
constexpr uint64_t kMostUnheardOf = 1024;

void add_queue(Device& device, uint32_t family, uint32_t index, VkQueue handle) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (handle == nullptr || family >= device.driver.families.size() || device.queues.find(handle) != nullptr) return;
  auto queue = std::make_unique<Queue>(device.driver, device.capture.counters, handle, family);
  const QueueFamily& properties = device.driver.families[family];
  device.profiler.events.post(
      event::QueueCreated{queue->id, device.id, {0, family, index, properties.flags, properties.timestamp_bits}});
  if (device.driver.cannot_time(family) == Unavailable::none && !queue->commands.can_record())
    device.short_of_commands = true;
  device.queues.put(handle, std::move(queue));
}

void get_queue(Device& device, uint32_t family, uint32_t index, VkQueue* handle) {
  add_queue(device, family, index, *handle);
}

void get_queue2(Device& device, const VkDeviceQueueInfo2* info, VkQueue* handle) {
  add_queue(device, info->queueFamilyIndex, info->queueIndex, *handle);
}

void note_frame_boundary(const void* chain, SubmittedWork& submission) {
  const auto* boundary = find_in_chain<VkFrameBoundaryEXT>(chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
  if (boundary == nullptr) return;
  submission.names_frame = true;
  submission.ends_frame |= (boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT) != 0;
}

trace::Awaits awaited_through(Device& device, VkSemaphore semaphore) {
  if (device.acquires_images && device.acquire_semaphores.exchange(handle_bits(semaphore), 0) != 0)
    return trace::Awaits::display;
  return device.shares_semaphores ? trace::Awaits::outside : trace::Awaits::work;
}

trace::Awaits awaited_through(Device& device, const VkSemaphoreSubmitInfo& wait) {
  return awaited_through(device, wait.semaphore);
}

auto waits_of(const VkSubmitInfo& info) { return array_of(info.pWaitSemaphores, info.waitSemaphoreCount); }
auto waits_of(const VkSubmitInfo2& info) { return array_of(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount); }

template <class Info>
trace::Awaits awaited_by(Device& device, std::span<const Info> infos) {
  trace::Awaits most = trace::Awaits::nothing;
  for (const Info& info : infos) {
    for (const auto& wait : waits_of(info)) {
      const trace::Awaits one = awaited_through(device, wait);
      if (most != trace::Awaits::display) most = one;
    }
  }
  return most;
}

/// A submit call with the layer's commands in it. It is registered before the driver gets it, since the work may
/// finish, hang or crash the program before the call returns.
template <class Info>
class InstrumentedCall {
 public:
  InstrumentedCall(Device& device, Queue& queue, std::span<const Info> given, VkFence program_fence,
                   std::pmr::memory_resource* memory)
      : infos(given),
        fence(program_fence),
        device_(device),
        queue_(queue),
        program_fence_(program_fence),
        builder_(device, queue, memory),
        spliced_(memory),
        changed_(memory) {
    spliced_.reserve(given.size());
    for (const Info& info : given) {
      const SplicedInfo<Info>& added = spliced_.emplace_back(info, memory);
      const std::span<const VkCommandBuffer> buffers = added.buffers();
      builder_.add_info({static_cast<uint32_t>(buffers.size()), added.room, added.waits()});
      for (uint32_t position = 0; position < buffers.size(); ++position) {
        const CommandBufferTracker* tracker = device.trackers.find(buffers[position]);
        if (tracker != nullptr && tracker->recording()) {
          builder_.add_primary(position, tracker->recording());
          if (tracker->recording()->has_measurements) builder_.flight.recordings.push_back(tracker->gpu_use());
        } else {
          ++device.profiler.counters.lost_objects;
        }
      }
      signals_semaphores_ |= added.signals();
      note_frame_boundary(info.pNext, builder_.submitted);
    }
    builder_.build(signals_semaphores_ || fence != VK_NULL_HANDLE);
    const trace::Awaits awaits = awaited_by(device, given);
    if (builder_.submission) builder_.submission->awaits = awaits;
    if (builder_.leading != nullptr || !builder_.insertions.empty()) splice_insertions();
  }

  void launch() {
    Profiler& profiler = device_.profiler;
    if (queue_.launched() == 0) ++device_.queues_used;
    // The program may wait for this work through another queue, and say nothing of this one.
    const bool handed_on = signals_semaphores_ && device_.queues_used > 1;
    const bool is_due = queue_.launched() == 0 || (queue_.unfenced() >= kMostUnfenced && !builder_.postpones());
    if (fence == VK_NULL_HANDLE && (handed_on || is_due)) fence = builder_.flight.own_fence = queue_.take_fence();
    if (builder_.flight.slice) builder_.submission->calibration = device_.calibrate(builder_.submission->submit_ns);

    const uint64_t work = total_of(builder_.submitted.work);
    results_ = builder_.flight.results;
    serial_ = queue_.launch(std::move(builder_.flight), work > 0);
    if (program_fence_ != VK_NULL_HANDLE) device_.completion.will_signal(program_fence_, queue_, serial_);
    for (const HostSignal& signal : builder_.host_signals) device_.completion.will_signal(signal, queue_, serial_);
    bool work_follows = false;
    for (auto info = spliced_.rbegin(); signals_semaphores_ && info != spliced_.rend(); ++info) {
      info->for_each_timeline_signal([&](VkSemaphore semaphore, uint64_t value) {
        device_.completion.will_signal(semaphore, value, queue_, work_follows ? serial_ - 1 : serial_);
      });
      work_follows |= !info->buffers().empty();
    }
    if (work > 0) profiler.begin_output();
    if (!profiler.frames.submit(builder_.submitted, std::move(builder_.submission))) profiler.file.add_late(work);
  }

  void finish(VkResult result) {
    Profiler& profiler = device_.profiler;
    // A lost device may have run some of it.
    const bool accepted = result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST;
    if (results_) results_->fate = accepted ? Results::Fate::accepted : Results::Fate::refused;
    if (serial_ == 0) return;
    if (!accepted) {
      queue_.cancel_launch();
      device_.completion.forget(program_fence_);
      ++profiler.counters.failed_submissions;
      return;
    }
    if (fence != program_fence_) queue_.confirm_launch();
    builder_.commit(serial_);
    if (builder_.trails && result == VK_SUCCESS) queue_.submit_postponed();
    if (device_.lost) queue_.abandon(Unavailable::device_lost);
    if (result != VK_SUCCESS) return;
    // The GPU is busy now, so this is the cheapest moment.
    if (queue_.may_recycle()) {
      queue_.recycle();
      device_.query_pools->trim();
      for (const auto& instrument : device_.instruments) instrument->trim();
    }
    if (queue_.unfenced() >= kMostUnheardOf) queue_.submit_fence();
  }

  std::span<const Info> infos;
  VkFence fence;

 private:
  void splice_insertions() {
    if (builder_.leading != nullptr) {
      const Insertion alone{.commands = builder_.leading};
      const Info empty{std::is_same_v<Info, VkSubmitInfo> ? VK_STRUCTURE_TYPE_SUBMIT_INFO
                                                          : VK_STRUCTURE_TYPE_SUBMIT_INFO_2};
      leading_.emplace(empty, changed_.get_allocator().resource()).add_to(changed_, {&alone, 1});
    }
    Insertions left = builder_.insertions;
    for (uint32_t index = 0; index < spliced_.size(); ++index) {
      const auto count =
          static_cast<size_t>(std::ranges::upper_bound(left, index, {}, &Insertion::info) - left.begin());
      spliced_[index].add_to(changed_, left.first(count));
      left = left.subspan(count);
    }
    infos = changed_;
  }

  Device& device_;
  Queue& queue_;
  VkFence program_fence_;
  SubmissionBuilder builder_;
  std::pmr::vector<SplicedInfo<Info>> spliced_;
  std::optional<SplicedInfo<Info>> leading_;
  std::pmr::vector<Info> changed_;
  bool signals_semaphores_ = false;
  std::shared_ptr<Results> results_;
  uint64_t serial_ = 0;
};

template <class Info>
bool ends_frame(const Info& info) {
  SubmittedWork marks;
  note_frame_boundary(info.pNext, marks);
  return marks.ends_frame;
}

struct Submit {
  /// A frame ends only between two calls, so a call that goes on after the end of one is made as several.
  template <class Next, class Info>
  VkResult operator()(Device& device, Next next, uint32_t count, const Info* infos, VkFence fence) const {
    uint32_t first = 0;
    for (uint32_t end = 1; end < count; ++end) {
      if (!ends_frame(infos[end - 1])) continue;
      const VkResult result = submit(device, next, end - first, infos + first, VK_NULL_HANDLE);
      if (result != VK_SUCCESS) return result;
      first = end;
    }
    return submit(device, next, count - first, infos + first, fence);
  }

  template <class Next, class Info>
  static VkResult submit(Device& device, Next next, uint32_t count, const Info* infos, VkFence fence) {
    Queue* queue = device.queues.find(next.handle);
    if (queue == nullptr) return device.check(next(count, infos, fence), Next::kName);
    TimedCall timed(device.capture, trace::HostCall::submit);
    const std::lock_guard turn(queue->turn);
    std::array<std::byte, 2048> stack;
    std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
    std::optional<InstrumentedCall<Info>> call;
    guarded(device, [&] { call.emplace(device, *queue, array_of(infos, count), fence, &memory).launch(); });
    if (!call) return device.check(next(count, infos, fence), Next::kName);
    timed.enter_driver();
    const VkResult result = next(static_cast<uint32_t>(call->infos.size()), call->infos.data(), call->fence);
    timed.leave_driver();
    guarded(device, [&] { call->finish(result); });
    timed.post();
    return device.check(result, Next::kName);
  }
};

void mark_frames_of_binds(Device& device, uint32_t count, const VkBindSparseInfo* infos) {
  for (const VkBindSparseInfo& info : array_of(infos, count)) {
    if (ends_frame(info)) device.profiler.frames.mark(trace::Boundary::extension);
  }
}

struct Present {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkPresentInfoKHR* info) const {
    TimedCall timed(device.capture, trace::HostCall::present);
    const uint64_t frame = device.profiler.frames.frame();
    const uint64_t begin_ns = device.profiler.events.now_ns();
    if (device.profiler.window.contains(frame)) ++device.profiler.counters.presents;
    guarded(device, [&] {
      std::vector<uint64_t> swapchains;
      for (VkSwapchainKHR one : array_of(info->pSwapchains, info->swapchainCount))
        swapchains.push_back(handle_bits(one));
      SubmittedWork marks;
      note_frame_boundary(info->pNext, marks);
      if (!marks.names_frame || device.profiler.settings.boundary != trace::Boundary::automatic) {
        device.profiler.frames.present(swapchains);
      } else if (marks.ends_frame) {
        device.profiler.frames.mark(trace::Boundary::extension);
      }
      if (Queue* queue = device.queues.find(next.handle)) {
        const std::lock_guard turn(queue->turn);
        queue->end_run(begin_ns);
      }
    });
    timed.enter_driver();
    const VkResult result = next(info);
    timed.post();
    return device.check(result, Next::kName);
  }
};

}  // namespace

Hooks submit_hooks() {
  return {
      WR_HOOK(after, GetDeviceQueue, get_queue),   WR_HOOK(after, GetDeviceQueue2, get_queue2),
      WR_HOOK(around, QueueSubmit, Submit{}),      WR_HOOK_BOTH(around, QueueSubmit2, KHR, Submit{}),
      WR_HOOK(around, QueuePresentKHR, Present{}), WR_HOOK(after, QueueBindSparse, mark_frames_of_binds),
  };
}

}  // namespace wr::layer
