#include "layer/base/handle_map.hpp"

#include <bit>

namespace wr::layer {

uint64_t HandleMap::exchange(uint64_t key, uint64_t value) {
  if (key == 0) return 0;
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  if (value != 0 && 2 * (shard.size + 1) > shard.table().size()) shard.grow();
  if (shard.tables.empty()) return 0;

  const Table slots = shard.table();
  const size_t at = position(slots, key);
  const uint64_t before = slots[at].value;
  ++shard.version;
  if (value != 0) {
    slots[at].value = value;
    slots[at].key = key;
    shard.size += before == 0 ? 1 : 0;
  } else if (before != 0) {
    shard.erase(at);
  }
  ++shard.version;
  return before;
}

uint64_t HandleMap::Shard::find_locked(uint64_t key) const {
  const std::lock_guard lock(mutex);
  return find(key);
}

void HandleMap::Shard::grow() {
  const Table larger = tables.emplace_back(table().empty() ? 16 : 2 * table().size());
  for (const Slot& slot : table()) {
    if (slot.key == 0) continue;
    Slot& moved = larger[position(larger, slot.key)];
    moved.key = slot.key.load();
    moved.value = slot.value.load();
  }
  packed_table = handle_bits(larger.data()) * 64 + static_cast<uint64_t>(std::countr_zero(larger.size()));
}

/// Closes the hole, so that no tombstones gather in a program that creates and destroys for ever.
void HandleMap::Shard::erase(size_t hole) {
  const Table slots = table();
  const size_t mask = slots.size() - 1;
  for (size_t at = (hole + 1) & mask; slots[at].key != 0; at = (at + 1) & mask) {
    if (((at - home(slots, slots[at].key)) & mask) < ((at - hole) & mask)) continue;
    slots[hole].key = slots[at].key.load();
    slots[hole].value = slots[at].value.load();
    hole = at;
  }
  slots[hole].key = 0;
  slots[hole].value = 0;
  --size;
}

std::vector<uint64_t> HandleMap::column(std::atomic<uint64_t> Slot::*field) const {
  std::vector<uint64_t> all;
  for (const Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const Slot& slot : shard.table()) {
      if (slot.value != 0) all.push_back(slot.*field);
    }
  }
  return all;
}

void HandleMap::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
}

void HandleMap::unlock() {
  for (Shard& shard : shards_) shard.mutex.unlock();
}

}  // namespace wr::layer
