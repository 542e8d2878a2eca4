#include "layer/events/descriptor_log.hpp"

#include <pthread.h>

namespace wr::layer {
namespace {

using Kind = DescriptorFact::Kind;

bool changes_lifetimes(Kind kind) { return kind >= Kind::allocated; }

}  // namespace

struct DescriptorLog::Block {
  std::unique_ptr<std::byte[]> bytes;
  Charge charge;
  std::atomic<size_t> published = 0;
  std::atomic<Block*> next = nullptr;  ///< Once set, nothing more is published here.
};

struct DescriptorLog::ThreadBlocks {
  // For the thread that appends.
  const DescriptorLog* log = nullptr;
  Block* last = nullptr;
  std::byte* cursor = nullptr;
  size_t room = 0;
  size_t written = 0;
  uint16_t id = 0;

  // For the worker.
  alignas(64) Block* first = nullptr;
  size_t read = 0;
  ThreadBlocks* earlier = nullptr;
  std::atomic<bool> has_thread = true;
};

thread_local DescriptorLog::ThreadBlocks* DescriptorLog::this_threads = nullptr;

DescriptorLog::DescriptorLog(EventQueue& events, Budget& budget)
    : events_(events),
      budget_(budget),
      block_bytes_(std::clamp<size_t>(budget.limit() / 1024 / 8 * 8, 512, size_t{32} << 10)) {}

/// Only tests destroy one, after their other threads have ended.
DescriptorLog::~DescriptorLog() {
  this_threads = nullptr;
  for (ThreadBlocks* blocks = threads_; blocks != nullptr; delete std::exchange(blocks, blocks->earlier)) {
    for (Block* block = blocks->first; block != nullptr;) delete std::exchange(block, block->next.load());
  }
}

DescriptorLog::ThreadBlocks& DescriptorLog::adopt_blocks() {
  static const pthread_key_t thread_end = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void*) {
      if (this_threads != nullptr) std::exchange(this_threads, nullptr)->has_thread = false;
    });
    return key;
  }();
  pthread_setspecific(thread_end, this);

  const std::lock_guard lock(mutex_);
  for (ThreadBlocks* blocks = threads_; blocks != nullptr; blocks = blocks->earlier) {
    if (!blocks->has_thread.exchange(true)) return *(this_threads = blocks);
  }
  auto blocks = std::make_unique<ThreadBlocks>();
  blocks->log = this;
  blocks->first = blocks->last = new Block;
  blocks->earlier = threads_;
  blocks->id = blocks->earlier == nullptr ? 1 : blocks->earlier->id + 1;
  several_threads_ = blocks->earlier != nullptr;
  return *(threads_ = this_threads = blocks.release());
}

/// A forked child finds its parent's blocks here.
DescriptorLog::ThreadBlocks& DescriptorLog::own_blocks() {
  ThreadBlocks* const own = this_threads;
  return own != nullptr && own->log == this ? *own : adopt_blocks();
}

bool DescriptorLog::extend(ThreadBlocks& own, Kind kind) {
  std::unique_ptr<Block> block;
  if (const std::lock_guard lock(mutex_); !spare_blocks_.empty()) {
    block = std::move(spare_blocks_.back());
    spare_blocks_.pop_back();
  }
  if (!block) {
    if (!budget_.allows(changes_lifetimes(kind) ? Need::shaders : Need::descriptor_writes, block_bytes_)) return false;
    block = std::make_unique<Block>();
    block->bytes = std::make_unique_for_overwrite<std::byte[]>(block_bytes_);
    block->charge = Charge(budget_, block_bytes_);
  }
  own.cursor = block->bytes.get();
  own.room = block_bytes_;
  own.written = 0;
  Block* const full = std::exchange(own.last, block.release());
  full->next.store(own.last, std::memory_order_release);
  return true;
}

/// Taking a new place in the order writes a word that all threads share, so a fact does that only if it may depend on
/// another thread's fact since the last place: when its set has changed hands, or when it concerns several sets.
uint64_t DescriptorLog::order_for(const ThreadBlocks& own, uint64_t set, Kind kind) {
  const uint64_t current = events_.current_order();
  if (!several_threads_) return current;
  if (kind == Kind::copied || kind == Kind::pool_emptied) return events_.next_order();
  return writers_.take_over(set, own.id, current) ? events_.next_order() : current;
}

