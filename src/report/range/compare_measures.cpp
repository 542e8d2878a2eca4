#include "report/range/compare_measures.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/range/compare_rows.hpp"
#include "report/range/measure_document.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Doubt;
using analysis::LineChange;
using analysis::MeasureComparison;
using analysis::MeasureKind;
using analysis::MeasureRowResult;
using analysis::MeasureView;
using MeasureRowList = std::vector<const analysis::MeasureRow*>;

constexpr size_t kMaxChangedLines = 20;
constexpr size_t kMaxLinesInFinding = 5;

std::string why_partial(const MeasureRowList& rows) {
  for (const analysis::MeasureRow* row : rows) {
    if (!row->missing.empty()) return row->missing;
  }
  return {};
}

std::string shown(const MeasureKind& kind, double value) {
  return format_cell(measure_number(kind, value), measure_unit(kind));
}

Value measure_side(const MeasureKind& kind, const MeasureRowList& rows, double value) {
  if (rows.empty()) return {};
  const std::string why = why_partial(rows);
  Object side = Object().set(measure_field(kind, "estimate"), why.empty() ? measure_number(kind, value) : Missing{why});
  if (!why.empty()) side.set(measure_field(kind, "seen"), measure_number(kind, value));
  if (rows.size() == 1) side.set("name", rows.front()->name);
  return side.set("runs", rows.front()->runs.size());
}

Object changed_line_object(const MeasureKind& kind, const LineChange& change) {
  return Object()
      .set("file", change.line->file)
      .set("line", change.line->line)
      .set("text", change.line->text.empty() ? Value(Missing{"no_source"}) : Value(change.line->text))
      .set("base", measure_number(kind, change.base))
      .set("head", measure_number(kind, change.head))
      .set("delta", measure_number(kind, change.head - change.base));
}

std::string shown_name(const MeasureRowResult& row) {
  const size_t merged = std::max(row.base_rows.size(), row.head_rows.size());
  return merged > 1 ? fmt::format("{} and {} more", row.row().name, merged - 1) : row.row().name;
}

Object result_object(const MeasureKind& kind, const MeasureRowResult& row) {
  const Missing why{std::string(row.doubt == Doubt::one_sided ? name_of(row.match) : name_of(row.doubt))};
  const bool has_delta = row.doubt != Doubt::one_sided && row.doubt != Doubt::untracked_work;
  const auto percent = [&](double delta) -> Value {
    if (!has_delta) return why;
    return row.base == 0 ? Value(Missing{"zero_base"}) : Value(rounded(100 * delta / row.base, 4));
  };
  Value interval = row.is_exact ? Value(Unavailable::not_applicable) : percent(0);
  if (row.bounds && !interval.is_null()) interval = List{percent(row.bounds->low), percent(row.bounds->high)};
  const auto lines = std::span(row.lines).first(std::min(row.lines.size(), kMaxChangedLines));
  return Object()
      .set("kind", name_of(row.row().kind))
      .set("name", shown_name(row))
      .set("match", name_of(row.match))
      .set("measure", kind.name)
      .set("base", measure_side(kind, row.base_rows, row.base))
      .set("head", measure_side(kind, row.head_rows, row.head))
      .set(measure_field(kind, "delta"), has_delta ? measure_number(kind, row.head - row.base) : why)
      .set("delta_pct", percent(row.head - row.base))
      .set("exact", row.is_exact)
      .set("interval_pct", interval)
      .set("verdict", name_of(row.verdict))
      .set("reason", row.doubt == Doubt::none ? Value() : Value(why.reason))
      .set("lines", list_of(lines, [&](const LineChange& change) { return changed_line_object(kind, change); }));
}

Object view_object(const MeasureKind& kind, const MeasureView& view) {
  const auto object_of = [&](const MeasureRowResult& row) { return result_object(kind, row); };
  return Object()
      .set("per", name_of(view.per))
      .set("total", object_of(view.rows.back()))
      .set("rows", list_of(std::span(view.rows).first(view.rows.size() - 1), object_of));
}

