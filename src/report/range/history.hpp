#pragma once

// A range in the formats of tools that keep a history. A value that is not known is left out, since both take null for
// 0.

#include "report/document.hpp"

namespace wr::report {

// Each takes a range document, and throws Error if that has no figure at all.

/// Bencher Metric Format, version 0.
Value bencher_metrics(const Value& range, const std::vector<std::string>& measures);
/// For github-action-benchmark's `customSmallerIsBetter`.
Value github_benchmarks(const Value& range, const std::vector<std::string>& measures);

}  // namespace wr::report
