#include "report/range/reasons.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Doubt;

constexpr size_t kMaxNamed = 4;

Reason explain(const analysis::Mismatch& mismatch) {
  const std::string message =
      fmt::format("base and head differ in {}: {} → {}", mismatch.what, mismatch.base, mismatch.head);
  if (mismatch.kind == Doubt::environment) {
    return {mismatch.kind, message, "measure both on one machine, or pass --allow-environment"};
  }
  if (mismatch.what == "timing") {
    return {mismatch.kind, message,
            fmt::format("capture head with --timing {}, as base was captured, or make base again", mismatch.base)};
  }
  const bool selectors = mismatch.what == "selectors";
  return {mismatch.kind, message,
          std::string("capture both with the same options") +
              (selectors ? ", or select what both timed with --scope or --pipeline" : "")};
}

Reason explain(Doubt doubt, const std::string& rows, std::optional<uint64_t> steady_frame, double noise_pct) {
  const std::string warm_up =
      steady_frame ? fmt::format("leave out the warm-up with --frames {}.. (a baseline must be made with it), or ",
                                 *steady_frame)
                   : "";
  switch (doubt) {
    case Doubt::timed_differently:
      return {doubt, "the sides timed different parts of " + rows, "select what both timed with --scope or --pipeline"};
    case Doubt::clock_differs:
      return {doubt, "the clock timed one side and timestamps the other in " + rows,
              "capture both with --timing work; 'wr-inspect summary' says why a dispatch got timestamps"};
    case Doubt::overlap_grew:
      return {doubt, "the total gained by more overlap, which may be all that lengthened the spans of " + rows,
              "capture both with --timing isolated, which times each kernel alone"};
    case Doubt::lost_times:
      return {doubt, "times were lost in over 5% of the frames, or a run was cut short, in " + rows,
              "see 'wr-inspect summary' for the cause; a larger --budget cures most, and a sum per run needs runs that "
              "end"};
    case Doubt::changed:
      return {doubt, "the work itself changed in " + rows, "pass --allow-changed to judge its time all the same"};
    case Doubt::ambiguous:
      return {doubt, "several changed pipelines can't be told apart in " + rows,
              "give each its own debug name, or pass --allow-changed to compare their sums"};
    case Doubt::too_few_samples:
      return {doubt, "there are too few samples of " + rows,
              "give each side three runs, or ten frames with that work; leave out start-up work with --frames 1..; or "
              "judge one long frame with --per run"};
    case Doubt::noise:
      return {doubt, "too much noise hides whether the threshold is kept in " + rows,
              fmt::format("{}take more runs with wr-bench --runs, or raise --min-delta or --fail-over, which these "
                          "runs would pass at {}%",
                          warm_up, noise_pct)};
    default:
      return {doubt, "nothing was compared: the sides have no timed work in common",
              "check the selectors of the captures, and match names that differ with --rename"};
  }
}

std::string frames_in_a_run(const analysis::Range& range) {
  const auto [least, most] = std::ranges::minmax(
      range.runs, {}, [](const analysis::FrameCounts& run) { return run.selected + run.unselected; });
  const std::string text = std::to_string(least.selected + least.unselected);
  const uint64_t largest = most.selected + most.unselected;
  return largest == least.selected + least.unselected ? text : fmt::format("{} to {}", text, largest);
}

std::string outcome_of(const analysis::View& view) {
  const analysis::Row& total = view.total_mean;
  std::string text = fmt::format("{} per {}", name_of(view.outcome), name_of(view.per));
  if (!total.delta_ns || total.base_ns == 0) return text;
  return fmt::format("{} (total {:+.1f}%)", text,
                     100 * static_cast<double>(*total.delta_ns) / static_cast<double>(*total.base_ns));
}

Reason explain_frames(const analysis::Comparison& comparison, const analysis::Side& base, const analysis::Side& head) {
  const std::string counts = fmt::format("the frames are inferred, and a run has {} in base and {} in head",
                                         frames_in_a_run(base.range), frames_in_a_run(head.range));
  const char* same_frames = "--per frame if each frame does the same job";
  if (comparison.window_differs) {
    return {Doubt::frames_differ, counts + ", so --frames selects a different part of each",
            fmt::format("leave the end of --frames open, or pass {}", same_frames)};
  }
  return {Doubt::frames_differ,
          fmt::format("{}: {}, but {}", counts, outcome_of(comparison), outcome_of(*comparison.per_run)),
          fmt::format("pass --per run if each run does the same job, or {}", same_frames)};
}

