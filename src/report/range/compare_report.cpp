#include "report/range/compare_report.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <iterator>

#include "analysis/compare/untimed.hpp"
#include "report/instrumentation.hpp"
#include "report/range/compare_measures.hpp"
#include "report/range/compare_rows.hpp"
#include "report/range/range_document.hpp"
#include "report/range/reasons.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Comparison;
using analysis::Doubt;
using analysis::Gate;
using analysis::Per;
using analysis::Verdict;
using analysis::View;

/// A comparison points into its sides, and the document's rows are made from it whenever they are read.
struct Held {
  Baseline base;
  Baseline head;
  bool judges_gpu = true;
  Comparison comparison;  ///< Empty unless it does.
  std::vector<analysis::MeasureComparison> measures;
  std::optional<Verdict> verdict;  ///< The worst of all.
  bool more_runs_may_decide = false;

  std::vector<const View*> gpu_views() const { return judges_gpu ? views_of(comparison) : std::vector<const View*>(); }
};

void judge_measures(Held& held, const Gate& gate) {
  std::vector<std::pair<Verdict, bool>> outcomes;
  held.judges_gpu = std::ranges::count(gate.measures, analysis::kGpuMeasure) > 0;
  if (held.judges_gpu) {
    held.comparison = analysis::compare(held.base.side, held.head.side, gate);
    outcomes.emplace_back(held.comparison.verdict.value_or(Verdict::inconclusive),
                          held.comparison.more_runs_may_decide);
  }
  for (const std::string& name : gate.measures) {
    const analysis::MeasureKind* kind = analysis::find_measure(name);
    if (kind == nullptr) continue;
    const auto& result = held.measures.emplace_back(compare_measure(*kind, held.base.side, held.head.side, gate));
    outcomes.emplace_back(result.outcome, result.more_runs_may_decide);
  }
  Verdict worst = Verdict::pass;
  for (const auto& [outcome, may_decide] : outcomes) {
    if (worst != Verdict::regression && outcome != Verdict::pass) worst = outcome;
    held.more_runs_may_decide |= may_decide;
  }
  held.more_runs_may_decide &= worst == Verdict::inconclusive;
  if (gate.fail_over_pct) held.verdict = worst;
}

void remove_source(Held& held) {
  for (Baseline* baseline : {&held.base, &held.head}) {
    for (analysis::MeasureValues& measure : baseline->side.measures) {
      for (analysis::MeasureRow& row : measure.rows) {
        for (analysis::MeasureLine& line : row.lines) line.text.clear();
      }
    }
  }
}

std::vector<Reason> all_reasons(const Held& held, const Gate& gate) {
  std::vector<Reason> reasons;
  if (held.judges_gpu) reasons = reasons_of(held.comparison, held.base.side, held.head.side, gate);
  for (const analysis::MeasureComparison& measure : held.measures) {
    for (Reason& reason : reasons_of(measure, gate)) {
      if (std::ranges::count(reasons, reason.message, &Reason::message) == 0) reasons.push_back(std::move(reason));
    }
  }
  return reasons;
}

Object side_object(const Baseline& baseline) {
  const analysis::Side& side = baseline.side;
  return Object()
      .set("program", baseline.program)
      .set("tags", baseline.tags)
      .set("device", side.conditions.environment.at("device"))
      .set("driver", side.conditions.environment.at("driver"))
      .set("timing", side.conditions.instrumentation.at("timing"))
      .set("runs", side.range.runs.size())
      .set("frames", side.range.frames.counted());
}

Value gate_object(const Gate& gate) {
  return Object()
      .set("fail_over_pct", gate.fail_over_pct)
      .set("min_delta_ns", gate.min_delta_ns)
      .set("metric", name_of(gate.metric))
      .set("allow_changed", gate.allow_changed)
      .set("allow_environment", gate.allow_environment)
      .set("allow_untracked", gate.allow_untracked)
      .set("per", gate.per ? Value(name_of(*gate.per)) : Value())
      .set("error_share", rounded(gate.error_share, 6))
      .set("measures", gate.measures);
}

