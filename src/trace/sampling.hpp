#pragma once

// Chooses the frames that --sample instruments.

#include <cstdint>

namespace wr::trace {

/// One frame in each block of `every` is sampled. Its place in the block advances by the golden ratio, which is in step
/// with no period that the program's work could have. `frame` counts from the first recorded one, which is always
/// sampled.
constexpr bool is_sampled(uint64_t frame, uint64_t every) {
  if (every == 1) return true;
  constexpr uint64_t kGoldenFraction = 0x9e3779b97f4a7c15;
  const uint64_t place = frame / every * kGoldenFraction / (UINT64_MAX / every + 1);
  return frame % every == place;
}

}  // namespace wr::trace
