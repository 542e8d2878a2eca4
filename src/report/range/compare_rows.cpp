#include "report/range/compare_rows.hpp"

#include <fmt/core.h>

#include "analysis/compare/overlap.hpp"
#include "report/range/range_document.hpp"
#include "report/range/reasons.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Doubt;
using analysis::Group;
using analysis::Row;
using analysis::View;

Value side_of_row(const std::vector<const Group*>& groups, std::optional<int64_t> estimate_ns) {
  if (groups.empty()) return {};
  const Group& first = *groups.front();
  Object side = Object().set("estimate_ns", estimate_ns ? Value(*estimate_ns) : Value(Missing{first.no_statistics}));
  if (groups.size() == 1)
    return side.set("name", first.name).set("id", first.id).set("runs", first.runs.size()).merge(figures_of(first));
  return side;
}

List candidates_of(const analysis::Pair& pair) {
  List candidates;
  for (const auto* side : {&pair.base, &pair.head}) {
    for (const Group* group : *side) {
      candidates.emplace_back(Object()
                                  .set("side", side == &pair.base ? "base" : "head")
                                  .set("name", group->name)
                                  .set("id", group->id)
                                  .merge(figures_of(*group)));
    }
  }
  return candidates;
}

std::string finding_of(const View& view, const Row& row) {
  const Value object = row_object(row);
  std::string text = fmt::format("{} is slower: {} → {} per {}", label_of(view, row),
                                 format_cell(object["base.estimate_ns"], Unit::duration),
                                 format_cell(object["head.estimate_ns"], Unit::duration), name_of(view.per));
  if (row.metric == analysis::Metric::mean && view.per == analysis::Per::frame && &row != &view.total_mean) {
    text += " on average";
  }
  if (!object["delta_pct"].is_null()) text += ", " + format_cell(object["delta_pct"], Unit::percent);
  return row.changes.empty() ? text : fmt::format("{} ({})", text, join(row.changes, "; "));
}

/// The rows whose lost overlap, or longer wait, explains a good part of what the total grew by in a median frame.
std::vector<std::string> overlap_findings(const View& view) {
  constexpr int64_t kLeastPart = 5;
  const auto median = [](const Group* group) { return group->statistics->metrics[analysis::Metric::median]; };
  const auto shown = [](int64_t ns) { return format_duration(static_cast<double>(ns)); };
  const int64_t grown_ns = median(view.total.groups.head.front()) - median(view.total.groups.base.front());
  std::vector<std::string> findings;
  for (const Row& row : view.rows) {
    if (grown_ns <= 0 || row.measure != analysis::Measure::span) continue;
    if (analysis::overlap_lost_ns(row.groups) <= grown_ns / kLeastPart) continue;
    const Group* base = row.groups.base.front();
    const Group* head = row.groups.head.front();
    findings.push_back(fmt::format("{} overlaps less or waits longer: it adds {} → {} to a frame, and runs for {} → {}",
                                   row.group().name, shown(median(base)), shown(median(head)),
                                   shown(base->running->metrics[analysis::Metric::median]),
                                   shown(head->running->metrics[analysis::Metric::median])));
  }
  return findings;
}

}  // namespace

Object row_object(const Row& row) {
  const Missing no_delta{std::string(row.doubt == Doubt::one_sided ? name_of(row.match) : name_of(row.doubt))};
  const Missing no_bounds = row.delta_ns ? Missing{std::string(name_of(Doubt::too_few_samples))} : no_delta;
  const auto in_percent = [&row](std::initializer_list<double> deltas) -> Value {
    if (row.base_ns == 0) return Missing{"zero_base"};
    const List list =
        list_of(deltas, [&](double ns) { return rounded(100 * ns / static_cast<double>(*row.base_ns), 4); });
    return list.size() == 1 ? list.front() : Value(list);
  };
  const std::optional<analysis::Bounds>& bounds = row.bounds;
  Object object =
      Object()
          .set("kind", name_of(row.group().kind))
          .set("name", row.group().name)
          .set("match", name_of(row.match))
          .set("changes", row.changes)
          .set("metric", name_of(row.metric))
          .set("basis", name_of(row.basis))
          .set("measure", name_of(row.measure))
          .set("base", side_of_row(row.groups.base, row.base_ns))
          .set("head", side_of_row(row.groups.head, row.head_ns))
          .set("delta_ns", row.delta_ns ? Value(*row.delta_ns) : Value(no_delta))
          .set("delta_pct", row.delta_ns ? in_percent({static_cast<double>(*row.delta_ns)}) : Value(no_delta))
          .set("interval_pct", bounds ? in_percent({bounds->low, bounds->high}) : Value(no_bounds))
          .set("corrected_interval_pct",
               bounds ? in_percent({bounds->corrected_low, bounds->corrected_high}) : Value(no_bounds))
          .set("upper_bound_pct", bounds ? in_percent({bounds->upper}) : Value(no_bounds))
          .set("verdict", name_of(row.verdict))
          .set("reason", row.doubt == Doubt::none ? Value() : Value(no_delta.reason));
  if (row.groups.is_ambiguous()) object.set("candidates", candidates_of(row.groups));
  return object;
}