std::vector<std::string> notes_on_gpu_time(const Held& held, const Gate& gate) {
  const analysis::Range& base = held.base.side.range;
  const analysis::Range& head = held.head.side.range;
  std::vector<std::string> notes;
  if (base.runs.size() == 1 && head.runs.size() == 1) {
    notes.push_back(
        fmt::format("Each side is one run, so run-to-run noise is unmeasured, and is assumed to be {:g}%. wr-bench "
                    "repeats the runs.",
                    100 * analysis::kAssumedRunNoise));
  } else if (base.runs.size() == 1 || head.runs.size() == 1) {
    notes.push_back(
        fmt::format("One side is one run, so its run-to-run noise is unmeasured. A pass takes it to be the other "
                    "side's, and a failure assumes {:g}% more.",
                    100 * analysis::kAssumedRunNoise));
  }
  if (held.comparison.any_row([](const analysis::Row& row) { return row.measure == analysis::Measure::span; })) {
    notes.emplace_back(
        "Rows count each dispatch by its span, and the total by durations, so they need not add up to it.");
  }
  if (gate.per == Per::run && base.frames.unselected + head.frames.unselected > 0) {
    notes.emplace_back("A run's sum holds only the frames that --frames selects.");
  }
  if (base.frames.sampled_out + head.frames.sampled_out > 0) {
    notes.emplace_back("Means and sums include an estimate for the frames that --sample left out.");
  }
  if (const uint64_t calls = analysis::untimeable_calls({head, held.comparison.total.groups.head}); calls > 0) {
    notes.push_back(fmt::format("Head has {} without a time. Only their number is judged.", counted(calls, "call")));
  }
  if (base.selection.frames != head.selection.frames) {
    notes.push_back(fmt::format("Base has frames {} and head has frames {}.", to_string(base.frames.span),
                                to_string(head.frames.span)));
  }
  for (const analysis::Mismatch& mismatch : held.comparison.mismatches) {
    if (mismatch.kind != Doubt::environment || !gate.allow_environment) continue;
    notes.push_back(fmt::format("The {} differs, as allowed: {} → {}.", mismatch.what, mismatch.base, mismatch.head));
  }
  return notes;
}

std::vector<std::string> notes_of(const Held& held, const Gate& gate) {
  std::vector<std::string> notes = held.judges_gpu ? notes_on_gpu_time(held, gate) : std::vector<std::string>();
  const bool has_counts = std::ranges::any_of(held.measures, [](const auto& one) { return one.kind->is_counted; });
  if (has_counts && held.base.side.conditions.environment != held.head.side.conditions.environment) {
    notes.emplace_back(
        "The device or driver differs. That changes counts only if the program or its shaders adapt to it.");
  }
  return notes;
}

std::vector<std::string> all_findings(const Held& held) {
  std::vector<std::string> findings;
  for (const View* view : held.gpu_views()) std::ranges::move(findings_of(*view), std::back_inserter(findings));
  for (const analysis::MeasureComparison& measure : held.measures)
    std::ranges::move(findings_of(measure), std::back_inserter(findings));
  return findings;
}

std::string scale_of(Per per, analysis::Metric metric) {
  if (per == Per::run) return "GPU time per run";
  return std::string(metric == analysis::Metric::p95    ? "p95"
                     : metric == analysis::Metric::mean ? "Mean"
                                                        : "Median") +
         " GPU time per frame";
}

std::vector<Note> headlines_of(const Held& held, const Gate& gate, const std::vector<Reason>& reasons) {
  constexpr size_t kMaxFindings = 8;
  const Comparison& comparison = held.comparison;
  std::vector<Note> lines;
  if (held.verdict == Verdict::pass && held.measures.empty()) {
    lines.push_back({fmt::format("Pass: nothing is slower by more than {}% and {} per frame.", *gate.fail_over_pct,
                                 format_duration(static_cast<double>(gate.min_delta_ns))),
                     Tone::good});
  } else if (held.verdict == Verdict::pass) {
    lines.push_back(
        {fmt::format("Pass: nothing grew by more than {}% in {}.", *gate.fail_over_pct, join(gate.measures, ", ")),
         Tone::good});
  } else if (held.verdict == Verdict::regression) {
    const std::vector<std::string> findings = all_findings(held);
    for (size_t i = 0; i < std::min(findings.size(), kMaxFindings); ++i)
      lines.push_back({"Regression: " + findings[i], Tone::bad});
  } else {
    for (const Reason& reason : reasons) {
      lines.push_back({fmt::format("{}: {}. To decide, {}", gate.fail_over_pct ? "Inconclusive" : "Undecided",
                                   reason.message, reason.cure),
                       Tone::warning});
    }
  }
  const auto amount = [](const analysis::Range& range) {
    return counted(range.frames.counted(), "frame") + " in " + counted(range.runs.size(), "run");
  };
  lines.push_back(
      {fmt::format("{}Base: {}. Head: {}.", held.judges_gpu ? scale_of(comparison.per, gate.metric) + ". " : "",
                   amount(held.base.side.range), amount(held.head.side.range))});
  return lines;
}

std::string untimed_side_of(const Held& held, const std::vector<Reason>& reasons) {
  for (const Reason& reason : reasons) {
    if (reason.doubt == Doubt::not_measured) return reason.message + ": " + reason.cure;
  }
  for (const auto& [name, side] : {std::pair("base", &held.base), std::pair("head", &held.head)}) {
    const analysis::Group& total = side->side.range.total;
    if (total.statistics || !held.judges_gpu) continue;
    return fmt::format("{} has no timed work to compare ({}): check its selectors, and see 'wr-inspect summary'", name,
                       total.no_statistics);
  }
  return {};
}

Stream rows_stream(const std::shared_ptr<Held>& held, const View& view) {
  return {[held, &view](const Emit& emit) {
    for (const analysis::Row& row : view.rows) emit(row_object(row));
  }};
}

