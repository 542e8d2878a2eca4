#include "analysis/compare/compare.hpp"

#include <algorithm>

#include "analysis/compare/view.hpp"

namespace wr::analysis {
namespace {

/// Options that left the compared work alone are no obstacle.
bool affects_work(const std::string& option, const Range& range) {
  if (option == "selectors") return range.total.content.untimed_calls > 0;
  const auto is_indirect = [](const Group& group) {
    return std::ranges::find(group.content.launches, "indirect", &Launches::unit) != group.content.launches.end();
  };
  return option != "indirect" || std::ranges::any_of(range.groups, is_indirect);
}

bool differs_between_runs(const Side& base, const Side& head, uint64_t FrameCounts::*count) {
  const auto differs = [&](const FrameCounts& run) { return run.*count != base.range.runs.front().*count; };
  return std::ranges::any_of(base.range.runs, differs) || std::ranges::any_of(head.range.runs, differs);
}

bool is_only_noisy(const View& view) {
  return !view.nothing_compared && !view.any_row([](const Row& row) {
    return blocks_pass(row.doubt) && row.doubt != Doubt::noise && row.doubt != Doubt::too_few_samples;
  });
}

/// Whether the view might yet reach the verdict.
bool may_become(const View& view, Verdict verdict) {
  if (view.outcome != Verdict::inconclusive) return view.outcome == verdict;
  return is_only_noisy(view) && (verdict == Verdict::pass || view.total_mean.verdict != RowVerdict::faster);
}

void combine(Comparison& result, const View& per_run) {
  const bool open = result.outcome == Verdict::inconclusive && per_run.outcome == Verdict::inconclusive;
  const auto grew = [](const View& view) { return view.total_mean.bounds && view.total_mean.bounds->low > 0; };
  const auto shrank = [](const View& view) { return view.total_mean.bounds && view.total_mean.bounds->high < 0; };
  // Two noisy views whose totals tell different stories are more than noise, which a job may tolerate.
  const bool opposed = grew(result) != grew(per_run) || shrank(result) != shrank(per_run);
  result.frames_differ = result.window_differs || result.outcome != per_run.outcome || (open && opposed);
  result.verdict = result.frames_differ ? Verdict::inconclusive : result.outcome;
  const auto both_may_become = [&](Verdict verdict) {
    return may_become(result, verdict) && may_become(per_run, verdict);
  };
  result.more_runs_may_decide = result.verdict == Verdict::inconclusive && !result.window_differs &&
                                (both_may_become(Verdict::pass) || both_may_become(Verdict::regression));
}

}  // namespace

bool View::any_row(const std::function<bool(const Row&)>& holds) const {
  return holds(total) || holds(total_mean) || std::ranges::any_of(rows, holds);
}

std::string_view name_of(Basis basis) {
  return std::array{"own_frames", "all_frames", "run"}[static_cast<size_t>(basis)];
}

std::string_view name_of(Measure measure) { return measure == Measure::span ? "span" : "duration"; }

std::string_view name_of(Match match) {
  return std::array{"same", "changed", "added", "removed", "ambiguous", "incomplete"}[static_cast<size_t>(match)];
}

std::string_view name_of(RowVerdict verdict) {
  return std::array{"slower", "faster", "unchanged", "undecided"}[static_cast<size_t>(verdict)];
}

std::string_view name_of(Verdict verdict) {
  return std::array{"pass", "regression", "inconclusive"}[static_cast<size_t>(verdict)];
}

std::string_view name_of(Doubt doubt) {
  constexpr std::array kNames{
      "none",         "one_sided",     "not_timed",      "shared_interval",   "instrumentation", "environment",
      "not_measured", "frames_differ", "untracked_work", "timed_differently", "clock_differs",   "overlap_grew",
      "lost_times",   "changed",       "ambiguous",      "nothing_compared",  "too_few_samples", "noise"};
  return kNames[static_cast<size_t>(doubt)];
}

std::vector<Mismatch> find_mismatches(const Side& base, const Side& head) {
  std::vector<Mismatch> mismatches;
  const auto find = [&](Doubt kind, const auto& base_facts, const auto& head_facts) {
    for (const auto& [what, value] : base_facts) {
      const auto other = head_facts.find(what);
      if (other == head_facts.end() || other->second == value) continue;
      if (affects_work(what, base.range) || affects_work(what, head.range)) {
        mismatches.push_back({kind, what, value, other->second});
      }
    }
  };
  find(Doubt::instrumentation, base.conditions.instrumentation, head.conditions.instrumentation);
  find(Doubt::environment, base.conditions.environment, head.conditions.environment);
  return mismatches;
}

Doubt obstacle_among(const std::vector<Mismatch>& mismatches, const Gate& gate) {
  for (const Mismatch& mismatch : mismatches) {
    if (mismatch.kind != Doubt::environment || !gate.allow_environment) return mismatch.kind;
  }
  return Doubt::none;
}

bool window_differs(const Side& base, const Side& head) {
  return (base.range.ends_early() || head.range.ends_early()) &&
         differs_between_runs(base, head, &FrameCounts::unselected);
}

Comparison compare(const Side& base, const Side& head, const Gate& gate) {
  std::vector<Mismatch> mismatches = find_mismatches(base, head);
  const Doubt obstacle = obstacle_among(mismatches, gate);
  Comparison result{compare_view(base, head, gate, gate.per.value_or(Per::frame), obstacle)};
  result.mismatches = std::move(mismatches);
  result.verdict = result.outcome;
  result.more_runs_may_decide = result.outcome == Verdict::inconclusive && is_only_noisy(result);

  if (!gate.per && obstacle == Doubt::none && (base.conditions.frames_inferred || head.conditions.frames_inferred)) {
    result.window_differs = window_differs(base, head);
    if (result.window_differs || differs_between_runs(base, head, &FrameCounts::selected)) {
      combine(result, result.per_run.emplace(compare_view(base, head, gate, Per::run, obstacle)));
    }
  }
  if (!gate.fail_over_pct) result.verdict.reset();
  return result;
}

}  // namespace wr::analysis
