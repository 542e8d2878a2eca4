#pragma once

// Turns how often each basic block ran into instructions, flops and bytes, by the costs that lint uses.

#include <algorithm>
#include <string>
#include <vector>

#include "shader/operations.hpp"
#include "shader/program.hpp"
#include "trace/counts.hpp"

namespace wr::shader {

/// Sums over invocations.
struct Executed {
  uint64_t invocations = 0;
  uint64_t instructions = 0;
  Counts counts;
  Unavailable no_counts = Unavailable::none;  ///< Why `counts` leave out an instruction that ran.
  bool too_large = false;                     ///< Some sum is past 2^63, and none is to be used.
  bool reads_unsized = false;                 ///< If so, the bytes read are not known. `writes_unsized` is alike.
  bool writes_unsized = false;
  // Of the instructions whose subgroups were counted: how many lanes ran them, and how many could have.
  double used_lanes = 0;
  double issued_lanes = 0;

  void add(const Executed& more);
  /// From 0 to 1.
  Measured<double> active_lanes() const;
  /// The bytes that it moved to and from buffers and images, without the unsized texels.
  Measured<uint64_t> traffic() const;
};

struct CodeLine {
  std::string file;
  uint32_t line = 0;  ///< 0 for code that has none.
  std::string text;   ///< Empty if the module does not hold its source.

  std::string trimmed_text() const { return text.substr(std::min(text.find_first_not_of(" \t"), text.size())); }
};

/// What one run of each block of a stage costs. It does not need the module once it is made.
class BlockCosts {
 public:
  /// The subgroup's size shares out cooperative matrices. Throws Unreadable.
  BlockCosts(const Program& program, uint32_t subgroup_size, const TexelSizes& texels);

  // `blocks` go up by label, as in a StageCounts. Each throws Unreadable at a label that the stage does not have.
  Executed total(const trace::StageCounts& counts) const;
  /// One for each of `lines`.
  std::vector<Executed> by_line(const trace::StageCounts& counts) const;
  /// In the order of `counts.blocks`.
  std::vector<Executed> by_block(const trace::StageCounts& counts) const;
  /// The share of a subgroup's lanes that begin the shader. 1 if subgroups were not counted.
  double starting_lanes(const trace::StageCounts& counts) const;

  /// Those that have live code, by file and line.
  const std::vector<CodeLine>& lines() const { return lines_; }
  bool has_lines() const;
  /// If not, its costs are the same whatever is bound.
  bool accesses_texels() const { return accesses_texels_; }
  /// See LiveCode.
  bool may_vary() const { return may_vary_; }

 private:
  struct Block {
    uint32_t label = 0;
    Executed once;
    std::vector<std::pair<size_t, Executed>> lines;  ///< By position in `lines_`.
  };

  const Block& block(uint32_t label) const;

  std::vector<Block> blocks_;  ///< By label.
  std::vector<CodeLine> lines_;
  uint32_t first_label_ = 0;
  bool accesses_texels_ = false;
  bool may_vary_ = false;
};

/// Adds the blocks of one more dispatch or draw of the same stage. Returns false if a sum is past 2^64.
bool add_block_counts(trace::StageCounts& sum, const trace::StageCounts& more);

}  // namespace wr::shader