void emit_lines(const View& view, const Emit& emit) {
  const auto emit_line = [&](const Row& row) {
    Object line = row_object(row).set("name", label_of(view, row)).set("per", name_of(view.per));
    const Value interval = line["interval_pct"];
    emit(line.set("interval_low_pct", interval["0"]).set("interval_high_pct", interval["1"]));
  };
  for (const Row& row : view.rows) emit_line(row);
  for (const Row* total : totals_of(view)) emit_line(*total);
}

Tone verdict_tone(const Value& row) {
  const std::string_view verdict = row["verdict"].text();
  return verdict == "slower"      ? Tone::bad
         : verdict == "faster"    ? Tone::good
         : verdict == "undecided" ? Tone::warning
                                  : Tone::plain;
}

std::vector<Column> comparison_columns(analysis::Metric usual) {
  const auto known = [](const char* field) {
    return [field](const Value& row) { return row[field].is_null() ? Value() : row[field]; };
  };
  const auto verdict = [](const Value& row) { return row["reason"].is_null() ? row["verdict"] : row["reason"]; };
  const auto changes = [](const Value& row) -> Value {
    std::vector<std::string> phrases;
    if (row["kind"].text() != "total")
      row["changes"].for_each([&](const Value& phrase) { phrases.emplace_back(phrase.text()); });
    return join(phrases, "; ");
  };
  const auto name = [usual](const Value& row) {
    const bool marked =
        row["per"].text() == "frame" && row["kind"].text() != "total" && row["metric"].text() != name_of(usual);
    return std::string(row["name"].text()) + (marked ? " (mean)" : "");
  };
  return {csv_column("kind"),
          {"name", "name", Unit::text, {}, name},
          csv_column("match"),
          {"base", "base.estimate_ns", Unit::duration},
          {"head", "head.estimate_ns", Unit::duration},
          {"delta", "delta_ns", Unit::delta, {}, known("delta_ns")},
          {"change", "delta_pct", Unit::percent, {}, known("delta_pct"), verdict_tone},
          {"95% interval", "", Unit::percent, Shown::people_only, known("interval_pct")},
          csv_column("interval_low_pct"),
          csv_column("interval_high_pct"),
          {"verdict", "verdict", Unit::text, {}, verdict, verdict_tone},
          csv_column("reason"),
          {"changes", "changes", Unit::text, {}, changes},
          csv_column("per"),
          csv_column("metric"),
          csv_column("gate_verdict"),
          csv_column("measure")};
}

std::vector<std::string> findings_of(const View& view) {
  const auto failed = [](const Row& row) { return row.verdict == analysis::RowVerdict::slower; };
  const Row& total = failed(view.total) ? view.total : view.total_mean;
  std::vector<std::string> findings;
  for (const Row& row : view.rows) {
    if (failed(row)) findings.push_back(finding_of(view, row));
    if (failed(total) && row.match == analysis::Match::added && row.head_ns) {
      findings.push_back(fmt::format("{} is new: {} per {}", row.group().name,
                                     format_duration(static_cast<double>(*row.head_ns)), name_of(view.per)));
    }
  }
  if (!failed(total)) return findings;
  findings.push_back(finding_of(view, total));
  for (std::string& finding : overlap_findings(view)) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace wr::report
