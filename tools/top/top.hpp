#pragma once

// One run of wr-top: a full screen on a terminal, and else a document for each interval.

#include <string>
#include <vector>

#include "analysis/range/selection.hpp"
#include "trace/settings.hpp"

namespace wr::top {

inline constexpr std::array kGroupings{analysis::GroupBy::pipeline, analysis::GroupBy::scope, analysis::GroupBy::shape};

struct Request {
  std::string target;  ///< A process id, a file, or nothing.
  std::vector<std::string> program;
  trace::Settings settings;  ///< For that program.
  analysis::GroupBy by = analysis::GroupBy::pipeline;
  std::string order = "share";
  uint64_t interval_ns = 1'000'000'000;
  uint64_t window_ns = 1'000'000'000;
  uint64_t count = 0;  ///< 0 for no end.
  std::string format;
};

/// Returns the exit status.
int run(const Request& request);

}  // namespace wr::top
