#pragma once

// What lint takes from a capture with --count. That may be the linted capture itself, or another of the same program,
// whose times the counting has not disturbed.

#include "analysis/counts/counts_reader.hpp"
#include "shader/rules.hpp"

namespace wr::analysis {

class LintCounts {
 public:
  /// Both must outlive it. `typical_work` has a work id of `timed` for each of its pipelines that ran.
  LintCounts(const trace::Capture& counted, const trace::Capture& timed,
             const std::map<uint32_t, uint64_t>& typical_work);

  // These take a pipeline of `timed`, and the index of one of its stages.
  /// Of the call that stands for the typical one: the same in number and size. `untracked` if there is none.
  Measured<shader::Executed> typical(uint32_t pipeline, uint32_t stage) const;
  /// Of all calls. Null if none was counted.
  const StageTotal* total(uint32_t pipeline, uint32_t stage) const;

 private:
  std::vector<uint32_t> counted_pipelines_;  ///< By those of `timed`, or kNone.
  std::vector<StageTotal> totals_;
  std::map<uint32_t, ExecutedWork> typical_;
};

/// The rule `divergence`. Throws Unreadable.
std::optional<shader::Finding> check_divergence(const shader::Module& module, const StageTotal& total,
                                                const shader::Thresholds& thresholds);

}  // namespace wr::analysis
