#include <algorithm>

#include "report/render/renderers.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

/// Text that a spreadsheet would take for a formula gets an apostrophe before it.
std::string text_field(std::string_view raw) {
  std::string text = printable(raw);
  const size_t start = text.find_first_not_of(' ');
  if (start != std::string::npos && std::string_view("=+-@").find(text[start]) != std::string_view::npos) {
    text.insert(0, 1, '\'');
  }
  // Semicolons too, since they part the fields in many locales.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string field(const Value& value, Unit unit) {
  if (value.is_null()) return "";
  if (value.get<std::string>() != nullptr) return text_field(value.text());
  if (value.is_list() && unit == Unit::path) return text_field(format_cell(value, unit));
  return value.is_list() || value.get<Object>() != nullptr ? text_field(to_json(value)) : to_json(value);
}

void write_rows(const Value& rows, std::vector<Column> columns, Output& out) {
  std::erase_if(columns, [](const Column& c) { return c.field.empty() || c.shown == Shown::people_only; });
  for (const Column& column : columns) out << text_field(column.field) << ',';
  out << "unavailable\n";
  rows.for_each([&](const Value& row) {
    std::vector<std::string> reasons;
    for (const Column& column : columns) {
      const Value& value = row[column.field];
      out << field(value, column.unit) << ',';
      const auto* missing = value.get<Missing>();
      if (missing != nullptr && !missing->is_blank()) reasons.push_back(column.field + "=" + missing->reason);
    }
    out << text_field(join(reasons, " ")) << '\n';
  });
}

void write_leaves(const Value& value, const std::string& path, Output& out) {
  const std::string prefix = path.empty() ? "" : path + ".";
  if (const auto* object = value.get<Object>()) {
    for (const Member& member : object->members()) write_leaves(member.value, prefix + member.key, out);
  } else if (value.is_list()) {
    size_t index = 0;
    value.for_each([&](const Value& item) { write_leaves(item, prefix + std::to_string(index++), out); });
  } else {
    const auto* missing = value.get<Missing>();
    out << text_field(path) << ',' << field(value, Unit::text) << ',';
    out << (missing != nullptr ? text_field(missing->reason) : "") << '\n';
  }
}

}  // namespace

void render_csv(const Report& report, Output& out) {
  for (const Section& section : report.sections) {
    if (!report.list.empty() && section.field == report.list) {
      return write_rows(report.list_rows(), section.columns, out);
    }
  }
  out << "field,value,unavailable\n";
  write_leaves(report.document, "", out);
}

}  // namespace wr::report
