#pragma once

// The `measures` of a range document, written and read back.

#include "analysis/measures/measure.hpp"
#include "report/range/json_node.hpp"
#include "report/report.hpp"

namespace wr::report {

Object measures_object(const std::vector<analysis::MeasureValues>& measures);
/// A table of these measures of a range document, whose lines are `rows`.
Section measures_section(const Value& measures, const std::vector<std::string>& names);
/// It passes over the measures of later releases. Throws Error.
std::vector<analysis::MeasureValues> read_measures(const JsonNode& node);

/// A field's name, with `_ns` after it for a time.
std::string measure_field(const analysis::MeasureKind& kind, std::string_view name);
/// A whole number if it is one, or a time.
Value measure_number(const analysis::MeasureKind& kind, double value);
Unit measure_unit(const analysis::MeasureKind& kind);

}  // namespace wr::report
