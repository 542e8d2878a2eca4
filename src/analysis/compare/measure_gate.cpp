#include "analysis/compare/measure_gate.hpp"

#include <algorithm>
#include <numeric>

namespace wr::analysis {
namespace {

using MeasureRows = std::vector<const MeasureRow*>;

constexpr size_t kRunsToShowNoNoise = 3;
constexpr double kUnchangedMeasurePct = 5;  // Without --fail-over, for numbers with noise.

const MeasureValues* values_of(const Side& side, std::string_view name) {
  const auto found = std::ranges::find(side.measures, name, &MeasureValues::name);
  return found == side.measures.end() ? nullptr : &*found;
}

/// As much of a range as pair_groups reads.
Range range_for_pairing(const MeasureValues& values) {
  Range range;
  for (const MeasureRow& row : values.rows) {
    Group& group = range.groups.emplace_back(Group{
        .kind = row.kind, .name = row.name, .selection = row.selection, .unnamed = row.unnamed, .place = row.place});
    for (const std::string& code : row.codes) group.content.launches.push_back({.code = code});
  }
  return range;
}

bool is_partial(const MeasureRows& rows) {
  return std::ranges::any_of(rows, [](const MeasureRow* row) { return !row->missing.empty(); });
}

bool is_steady(const std::vector<double>& runs) { return std::ranges::count(runs, runs.front()) == std::ssize(runs); }

class MeasureJudge {
 public:
  MeasureJudge(const MeasureComparison& whole, const Gate& gate, Per per, Doubt obstacle)
      : kind_(*whole.kind), base_(*whole.base), head_(*whole.head), gate_(gate), obstacle_(obstacle), view_{per} {}

  MeasureView run() {
    pair_rows();
    Intervals intervals(gate_.error_share, 1 / static_cast<double>(view_.rows.size() + 1));
    for (MeasureRowResult& row : view_.rows) judge(row, intervals);
    std::ranges::stable_sort(view_.rows, {}, [](const MeasureRowResult& row) { return -std::max(row.base, row.head); });
    MeasureRowResult& total = view_.rows.emplace_back(MeasureRowResult{{&base_.total}, {&head_.total}});
    judge(total, intervals);
    const auto saw_nothing = [this](double value, const MeasureValues& side) {
      return value == 0 && (kind_.is_counted || !side.total.missing.empty());
    };
    if (!blocks_pass(total.doubt) && (saw_nothing(total.base, base_) || saw_nothing(total.head, head_)))
      set_aside(total, Doubt::nothing_compared);

    const bool failed = std::ranges::count(view_.rows, RowVerdict::slower, &MeasureRowResult::verdict) > 0;
    const bool doubtful = std::ranges::any_of(view_.rows, blocks_pass, &MeasureRowResult::doubt);
    view_.outcome = failed ? Verdict::regression : doubtful ? Verdict::inconclusive : Verdict::pass;
    return std::move(view_);
  }

 private:
  void pair_rows() {
    const Range base = range_for_pairing(base_);
    const Range head = range_for_pairing(head_);
    std::map<const Group*, std::string> constants;
    for (size_t at = 0; at < base.groups.size(); ++at) constants[&base.groups[at]] = base_.rows[at].constants;
    for (size_t at = 0; at < head.groups.size(); ++at) constants[&head.groups[at]] = head_.rows[at].constants;
    for (const Pair& pair : pair_groups(base, head, [&constants](const Group& group) { return constants[&group]; })) {
      MeasureRowResult& row = view_.rows.emplace_back();
      for (const Group* group : pair.base) row.base_rows.push_back(&base_.rows[group - base.groups.data()]);
      for (const Group* group : pair.head) row.head_rows.push_back(&head_.rows[group - head.groups.data()]);
      if (pair.base.empty() || pair.head.empty()) {
        row.match = pair.base.empty() ? Match::added : Match::removed;
      } else if (pair.is_ambiguous()) {
        row.match = Match::ambiguous;
      } else if (row.base_rows.front()->codes != row.head_rows.front()->codes) {
        row.match = Match::changed;
      }
    }
  }

  double divisor(const MeasureValues& side, size_t run) const {
    return view_.per == Per::frame ? static_cast<double>(std::max<uint64_t>(side.frames[run], 1)) : 1;
  }

  double divisor_of_all_runs(const MeasureValues& side) const {
    double sum = 0;
    for (size_t run = 0; run < side.frames.size(); ++run) sum += divisor(side, run);
    return sum;
  }

  Sample sample_of_rows(const MeasureValues& side, const MeasureRows& rows) const {
    Sample sample;
    for (size_t run = 0; run < side.frames.size(); ++run) {
      double sum = 0;
      for (const MeasureRow* row : rows) sum += static_cast<double>(row->runs[run]);
      sample.runs_ns.push_back(sum / divisor(side, run));
    }
    return sample;
  }

  bool is_exact(const std::vector<double>& base, const std::vector<double>& head) const {
    if (!is_steady(base) || !is_steady(head)) return false;
    return (!base_.may_vary && !head_.may_vary) || (kind_.is_counted && base.front() == head.front()) ||
           (kind_.quantity != Quantity::duration && std::max(base.size(), head.size()) >= kRunsToShowNoNoise);
  }

  double margin(const MeasureRowResult& row, double percent_without_gate) const {
    const double relative = row.base * gate_.fail_over_pct.value_or(percent_without_gate) / 100;
    if (kind_.quantity != Quantity::duration) return relative;
    const bool is_sum = kind_.adds_up && view_.per == Per::run;
    const uint64_t frames = is_sum ? std::min(std::ranges::min(base_.frames), std::ranges::min(head_.frames)) : 1;
    return std::max(relative, static_cast<double>(gate_.min_delta_ns) * static_cast<double>(frames));
  }

