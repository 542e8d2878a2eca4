#pragma once

// Carries allocations, writes and frees of descriptor sets from the program's threads to the worker, in an order that
// agrees with the program's own and with the EventQueue's. Each thread appends to blocks of its own, without a lock.
// It owns those blocks, and never frees a thread's list of them, which a later thread takes over.

#include <functional>

#include "layer/events/descriptor_writes.hpp"
#include "layer/events/event_queue.hpp"
#include "layer/events/set_writers.hpp"

namespace wr::layer {

/// A change to descriptor sets. The structure that its kind names follows it.
struct DescriptorFact {
  enum class Kind : uint8_t { written, copied, allocated, freed, pool_emptied };
  struct Copied {
    uint64_t source;
    uint32_t source_binding;
    uint32_t source_element;
    uint32_t binding;
    uint32_t element;
    uint32_t count;
  };
  struct Allocated {
    uint64_t pool;
    uint64_t layout;
    uint32_t variable_count;
  };

  uint64_t order;
  uint64_t handle;  ///< Of the set, or of the pool that is emptied.
  uint32_t device;
  uint32_t size : 24;
  Kind kind : 8;

  template <class Body>
  const Body& body() const {
    return *reinterpret_cast<const Body*>(this + 1);
  }
};

class DescriptorLog {
 public:
  DescriptorLog(EventQueue& events, Budget& budget);
  ~DescriptorLog();

  /// `mirror`, if there is one, is called with each fact at once.
  using Reader = std::function<void(const DescriptorFact&)>;
  struct Source {
    uint32_t device;
    Reader mirror;
  };

  void write(const Source& source, uint64_t set, DescriptorUpdate update);
  void copy(const Source& source, const VkCopyDescriptorSet& copy);
  void allocate(const Source& source, uint64_t set, const DescriptorFact::Allocated& allocated);
  void free(const Source& source, uint64_t set);
  void empty_pool(const Source& source, uint64_t pool);

  /// For the worker: takes out, in order, the facts that came before the event of this order.
  void read_before(uint64_t order, const Reader& reader);

 private:
  struct Block;
  struct ThreadBlocks;

  ThreadBlocks& own_blocks();
  ThreadBlocks& adopt_blocks();
  bool extend(ThreadBlocks& own, DescriptorFact::Kind kind);
  uint64_t order_for(const ThreadBlocks& own, uint64_t set, DescriptorFact::Kind kind);
  template <class Fill>
  void append(const Source& source, DescriptorFact::Kind kind, uint64_t handle, size_t body_bytes, const Fill& fill);
  const DescriptorFact* next_of(ThreadBlocks& blocks);

  static thread_local ThreadBlocks* this_threads;

  EventQueue& events_;
  Budget& budget_;
  const size_t block_bytes_;
  std::atomic<ThreadBlocks*> threads_ = nullptr;
  std::atomic<bool> several_threads_ = false;
  SetWriters writers_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> spare_blocks_;
};

}  // namespace wr::layer
