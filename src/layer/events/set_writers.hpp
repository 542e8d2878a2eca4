#pragma once

// Remembers which thread last changed each descriptor set, so that a thread that keeps to its own sets writes nothing
// that other threads read. Any thread may use it. It owns a table of fixed size, which forgets sets as it fills.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace wr::layer {

class SetWriters {
 public:
  /// Makes `thread`, which is not 0, the set's writer. Returns false only if it is known to be that already.
  /// `turn` picks which set to forget, and must vary, or two sets would displace each other for ever.
  bool take_over(uint64_t set, uint16_t thread, uint64_t turn) {
    const uint64_t hash = set * kSpread;
    Bucket& bucket = buckets_[hash >> (64 - kBucketBits)];
    const uint32_t tag = static_cast<uint16_t>(hash >> (48 - kBucketBits)) | 1U;
    const uint32_t own = tag << 16 | thread;
    bool is_listed = false;
    bool changed = false;
    // Threads that add one set at the same moment may each take an entry, so every entry is read.
    for (std::atomic<uint32_t>& entry : bucket) {
      const uint32_t held = entry;
      if (held >> 16 != tag) continue;
      is_listed = true;
      if (held == own) continue;
      entry = own;
      changed = true;
    }
    if (is_listed) return changed;
    auto* const free = std::ranges::find(bucket, 0U, [](const auto& entry) { return entry.load(); });
    (free != bucket.end() ? *free : bucket[turn * kSpread >> 62]) = own;
    return true;
  }

 private:
  static constexpr uint64_t kSpread = 0x9e3779b97f4a7c15;
  static constexpr uint32_t kBucketBits = 14;
  /// An entry is 0, or more bits of a set's hash and then its writer.
  using Bucket = std::array<std::atomic<uint32_t>, 4>;

  std::vector<Bucket> buckets_ = std::vector<Bucket>(size_t{1} << kBucketBits);
};

}  // namespace wr::layer
