#include "analysis/compare/view.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "analysis/compare/changes.hpp"
#include "analysis/compare/overlap.hpp"
#include "analysis/compare/untimed.hpp"

namespace wr::analysis {
namespace {

using Groups = std::vector<const Group*>;

constexpr double kFinestTickNs = 32;  // Some devices report a period of 1 ns, and still step by 32.
constexpr double kAlarmShareOfMeans = 0.1;
constexpr double kMaxLostShare = 0.05;
constexpr double kMaxUntimedShareGap = 0.02;
constexpr double kUnchangedWithoutGatePct = 5;

bool any_of(const Pair& pair, const std::function<bool(const Group&)>& holds) {
  const auto test = [&](const Group* group) { return holds(*group); };
  return std::any_of(pair.base.begin(), pair.base.end(), test) || std::any_of(pair.head.begin(), pair.head.end(), test);
}

bool is_timed(const Group& group) { return group.statistics.has_value(); }

bool lost_too_much(const Group& group) {
  const auto lost = static_cast<double>(group.incomplete_frames);
  const auto others = static_cast<double>(group.frames + group.shared_frames + group.untimed_frames);
  return lost > kMaxLostShare * (lost + others);
}

double untimed_share(const Group& group) {
  return static_cast<double>(group.content.untimed_calls) /
         static_cast<double>(std::max<uint64_t>(group.content.calls, 1));
}

bool lost_too_many_frames(const FrameCounts& frames) {
  return static_cast<double>(frames.unsettled) > kMaxLostShare * static_cast<double>(frames.selected);
}

/// Whether a side's times may leave out work that no row lists.
bool may_miss_work(const Side& side) {
  return !side.conditions.untracked_extensions.empty() || side.range.fixed_period;
}

class Comparer {
 public:
  Comparer(const Side& base, const Side& head, const Gate& gate, Per per, Doubt obstacle)
      : base_(base),
        head_(head),
        gate_(gate),
        tick_ns_(std::max({base.conditions.tick_ns, head.conditions.tick_ns, kFinestTickNs})),
        obstacle_(obstacle),
        result_{.per = per} {}

  View run() {
    for (Pair& pair : pair_groups(base_.range, head_.range)) result_.rows.push_back(match(std::move(pair)));
    sort_rows();
    result_.total = match_total();
    result_.total_mean = result_.total;
    if (result_.per == Per::frame) judge_by_cost(result_.total_mean);
    const auto is_set_aside = [](const Row& row) {
      return row.groups.base.empty() || row.groups.head.empty() || row.doubt == Doubt::not_timed;
    };
    result_.nothing_compared = std::ranges::all_of(result_.rows, is_set_aside);

    size_t firsts = result_.per == Per::frame ? 2 : 1;
    size_t seconds = 0;
    for (const Row& row : result_.rows) {
      firsts += row.doubt == Doubt::none ? 1 : 0;
      seconds += row.doubt == Doubt::none && has_second_metric(row) ? 1 : 0;
    }
    // A mean mostly repeats what its row's quantile says, so the means get only a small part of the false alarms.
    const double for_means = seconds > 0 ? kAlarmShareOfMeans : 0;
    Intervals intervals(gate_.error_share, (1 - for_means) / static_cast<double>(firsts));
    Intervals of_means(gate_.error_share, kAlarmShareOfMeans / static_cast<double>(std::max<size_t>(seconds, 1)));
    for (Row& row : result_.rows) {
      judge_both_metrics(row, intervals, of_means);
      doubt_untimed_work(row);
    }
    for (Row* total : {&result_.total, &result_.total_mean}) {
      judge_total(*total, intervals);
      doubt_untimed_work(*total);
    }
    doubt_spans_in_new_overlap();
    result_.outcome = outcome();
    return std::move(result_);
  }

 private:
  Row new_row(Pair pair) const {
    Row row{.groups = std::move(pair), .metric = gate_.metric};
    if (result_.per == Per::run) judge_by_cost(row);
    return row;
  }

  /// By all its time, so that running more often counts as much as running longer.
  void judge_by_cost(Row& row) const {
    row.metric = Metric::mean;
    row.basis = result_.per == Per::run ? Basis::run : Basis::all_frames;
  }

