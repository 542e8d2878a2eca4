#include "report/range/history.hpp"

#include <fmt/core.h>
#include <map>

#include "report/range/measure_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

struct HistoryFigure {
  std::string row;
  std::string measure;
  std::string unit;
  Value value;
  Value lowest;  ///< These two are null unless it is a duration.
  Value p95;
};

/// Rows of different kinds may share a name, and a pipeline may be called "total".
class RowNames {
 public:
  std::string of(const Value& row) {
    const std::string name = printable(row["name"].text());
    const std::string kind(row["kind"].text());
    return kinds_.try_emplace(name, kind).first->second == kind ? name : fmt::format("{} ({})", name, kind);
  }

 private:
  std::map<std::string, std::string> kinds_{{"total", "total"}};
};

std::vector<HistoryFigure> history_figures(const Value& range, std::vector<std::string> measures) {
  std::vector<HistoryFigure> figures;
  RowNames names;
  const auto add_time = [&](const Value& row) {
    if (!row["median_ns"].is_null())
      figures.push_back({names.of(row), "latency", "ns", row["median_ns"], row["min_ns"], row["p95_ns"]});
    // A kernel that overlaps another adds less than it runs, so its duration may not move when it gets slower.
    if (row["kind"].text() != "total" && row["span_median_ns"].number() > row["median_ns"].number())
      figures.push_back({names.of(row), "span", "ns", row["span_median_ns"]});
  };
  if (measures.empty()) measures = {"gpu", "instructions", "traffic"};
  // Counting disturbs times.
  if (std::ranges::count(measures, "gpu") > 0 && !range["instrumentation.count"].is_true()) {
    add_time(range["total"]);
    range["groups"].for_each(add_time);
  }
  measures_section(range["measures"], measures).rows.for_each([&](const Value& row) {
    const std::string measure(row["measure"].text());
    const std::string_view quantity = row["quantity"].text();
    const std::string unit = quantity == "duration" ? "ns" : quantity == "bytes" ? "bytes" : measure;
    if (!row["per_run"].is_null()) figures.push_back({names.of(row), measure, unit, row["per_run"]});
  });
  if (figures.empty()) throw Error("no row has a time or a count to keep in a history: see 'wr-inspect summary'");
  return figures;
}

}  // namespace

Value bencher_metrics(const Value& range, const std::vector<std::string>& measures) {
  std::map<std::string, Object> rows;
  for (const HistoryFigure& figure : history_figures(range, measures)) {
    Object metric = Object().set("value", figure.value);
    if (!figure.lowest.is_null()) metric.set("lower_value", figure.lowest).set("upper_value", figure.p95);
    rows[figure.row].set(figure.measure, std::move(metric));
  }
  Object all;
  for (auto& [name, metrics] : rows) all.set(name, std::move(metrics));
  return all;
}

Value github_benchmarks(const Value& range, const std::vector<std::string>& measures) {
  return list_of(history_figures(range, measures), [](const HistoryFigure& figure) {
    const bool is_time = !figure.lowest.is_null();
    Object result = Object()
                        .set("name", is_time ? figure.row : fmt::format("{}: {}", figure.row, figure.measure))
                        .set("unit", figure.unit)
                        .set("value", figure.value);
    if (is_time) {
      result.set("range", fmt::format("{} to {}", format_cell(figure.lowest, Unit::duration),
                                      format_cell(figure.p95, Unit::duration)));
    }
    return result.set("extra", is_time ? "Median GPU time per frame. The range is from the lowest to p95."
                               : figure.measure == "span" ? "Median time per frame for which it ran, beside other work."
                                                          : "For each run.");
  });
}

}  // namespace wr::report
