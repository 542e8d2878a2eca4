#pragma once

// One HTML file that shows what the other reports say. It computes no figure, and makes no request.

#include <string>
#include <vector>

#include "report/range/compare_report.hpp"

namespace wr::page {

/// `path` is a capture or a folder of runs. Throws Error for wrong input.
std::string capture_page(const std::string& path, const report::RangeRequest& request, bool shows_source);

/// The paths are those that were compared. Shaders come from the sides that are captures.
std::string comparison_page(const report::Compared& compared, const std::string& base, const std::string& head,
                            bool shows_source);

}  // namespace wr::page
