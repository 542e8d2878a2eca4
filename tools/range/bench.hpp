#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "report/range/compare_report.hpp"
#include "trace/settings.hpp"

namespace wr::range {

struct Bench {
  std::vector<std::string> commands;  ///< One, or base and head. Each is a line for /bin/sh.
  std::optional<uint64_t> runs;       ///< Without it, a gate adds runs until it can decide.
  std::optional<std::chrono::nanoseconds> max_time;
  uint64_t warm_up_runs = 0;
  uint64_t retries = 0;  ///< Of each run.
  trace::Settings settings;
  report::RangeRequest range;
  analysis::Gate gate;
  std::string folder;  ///< Empty if the captures are not kept.
  bool force = false;
  bool quiet = false;
};

/// Captures the commands in turn. The report is the range of one command, or the comparison of two. Throws Error at
/// the first run that fails more often than it may.
report::Compared run_bench(const Bench& bench);

}  // namespace wr::range
