#pragma once

// The rows of a comparison: as objects, as sentences, and as columns.

#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"
#include "report/report.hpp"

namespace wr::report {

Object row_object(const analysis::Row& row);
/// The rows and then the totals, each with what a line of CSV or JSON Lines needs to stand alone.
void emit_lines(const analysis::View& view, const Emit& emit);
Tone verdict_tone(const Value& row);
/// People see a mark on each row that is not judged by the `usual` metric.
std::vector<Column> comparison_columns(analysis::Metric usual);

/// A sentence for each row that is slower, with the kernels before the total that they explain.
std::vector<std::string> findings_of(const analysis::View& view);

}  // namespace wr::report
