#pragma once

// A report is a document, and how people read it. Renderers and the viewer need to know nothing else.

#include <functional>
#include <string>
#include <vector>

#include "report/document.hpp"

namespace wr::report {

/// How a value reads in a table. CSV always has the plain value.
enum class Unit {
  text,       ///< A list is joined by commas.
  id,         ///< A number with no separators.
  count,      ///< 1,048,576 or 2.5
  duration,   ///< Nanoseconds, as 22.3 µs.
  delta,      ///< A duration with its sign.
  bytes,      ///< 4.00 MiB
  share,      ///< From 0 to 1, as a percentage and a bar.
  percent,    ///< Already in percent, shown with its sign. A list of two is an interval.
  sparkline,  ///< A list of numbers, where null leaves a gap.
  size,       ///< A list, as 64×1×1.
  path,       ///< A list, as post/blur.
};

enum class Tone { plain, dim, strong, good, warning, bad };

enum class Shown { everywhere, people_only, csv_only };

struct Column {
  std::string title;
  std::string field;  ///< A path into the row, and the column's name in CSV. A column with none is not in CSV.
  Unit unit = Unit::text;
  Shown shown = Shown::everywhere;
  std::function<Value(const Value& row)> value;  ///< What people see in place of the field.
  std::function<Tone(const Value& row)> tone;

  Value cell(const Value& row) const { return value ? value(row) : row[field]; }
};

inline Column csv_column(std::string field) { return {"", std::move(field), Unit::text, Shown::csv_only}; }

enum class Layout {
  table,   ///< A row for each item of a list. People don't see a column that is blank in every row.
  fields,  ///< A line for each column of one object, unless it is blank.
  items,   ///< As `fields`, for each item of a list: for rows with long text.
  code,    ///< A string, line by line. `language` is for Markdown.
};

struct Section {
  std::string title;
  std::string field;  ///< A path into the document. Empty for the document itself.
  Layout layout = Layout::table;
  std::vector<Column> columns;
  std::string if_empty;  ///< Said when there are no rows. Without it the section is left out.
  Value rows;            ///< Shown in place of the field, unless it is null.
  std::string language;
};

struct Note {
  std::string text;
  Tone tone = Tone::dim;
};

struct Report {
  Value document;
  std::vector<Note> headlines;  ///< Before the sections.
  std::vector<Section> sections;
  std::vector<Note> notes;            ///< After them.
  std::vector<std::string> warnings;  ///< For standard error, in every format. No renderer prints them.
  /// The document's list that JSON Lines and CSV print. CSV takes its columns from the section with this field.
  /// With no list, CSV has a line for each leaf of the document.
  std::string list;
  Object line_context;  ///< Members that begin each line of JSON Lines.
  Value lines;          ///< Printed in place of the list, unless it is null.

  const Value& list_rows() const { return lines.is_null() ? document[list] : lines; }
  const Value& rows_of(const Section& section) const {
    return section.rows.get<std::monostate>() != nullptr ? document[section.field] : section.rows;
  }
};

}  // namespace wr::report