  /// A busy host may hold up any one run, however short, and too few runs can't show that.
  double chance_delay() const {
    constexpr double kHostDelayNs = 20e6;
    const bool is_unchecked = std::min(base_.frames.size(), head_.frames.size()) < kRunsToShowNoNoise;
    return kind_.quantity == Quantity::duration && is_unchecked ? kHostDelayNs / divisor(head_, 0) : 0;
  }

  static void set_aside(MeasureRowResult& row, Doubt doubt) {
    row.verdict = RowVerdict::undecided;
    row.doubt = doubt;
  }

  void decide(MeasureRowResult& row) const {
    const double delta = row.head - row.base;
    const Bounds bounds = row.bounds.value_or(Bounds{delta, delta, delta, delta, delta});
    if (delta > margin(row, 0) && bounds.corrected_low > chance_delay()) {
      row.verdict = RowVerdict::slower;
    } else if (-delta > margin(row, 0) &&
               (bounds.corrected_high < 0 || bounds.high < -margin(row, kUnchangedMeasurePct))) {
      row.verdict = RowVerdict::faster;
    } else if (bounds.upper <= margin(row, kUnchangedMeasurePct)) {
      row.verdict = RowVerdict::unchanged;
    } else {
      row.doubt = Doubt::noise;
    }
  }

  void judge(MeasureRowResult& row, Intervals& intervals) const {
    const Sample base = sample_of_rows(base_, row.base_rows);
    const Sample head = sample_of_rows(head_, row.head_rows);
    // The smallest step of a value, which is a whole number in each run.
    const double step = 1 / std::max(divisor(base_, 0), divisor(head_, 0));
    const Centre base_centre(base, step);
    const Centre head_centre(head, step);
    row.base = is_steady(base.runs_ns) ? base.runs_ns.front() : base_centre.ns;
    row.head = is_steady(head.runs_ns) ? head.runs_ns.front() : head_centre.ns;
    row.is_exact = is_exact(base.runs_ns, head.runs_ns);
    if (row.base_rows.empty() || row.head_rows.empty()) return set_aside(row, Doubt::one_sided);
    if (!row.is_exact) row.bounds = intervals.of_difference(base_centre, head_centre);
    row.lines = changed_lines(row.base_rows, divisor_of_all_runs(base_), row.head_rows, divisor_of_all_runs(head_));
    if (obstacle_ != Doubt::none) return set_aside(row, obstacle_);
    decide(row);

    // What the head hides can only add to it, so a row may fail on the part that was seen.
    const bool hides = is_partial(row.base_rows) || (is_partial(row.head_rows) && row.verdict != RowVerdict::slower);
    if (hides && !gate_.allow_untracked) return set_aside(row, Doubt::untracked_work);
    // Work that was not measured has neither stayed the same nor become less.
    const bool reassures = row.verdict == RowVerdict::faster || row.verdict == RowVerdict::unchanged;
    if (!reassures || !is_partial(row.head_rows)) return;
    row.match = Match::incomplete;
    set_aside(row, Doubt::one_sided);
  }

  const MeasureKind& kind_;
  const MeasureValues& base_;
  const MeasureValues& head_;
  const Gate& gate_;
  Doubt obstacle_;
  MeasureView view_;
};

bool may_reach(const MeasureView& view, Verdict verdict) {
  if (view.outcome != Verdict::inconclusive) return view.outcome == verdict;
  return std::ranges::none_of(
      view.rows, [](const MeasureRowResult& row) { return blocks_pass(row.doubt) && row.doubt != Doubt::noise; });
}

}  // namespace

MeasureComparison compare_measure(const MeasureKind& kind, const Side& base, const Side& head, const Gate& gate) {
  MeasureComparison result{&kind, values_of(base, kind.name), values_of(head, kind.name)};
  if (result.base == nullptr || result.head == nullptr) return result;
  result.mismatches = find_mismatches(base, head);
  // Only another kind of frame changes a count.
  std::erase_if(result.mismatches, [&](const Mismatch& mismatch) {
    return kind.is_counted && (mismatch.what != "frame_boundary" || gate.per == Per::run);
  });
  const auto add_view = [&](Per per) {
    Doubt obstacle = obstacle_among(result.mismatches, gate);
    if (obstacle == Doubt::none && per == Per::run && (base.conditions.cut_short || head.conditions.cut_short))
      obstacle = Doubt::lost_times;
    result.views.push_back(MeasureJudge(result, gate, per, obstacle).run());
  };
  add_view(kind.adds_up ? gate.per.value_or(Per::frame) : Per::run);

  bool other_window = false;
  if (kind.adds_up && !gate.per && (base.conditions.frames_inferred || head.conditions.frames_inferred)) {
    const auto differs = [&](uint64_t frames) { return frames != result.base->frames.front(); };
    other_window = window_differs(base, head);
    if (other_window || std::ranges::any_of(result.base->frames, differs) ||
        std::ranges::any_of(result.head->frames, differs))
      add_view(Per::run);
  }
  const MeasureView& first = result.views.front();
  const MeasureView& last = result.views.back();
  result.frames_differ = other_window || first.outcome != last.outcome;
  result.outcome = result.frames_differ ? Verdict::inconclusive : first.outcome;
  const auto both_may_reach = [&](Verdict verdict) { return may_reach(first, verdict) && may_reach(last, verdict); };
  result.more_runs_may_decide = result.outcome == Verdict::inconclusive && !other_window &&
                                (both_may_reach(Verdict::pass) || both_may_reach(Verdict::regression));
  return result;
}

}  // namespace wr::analysis
