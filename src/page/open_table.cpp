// The table whose rows sort, filter and open.

#include <fmt/core.h>
#include <algorithm>

#include "page/html.hpp"
#include "report/text.hpp"

namespace wr::page {
namespace {

using report::Column;
using report::Value;

constexpr size_t kMostOpenRows = 300;

/// The totals come last, and are kept however many rows there are.
report::List first_rows(const Value& rows, uint64_t& left_out) {
  report::List kept;
  rows.for_each([&](const Value& row) {
    if (kept.size() < kMostOpenRows || row["kind"].text() == "total") return kept.push_back(row);
    ++left_out;
  });
  return kept;
}

std::vector<const Column*> shown_columns(const report::Section& section, const report::List& rows) {
  std::vector<const Column*> columns;
  for (const Column& column : section.columns) {
    const auto has_text = [&column](const Value& row) { return !format_cell(column.cell(row), column.unit).empty(); };
    if (column.shown != report::Shown::csv_only && std::ranges::any_of(rows, has_text)) columns.push_back(&column);
  }
  return columns;
}

void show_cells(Html& html, const std::vector<const Column*>& columns, const Value& row, bool opens) {
  for (const Column* column : columns) {
    const Value value = column->cell(row);
    const report::Cell cell{format_cell(value, column->unit), column->tone ? column->tone(row) : report::Tone::plain};
    if (column == columns.front()) {
      html.markup("<th scope=\"row\">")
          .element(opens ? "button aria-expanded=\"false\"" : "span", cell.text)
          .markup("</th>");
    } else {
      html.cell(cell, column->unit, value.number());
    }
  }
}

}  // namespace

void show_open_table(Html& html, std::string_view noun, const report::Section& section, const Value& all_rows,
                     const RowDetails& details) {
  uint64_t left_out = 0;
  const report::List rows = first_rows(all_rows, left_out);
  const std::vector<const Column*> columns = shown_columns(section, rows);
  if (columns.empty()) return;
  html.markup(fmt::format("<div class=\"open-table\"><label>Filter {}s <input type=\"search\"></label>", noun));
  html.markup("<span class=\"dim\" role=\"status\"></span><div class=\"scroll\"><table><thead><tr>");
  for (const Column* column : columns) {
    html.markup(report::aligns_right(column->unit) ? "<th class=\"number\">" : "<th>");
    html.element("button", column->title).markup("</th>");
  }
  html.markup("</tr></thead>\n");
  uint64_t unopened = 0;
  for (const Value& row : rows) {
    std::function<void()> show_details = details(row);
    if (show_details && !html.has_room()) {
      show_details = nullptr;
      ++unopened;
    }
    html.markup(row["kind"].text() == "total" ? "<tbody class=\"total\"><tr>" : "<tbody><tr>");
    show_cells(html, columns, row, show_details != nullptr);
    html.markup("</tr>");
    if (show_details) {
      html.markup(fmt::format("<tr class=\"details\" hidden><td colspan=\"{}\"><div>", columns.size()));
      show_details();
      html.markup("</div></td></tr>");
    }
    html.markup("</tbody>\n");
  }
  html.markup("</table></div></div>\n");
  if (left_out > 0) html.leave_out(fmt::format("The table lacks its last {}.", report::counted(left_out, noun)));
  if (unopened > 0)
    html.leave_out(fmt::format("There was no room for the details of {}.", report::counted(unopened, noun)));
}

}  // namespace wr::page
