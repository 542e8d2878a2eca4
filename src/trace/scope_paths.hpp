#pragma once

// The paths of a block's scopes. A block keeps each scope as a name and a link to its parent, since the paths of deep
// scopes together take space that grows with the square of the depth.

#include <string>
#include <vector>

#include "trace/work_block.hpp"

namespace wr::trace {

/// Spells one path at a time, and keeps the part that it shares with the one before.
class ScopePaths {
 public:
  explicit ScopePaths(const std::vector<Scope>& scopes) : scopes_(scopes) {}

  /// The names from the outermost, joined by '/'. The result lasts until the next call.
  const std::string& of(uint32_t scope);

 private:
  struct Step {
    uint32_t scope = 0;
    size_t end = 0;  ///< Of its path.
  };

  const std::vector<Scope>& scopes_;
  std::vector<Step> steps_;
  std::string path_;
};

/// For each scope, the outermost one around it (itself included) that any of the patterns matches, or kNone.
std::vector<uint32_t> outermost_matches(const WorkBlock& block, const std::vector<std::string>& patterns);

/// For each scope, a hash of its path, which is the same in every block.
std::vector<uint64_t> path_hashes(const WorkBlock& block);

}  // namespace wr::trace
