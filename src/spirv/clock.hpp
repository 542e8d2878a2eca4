#pragma once

// The pass that makes a compute shader time itself. It keeps no state, so any thread may call it.
//
// A dispatch writes a record of slots, each kClockSlotBytes from the last, since stores to one cache line are slow. A
// time is the device's clock as two 32-bit words, the low one first. With g as a group's linear index:
//   - the first invocation of each group with g < kClockEndSlots stores its start in slot g;
//   - every invocation stores its end in slot g % kClockEndSlots, where the last store stays.
// So a dispatch of G groups writes both times in exactly min(G, kClockEndSlots) slots, unless it has a non-zero base.

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "spirv/refusal.hpp"

namespace wr::spirv {

inline constexpr uint32_t kClockSlotBytes = 128;
inline constexpr uint32_t kClockEndSlots = 31;
/// Where the two times lie in a slot.
inline constexpr uint32_t kClockEndOffset = 0;
inline constexpr uint32_t kClockStartOffset = 8;

/// The record starts at byte 0 of a storage buffer at binding 0 of this set.
struct ClockBinding {
  uint32_t set;
};

/// The record's device address, a multiple of 8, is a uvec2 at this offset of the push constants, a multiple of 4.
struct ClockAddress {
  uint32_t push_offset;
};

/// Wraps the compute entry point in a new one of the same name. The result needs the feature shaderDeviceClock, and
/// with ClockAddress also bufferDeviceAddress. Any words are safe to pass, and a valid module gives a valid one.
std::variant<std::vector<uint32_t>, Refusal> add_clock(std::span<const uint32_t> words, std::string_view entry_point,
                                                       std::variant<ClockBinding, ClockAddress> record);

}  // namespace wr::spirv