  Row match(Pair pair) const {
    Row row = new_row(std::move(pair));
    const Pair& groups = row.groups;
    // Under two timing modes, durations are all that the sides have in common.
    const bool same_mode = obstacle_ != Doubt::instrumentation;
    const std::optional<std::string> other_clock = same_mode ? clock_change(groups) : std::nullopt;
    if (same_mode && !other_clock && any_of(groups, [](const Group& group) { return group.running.has_value(); })) {
      row.measure = Measure::span;
    }
    const bool skips_frames = any_of(groups, [](const Group& group) { return group.absent_frames > 0; });
    if (groups.base.empty() || groups.head.empty()) {
      row.match = groups.base.empty() ? Match::added : Match::removed;
      // The total leaves out the frames that lost a time, and so would never show a new row that loses all of its own.
      const bool lost = row.match == Match::added && any_of(groups, lost_too_much);
      row.doubt = lost ? Doubt::lost_times : Doubt::one_sided;
      if (skips_frames) judge_by_cost(row);
      return row;
    }
    if (groups.is_ambiguous()) {
      row.match = Match::ambiguous;
      row.content_differs = true;
      row.changes = {
          fmt::format("{} → {} candidates that can't be told apart", groups.base.size(), groups.head.size())};
      if (gate_.allow_changed) row.changes.emplace_back("their sums are compared");
      if (skips_frames && result_.per == Per::frame) {
        row.changes.emplace_back("each is weighted by the share of frames in which it runs");
        judge_by_cost(row);
      }
    } else {
      const Group& base = *groups.base.front();
      const Group& head = *groups.head.front();
      Changes changes = changes_between(base_.range, base, head_.range, head, result_.per);
      if (changes.presence_differs) judge_by_cost(row);
      if (base.name != head.name && !(base.unnamed && head.unnamed)) changes.phrases.push_back("was " + base.name);
      row.match = changes.content_differs ? Match::changed : Match::same;
      row.content_differs = changes.content_differs;
      row.changes = std::move(changes.phrases);
    }
    const bool has_no_sum = result_.per == Per::run && (is_unfinished(base_) || is_unfinished(head_));
    row.doubt = has_no_sum ? Doubt::lost_times : doubt_about_times(row);
    if (other_clock) row.changes.push_back(*other_clock);
    if (other_clock && !blocks_pass(row.doubt)) row.doubt = Doubt::clock_differs;
    if (row.doubt != Doubt::none) {
      row.match = Match::incomplete;
    } else if (row.content_differs && !gate_.allow_changed) {
      row.doubt = groups.is_ambiguous() ? Doubt::ambiguous : Doubt::changed;
    }
    return row;
  }

  static Doubt doubt_about_times(const Row& row) {
    const Pair& groups = row.groups;
    if (any_of(groups, lost_too_much)) return Doubt::lost_times;
    if (any_of(groups, [](const Group& group) { return group.sampled_out && group.content.frames == 0; })) {
      return Doubt::not_timed;
    }
    if (any_of(groups, [](const Group& group) { return !is_timed(group) && group.shared_frames == 0; })) {
      const auto in_total = [](const Group& group) { return is_timed(group) || group.shared_frames > 0; };
      return any_of(groups, in_total) ? Doubt::timed_differently : Doubt::not_timed;
    }
    if (any_of(groups, [](const Group& group) { return !is_timed(group); })) return Doubt::shared_interval;
    const double gap = std::abs(untimed_share(*groups.base.front()) - untimed_share(*groups.head.front()));
    return !row.content_differs && gap > kMaxUntimedShareGap ? Doubt::timed_differently : Doubt::none;
  }

  /// A run that was cut short has good frames, but no sum.
  bool is_unfinished(const Side& side) const {
    return lost_too_many_frames(side.range.frames) || (result_.per == Per::run && side.conditions.cut_short);
  }

