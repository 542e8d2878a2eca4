#pragma once

// What --count brought back: how often each basic block of a work item's shaders ran.

#include <cstdint>
#include <vector>

#include "trace/container.hpp"
#include "trace/measured.hpp"

namespace wr::trace {

struct BlockCount {
  /// The id of its OpLabel in the program's own module. What follows a call that may end the invocation is a block of
  /// its own, with the call's id.
  uint32_t label = 0;
  uint64_t invocations = 0;
  uint64_t subgroups = 0;  ///< 0 if they were not counted.
  WR_FIELDS(label, invocations, subgroups)
};

struct StageCounts {
  uint32_t stage = 0;  ///< VkShaderStageFlagBits.
  Unavailable missing = Unavailable::none;
  uint32_t subgroup_size = 0;      ///< As the shader saw it. 0 if no subgroup was counted.
  std::vector<BlockCount> blocks;  ///< Those that ran, by label.
  WR_FIELDS(stage, missing, subgroup_size, blocks)
};

/// For one dispatch or draw. Its key is its work id.
struct CountedWork {
  static constexpr ChunkKind kChunk = ChunkKind::counts;

  uint64_t work = 0;
  Unavailable missing = Unavailable::none;
  std::vector<StageCounts> stages;
  WR_FIELDS(work, missing, stages)
};

}  // namespace wr::trace