Value per_run_object(const std::shared_ptr<Held>& held) {
  const Comparison& comparison = held->comparison;
  if (!comparison.per_run) return {};
  const auto outcome = [&](const View& view) { return comparison.verdict ? Value(name_of(view.outcome)) : Value(); };
  return Object()
      .set("verdict", outcome(*comparison.per_run))
      .set("verdict_per_frame", outcome(comparison))
      .set("total", row_object(comparison.per_run->total))
      .set("rows", rows_stream(held, *comparison.per_run));
}

/// CSV takes its columns from the section of `rows`, so that one is there even if GPU time is not judged.
std::vector<Section> sections_of(const std::shared_ptr<Held>& held, const Gate& gate) {
  std::vector<Column> columns = comparison_columns(gate.metric);
  if (!held->measures.empty()) {
    for (const char* field : {"base.estimate", "head.estimate", "delta"}) columns.push_back(csv_column(field));
  }
  std::vector<Section> sections;
  if (!held->judges_gpu) sections.push_back({.field = "rows", .columns = columns});
  for (const View* view : held->gpu_views()) {
    const bool second = view != &held->comparison;
    sections.push_back({.title = second ? scale_of(view->per, gate.metric) : "",
                        .field = second ? "per_run.rows" : "rows",
                        .columns = columns,
                        .rows = Stream{[held, view](const Emit& emit) { emit_lines(*view, emit); }}});
  }
  for (const analysis::MeasureComparison& measure : held->measures) {
    for (const analysis::MeasureView& view : measure.views) sections.push_back(measure_section(measure, view));
  }
  return sections;
}

Stream lines_stream(const std::shared_ptr<Held>& held, const Value& verdict) {
  return {[held, verdict](const Emit& emit) {
    const Emit with_verdict = [&](const Value& line) {
      emit(Object(*line.get<Object>()).set("gate_verdict", verdict));
    };
    for (const View* view : held->gpu_views()) emit_lines(*view, with_verdict);
    for (const analysis::MeasureComparison& measure : held->measures) {
      for (const analysis::MeasureView& view : measure.views)
        Value(measure_lines(measure, view)).for_each(with_verdict);
    }
  }};
}

}  // namespace

Compared compare_report(Baseline base, Baseline head, const Gate& gate, std::vector<std::string> warnings) {
  const auto held = std::make_shared<Held>(Held{std::move(base), std::move(head)});
  judge_measures(*held, gate);
  // Only now, since lines pair by their text.
  if (!gate.shows_source) remove_source(*held);
  const Comparison& comparison = held->comparison;
  const std::vector<Reason> reasons = all_reasons(*held, gate);
  const std::vector<std::string> notes = notes_of(*held, gate);
  for (const std::string& warning : held->base.warnings) warnings.push_back("base: " + warning);
  for (const std::string& warning : held->head.warnings) warnings.push_back("head: " + warning);
  const bool shows_times = held->judges_gpu || std::ranges::any_of(held->measures, [](const auto& measure) {
                             return measure.kind->quantity == analysis::Quantity::duration;
                           });
  if (!shows_times)
    std::erase_if(warnings, [](const std::string& text) { return text.find(kDisturbedTimes) != std::string::npos; });

  const auto gpu_row = [&](const analysis::Row& row) {
    return held->judges_gpu ? Value(row_object(row)) : Value(Unavailable::not_requested);
  };
  const auto reason_object = [](const Reason& reason) {
    return Object().set("reason", name_of(reason.doubt)).set("message", reason.message).set("cure", reason.cure);
  };
  const Value verdict = held->verdict ? Value(name_of(*held->verdict)) : Value(Unavailable::not_requested);
  Report report{.document = document("compare")
                                .set("verdict", verdict)
                                .set("findings", all_findings(*held))
                                .set("reasons", list_of(reasons, reason_object))
                                .set("gate", gate_object(gate))
                                .set("selection", selection_object(held->base.side.range))
                                .set("base", side_object(held->base))
                                .set("head", side_object(held->head))
                                .set("per", name_of(comparison.per))
                                .set("total", gpu_row(comparison.total))
                                .set("total_mean", gpu_row(comparison.total_mean))
                                .set("rows", rows_stream(held, comparison))
                                .set("per_run", per_run_object(held))
                                .set("measures", list_of(held->measures,
                                                         [&](const auto& one) { return measure_object(one, gate); }))
                                .set("notes", notes)
                                .set("warnings", warnings),
                .headlines = headlines_of(*held, gate, reasons),
                .sections = sections_of(held, gate),
                .warnings = warnings,
                .list = "rows",
                .lines = lines_stream(held, verdict)};
  for (const std::string& note : notes) report.notes.push_back({note});
  report.line_context.set("device", report.document["head.device"])
      .set("base_tags", held->base.tags)
      .set("head_tags", held->head.tags);
  return {std::move(report),   held->verdict,      held->more_runs_may_decide, untimed_side_of(*held, reasons),
          {held, &held->base}, {held, &held->head}};
}

}  // namespace wr::report
