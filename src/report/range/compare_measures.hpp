#pragma once

// The comparison of one measure other than GPU time: as an object, as sentences, and as a table.

#include "analysis/compare/measure_gate.hpp"
#include "report/range/reasons.hpp"
#include "report/report.hpp"

namespace wr::report {

Object measure_object(const analysis::MeasureComparison& comparison, const analysis::Gate& gate);
/// The rows and then the total, each with what a line of CSV or JSON Lines needs to stand alone.
List measure_lines(const analysis::MeasureComparison& comparison, const analysis::MeasureView& view);
Section measure_section(const analysis::MeasureComparison& comparison, const analysis::MeasureView& view);

/// A sentence for each row that grew, with the lines that did.
std::vector<std::string> findings_of(const analysis::MeasureComparison& comparison);
std::vector<Reason> reasons_of(const analysis::MeasureComparison& comparison, const analysis::Gate& gate);

}  // namespace wr::report
