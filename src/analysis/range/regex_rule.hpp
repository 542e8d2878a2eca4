#pragma once

// One --rename rule. It runs on RE2, whose time is linear in the name for each match, whatever the pattern.

#include <memory>
#include <string>

namespace re2 {
class RE2;
}

namespace wr::analysis {

class RegexRule {
 public:
  /// Throws Error if the pattern is malformed, or needs backtracking.
  RegexRule(const std::string& pattern, std::string replacement);

  /// Replaces every match as ECMAScript does. The replacement may hold $1 to $99, $&, $`, $' and $$.
  /// It matches whole characters, so valid UTF-8 stays valid.
  std::string apply(const std::string& name) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
  std::string replacement_;
};

}  // namespace wr::analysis
