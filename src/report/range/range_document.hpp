#pragma once

// The document of a range. baseline.hpp reads it back.

#include <memory>
#include <string>
#include <vector>

#include "analysis/range/range.hpp"
#include "report/document.hpp"

namespace wr::report {

/// What the captures of a range say about themselves.
struct RangeOrigin {
  Object program;  ///< This, the tags and the instrumentation are the first run's.
  Object tags;
  Object instrumentation;
  List devices;  ///< Of all runs.
  std::vector<bool> complete;
  std::vector<std::string> warnings;
};

Object range_document(const std::shared_ptr<const analysis::Range>& range, const RangeOrigin& origin);

/// One of `groups`.
Object histogram_object(const analysis::Histogram& histogram);
Object group_object(const analysis::Range& range, const analysis::Group& group);
/// The part of it that counts frames and gives times.
Object figures_of(const analysis::Group& group);
Object selection_object(const analysis::Range& range);

/// The name of a metric's field, such as `median_ns`.
std::string field_of(analysis::Metric metric);
Value gigabytes_per_second(uint64_t bytes, int64_t ns);
/// Few enough digits that they are the same on every machine.
double rounded(double value, int decimals);

}  // namespace wr::report
