#pragma once

// The pass that makes one invocation of a compute shader record what it does. It keeps no state, so any thread may call
// it.
//
// The record is a list of events of kTraceEventWords words. Word 0 of event 0 counts the others, including those that
// found no room. Each other event has kTraceValueWords words of values, and then the index of its site. A site with
// more values takes several events in a row. A number takes one word, or two if it has 64 bits; a narrower one is
// widened.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "spirv/refusal.hpp"

namespace wr::spirv {

inline constexpr uint32_t kTraceEventWords = 8;
inline constexpr uint32_t kTraceValueWords = 4;
inline constexpr uint32_t kTraceSiteWord = 4;

struct TraceOperand {
  uint32_t id = 0;
  std::vector<uint32_t> scalar_types;  ///< Of its numbers, in order.
};

/// An instruction that leaves events when it runs.
struct TraceSite {
  uint32_t word = 0;                   ///< Where it starts in the module as it was given.
  uint32_t subject = 0;                ///< What it computes, stores, returns or branches on. 0 if it only marks a line.
  std::vector<TraceOperand> operands;  ///< The subject, if its type can be recorded, and any indices that name it.
  uint32_t value_words = 0;

  size_t events() const { return value_words == 0 ? 1 : (value_words + kTraceValueWords - 1) / kTraceValueWords; }
};

struct TracedModule {
  std::vector<uint32_t> words;
  std::vector<TraceSite> sites;
};

struct TraceRequest {
  std::array<uint32_t, 3> invocation{};  ///< Its GlobalInvocationId.
  uint32_t set = 0;                      ///< The record is a storage buffer at binding 0 of this set.
  uint32_t events = 0;                   ///< That it has room for, besides event 0, which must start as zero.
};

/// Any words are safe to pass, and a valid module gives a valid one.
std::variant<TracedModule, Refusal> add_trace(std::span<const uint32_t> words, std::string_view entry_point,
                                              const TraceRequest& request);

}  // namespace wr::spirv
