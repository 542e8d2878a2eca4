#pragma once

// What --count measured, the same way in every document.

#include "analysis/counts/counts_reader.hpp"
#include "report/report.hpp"

namespace wr::report {

/// With a reason, each field is null for it.
Object executed_object(const shader::Executed& executed, Unavailable missing = Unavailable::none);
/// A work item's `executed`. That of a draw also has `stages`.
Value executed_of(const trace::Capture& capture, const trace::Site& site, const analysis::ExecutedWork& work);
/// For the object at this path.
std::vector<Column> executed_columns(const std::string& path);

}  // namespace wr::report
