#pragma once

// The pass that makes a shader count how often each of its basic blocks runs. It keeps no state, so any thread may
// call it.
//
// The record is an array of 64-bit words, which must be zero before the work begins. Each counter is a pair of them:
// how many invocations ran its block, and how many subgroups. An invocation counts in registers, and its subgroup adds
// the sums to the record as it ends.

#include <optional>

#include "spirv/clock.hpp"

namespace wr::spirv {

inline constexpr uint32_t kMaxCounters = 4096;

using RecordPlace = std::variant<ClockBinding, ClockAddress>;

struct CountOptions {
  uint32_t stage = 0;  ///< VkShaderStageFlagBits: compute, vertex, fragment, task or mesh.
  RecordPlace record;
  /// Whether the stage has basic, vote, arithmetic and ballot operations. Without them no subgroup is counted.
  bool subgroups = false;
  /// The stages of a pipeline share one record, in which each has every `stride`th counter from its `slot` on.
  uint32_t slot = 0;
  uint32_t stride = 1;
  /// False if the pipeline's state, such as alpha to coverage, may need a fragment's tests to follow its shader.
  bool may_test_early = false;
  /// A shader with more counters keeps them in an array, which takes longer to sum and far less time to compile.
  uint32_t most_in_registers = kMaxCounters;
  /// Finds a subgroup's first invocation by a broadcast of its index, for a driver on which that is cheaper than
  /// electing.
  bool avoids_elect = false;
};

struct BlockRuns {
  uint32_t label = 0;  ///< The id of its OpLabel, or of the call after which the rest of a block is counted anew.
  uint64_t invocations = 0;
  uint64_t subgroups = 0;  ///< 0 if they were not counted.
};

struct ShaderRuns {
  uint32_t subgroup_size = 0;     ///< 0 if no subgroup was counted.
  std::vector<BlockRuns> blocks;  ///< Those that ran, by label.
};

/// How to read the record of one rewritten shader.
struct CountLayout {
  struct Block {
    uint32_t label = 0;
    uint32_t counter = 0;         ///< 0, which is no block's, if it has none.
    std::vector<uint32_t> terms;  ///< Then, the earlier blocks whose runs add up to its own.
    bool has_subgroups = false;
  };

  std::vector<Block> blocks;  ///< The entry point's first block first.
  uint32_t counters = 1;
  uint32_t slot = 0;
  uint32_t stride = 1;

  size_t word_of(uint32_t counter) const { return 2 * (size_t{counter} * stride + slot); }
  size_t record_words() const { return word_of(counters - 1) + 2; }
  /// Nothing if a count is incomplete: one invocation ran a block 2^31 times, or the driver cut a loop short.
  std::optional<ShaderRuns> read(std::span<const uint64_t> record) const;
};

struct CountingShader {
  std::vector<uint32_t> words;  ///< It has only that entry point.
  CountLayout layout;
};

/// Vertex and fragment shaders need the features for stores and atomics in their stages, and ClockAddress needs
/// bufferDeviceAddress. Any words are safe to pass, and a valid module gives a valid one.
std::variant<CountingShader, Refusal> add_counts(std::span<const uint32_t> words, std::string_view entry_point,
                                                 const CountOptions& options);

}  // namespace wr::spirv
