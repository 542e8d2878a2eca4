#pragma once

#include <string>

#include "analysis/host/breakdown.hpp"

namespace wr::report {

/// One sentence on what limits the program.
std::string describe_bound(const trace::Capture& capture, const analysis::Breakdown& breakdown);

}  // namespace wr::report