  Row match_total() const {
    Row total = new_row({{&base_.range.total}, {&head_.range.total}});
    Changes changes;
    bool timed_differently = false;
    bool clock_differs = false;
    for (const Row& row : result_.rows) {
      timed_differently |= row.doubt == Doubt::timed_differently;
      clock_differs |= row.doubt == Doubt::clock_differs;
      if (row.match == Match::added || row.match == Match::removed) {
        changes.phrases.push_back(fmt::format("{} {}", row.group().name, name_of(row.match)));
      } else if (row.content_differs && row.doubt != Doubt::not_timed) {
        changes.phrases.push_back(row.group().name + " changed");
        total.content_differs = true;
      }
    }
    changes.abridge();
    total.changes = std::move(changes.phrases);
    total.match = Match::incomplete;
    if (any_of(total.groups, lost_too_much) || is_unfinished(base_) || is_unfinished(head_)) {
      total.doubt = Doubt::lost_times;
    } else if (timed_differently) {
      total.doubt = Doubt::timed_differently;
    } else if (clock_differs) {
      total.doubt = Doubt::clock_differs;
    } else if (!is_timed(base_.range.total) || !is_timed(head_.range.total)) {
      total.doubt = Doubt::nothing_compared;
    } else {
      total.match = total.content_differs ? Match::changed : Match::same;
      if (total.content_differs && !gate_.allow_changed) total.doubt = Doubt::changed;
    }
    return total;
  }

  void sort_rows() {
    const auto cost = [](const Row& row) {
      double share = -1;
      for (const Groups* side : {&row.groups.base, &row.groups.head}) {
        for (const Group* group : *side) share = std::max(share, group->share.value_or(-1));
      }
      return share;
    };
    std::stable_sort(result_.rows.begin(), result_.rows.end(), [&](const Row& a, const Row& b) {
      return cost(a) != cost(b) ? cost(a) > cost(b) : a.group().name < b.group().name;
    });
  }

  /// How much longer the row may take, in nanoseconds.
  double margin_of(const Row& row, double percent_without_gate) const {
    const auto frames_in_run = [](const Range& range) { return range.frames.selected / range.runs.size(); };
    const uint64_t frames =
        row.basis == Basis::run ? std::min(frames_in_run(base_.range), frames_in_run(head_.range)) : 1;
    return std::max(static_cast<double>(*row.base_ns) * gate_.fail_over_pct.value_or(percent_without_gate) / 100,
                    static_cast<double>(gate_.min_delta_ns) * static_cast<double>(frames));
  }

  static bool has_second_metric(const Row& row) { return row.metric != Metric::mean; }

  /// A quantile can't see time that is added to a few frames, so the row's mean replaces it where that is worse.
  void judge_both_metrics(Row& row, Intervals& intervals, Intervals& of_means) const {
    Row mean = row;
    judge(row, intervals);
    if (!has_second_metric(row) || !row.bounds || row.verdict == RowVerdict::slower) return;
    mean.metric = Metric::mean;
    judge(mean, of_means);
    const bool is_likely_over = mean.bounds && mean.bounds->low > margin_of(mean, kUnchangedWithoutGatePct);
    if (mean.verdict == RowVerdict::slower || is_likely_over) row = std::move(mean);
  }

  /// A total is judged by durations, which show lost overlap. Selected work that is hidden under other work has
  /// durations that only echo that work's noise, so its spans decide where those can't.
  void judge_total(Row& total, Intervals& intervals) const {
    Row by_spans = total;
    judge(total, intervals);
    if (total.doubt != Doubt::noise || base_.range.selection.named.empty() || !is_mostly_hidden(total.groups)) return;
    by_spans.measure = Measure::span;
    judge(by_spans, intervals);
    total = std::move(by_spans);
  }

  /// Dispatches that run side by side share the GPU, so a change that gains time by more overlap lengthens their spans.
  /// Whether a kernel also got slower in itself can't be told then.
  void doubt_spans_in_new_overlap() {
    if (result_.total.verdict != RowVerdict::faster || result_.total_mean.verdict == RowVerdict::slower) return;
    double gained_ns = 0;
    for (const Row& row : result_.rows) {
      const bool adds_less = row.measure == Measure::span && overlap_lost_ns(row.groups) < 0;
      if (!adds_less) continue;
      const auto median = [](const Groups& side) { return side.front()->statistics->metrics[Metric::median]; };
      // A span that grows under other work is more overlap too, but gains nothing.
      const int64_t shorter_ns = median(row.groups.base) - median(row.groups.head);
      gained_ns += static_cast<double>(std::clamp<int64_t>(shorter_ns, 0, -overlap_lost_ns(row.groups)));
    }
    const auto total_median = [](const Side& side) {
      return static_cast<double>(side.range.total.statistics->metrics[Metric::median]);
    };
    if (gained_ns == 0 || gained_ns < (total_median(base_) - total_median(head_)) / 2) return;
    for (Row& row : result_.rows) {
      if (row.measure != Measure::span || row.verdict != RowVerdict::slower) continue;
      row.verdict = RowVerdict::undecided;
      row.doubt = Doubt::overlap_grew;
    }
  }

