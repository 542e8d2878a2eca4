#pragma once

// How far each pattern of --dump and --extract has come, across all devices. Any thread may use it.

#include <array>
#include <atomic>
#include <cstdint>

namespace wr::layer {

struct CopyClaims {
  static constexpr size_t kPatterns = 64;

  std::atomic<uint64_t> taken = 0;  ///< A bit for each pattern that has had its one dispatch.
  /// Matching dispatches that were submitted in the recorded frames.
  std::array<std::atomic<uint64_t>, kPatterns> submitted{};
  /// Matching dispatches in live recordings that have not been submitted yet.
  std::array<std::atomic<uint64_t>, kPatterns> waiting{};
  /// What is held for dispatches that are wanted only if command buffers are reused, or submitted in another order.
  std::atomic<uint64_t> speculative_bytes = 0;
};

}  // namespace wr::layer