std::string lines_that_grew(const MeasureKind& kind, const MeasureRowResult& row) {
  constexpr size_t kTextWidth = 60;
  std::vector<std::string> phrases;
  for (const LineChange& change : row.lines) {
    if (change.head <= change.base || phrases.size() == kMaxLinesInFinding) break;
    const analysis::MeasureLine& line = *change.line;
    phrases.push_back(fmt::format("{}:{} +{}", line.file.substr(line.file.find_last_of("/\\") + 1), line.line,
                                  shown(kind, change.head - change.base)));
    if (!line.text.empty()) phrases.back() += " `" + shorten(printable(line.text), kTextWidth) + "`";
  }
  if (!phrases.empty()) return " (" + join(phrases, ", ") + ")";
  const auto lacks_lines = [](const MeasureRowList& side) { return side.front()->lines.empty(); };
  const bool may_have_lines = kind.is_counted && row.row().kind == analysis::GroupKind::pipeline;
  return may_have_lines && (lacks_lines(row.base_rows) || lacks_lines(row.head_rows))
             ? " (compile both sides' shaders with -g to see which lines)"
             : "";
}

std::string growth_of(const MeasureKind& kind, const MeasureView& view, const MeasureRowResult& row) {
  std::string text =
      fmt::format("{} grew in {}: {} → {}{} per {}", shown_name(row), kind.name, shown(kind, row.base),
                  why_partial(row.head_rows).empty() ? "" : "at least ", shown(kind, row.head), name_of(view.per));
  if (row.base > 0) text += ", " + format_cell(100 * (row.head - row.base) / row.base, Unit::percent);
  return text + lines_that_grew(kind, row);
}

Reason explain_measure(const MeasureKind& kind, Doubt doubt, const std::string& rows) {
  switch (doubt) {
    case Doubt::untracked_work:
      return {doubt, fmt::format("some work has no figure for {} in {}", kind.name, rows),
              "see that reason's cure in docs/documents.md, or pass --allow-untracked to judge only what was measured"};
    case Doubt::noise:
      return {doubt,
              fmt::format("the noise between runs hides whether {} keeps to the threshold in {}", kind.name, rows),
              "take more runs with wr-bench --runs, or raise --fail-over"};
    case Doubt::lost_times:
      return {doubt, fmt::format("a run was cut short, so it has no whole figure for {}", kind.name),
              "let the program end by itself"};
    default:
      return {doubt, fmt::format("nothing was compared: a side has no {} at all", kind.name),
              "check the selectors of the captures, and see 'wr-inspect summary'"};
  }
}

}  // namespace

Object measure_object(const MeasureComparison& comparison, const analysis::Gate& gate) {
  const MeasureKind& kind = *comparison.kind;
  const Missing absent{std::string(name_of(Doubt::not_measured))};
  Object object =
      Object()
          .set("measure", kind.name)
          .set("quantity", name_of(kind.quantity))
          .set("verdict", gate.fail_over_pct ? Value(name_of(comparison.outcome)) : Value(Unavailable::not_requested));
  object.merge(comparison.views.empty() ? Object().set("per", absent).set("total", absent).set("rows", List())
                                        : view_object(kind, comparison.views.front()));
  return object.set("per_run",
                    comparison.views.size() > 1 ? Value(view_object(kind, comparison.views.back())) : Value());
}

List measure_lines(const MeasureComparison& comparison, const MeasureView& view) {
  return list_of(view.rows, [&](const MeasureRowResult& row) {
    Object line = result_object(*comparison.kind, row).set("per", name_of(view.per));
    const Value interval = line["interval_pct"];
    return line.set("interval_low_pct", interval["0"]).set("interval_high_pct", interval["1"]);
  });
}

