// Queues, both submit calls, and presents.

#include "layer/hooks/hook.hpp"
#include "layer/submit/submission_builder.hpp"

namespace wr::layer {
namespace {

using Insertions = std::span<const SubmissionBuilder::Insertion>;
using Room = SubmissionBuilder::Room;

/// A fence costs the submit call a little, and a later one vouches for all before it.
constexpr uint64_t kMostUnfenced = 16;
/// Past this the program's fences are taken to be ones that it waits for outside Vulkan.
constexpr uint64_t kMostUnheardOf = 1024;

void add_queue(Device& device, uint32_t family, uint32_t index, VkQueue handle) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (handle == nullptr || family >= device.driver.families.size() || device.queues.find(handle) != nullptr) return;
  auto queue = std::make_unique<Queue>(device.driver, handle, family);
  const QueueFamily& properties = device.driver.families[family];
  device.profiler.journal.post(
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

void note_frame_boundary(const void* chain, Submission& submission) {
  const auto* boundary = find_in_chain<VkFrameBoundaryEXT>(chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
  if (boundary == nullptr) return;
  submission.names_frame = true;
  submission.ends_frame |= (boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT) != 0;
}

template <class T, class Make>
std::vector<T> spliced(std::span<const T> given, Insertions insertions, const Make& make) {
  std::vector<T> all;
  all.reserve(given.size() + insertions.size());
  all.assign(given.begin(), given.end());
  size_t added = 0;
  for (const SubmissionBuilder::Insertion& insertion : insertions)
    all.insert(all.begin() + static_cast<ptrdiff_t>(insertion.position + added++), make(insertion.commands));
  return all;
}

/// One batch of a submit call, in either form, with the memory for its changed copy.
template <class Info>
class Batch;

template <>
class Batch<VkSubmitInfo> {
 public:
  explicit Batch(const VkSubmitInfo& given) : info_(given) {
    // This one counts command buffers too.
    constexpr auto kGroup = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    const auto* protection = find_in_chain<VkProtectedSubmitInfo>(info_.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    if (find_in_chain<void>(info_.pNext, kGroup) != nullptr) {
      group_ = chains_.own<VkDeviceGroupSubmitInfo>(info_.pNext, kGroup);
      if (group_ == nullptr) room = Room::only_before;
    }
    if (protection != nullptr && protection->protectedSubmit != VK_FALSE) room = Room::nowhere;
  }

  std::span<const VkCommandBuffer> buffers() const { return array_of(info_.pCommandBuffers, info_.commandBufferCount); }
  bool waits() const { return info_.waitSemaphoreCount > 0; }
  bool signals() const { return info_.signalSemaphoreCount > 0; }

  template <class Visit>
  void for_each_timeline_signal(const Visit& visit) const {
    const auto* values =
        find_in_chain<VkTimelineSemaphoreSubmitInfo>(info_.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (values == nullptr || values->pSignalSemaphoreValues == nullptr) return;
    for (uint32_t i = 0; i < std::min(values->signalSemaphoreValueCount, info_.signalSemaphoreCount); ++i) {
      visit(info_.pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
    }
  }

  void add_to(std::vector<VkSubmitInfo>& infos, Insertions insertions) {
    VkSubmitInfo changed = info_;
    if (room == Room::only_before) {
      for (const SubmissionBuilder::Insertion& insertion : insertions) all_.push_back(insertion.commands);
      infos.push_back({.sType = info_.sType,
                       .commandBufferCount = static_cast<uint32_t>(all_.size()),
                       .pCommandBuffers = all_.data()});
    } else if (!insertions.empty()) {
      all_ = spliced(buffers(), insertions, [](VkCommandBuffer commands) { return commands; });
      changed.commandBufferCount = static_cast<uint32_t>(all_.size());
      changed.pCommandBuffers = all_.data();
      if (group_ != nullptr && group_->commandBufferCount == info_.commandBufferCount) {
        masks_ = spliced(array_of(group_->pCommandBufferDeviceMasks, group_->commandBufferCount), insertions,
                         [](VkCommandBuffer) { return 1U; });
        group_->commandBufferCount = changed.commandBufferCount;
        group_->pCommandBufferDeviceMasks = masks_.data();
      }
    }
    infos.push_back(changed);
  }

  Room room = Room::anywhere;

 private:
  VkSubmitInfo info_;
  ChainCopies chains_;
  VkDeviceGroupSubmitInfo* group_ = nullptr;
  std::vector<VkCommandBuffer> all_;
  std::vector<uint32_t> masks_;
};

template <>
class Batch<VkSubmitInfo2> {
 public:
  explicit Batch(const VkSubmitInfo2& given)
      : room((given.flags & VK_SUBMIT_PROTECTED_BIT) != 0 ? Room::nowhere : Room::anywhere), info_(given) {
    for (const VkCommandBufferSubmitInfo& entry : entries()) buffers_.push_back(entry.commandBuffer);
  }

  std::span<const VkCommandBuffer> buffers() const { return buffers_; }
  bool waits() const { return info_.waitSemaphoreInfoCount > 0; }
  bool signals() const { return info_.signalSemaphoreInfoCount > 0; }

  template <class Visit>
  void for_each_timeline_signal(const Visit& visit) const {
    for (const auto& signal : array_of(info_.pSignalSemaphoreInfos, info_.signalSemaphoreInfoCount)) {
      if (signal.value != 0) visit(signal.semaphore, signal.value);
    }
  }

  void add_to(std::vector<VkSubmitInfo2>& infos, Insertions insertions) {
    all_ = spliced(entries(), insertions, [](VkCommandBuffer commands) {
      return VkCommandBufferSubmitInfo{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
    });
    infos.push_back(info_);
    infos.back().commandBufferInfoCount = static_cast<uint32_t>(all_.size());
    infos.back().pCommandBufferInfos = all_.data();
  }

  Room room;

 private:
  std::span<const VkCommandBufferSubmitInfo> entries() const {
    return array_of(info_.pCommandBufferInfos, info_.commandBufferInfoCount);
  }

  VkSubmitInfo2 info_;
  std::vector<VkCommandBuffer> buffers_;
  std::vector<VkCommandBufferSubmitInfo> all_;
};

/// A submit call with the layer's commands in it. It is registered before the driver gets it, since the work may
/// finish, hang or crash the program before the call returns.
template <class Info>
class WrappedCall {
 public:
  WrappedCall(Device& device, Queue& queue, std::span<const Info> given, VkFence program_fence)
      : fence(program_fence),
        device_(device),
        queue_(queue),
        program_fence_(program_fence),
        wrapping_(device, queue),
        frame_(device.profiler.journal.frame()),
        begin_ns_(wrapping_.submission->submit_ns) {
    batches_.reserve(given.size());
    for (const Info& info : given) {
      const Batch<Info>& batch = batches_.emplace_back(info);
      wrapping_.add_batch(batch.buffers(), batch.room, batch.waits());
      note_frame_boundary(info.pNext, *wrapping_.submission);
    }
    const std::vector<SubmissionBuilder::Insertion> insertions = wrapping_.record();
    Insertions left = insertions;
    for (uint32_t index = 0; index < batches_.size(); ++index) {
      const auto count = static_cast<size_t>(
          std::ranges::upper_bound(left, index, {}, &SubmissionBuilder::Insertion::batch) - left.begin());
      batches_[index].add_to(infos, left.first(count));
      left = left.subspan(count);
    }
  }

  void launch() {
    Profiler& profiler = device_.profiler;
    if (queue_.launched() == 0) ++device_.queues_used;
    // The program may wait for this work through another queue, and say nothing of this one.
    const bool handed_on = device_.queues_used > 1 && std::ranges::any_of(batches_, &Batch<Info>::signals);
    if (fence == VK_NULL_HANDLE && (handed_on || queue_.launched() == 0 || queue_.unfenced() >= kMostUnfenced)) {
      fence = wrapping_.flight.own_fence = queue_.take_fence();
    }
    const uint64_t work = total_of(wrapping_.submission->work);
    results_ = wrapping_.flight.results;
    for (const auto& recording : wrapping_.flight.recordings) {
      for (const HostSignal& signal : recording->signals)
        device_.completion.will_signal(signal, queue_, queue_.launched() + 1);
    }
    const uint64_t serial = queue_.launch(std::move(wrapping_.flight), work > 0);
    launched_ = true;
    if (program_fence_ != VK_NULL_HANDLE) device_.completion.will_signal(program_fence_, queue_, serial);
    bool work_follows = false;
    for (auto batch = batches_.rbegin(); batch != batches_.rend(); ++batch) {
      batch->for_each_timeline_signal([&](VkSemaphore semaphore, uint64_t value) {
        device_.completion.will_signal(semaphore, value, queue_, work_follows ? serial - 1 : serial);
      });
      work_follows |= !batch->buffers().empty();
    }
    if (work > 0) profiler.begin_output();
    if (!profiler.journal.submit(std::move(wrapping_.submission))) profiler.file.add_late(work);
  }

  void finish(VkResult result) {
    Profiler& profiler = device_.profiler;
    // A lost device may have run some of it.
    const bool accepted = result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST;
    if (results_) results_->fate = accepted ? Results::Fate::accepted : Results::Fate::refused;
    if (!launched_) return;
    if (!accepted) {
      queue_.cancel_launch();
      device_.completion.forget(program_fence_);
      ++profiler.counters.failed_submissions;
      return;
    }
    queue_.confirm_launch();
    wrapping_.commit();
    profiler.journal.add_span(trace::HostCall::submit, frame_, begin_ns_);
    if (device_.lost) queue_.abandon(Unavailable::device_lost);
    if (result != VK_SUCCESS) return;
    // The GPU is busy now, so this is the cheapest moment.
    queue_.recycle();
    if (queue_.unfenced() >= kMostUnheardOf) queue_.submit_fence();
  }

  std::vector<Info> infos;
  VkFence fence;

 private:
  Device& device_;
  Queue& queue_;
  VkFence program_fence_;
  SubmissionBuilder wrapping_;
  uint64_t frame_;
  uint64_t begin_ns_;
  std::vector<Batch<Info>> batches_;
  std::shared_ptr<Results> results_;
  bool launched_ = false;
};

struct Submit {
  template <class Next, class Info>
  VkResult operator()(Device& device, Next next, uint32_t count, const Info* infos, VkFence fence) const {
    Queue* queue = device.queues.find(next.handle);
    if (queue == nullptr) return device.check(next(count, infos, fence), Next::kName);
    const std::lock_guard turn(queue->turn);
    std::optional<WrappedCall<Info>> call;
    guarded(device, [&] { call.emplace(device, *queue, array_of(infos, count), fence).launch(); });
    if (!call) return device.check(next(count, infos, fence), Next::kName);
    const VkResult result = next(static_cast<uint32_t>(call->infos.size()), call->infos.data(), call->fence);
    guarded(device, [&] { call->finish(result); });
    return device.check(result, Next::kName);
  }
};

struct Present {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkPresentInfoKHR* info) const {
    EventQueue& journal = device.profiler.journal;
    const uint64_t frame = journal.frame();
    const uint64_t begin_ns = journal.now_ns();
    if (device.profiler.settings.frames.contains(frame)) ++device.profiler.counters.presents;
    guarded(device, [&] {
      std::vector<uint64_t> swapchains;
      for (VkSwapchainKHR one : array_of(info->pSwapchains, info->swapchainCount))
        swapchains.push_back(handle_bits(one));
      journal.present(swapchains);
    });
    const VkResult result = next(info);
    guarded(device, [&] { journal.add_span(trace::HostCall::present, frame, begin_ns); });
    return device.check(result, Next::kName);
  }
};

}  // namespace

Hooks submit_hooks() {
  return {
      WR_HOOK(after, GetDeviceQueue, get_queue),   WR_HOOK(after, GetDeviceQueue2, get_queue2),
      WR_HOOK(around, QueueSubmit, Submit{}),      WR_HOOK_BOTH(around, QueueSubmit2, KHR, Submit{}),
      WR_HOOK(around, QueuePresentKHR, Present{}),
  };
}

}  // namespace wr::layer
