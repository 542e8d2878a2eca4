#pragma once

// Knows whether submitted work waits for a timeline value that nothing has been asked to signal yet. Until then the
// host may still write what that work reads. Any thread may use it, and it owns only its table.

#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>

namespace wr::layer {

class TimelineWaits {
 public:
  void add(VkSemaphore semaphore, uint64_t value) {
    const std::lock_guard lock(mutex_);
    timelines_[semaphore] = {value};
  }
  void remove(VkSemaphore semaphore) {
    const std::lock_guard lock(mutex_);
    if (const auto node = timelines_.extract(semaphore)) open_ -= node.mapped().is_open() ? 1 : 0;
  }

  // These pass over a semaphore that was not added.
  void wait(VkSemaphore semaphore, uint64_t value) { raise(semaphore, &Timeline::awaited, value); }
  void signal(VkSemaphore semaphore, uint64_t value) { raise(semaphore, &Timeline::signalled, value); }

  bool any_open() const { return open_ > 0; }

 private:
  struct Timeline {
    uint64_t signalled = 0;
    uint64_t awaited = 0;

    bool is_open() const { return awaited > signalled; }
  };

  void raise(VkSemaphore semaphore, uint64_t Timeline::*field, uint64_t value) {
    const std::lock_guard lock(mutex_);
    const auto found = timelines_.find(semaphore);
    if (found == timelines_.end()) return;
    Timeline& timeline = found->second;
    const bool was_open = timeline.is_open();
    timeline.*field = std::max(timeline.*field, value);
    open_ += int{timeline.is_open()} - int{was_open};
  }

  std::mutex mutex_;
  std::unordered_map<VkSemaphore, Timeline> timelines_;
  std::atomic<int> open_ = 0;
};

}  // namespace wr::layer
