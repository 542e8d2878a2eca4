#include "layer/gpu/completion.hpp"

namespace wr::layer {

void Completion::will_signal(VkFence fence, Queue& queue, uint64_t serial) {
  const std::lock_guard lock(mutex_);
  fences_[fence] = {&queue, serial};
}

void Completion::will_signal(VkSemaphore semaphore, uint64_t value, Queue& queue, uint64_t serial) {
  const std::lock_guard lock(mutex_);
  std::deque<Point>& points = timelines_[semaphore];
  while (!points.empty() && points.front().serial <= points.front().queue->finished()) points.pop_front();
  points.push_back({&queue, serial, value});
}

std::optional<Completion::Point> Completion::find(VkFence fence) {
  const std::lock_guard lock(mutex_);
  const auto found = fences_.find(fence);
  return found == fences_.end() ? std::nullopt : std::optional(found->second);
}

void Completion::will_signal(const HostSignal& signal, Queue& queue, uint64_t serial) {
  // Far more than a program has frames in flight.
  constexpr size_t kMostPending = 64;
  const std::lock_guard lock(mutex_);
  std::deque<PendingSignal>& pending = signals_[signal.object];
  if (pending.size() == kMostPending) pending.pop_front();
  pending.push_back({signal, {&queue, serial}});
}

Completion::Seen Completion::saw(const HostSignal& signal) {
  std::optional<Point> latest;
  {
    const std::lock_guard lock(mutex_);
    const auto found = signals_.find(signal.object);
    if (found == signals_.end()) return Seen::nothing_new;
    std::erase_if(found->second, [&](const PendingSignal& pending) {
      const bool overlaps = pending.signal.first <= signal.last && signal.first <= pending.signal.last;
      if (overlaps) latest = pending.point;
      return overlaps;
    });
  }
  if (!latest || latest->serial <= latest->queue->awaited()) return Seen::nothing_new;
  for (Queue* queue : queues_.all()) {
    const bool reached = queue == latest->queue && latest->serial >= queue->last_work();
    if (!reached && !queue->work_finished()) return Seen::some_work;
  }
  return Seen::all_work;
}

void Completion::forget_signals(uint64_t object) {
  const std::lock_guard lock(mutex_);
  signals_.erase(object);
}

bool Completion::is_submitted(VkFence fence) { return find(fence).has_value(); }

bool Completion::signalled(VkFence fence) {
  const std::optional<Point> point = find(fence);
  if (point) point->queue->finish_through(point->serial, Queue::Proof::fence);
  return point.has_value();
}

bool Completion::reached(VkSemaphore semaphore, uint64_t value) {
  const std::lock_guard lock(mutex_);
  const auto found = timelines_.find(semaphore);
  if (found == timelines_.end()) return false;
  for (std::deque<Point>& points = found->second; !points.empty() && points.front().value <= value;
       points.pop_front()) {
    points.front().queue->finish_through(points.front().serial, Queue::Proof::semaphore);
  }
  return true;
}

void Completion::forget(VkFence fence) {
  const std::lock_guard lock(mutex_);
  fences_.erase(fence);
}

void Completion::forget(VkSemaphore semaphore) {
  const std::lock_guard lock(mutex_);
  timelines_.erase(semaphore);
}

bool Completion::all_work_finished() {
  bool finished = true;
  for (Queue* queue : queues_.all()) finished &= queue->work_finished();
  return finished;
}

}  // namespace wr::layer
