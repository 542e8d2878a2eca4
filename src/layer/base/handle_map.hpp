#pragma once

// Tables from Vulkan handles to the layer's records. Any thread may use them. An ObjectMap owns its objects.

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace wr::layer {

template <class Handle>
uint64_t handle_bits(Handle handle) {
  return reinterpret_cast<uint64_t>(handle);
}

/// For tables whose size is a power of two, since handles are often aligned addresses.
struct HandleHash {
  size_t operator()(uint64_t handle) const { return handle * 0x9e3779b97f4a7c15 >> 28; }
};

/// Maps handles to non-zero words. A lookup takes no lock and writes nothing, so recording threads never meet in it.
/// It checks a version instead, and takes the lock only if it ran into a change.
class HandleMap {
 public:
  /// 0 if it is absent.
  uint64_t find(uint64_t key) const {
    const Shard& shard = shard_of(key);
    const uint64_t version = shard.version.load(std::memory_order_acquire);
    const uint64_t value = shard.find(key);
    const bool undisturbed = version % 2 == 0 && shard.version.load(std::memory_order_acquire) == version;
    return undisturbed ? value : shard.find_locked(key);
  }

  /// Returns the value before. A value of 0 erases.
  uint64_t exchange(uint64_t key, uint64_t value);
  std::vector<uint64_t> keys() const { return column(&Slot::key); }
  std::vector<uint64_t> values() const { return column(&Slot::value); }

  /// Around a fork, so that the child inherits no half-made change.
  void lock();
  void unlock();

 private:
  struct Slot {
    std::atomic<uint64_t> key = 0;
    std::atomic<uint64_t> value = 0;
  };
  using Table = std::span<Slot>;

  struct alignas(64) Shard {
    std::atomic<uint64_t> version = 0;
    /// Its address times 64, plus the logarithm of its size: one word, so that a lookup touches only two cache lines.
    std::atomic<uint64_t> packed_table = 0;
    mutable std::mutex mutex;
    size_t size = 0;
    std::vector<std::vector<Slot>> tables;  ///< A reader may still be in an outgrown one.

    Table table() const {
      const uint64_t packed = packed_table.load(std::memory_order_acquire);
      return {reinterpret_cast<Slot*>(packed / 64), packed == 0 ? 0 : size_t{1} << packed % 64};
    }
    uint64_t find(uint64_t key) const {
      const Table slots = table();
      return slots.empty() ? 0 : slots[position(slots, key)].value.load(std::memory_order_acquire);
    }
    uint64_t find_locked(uint64_t key) const;
    void grow();
    void erase(size_t hole);
  };

  std::vector<uint64_t> column(std::atomic<uint64_t> Slot::*field) const;
  static uint64_t spread(uint64_t key) { return key * 0x9e3779b97f4a7c15; }
  static size_t home(Table slots, uint64_t key) { return (spread(key) >> 28) & (slots.size() - 1); }
  /// Of the key, or of the free slot where it belongs.
  static size_t position(Table slots, uint64_t key) {
    size_t at = home(slots, key);
    for (uint64_t held = 0; (held = slots[at].key.load(std::memory_order_acquire)) != 0 && held != key;) {
      at = (at + 1) & (slots.size() - 1);
    }
    return at;
  }
  Shard& shard_of(uint64_t key) const { return shards_[spread(key) >> 61]; }

  mutable std::array<Shard, 8> shards_;
};

/// Owns an object for each handle. Vulkan forbids using a handle while it is destroyed, so a pointer stays good.
template <class Handle, class T>
class ObjectMap {
 public:
  ObjectMap() = default;
  ObjectMap(const ObjectMap&) = delete;
  ObjectMap& operator=(const ObjectMap&) = delete;
  ~ObjectMap() {
    for (T* object : all()) delete object;
  }

  T* find(Handle handle) const { return reinterpret_cast<T*>(map_.find(handle_bits(handle))); }
  /// Returns the object that the handle had before.
  std::unique_ptr<T> put(Handle handle, std::unique_ptr<T> object) {
    if (handle_bits(handle) == 0) return nullptr;
    const uint64_t before = map_.exchange(handle_bits(handle), handle_bits(object.get()));
    [[maybe_unused]] const T* const owned_by_map = object.release();
    return std::unique_ptr<T>(reinterpret_cast<T*>(before));
  }
  std::unique_ptr<T> take(Handle handle) { return put(handle, nullptr); }
  void clear() {
    for (const uint64_t key : map_.keys()) take(reinterpret_cast<Handle>(key));
  }

  std::vector<T*> all() const {
    std::vector<T*> objects;
    for (const uint64_t value : map_.values()) objects.push_back(reinterpret_cast<T*>(value));
    return objects;
  }

  void lock() { map_.lock(); }
  void unlock() { map_.unlock(); }

 private:
  HandleMap map_;
};

}  // namespace wr::layer
