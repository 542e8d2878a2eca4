#include "analysis/compare/overlap.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

namespace wr::analysis {
namespace {

constexpr double kMaxClockedShareGap = 0.02;

/// Nothing if the groups have no timed dispatch.
std::optional<double> clocked_share(const std::vector<const Group*>& groups) {
  double clocked = 0;
  double all = 0;
  for (const Group* group : groups) {
    clocked += static_cast<double>(group->clocked_calls);
    all += static_cast<double>(group->clocked_calls + group->unclocked_calls);
  }
  return all > 0 ? std::optional(clocked / all) : std::nullopt;
}

std::string timing_phrase(double clocked_share) {
  if (clocked_share == 0) return "timestamps";
  return clocked_share == 1 ? "the clock" : fmt::format("the clock in {:.0f}% of calls", 100 * clocked_share);
}

bool has_spans_on_both_sides(const Pair& pair) {
  return pair.base.size() == 1 && pair.head.size() == 1 && pair.base.front()->running && pair.head.front()->running;
}

}  // namespace

std::optional<std::string> clock_change(const Pair& pair) {
  const std::optional<double> base = clocked_share(pair.base);
  const std::optional<double> head = clocked_share(pair.head);
  if (!base || !head || std::abs(*base - *head) <= kMaxClockedShareGap) return std::nullopt;
  return fmt::format("timed by {} → {}", timing_phrase(*base), timing_phrase(*head));
}

int64_t overlap_lost_ns(const Pair& pair) {
  if (!has_spans_on_both_sides(pair)) return 0;
  const auto beyond_span = [](const Group& group) {
    return static_cast<double>(group.statistics->metrics[Metric::median] - group.running->metrics[Metric::median]);
  };
  return std::llround(std::clamp(beyond_span(*pair.head.front()) - beyond_span(*pair.base.front()), -0x1p62, 0x1p62));
}

bool is_mostly_hidden(const Pair& pair) {
  const auto is_hidden = [](const Group& group) { return group.statistics->total_ns < group.running->total_ns / 2; };
  return has_spans_on_both_sides(pair) && is_hidden(*pair.base.front()) && is_hidden(*pair.head.front());
}

}  // namespace wr::analysis
