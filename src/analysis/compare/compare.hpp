#pragma once

// Two ranges, row by row, and the gate's verdict on them.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare/difference.hpp"
#include "analysis/compare/pairing.hpp"
#include "analysis/compare/samples.hpp"
#include "analysis/measures/measure.hpp"
#include "analysis/range/range.hpp"

namespace wr::analysis {

struct Gate {
  std::optional<double> fail_over_pct;  ///< Without it there is no verdict on the whole.
  int64_t min_delta_ns = 1000;
  Metric metric = Metric::median;
  bool allow_changed = false;
  bool allow_environment = false;
  bool allow_untracked = false;
  std::optional<Per> per;  ///< Without it: per frame, and per run too if inferred frames differ in number.
  double error_share = 1;  ///< Of the error rates, if this is one of several looks at a growing series of runs.
  std::vector<std::string> measures{std::string(kGpuMeasure)};
  bool shows_source = true;  ///< If false, its report has the files and numbers of lines, and not their text.
};

/// How and where a range was measured: facts by name, such as "timing" or "driver".
struct Conditions {
  std::map<std::string, std::string> instrumentation;
  std::map<std::string, std::string> environment;
  double tick_ns = 1;
  bool frames_inferred = false;  ///< The program did not mark them, so a change to it may move them.
  bool cut_short = false;        ///< Some capture has no clean end.
  std::set<std::string> untracked_extensions;
};

struct Side {
  Range range;
  Conditions conditions;
  std::vector<MeasureValues> measures;
};

enum class Match { same, changed, added, removed, ambiguous, incomplete };
enum class RowVerdict { slower, faster, unchanged, undecided };
enum class Verdict { pass, regression, inconclusive };

/// Why a row is undecided, or a gate inconclusive.
enum class Doubt {
  none,
  // These leave the judgement to the total.
  one_sided,
  not_timed,
  shared_interval,
  // These keep a gate from passing.
  instrumentation,
  environment,
  not_measured,
  frames_differ,
  untracked_work,
  timed_differently,
  clock_differs,
  overlap_grew,
  lost_times,
  changed,
  ambiguous,
  nothing_compared,
  too_few_samples,
  noise,
};
inline bool blocks_pass(Doubt doubt) { return doubt >= Doubt::instrumentation; }

std::string_view name_of(Basis basis);
std::string_view name_of(Measure measure);
std::string_view name_of(Match match);
std::string_view name_of(RowVerdict verdict);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Doubt doubt);

struct Row {
  Pair groups;
  Metric metric = Metric::median;
  Basis basis = Basis::own_frames;
  Measure measure = Measure::duration;
  Match match = Match::same;
  bool content_differs = false;
  std::vector<std::string> changes;
  std::optional<int64_t> base_ns;  ///< The metric's estimate.
  std::optional<int64_t> head_ns;
  std::optional<int64_t> delta_ns;
  std::optional<Bounds> bounds;
  RowVerdict verdict = RowVerdict::undecided;
  Doubt doubt = Doubt::none;

  /// The group that names the row.
  const Group& group() const { return *(groups.head.empty() ? groups.base : groups.head).front(); }
};

struct Mismatch {
  Doubt kind = Doubt::instrumentation;  ///< Or `environment`.
  std::string what;
  std::string base;
  std::string head;
};

/// The rows, judged per frame or per run.
struct View {
  Per per = Per::frame;
  Verdict outcome = Verdict::inconclusive;
  Row total;
  Row total_mean;         ///< Over all frames, so that work which runs in few of them shows. Per run, it is the total.
  std::vector<Row> rows;  ///< Costliest first.
  bool nothing_compared = false;

  /// The totals count as rows.
  bool any_row(const std::function<bool(const Row&)>& holds) const;
};

/// It points into the sides, which must outlive it.
struct Comparison : View {
  std::optional<Verdict> verdict;
  std::vector<Mismatch> mismatches;
  std::optional<View> per_run;  ///< The second view, if there are two.
  bool window_differs = false;  ///< The selected frames are different parts of the two sides' runs.
  bool frames_differ = false;   ///< The two views don't allow one verdict.
  bool more_runs_may_decide = false;
};

std::vector<Mismatch> find_mismatches(const Side& base, const Side& head);
/// The kind of the first mismatch that the gate does not allow, or `none`.
Doubt obstacle_among(const std::vector<Mismatch>& mismatches, const Gate& gate);
/// Whether --frames selects different parts of the two sides' runs.
bool window_differs(const Side& base, const Side& head);

/// Of GPU time.
Comparison compare(const Side& base, const Side& head, const Gate& gate);

}  // namespace wr::analysis
