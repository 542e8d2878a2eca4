#pragma once

// One dispatch with all its inputs, in the host's memory.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analysis/replay/results.hpp"
#include "shader/program.hpp"

namespace wr::replay {

/// What a variant can change.
struct Launch {
  std::string spirv;
  trace::Stage stage;
  shader::Extent groups{};
  std::string push_constants;
  std::vector<uint32_t> written_regions;  ///< This and what follows are set by `fit`.
  uint32_t free_set = 0;                  ///< Above all that the shader declares, for a pass's record.
  shader::Extent local_size{};
  uint64_t shared_bytes = 0;
  WR_FIELDS(spirv, stage, groups, push_constants, written_regions, free_set, local_size, shared_bytes)

  /// Throws Unreadable.
  shader::Program program() const { return {std::make_shared<const shader::Module>(spirv), stage}; }
};

/// An output that starts with other contents in one run of each side, so that leaving it alone is not right by chance.
struct AlteredRange {
  uint32_t region = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool is_read = false;  ///< It then gets small floats. Any other has its bits inverted.

  /// Both are the whole region.
  void alter(std::string_view before, char* to) const;
};

struct Kernel {
  analysis::KernelFacts facts;
  trace::Extract extract;  ///< Its launch and its contents' numbers are not used.
  Launch original;
  std::vector<std::string> before;  ///< By region.
  std::vector<std::string> after;   ///< Empty where it is as before.
  std::vector<analysis::OutputView> outputs;
  std::vector<analysis::OutputView> expected;  ///< Those for which `after` is known.
  /// What the original writes and never reads, and then the floats that it writes and left as they were.
  std::vector<AlteredRange> altered;
  std::map<uint32_t, std::vector<size_t>> shapes;  ///< By region, of those that were read from a .npy file.

  std::string_view expected_bytes(size_t region) const {
    return after[region].empty() ? before[region] : after[region];
  }
  /// Fills in `outputs` and `altered`, and fits the original. Throws Error.
  void describe_outputs();
};

/// The extracts that `choices` name by number, pattern or pipeline, or all without any. Throws Error, with the choices,
/// if there are none, or more than one where `only_one` is set.
std::vector<Kernel> load_kernels(const std::string& path, const std::vector<std::string>& choices, bool only_one);

}  // namespace wr::replay
