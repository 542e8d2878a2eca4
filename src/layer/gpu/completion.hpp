#pragma once

// Learns from the program's own waits and polls which submissions have finished. Any thread may call it.
// It owns only its tables, and never touches the program's fences, semaphores, queries or events.

#include <deque>
#include <unordered_map>

#include "layer/base/handle_map.hpp"
#include "layer/gpu/queue.hpp"

namespace wr::layer {

/// Queries of one pool, or an event, that a command buffer sets. A program may wait for its work through them.
struct HostSignal {
  uint64_t object = 0;
  uint32_t first = 0;
  uint32_t last = 0;
};

class Completion {
 public:
  explicit Completion(const ObjectMap<VkQueue, Queue>& queues) : queues_(queues) {}

  void will_signal(VkFence fence, Queue& queue, uint64_t serial);
  void will_signal(VkSemaphore semaphore, uint64_t value, Queue& queue, uint64_t serial);

  /// These return whether it is one that a submission signals.
  bool signalled(VkFence fence);
  bool reached(VkSemaphore semaphore, uint64_t value);

  void forget(VkFence fence);
  void forget(VkSemaphore semaphore);
  void will_signal(const HostSignal& signal, Queue& queue, uint64_t serial);
  enum class Seen { nothing_new, some_work, all_work };
  /// The program has found these queries or this event set. Later commands of that submission may still be running.
  Seen saw(const HostSignal& signal);
  void forget_signals(uint64_t object);

  bool is_submitted(VkFence fence);
  /// Also polls the layer's own fences, since a wait on one queue may have been a wait for others.
  bool all_work_finished();

 private:
  struct Point {
    Queue* queue;
    uint64_t serial;
    uint64_t value = 0;
  };

  struct PendingSignal {
    HostSignal signal;
    Point point;
  };

  std::optional<Point> find(VkFence fence);

  const ObjectMap<VkQueue, Queue>& queues_;
  std::mutex mutex_;
  std::unordered_map<VkFence, Point> fences_;
  std::unordered_map<VkSemaphore, std::deque<Point>> timelines_;
  std::unordered_map<uint64_t, std::deque<PendingSignal>> signals_;
};

}  // namespace wr::layer
