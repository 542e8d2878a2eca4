#pragma once

// The gate's verdict on one measure other than GPU time.

#include "analysis/compare/compare.hpp"

namespace wr::analysis {

/// A source line on both sides, per frame or per run as its row is. It has the head's place and text if it is there.
struct LineChange {
  const MeasureLine* line = nullptr;
  double base = 0;
  double head = 0;
};

struct MeasureRowResult {
  std::vector<const MeasureRow*> base_rows;  ///< Several are compared by their sum.
  std::vector<const MeasureRow*> head_rows;
  Match match = Match::same;
  double base = 0;  ///< In the typical run.
  double head = 0;
  bool is_exact = false;  ///< The runs of each side agree, so there are no statistics.
  std::optional<Bounds> bounds;
  RowVerdict verdict = RowVerdict::undecided;
  Doubt doubt = Doubt::none;
  std::vector<LineChange> lines;  ///< Those that changed, from the one that grew most.

  const MeasureRow& row() const { return *(head_rows.empty() ? base_rows : head_rows).front(); }
};

struct MeasureView {
  Per per = Per::frame;
  Verdict outcome = Verdict::inconclusive;
  std::vector<MeasureRowResult> rows;  ///< Largest first, and the total last.
};

/// It points into the sides, which must outlive it.
struct MeasureComparison {
  const MeasureKind* kind = nullptr;
  const MeasureValues* base = nullptr;  ///< Null if that side lacks the measure. There is then no view.
  const MeasureValues* head = nullptr;
  std::vector<MeasureView> views;  ///< A second one, per run, if inferred frames differ in number.
  std::vector<Mismatch> mismatches;
  Verdict outcome = Verdict::inconclusive;
  bool frames_differ = false;
  bool more_runs_may_decide = false;
};

MeasureComparison compare_measure(const MeasureKind& kind, const Side& base, const Side& head, const Gate& gate);

/// Pairs lines by their text, since an edit moves all that follow it, and edited lines by where they stand.
/// Each side's values are divided by its `divisor`.
std::vector<LineChange> changed_lines(const std::vector<const MeasureRow*>& base, double base_divisor,
                                      const std::vector<const MeasureRow*>& head, double head_divisor);

}  // namespace wr::analysis
