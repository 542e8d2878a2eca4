#include "trace/scope_paths.hpp"

#include <algorithm>
#include <array>

#include "trace/container.hpp"

namespace wr::trace {

const std::string& ScopePaths::of(uint32_t scope) {
  // A parent has a lower index than its children, so both chains descend until they meet.
  std::vector<uint32_t> missing;
  for (; scope != kNone; scope = scopes_[scope].parent) {
    while (!steps_.empty() && steps_.back().scope > scope) steps_.pop_back();
    if (!steps_.empty() && steps_.back().scope == scope) break;
    missing.push_back(scope);
  }
  if (scope == kNone) steps_.clear();
  path_.resize(steps_.empty() ? 0 : steps_.back().end);
  for (; !missing.empty(); missing.pop_back()) {
    path_.append(steps_.empty() ? "" : "/").append(scopes_[missing.back()].name);
    steps_.push_back({missing.back(), path_.size()});
  }
  return path_;
}

std::vector<uint32_t> outermost_matches(const WorkBlock& block, const std::vector<std::string>& patterns) {
  std::vector<uint32_t> outermost(block.scopes.size(), kNone);
  ScopePaths paths(block.scopes);
  for (uint32_t index = 0; index < outermost.size(); ++index) {
    const Scope& scope = block.scopes[index];
    const auto is_match = [&](const std::string& text) { return matches_scope(text, scope.name, paths.of(index)); };
    if (scope.parent != kNone) outermost[index] = outermost[scope.parent];
    if (outermost[index] == kNone && std::ranges::any_of(patterns, is_match)) outermost[index] = index;
  }
  return outermost;
}

std::vector<uint64_t> path_hashes(const WorkBlock& block) {
  std::vector<uint64_t> hashes;
  hashes.reserve(block.scopes.size());
  for (const Scope& scope : block.scopes) {
    const std::array<uint64_t, 2> link{scope.parent == kNone ? 0 : hashes[scope.parent], checksum(scope.name)};
    hashes.push_back(checksum(bytes_of(link)));
  }
  return hashes;
}

}  // namespace wr::trace
