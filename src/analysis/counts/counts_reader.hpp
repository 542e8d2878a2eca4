#pragma once

// What each work item of a capture with --count executed.

#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>

#include "shader/executed.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

/// Whether work of this kind runs shaders, and so has counts or a reason why not.
inline bool is_countable(trace::WorkKind kind) {
  return kind != trace::WorkKind::transfer && kind != trace::WorkKind::pass && kind != trace::WorkKind::batch;
}

struct ExecutedStage {
  uint32_t index = 0;                       ///< Among its pipeline's stages.
  Unavailable missing = Unavailable::none;  ///< Else all that follows is there.
  std::shared_ptr<const shader::BlockCosts> costs;
  const trace::StageCounts* counts = nullptr;
  shader::Executed executed;
};

struct ExecutedWork {
  Unavailable missing = Unavailable::none;  ///< Why the work, or one of its stages, has no counts.
  shader::Executed executed;                ///< Of the stages that have them.
  std::vector<ExecutedStage> stages;        ///< Empty if the work was not counted at all.
};

/// It is fastest when asked in the order of the work. The capture must outlive it.
class CountsReader {
 public:
  explicit CountsReader(const trace::Capture& capture) : capture_(capture) {}

  /// The stages' `counts` last until the next call. Throws Error on a damaged file.
  ExecutedWork read(const trace::WorkBlock& block, size_t item);

 private:
  using Costs = Measured<std::shared_ptr<const shader::BlockCosts>>;

  const trace::CountedWork* record_of(uint64_t work);
  shader::TexelSizes texel_sizes_of(uint64_t work);
  const Costs& costs_of(uint32_t pipeline, uint32_t stage, uint32_t subgroup_size, const shader::TexelSizes& texels);
  ExecutedStage read_stage(const trace::CountedWork& record, uint32_t pipeline, uint32_t index, uint32_t usual_size);

  const trace::Capture& capture_;
  trace::Keys loaded_;
  std::unordered_map<uint64_t, trace::CountedWork> records_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, shader::TexelSizes>, Costs> costs_;
  std::map<std::array<uint64_t, 3>, shader::TexelSizes> texels_by_set_;  ///< By its index, layout and contents.
};

/// One stage of one pipeline, summed over work items.
struct StageTotal {
  uint32_t pipeline = 0;
  uint32_t stage = 0;  ///< Its index.
  uint64_t calls = 0;  ///< That were counted.
  uint64_t uncounted_calls = 0;
  Unavailable missing = Unavailable::none;  ///< Why the first of those was not.
  /// Those of any one call, which differ from another's only in the bytes of texels.
  std::shared_ptr<const shader::BlockCosts> costs;
  trace::StageCounts counts;
  /// The same counts, apart for calls whose images have other formats.
  std::map<std::shared_ptr<const shader::BlockCosts>, trace::StageCounts> counts_by_costs;

  void add(const ExecutedWork& work);
  // These only if some call was counted.
  shader::Executed executed() const;
  /// One for each of the lines of `costs`.
  std::vector<shader::Executed> by_line() const;
};

/// Every stage that ran in the frames, by pipeline and stage.
std::vector<StageTotal> stage_totals(const trace::Capture& capture, const FrameRange& frames);

}  // namespace wr::analysis
