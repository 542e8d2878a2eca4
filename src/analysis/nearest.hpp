#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace wr::analysis {

/// The first distinct names that were met, to suggest near ones. It keeps a bounded number of bytes.
class Suggestions {
 public:
  void add(const std::string& name);
  std::vector<std::string> names() const { return {names_.begin(), names_.end()}; }

 private:
  std::set<std::string> names_;
  size_t bytes_ = 0;
};

/// The distinct names most like the wanted one, nearest first, however far they are. Case and glob stars count little.
std::vector<std::string> nearest_names(std::string_view wanted, const std::vector<std::string>& names,
                                       size_t limit = 3);

/// Whether a slip of the fingers could make one of the other.
bool is_likely_typo(std::string_view typed, std::string_view name);

/// "nearest: 'blur', 'blit'", or "there are none".
std::string describe_nearest(std::string_view wanted, const std::vector<std::string>& names);

}  // namespace wr::analysis