/// `rows` are those with calls that have no time.
Reason explain_untracked(const analysis::Side& base, const analysis::Side& head, const std::vector<std::string>& rows) {
  std::vector<std::string> causes;
  std::vector<std::string> cures;
  for (const auto& [name, side] : {std::pair("base", &base), std::pair("head", &head)}) {
    const std::set<std::string>& extensions = side->conditions.untracked_extensions;
    if (!extensions.empty()) {
      causes.push_back(fmt::format("{} enables {}, whose work the layer does not see", name,
                                   join({extensions.begin(), extensions.end()}, ", ")));
    }
    if (side->range.fixed_period) {
      causes.push_back(fmt::format("{} was sampled with a fixed period, which can miss periodic work", name));
      cures.push_back(fmt::format("capture {} again with this release", name));
    }
  }
  if (!rows.empty() || causes.empty()) {
    causes.push_back("work that has no time may hide a change in " + (rows.empty() ? "the total" : some_of(rows)));
    const bool sampled = base.range.frames.sampled_out + head.range.frames.sampled_out > 0;
    cures.emplace_back(sampled ? "capture without --sample"
                               : "move it to a queue that can be timed ('wr-inspect work' gives each call's reason)");
  }
  cures.emplace_back("pass --allow-untracked to judge only the work that has a time");
  return {Doubt::untracked_work, join(causes, "; "), join(cures, ", or ")};
}

/// The rows that keep a gate from passing, by their doubt.
struct Doubts {
  std::map<Doubt, std::vector<std::string>> rows;
  double noise_pct = 0;
  bool noisy_upload = false;

  void add(const analysis::View& view, const analysis::Row& row) {
    if (row.doubt == Doubt::noise) {
      // Work that runs once in a run is most likely an upload at its start.
      noisy_upload |= row.group().absent_frames > 0 && row.group().frames == row.group().runs.size();
      if (row.bounds && row.base_ns > 0) {
        noise_pct = std::max(noise_pct, 100 * row.bounds->upper / static_cast<double>(*row.base_ns));
      }
    }
    if (!blocks_pass(row.doubt) || row.doubt == Doubt::instrumentation || row.doubt == Doubt::environment) return;
    std::vector<std::string>& names = rows[row.doubt];
    const bool is_total = &row == &view.total || &row == &view.total_mean;
    const bool repeats = (is_total && (row.doubt == Doubt::changed || row.doubt == Doubt::untracked_work ||
                                       row.doubt == Doubt::clock_differs)) ||
                         (&row == &view.total_mean && row.doubt == view.total.doubt);
    if (!repeats && named.emplace(row.doubt, label_of(view, row)).second) names.push_back(label_of(view, row));
  }

  std::set<std::pair<Doubt, std::string>> named;
};

}  // namespace

std::string some_of(std::vector<std::string> names) {
  if (names.size() <= kMaxNamed + 1) return join(names, ", ");
  const size_t others = names.size() - kMaxNamed;
  names.resize(kMaxNamed);
  return fmt::format("{} and {} more", join(names, ", "), others);
}

std::vector<Reason> reasons_of(const std::vector<analysis::Mismatch>& mismatches, const analysis::Gate& gate) {
  std::vector<Reason> reasons;
  for (const analysis::Mismatch& mismatch : mismatches) {
    if (mismatch.kind != Doubt::environment || !gate.allow_environment) reasons.push_back(explain(mismatch));
  }
  return reasons;
}

std::vector<const analysis::View*> views_of(const analysis::Comparison& comparison) {
  if (comparison.per_run) return {&comparison, &*comparison.per_run};
  return {&comparison};
}

std::vector<const analysis::Row*> totals_of(const analysis::View& view) {
  if (view.per == analysis::Per::run) return {&view.total};
  return {&view.total, &view.total_mean};
}

std::string label_of(const analysis::View& view, const analysis::Row& row) {
  return &row == &view.total_mean ? "total (mean of all frames)" : row.group().name;
}

std::vector<Reason> reasons_of(const analysis::Comparison& comparison, const analysis::Side& base,
                               const analysis::Side& head, const analysis::Gate& gate) {
  std::vector<Reason> reasons = reasons_of(comparison.mismatches, gate);
  if (comparison.frames_differ) reasons.push_back(explain_frames(comparison, base, head));
  Doubts doubts;
  for (const analysis::View* view : views_of(comparison)) {
    if (view->nothing_compared) doubts.rows.try_emplace(Doubt::nothing_compared);
    for (const analysis::Row* total : totals_of(*view)) doubts.add(*view, *total);
    for (const analysis::Row& row : view->rows) doubts.add(*view, row);
  }
  std::optional<uint64_t> steady_frame = std::max(base.range.steady_frame, head.range.steady_frame);
  if (doubts.noisy_upload && !steady_frame && head.range.frames.span.first == 0) steady_frame = 1;
  for (const auto& [doubt, names] : doubts.rows) {
    reasons.push_back(doubt == Doubt::untracked_work
                          ? explain_untracked(base, head, names)
                          : explain(doubt, some_of(names), steady_frame, std::ceil(10 * doubts.noise_pct) / 10));
  }
  return reasons;
}

}  // namespace wr::report
