#pragma once

#include <optional>

#include "analysis/lint.hpp"
#include "report/report.hpp"

namespace wr::report {

struct LintView {
  uint64_t top = 10;  ///< How many findings people see, or 0 for all. The document has all.
  std::optional<trace::Severity> fail_on;
};

/// The result must outlive the report. With `fail_on`, the document's `gate.verdict` is `pass`, `fail` or
/// `inconclusive`. Shaders that come with their source are shown as briefs.
Report lint_report(const analysis::Lint& lint, const LintView& view = {});

/// The findings in SARIF 2.1.0, with the report's warnings as notifications.
Value lint_sarif(const analysis::Lint& lint, const std::vector<std::string>& warnings);

}  // namespace wr::report
