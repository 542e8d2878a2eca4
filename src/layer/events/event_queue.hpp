#pragma once

// Puts the events of all the program's threads in one order, for the worker to take. Posting wakes nobody, so it costs
// the program no system call. It owns the events that the worker has not taken yet.

#include <atomic>
#include <mutex>
#include <vector>

#include "layer/base/counters.hpp"
#include "layer/events/events.hpp"

namespace wr::layer {

class EventQueue {
 public:
  struct Entry {
    uint64_t order;
    event::Event event;
  };
  struct Taken {
    std::vector<Entry> entries;
    uint64_t end_order = 0;  ///< Every event before this place in the order has now been taken.
    Charge charge;
  };

  explicit EventQueue(Budget& budget);

  /// Host times count from the start of the capture.
  uint64_t now_ns() const;
  uint64_t since_start(uint64_t monotonic_ns) const { return monotonic_ns - start_ns_; }

  /// A place of its own, which is even, and the odd place that follows the newest of those.
  uint64_t next_order() { return order_.fetch_add(2) + 2; }
  uint64_t current_order() const { return order_ + 1; }

  void post(event::Event event);
  /// Lengthens the span to the moment at which it has been posted, as the layer's time.
  void post_until_now(trace::HostSpan span);
  /// These two report what the budget had no room for, so repeats of them take no more memory.
  void lose_work(const event::Gap& gap);
  void lose_descriptors(bool lifetimes);

  Taken take();

  /// What is posted later is dropped. It takes no lock, which in a forked child may be held for ever.
  void close() { closed_ = true; }
  bool closed() const { return closed_; }

 private:
  void push(event::Event event);

  const uint64_t start_ns_;
  std::atomic<bool> closed_ = false;
  std::atomic<uint64_t> order_ = 0;

  alignas(64) std::mutex mutex_;
  Taken waiting_;
  std::optional<event::Gap> gap_;
};

}  // namespace wr::layer