Section measure_section(const MeasureComparison& comparison, const MeasureView& view) {
  const MeasureKind& kind = *comparison.kind;
  const auto known = [](const std::string& field) {
    return [field](const Value& row) { return row[field].is_null() ? Value() : row[field]; };
  };
  const auto verdict = [](const Value& row) -> Value {
    if (!row["reason"].is_null()) return row["reason"];
    return row["verdict"].text() == "slower" ? "grew" : row["verdict"].text() == "faster" ? "shrank" : "unchanged";
  };
  const std::string estimate = measure_field(kind, "estimate");
  return {.title = fmt::format("{} per {}", kind.title, name_of(view.per)),
          .field = "measures",
          .columns = {{"name", "name"},
                      {"base", "base." + estimate, measure_unit(kind)},
                      {"head", "head." + estimate, measure_unit(kind)},
                      {"change", "delta_pct", Unit::percent, {}, known("delta_pct"), verdict_tone},
                      {"95% interval", "interval_pct", Unit::percent, {}, known("interval_pct")},
                      {"verdict", "verdict", Unit::text, {}, verdict, verdict_tone}},
          .rows = measure_lines(comparison, view)};
}

std::vector<std::string> findings_of(const MeasureComparison& comparison) {
  const MeasureKind& kind = *comparison.kind;
  std::vector<std::string> findings;
  for (const MeasureView& view : comparison.views) {
    for (const MeasureRowResult& row : view.rows) {
      if (row.verdict == analysis::RowVerdict::slower) findings.push_back(growth_of(kind, view, row));
      if (row.match == analysis::Match::added && view.rows.back().verdict == analysis::RowVerdict::slower) {
        findings.push_back(fmt::format("{} is new in {}: {} per {}", row.row().name, kind.name, shown(kind, row.head),
                                       name_of(view.per)));
      }
    }
  }
  return findings;
}

std::vector<Reason> reasons_of(const MeasureComparison& comparison, const analysis::Gate& gate) {
  const MeasureKind& kind = *comparison.kind;
  if (comparison.views.empty()) {
    const char* sides = comparison.base != nullptr   ? "head has"
                        : comparison.head != nullptr ? "base has"
                                                     : "both sides have";
    return {{Doubt::not_measured, fmt::format("{} no figures for {}", sides, kind.name),
             fmt::format("capture {}, or make the baseline with wr-bench --measure {}",
                         kind.is_counted ? "with --count" : "with this release", kind.name)}};
  }
  std::vector<Reason> reasons = reasons_of(comparison.mismatches, gate);
  if (comparison.frames_differ) {
    reasons.push_back(
        {Doubt::frames_differ,
         fmt::format("the frames are inferred, and differ in number: {} gives {} per frame and {} per run", kind.name,
                     name_of(comparison.views.front().outcome), name_of(comparison.views.back().outcome)),
         "pass --per run if each run does the same job, or --per frame if each frame does"});
  }
  std::map<Doubt, std::set<std::string>> rows;
  for (const MeasureView& view : comparison.views) {
    for (const MeasureRowResult& row : view.rows) {
      const std::string why = why_partial(why_partial(row.head_rows).empty() ? row.base_rows : row.head_rows);
      const bool is_unseen = !why.empty() && view.rows.back().doubt == Doubt::untracked_work;
      const Doubt doubt = row.doubt == Doubt::one_sided && is_unseen ? Doubt::untracked_work : row.doubt;
      if (!blocks_pass(doubt) || doubt == Doubt::instrumentation || doubt == Doubt::environment) continue;
      if (&row == &view.rows.back() && doubt == Doubt::untracked_work && rows.contains(doubt)) continue;
      rows[doubt].insert(row.row().name + (doubt == Doubt::untracked_work ? " (" + why + ")" : ""));
    }
  }
  for (const auto& [doubt, names] : rows)
    reasons.push_back(explain_measure(kind, doubt, some_of({names.begin(), names.end()})));
  return reasons;
}

}  // namespace wr::report