template <class Fill>
void DescriptorLog::append(const Source& source, Kind kind, uint64_t handle, size_t body_bytes, const Fill& fill) {
  ThreadBlocks& own = own_blocks();
  const size_t size = sizeof(DescriptorFact) + (body_bytes + 7) / 8 * 8;
  const auto put = [&](std::byte* at) {
    auto* fact =
        new (at) DescriptorFact{order_for(own, handle, kind), handle, source.device, static_cast<uint32_t>(size), kind};
    fill(at + sizeof *fact);
    if (source.mirror) source.mirror(*fact);
  };
  if (size > own.room && !extend(own, kind)) [[unlikely]] {
    if (source.mirror) put(std::vector<std::byte>(size).data());
    return events_.lose_descriptors(changes_lifetimes(kind));
  }
  // The worker read this memory last, on another core.
  for (size_t ahead = 0; ahead < size; ahead += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(handle_bits(own.cursor) + 512 + ahead), 1);
  put(own.cursor);
  own.cursor += size;
  own.room -= size;
  own.last->published.store(own.written += size, std::memory_order_release);
}

void DescriptorLog::write(const Source& source, uint64_t set, DescriptorUpdate update) {
  const auto most = static_cast<uint32_t>((block_bytes_ - sizeof(DescriptorFact) - sizeof(PackedUpdate)) /
                                          sizeof(VkDescriptorBufferInfo));
  for (uint32_t left = update.head.count; left > 0; left -= update.head.count) {
    update.head.count = std::min(left, most);
    append(source, Kind::written, set, sizeof update.head + update.head.data_bytes(), [&update](std::byte* body) {
      new (body) PackedUpdate(update.head);
      update.pack(body + sizeof update.head);
    });
    update.head.element += update.head.count;
    update.data += update.head.count * update.stride;
  }
}

void DescriptorLog::copy(const Source& source, const VkCopyDescriptorSet& copy) {
  append(source, Kind::copied, handle_bits(copy.dstSet), sizeof(DescriptorFact::Copied), [&copy](std::byte* body) {
    new (body) DescriptorFact::Copied{handle_bits(copy.srcSet), copy.srcBinding,      copy.srcArrayElement,
                                      copy.dstBinding,          copy.dstArrayElement, copy.descriptorCount};
  });
}

void DescriptorLog::allocate(const Source& source, uint64_t set, const DescriptorFact::Allocated& allocated) {
  append(source, Kind::allocated, set, sizeof allocated, [&allocated](std::byte* body) { new (body) auto(allocated); });
}

void DescriptorLog::free(const Source& source, uint64_t set) {
  append(source, Kind::freed, set, 0, [](std::byte*) {});
}

void DescriptorLog::empty_pool(const Source& source, uint64_t pool) {
  append(source, Kind::pool_emptied, pool, 0, [](std::byte*) {});
}

const DescriptorFact* DescriptorLog::next_of(ThreadBlocks& blocks) {
  constexpr size_t kSpareBlocksForThread = 32;
  while (true) {
    Block* const next = blocks.first->next.load(std::memory_order_acquire);
    if (blocks.read < blocks.first->published.load(std::memory_order_acquire))
      return reinterpret_cast<const DescriptorFact*>(&blocks.first->bytes[blocks.read]);
    if (next == nullptr) return nullptr;
    std::unique_ptr<Block> used(std::exchange(blocks.first, next));
    blocks.read = 0;
    used->published = 0;
    used->next = nullptr;
    const std::lock_guard lock(mutex_);
    const size_t threads = budget_.allows(Need::spare_memory) ? threads_.load()->id : 1;
    if (used->bytes && spare_blocks_.size() < threads * kSpareBlocksForThread) spare_blocks_.push_back(std::move(used));
  }
}

void DescriptorLog::read_before(uint64_t order, const Reader& reader) {
  while (true) {
    ThreadBlocks* earliest = nullptr;
    uint64_t earliest_order = order;
    uint64_t until = order - 1;
    for (ThreadBlocks* blocks = threads_; blocks != nullptr; blocks = blocks->earlier) {
      const DescriptorFact* fact = next_of(*blocks);
      if (fact == nullptr) continue;
      until = std::min(until, std::max(fact->order, earliest_order));
      if (fact->order >= earliest_order) continue;
      earliest = blocks;
      earliest_order = fact->order;
    }
    if (earliest == nullptr) return;
    for (const DescriptorFact* fact = nullptr; (fact = next_of(*earliest)) != nullptr && fact->order <= until;) {
      earliest->read += fact->size;
      reader(*fact);
    }
  }
}

}  // namespace wr::layer
