#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/compare/compare.hpp"
#include "report/range/baseline.hpp"
#include "report/range/range_report.hpp"

namespace wr::report {

struct CompareRequest {
  RangeRequest range;  ///< Its selection and boundary must agree with those of a document.
  analysis::Gate gate;
};

struct Compared {
  Report report;
  std::optional<analysis::Verdict> verdict;  ///< Only if the gate has a threshold.
  bool more_runs_may_decide = false;
  std::string untimed_side;              ///< Says which side has nothing to measure, and why. Empty if both have.
  std::shared_ptr<const Baseline> base;  ///< These two are null for a plain range.
  std::shared_ptr<const Baseline> head;
};

/// A side is a capture, a folder of captures, a range document or `-`. Throws Error for wrong input.
Compared compare_report(const std::string& base, const std::string& head, const CompareRequest& request);
/// `warnings` are about how the runs of both were made.
Compared compare_report(Baseline base, Baseline head, const analysis::Gate& gate,
                        std::vector<std::string> warnings = {});
Baseline baseline_of(const std::vector<std::string>& captures, const RangeRequest& request);

/// The document of a comparison as a JUnit report, with a test case for each row.
std::string junit_of(const Value& comparison);

}  // namespace wr::report
