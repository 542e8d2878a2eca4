#pragma once

// Decides where the layer's own command buffers go in one submit call, and what each of them does.
// It is a pure function of facts about the call, runs on the submitting thread, and owns nothing.

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

namespace wr::layer {

/// Where a VkSubmitInfo can take command buffers of the layer's.
enum class Room : uint8_t { anywhere, only_before, nowhere };

struct SubmitInfoFacts {
  uint32_t command_buffers = 0;
  Room room = Room::anywhere;
  bool waits = false;  ///< For a semaphore.
};

/// Of one run of a primary command buffer. They are listed in the order in which they run.
struct PrimaryFacts {
  uint32_t info = 0;
  uint32_t position = 0;  ///< In that VkSubmitInfo.
  bool has_timed_work = false;
  bool needs_enclosing = false;          ///< Some of that has no timestamps of its own.
  std::optional<bool> leaves_suspended;  ///< Empty if it has no pass.
  const void* slots = nullptr;           ///< If set, two runs with the same value write the same query slots.
};

/// A run of the primaries, by their place in the list of facts.
struct Primaries {
  size_t first = 0;
  size_t end = 0;
  bool operator==(const Primaries&) const = default;
};

/// One command buffer of the layer's. It does these things in this order.
struct InjectionPoint {
  uint32_t info = 0;
  uint32_t position = 0;         ///< It goes before the program's command buffer of this position.
  std::optional<size_t> closes;  ///< The primary whose interval its first timestamp ends.
  Primaries copies;
  Primaries resets;
  std::optional<size_t> opens;
  bool operator==(const InjectionPoint&) const = default;
};

struct SubmitPlan {
  std::pmr::vector<InjectionPoint> points;  ///< In the order in which they run.
  std::pmr::vector<size_t> cuts;            ///< The primaries into which no earlier interval may go on.
};

/// `times_whole_infos` puts timestamps around each VkSubmitInfo, and otherwise they go around single primaries.
SubmitPlan plan_submit(std::span<const SubmitInfoFacts> infos, std::span<const PrimaryFacts> primaries,
                       bool times_whole_infos, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

}  // namespace wr::layer
