#include "analysis/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace wr::analysis {
namespace {

/// Bounds the quadratic distance.
constexpr size_t kComparedLength = 128;
constexpr size_t kMostSuggestions = 10'000;
constexpr size_t kMostSuggestionBytes = size_t{2} << 20;
/// Nobody types a longer one.
constexpr size_t kLongestSuggestion = 1024;

std::string folded(std::string_view name) {
  std::string text;
  for (const char c : name.substr(0, kComparedLength)) {
    if (c != '*') text += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return text;
}

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

void Suggestions::add(const std::string& name) {
  if (name.size() > kLongestSuggestion || names_.size() >= kMostSuggestions || bytes_ >= kMostSuggestionBytes) return;
  if (names_.insert(name).second) bytes_ += name.size();
}

std::vector<std::string> nearest_names(std::string_view wanted, const std::vector<std::string>& names, size_t limit) {
  const std::string target = folded(wanted);
  std::set<std::tuple<bool, size_t, std::string_view>> best;
  for (const std::string& name : names) {
    const std::string candidate = folded(name);
    best.emplace(candidate.find(target) == std::string::npos, edit_distance(target, candidate), name);
    if (best.size() > limit) best.erase(std::prev(best.end()));
  }
  std::vector<std::string> nearest;
  nearest.reserve(best.size());
  for (const auto& entry : best) nearest.emplace_back(std::get<std::string_view>(entry));
  return nearest;
}

bool is_likely_typo(std::string_view typed, std::string_view name) {
  return (typed.size() > 3 && name.starts_with(typed)) ||
         edit_distance(folded(typed), folded(name)) <= std::clamp<size_t>(name.size() / 3, 1, 2);
}

std::string describe_nearest(std::string_view wanted, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : nearest_names(wanted, names)) {
    text.append(text.empty() ? "nearest: '" : ", '").append(name).append("'");
  }
  return text.empty() ? "there are none" : text;
}

}  // namespace wr::analysis