  void judge(Row& row, Intervals& intervals) const {
    const Sample base = sample_of(base_.range, row.groups.base, row.basis, row.metric, row.measure);
    const Sample head = sample_of(head_.range, row.groups.head, row.basis, row.metric, row.measure);
    const double tick_ns = tick_ns_ * std::max(base.ticks, head.ticks);
    const auto centre_of = [tick_ns](const Sample& sample, std::optional<int64_t>& whole_ns) -> std::optional<Centre> {
      if (sample.runs_ns.empty()) return std::nullopt;
      const Centre centre(sample, tick_ns);
      whole_ns = std::llround(std::min(centre.ns, 0x1p62));
      return centre;
    };
    const std::optional<Centre> base_centre = centre_of(base, row.base_ns);
    const std::optional<Centre> head_centre = centre_of(head, row.head_ns);
    if (row.doubt != Doubt::none) return;
    if (!base_centre || !head_centre) {
      row.doubt = Doubt::lost_times;
      return;
    }
    row.delta_ns = *row.head_ns - *row.base_ns;
    if (base.is_enough && head.is_enough) row.bounds = intervals.of_difference(*base_centre, *head_centre);
    if (obstacle_ != Doubt::none || !row.bounds) {
      row.doubt = obstacle_ != Doubt::none ? obstacle_ : Doubt::too_few_samples;
      return;
    }

    const auto margin = [&](double percent_without_gate) { return margin_of(row, percent_without_gate); };
    const auto delta = static_cast<double>(*row.delta_ns);
    const bool is_no_small_gain = row.bounds->high < -margin(kUnchangedWithoutGatePct);  // So not "unchanged".
    if (delta > margin(0) && row.bounds->corrected_low > 0) {
      row.verdict = RowVerdict::slower;
    } else if (-delta > margin(0) && (row.bounds->corrected_high < 0 || is_no_small_gain)) {
      row.verdict = RowVerdict::faster;
    } else if (row.bounds->upper < margin(kUnchangedWithoutGatePct)) {
      row.verdict = RowVerdict::unchanged;
    } else {
      row.doubt = Doubt::noise;
    }
  }

  /// Time that the head hides keeps a row from passing, and time that the base hides keeps it from failing.
  void doubt_untimed_work(Row& row) const {
    if (gate_.allow_untracked || obstacle_ != Doubt::none) return;
    const RowSide base{base_.range, row.groups.base};
    const RowSide head{head_.range, row.groups.head};
    const bool is_total = row.group().kind == GroupKind::total;
    const double tolerance = gate_.fail_over_pct.value_or(kUnchangedWithoutGatePct) / 100;
    bool doubtful = false;
    if (row.verdict == RowVerdict::slower) {
      const bool lists_less =
          (base_.range.fixed_period != head_.range.fixed_period && (is_total || row.metric == Metric::mean)) ||
          (is_total && may_miss_work(base_) && !may_miss_work(head_));
      doubtful = lists_less || hides_more(base, head, result_.per, 0, false) ||
                 (missed_calls(base) > 0 && missed_calls(head) == 0);
    } else if (is_total) {
      doubtful = may_miss_work(base_) || may_miss_work(head_) || missed_calls(head) > 0 ||
                 hides_more(head, base, result_.per, tolerance, false);
    } else {
      doubtful = missed_calls(head) > 0 || hides_more(head, base, result_.per, tolerance, row.content_differs);
    }
    if (!doubtful) return;
    row.verdict = RowVerdict::undecided;
    row.doubt = Doubt::untracked_work;
  }

  Verdict outcome() const {
    if (obstacle_ != Doubt::none) return Verdict::inconclusive;
    if (result_.any_row([](const Row& row) { return row.verdict == RowVerdict::slower; })) return Verdict::regression;
    const bool doubtful = result_.any_row([](const Row& row) { return blocks_pass(row.doubt); });
    return doubtful || result_.nothing_compared ? Verdict::inconclusive : Verdict::pass;
  }

  const Side& base_;
  const Side& head_;
  Gate gate_;
  double tick_ns_;
  Doubt obstacle_;
  View result_;
};

}  // namespace

View compare_view(const Side& base, const Side& head, const Gate& gate, Per per, Doubt obstacle) {
  return Comparer(base, head, gate, per, obstacle).run();
}

}  // namespace wr::analysis
