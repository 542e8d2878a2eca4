#pragma once

// The cost of a block, given what is known of the launch beyond the module.

#include <unordered_set>

#include "shader/operations.hpp"
#include "shader/program.hpp"

namespace wr::shader {

/// Follows an image back to its bindings: one, or for a parameter one for each caller. Nothing if `sizes` lacks any.
std::optional<TexelBytes> texel_bytes_of(const Module& module, uint32_t image, const TexelSizes& sizes);

class LaunchCosts {
 public:
  LaunchCosts(const Program& program, const Launch& launch);

  /// As cost_of. Throws Unreadable.
  Measured<Counts> of(std::span<const Instruction> code);
  /// Adds what the blocks so far leave uncertain.
  void qualify(Operations& operations) const;

 private:
  void find_guards();

  const Program& program_;
  const Launch& launch_;
  std::unordered_set<uint32_t> guards_;
  Operations doubts_;
};

}  // namespace wr::shader
