#pragma once

// What wr-range, wr-compare and wr-bench share. Options fill in their argument, which must outlive them.

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/range/compare_report.hpp"

namespace wr::range {

void add_selection_options(std::vector<cli::Option>& options, analysis::Selection& selection);
/// Those of the selection, and the others that say how finished captures are read.
void add_reading_options(std::vector<cli::Option>& options, report::RangeRequest& request);
void add_gate_options(std::vector<cli::Option>& options, analysis::Gate& gate);

/// In nanoseconds. Throws Error unless the text is a number and a unit, such as 2.5us or 5min.
int64_t parse_time(const std::string& text);

std::function<void(double)> reading_progress(const std::string& path);

cli::Option no_source_option(analysis::Gate& gate);

/// The formats that only a range has.
inline const std::vector<std::string> kHistoryFormats{"bencher", "gha-benchmark"};

/// As cli::print, and also in those formats and as `junit`. A history has these `measures`, or without any the GPU
/// times and the counts.
void print_report(const report::Report& report, const std::string& format,
                  const std::vector<std::string>& measures = {});
/// The exit status. With `explains`, standard error says why a gate did not pass.
int status_of(const report::Compared& compared, bool explains);
/// Returns the exit status.
int print_comparison(const report::Compared& compared, const std::string& format,
                     const std::vector<std::string>& measures = {});
std::vector<cli::ExitStatus> gate_statuses();

}  // namespace wr::range
