#pragma once

// Turns the timestamps and clock readings of some work into completion intervals and spans.
// It is pure arithmetic, runs on the worker, and owns nothing.

#include <optional>
#include <span>

#include "trace/writer.hpp"

namespace wr::layer {

/// Counts modulo 2^validBits.
class Ticks {
 public:
  explicit Ticks(uint32_t bits) : mask_(bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1) {}

  /// Negative if `to` is the earlier one.
  int64_t from_to(uint64_t from, uint64_t to) const {
    const uint64_t forward = (to - from) & mask_;
    return static_cast<int64_t>(mask_ - forward < mask_ / 64 ? forward | ~mask_ : forward);
  }

  /// The host's clock says how often the counter has wrapped since the anchor.
  double since(uint64_t anchor, uint64_t ticks, double expected) const {
    const uint64_t earliest = static_cast<uint64_t>(static_cast<int64_t>(expected)) - mask_ / 8;
    return static_cast<double>(static_cast<int64_t>(earliest + ((ticks - anchor - earliest) & mask_)));
  }

 private:
  uint64_t mask_;
};

/// A word of a submission's results that holds a time.
struct TimePoint {
  uint32_t word = 0;
  bool is_clock = false;  ///< Such a word is 0 if its dispatch ran no invocation.
};

struct TimedWork {
  TimePoint begin;
  TimePoint end;
  uint32_t span_word = 0;  ///< Its start, and its end follows. 0 if it has none.
};

struct TickRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct Intervals {
  std::vector<trace::Interval> list;
  uint64_t origin = 0;             ///< Where the first gap starts.
  std::optional<TickRange> ticks;  ///< Of this work and the earlier work that it overlaps. Empty if nothing ran.
  uint64_t wrapped = 0;            ///< Dispatches that lost their spans because they ran too long for a narrow clock.
};

/// Returns false if the times can't be true.
bool find_intervals(std::span<const TimedWork> work, std::span<const uint64_t> words, Ticks ticks, double period_ns,
                    const std::optional<TickRange>& earlier, Intervals& found);

}  // namespace wr::layer
