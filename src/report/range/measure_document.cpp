#include "report/range/measure_document.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/range/range_document.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::MeasureKind;
using analysis::MeasureLine;
using analysis::MeasureRow;
using analysis::MeasureValues;

double sum_of(const std::vector<uint64_t>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0,
                         [](double sum, uint64_t number) { return sum + static_cast<double>(number); });
}

Object measure_row_object(const MeasureKind& kind, const MeasureValues& values, const MeasureRow& row) {
  const auto mean = [&](double divisor) {
    return row.missing.empty() ? measure_number(kind, sum_of(row.runs) / divisor) : Value(Missing{row.missing});
  };
  Object object = Object().set("kind", name_of(row.kind)).set("name", row.name);
  object.set(measure_field(kind, "per_run"), mean(static_cast<double>(row.runs.size())));
  if (kind.adds_up) object.set(measure_field(kind, "per_frame"), mean(std::max(sum_of(values.frames), 1.0)));
  object.set(measure_field(kind, "runs"), row.runs).set("missing", row.missing.empty() ? Value() : Value(row.missing));
  if (!row.id.empty()) object.set("id", row.id);
  if (!row.selection.empty()) object.set("selection", row.selection);
  if (row.place.order > 0)
    object.set("place",
               Object().set("scope", row.place.scope).set("order", row.place.order).set("unnamed", row.unnamed));
  if (!row.place.shape.empty()) object.set("shape", row.place.shape);
  if (!row.codes.empty()) object.set("codes", row.codes);
  if (!row.constants.empty()) object.set("constants", row.constants);
  if (row.lines.empty()) return object;
  return object.set(
      "lines", list_of(row.lines, [](const MeasureLine& line) {
        return Object().set("file", line.file).set("line", line.line).set("text", line.text).set("value", line.value);
      }));
}

MeasureRow read_measure_row(const JsonNode& node, const MeasureKind& kind, size_t runs) {
  MeasureRow row{.name = node.text("name")};
  const auto* const found = std::ranges::find(analysis::kGroupKindNames, node.text("kind"));
  if (found == analysis::kGroupKindNames.end()) node.refuse("is of an unknown kind");
  row.kind = static_cast<analysis::GroupKind>(found - analysis::kGroupKindNames.begin());
  node.for_each(measure_field(kind, "runs"), [&](const JsonNode& item) { row.runs.push_back(item.whole()); });
  if (row.runs.size() != runs) node.refuse("must have one value for each run");
  node.if_present("missing", [&](const JsonNode& text) { row.missing = text.text(); });
  node.if_present("id", [&](const JsonNode& text) { row.id = text.text(); });
  node.if_present("selection", [&](const JsonNode& text) { row.selection = text.text(); });
  node.if_present("place", [&](const JsonNode& place) {
    row.place = {place.text("scope"), static_cast<uint64_t>(place.whole("order"))};
    row.unnamed = place.flag("unnamed");
  });
  node.if_present("shape", [&](const JsonNode& shape) { row.place.shape = shape.text(); });
  node.if_present("codes", [&](const JsonNode& codes) {
    codes.for_each([&](const JsonNode& code) { row.codes.push_back(code.text()); });
  });
  node.if_present("constants", [&](const JsonNode& text) { row.constants = text.text(); });
  node.if_present("lines", [&](const JsonNode& lines) {
    lines.for_each([&](const JsonNode& line) {
      row.lines.push_back({line.text("file"), static_cast<uint32_t>(line.whole("line", UINT32_MAX)), line.text("text"),
                           static_cast<uint64_t>(line.whole("value"))});
    });
  });
  return row;
}

}  // namespace

std::string measure_field(const MeasureKind& kind, std::string_view name) {
  return std::string(name) + (kind.quantity == analysis::Quantity::duration ? "_ns" : "");
}

Value measure_number(const MeasureKind& kind, double value) {
  const bool is_whole = kind.quantity == analysis::Quantity::duration || value == std::round(value);
  return is_whole && std::abs(value) < 0x1p63 ? Value(int64_t{std::llround(value)}) : Value(rounded(value, 3));
}

Unit measure_unit(const MeasureKind& kind) {
  return std::array{Unit::count, Unit::bytes, Unit::duration}[static_cast<size_t>(kind.quantity)];
}

Object measures_object(const std::vector<MeasureValues>& measures) {
  Object object;
  for (const MeasureValues& values : measures) {
    const MeasureKind& kind = *analysis::find_measure(values.name);
    const auto row_object = [&](const MeasureRow& row) { return measure_row_object(kind, values, row); };
    object.set(values.name, Object()
                                .set("quantity", name_of(kind.quantity))
                                .set("may_vary", values.may_vary)
                                .set("frames", values.frames)
                                .set("total", row_object(values.total))
                                .set("rows", list_of(values.rows, row_object)));
  }
  return object;
}

Section measures_section(const Value& measures, const std::vector<std::string>& names) {
  List rows;
  for (const std::string& name : names) {
    const MeasureKind* kind = analysis::find_measure(name);
    if (kind == nullptr) continue;
    const auto add = [&](const Value& row) {
      const auto figure = [&](const char* field) { return row[measure_field(*kind, field)]; };
      rows.emplace_back(
          Object()
              .set("measure", name)
              .set("quantity", name_of(kind->quantity))
              .set("kind", row["kind"])
              .set("name", row["name"])
              .set("per_run", figure("per_run"))
              .set("per_frame", kind->adds_up ? figure("per_frame") : Value(Unavailable::not_applicable)));
    };
    measures[name]["rows"].for_each(add);
    if (!measures[name].is_null()) add(measures[name]["total"]);
  }
  const auto figure_column = [](const char* title, const char* field) {
    return Column{.title = title, .field = field, .value = [field](const Value& row) {
                    const MeasureKind& kind = *analysis::find_measure(row["measure"].text());
                    return row[field].is_null() ? row[field] : Value(format_cell(row[field], measure_unit(kind)));
                  }};
  };
  return {.field = "measures",
          .columns = {{"measure", "measure"},
                      csv_column("quantity"),
                      {"name", "name"},
                      figure_column("per run", "per_run"),
                      figure_column("per frame", "per_frame")},
          .rows = std::move(rows)};
}

std::vector<MeasureValues> read_measures(const JsonNode& node) {
  std::vector<MeasureValues> measures;
  node.for_each_member([&](std::string_view name, const JsonNode& member) {
    const MeasureKind* kind = analysis::find_measure(name);
    if (kind == nullptr) return;
    MeasureValues& values = measures.emplace_back(MeasureValues{std::string(name), {}, member.flag("may_vary")});
    member.for_each("frames", [&](const JsonNode& count) { values.frames.push_back(count.whole()); });
    const size_t runs = values.frames.size();
    if (runs == 0) member.refuse("has no run");
    member.with("total", [&](const JsonNode& row) { values.total = read_measure_row(row, *kind, runs); });
    member.for_each("rows", [&](const JsonNode& row) { values.rows.push_back(read_measure_row(row, *kind, runs)); });
  });
  return measures;
}

}  // namespace wr::report
