#pragma once

// wr-top's document: the newest frames of a running program. Its rows are wr-range's, and its stalls breakdown's.

#include <deque>
#include <optional>

#include "analysis/range/selection.hpp"
#include "report/report.hpp"
#include "trace/capture.hpp"

namespace wr::report {

/// What some frames show. It keeps no file open.
Object top_figures(const trace::Capture& frames, analysis::GroupBy by);
/// The same fields, before there is any frame.
Object no_top_figures();

/// What is known of the program besides.
struct TopContext {
  std::string program;
  std::optional<uint64_t> pid;
  std::string state;
  analysis::GroupBy by = analysis::GroupBy::pipeline;
  uint64_t unchanged_ns = 0;  ///< For how long these have been the newest frames.
  bool is_stale = false;      ///< They ended so long ago that they say nothing of how busy the GPU is now.
  Value memory_bytes;
  std::deque<Value> course_ns;
  std::vector<std::string> warnings;
};

inline constexpr std::array kTopOrders{"share", "median", "p95", "calls", "name"};

/// The table is laid out for this many columns. `order` is one of kTopOrders.
Report top_report(const TopContext& context, const Object& figures, std::string_view order, size_t width);

}  // namespace wr::report
