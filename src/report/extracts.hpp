#pragma once

// What wr-capture says about --extract when the program has ended.

#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::report {

struct ExtractNotices {
  std::vector<std::string> written;   ///< A sentence for each extract that can be replayed.
  std::vector<std::string> problems;  ///< A sentence for each pattern that did not get the extract it asked for.
};

ExtractNotices extract_notices(const trace::Capture& capture);

}  // namespace wr::report
