#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "analysis/compare/measure_gate.hpp"

namespace wr::analysis {
namespace {

/// Two checkouts of one project differ in their folders.
using LinePlace = std::pair<std::string_view, int64_t>;

struct SideLine {
  const MeasureLine* line = nullptr;
  double value = 0;
  const SideLine* partner = nullptr;
};

std::map<LinePlace, SideLine> lines_by_place(const std::vector<const MeasureRow*>& rows, double divisor) {
  std::map<LinePlace, SideLine> lines;
  for (const MeasureRow* row : rows) {
    for (const MeasureLine& line : row->lines) {
      SideLine& entry = lines[{std::string_view(line.file).substr(line.file.find_last_of("/\\") + 1), line.line}];
      entry.line = &line;
      entry.value += static_cast<double>(line.value) / divisor;
    }
  }
  return lines;
}

/// The file that `side` has and `other` lacks, if there is exactly one.
std::optional<std::string_view> only_own_file(const std::map<LinePlace, SideLine>& side,
                                              const std::map<LinePlace, SideLine>& other) {
  std::set<std::string_view> files;
  for (const auto& [place, line] : side) files.insert(place.first);
  for (const auto& [place, line] : other) files.erase(place.first);
  return files.size() == 1 ? std::optional(*files.begin()) : std::nullopt;
}

void make_partners(SideLine& base, SideLine& head) {
  base.partner = &head;
  head.partner = &base;
}

}  // namespace

std::vector<LineChange> changed_lines(const std::vector<const MeasureRow*>& base, double base_divisor,
                                      const std::vector<const MeasureRow*>& head, double head_divisor) {
  std::map<LinePlace, SideLine> before = lines_by_place(base, base_divisor);
  std::map<LinePlace, SideLine> after = lines_by_place(head, head_divisor);
  if (before.empty() || after.empty()) return {};
  // A file that only the head has is taken for the renamed one that only the base has.
  const std::optional<std::string_view> old_name = only_own_file(before, after);
  const std::optional<std::string_view> new_name = only_own_file(after, before);
  const auto in_base = [&](std::string_view file) { return old_name && file == new_name ? *old_name : file; };

  std::map<std::string_view, std::deque<SideLine*>> by_text;
  for (auto& [place, entry] : before) {
    if (!entry.line->text.empty()) by_text[entry.line->text].push_back(&entry);
  }
  for (auto& [place, entry] : after) {
    std::deque<SideLine*>& alike = by_text[entry.line->text];
    if (alike.empty()) continue;
    make_partners(*alike.front(), entry);
    alike.pop_front();
  }

  std::vector<LineChange> changes;
  std::map<std::string_view, int64_t> moved_by;  // In each file, of the last line that has a partner.
  for (auto& [place, entry] : after) {
    if (entry.partner != nullptr) {
      moved_by[place.first] = place.second - entry.partner->line->line;
    } else if (const auto edited = before.find({in_base(place.first), place.second - moved_by[place.first]});
               edited != before.end() && edited->second.partner == nullptr) {
      make_partners(edited->second, entry);
    }
    changes.push_back({entry.line, entry.partner != nullptr ? entry.partner->value : 0, entry.value});
  }
  for (const auto& [place, entry] : before) {
    if (entry.partner == nullptr) changes.push_back({entry.line, entry.value, 0});
  }
  constexpr double kRounding = 1e-12;
  std::erase_if(changes,
                [](const LineChange& line) { return std::abs(line.head - line.base) <= kRounding * line.base; });
  std::ranges::stable_sort(changes, {}, [](const LineChange& line) { return line.base - line.head; });
  return changes;
}

}  // namespace wr::analysis
