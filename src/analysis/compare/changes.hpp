#pragma once

// What differs between two groups' contents, in the user's terms.

#include <string>
#include <vector>

#include "analysis/range/range.hpp"

namespace wr::analysis {

struct Changes {
  bool content_differs = false;   ///< What the driver says about registers is told, but is no content.
  bool presence_differs = false;  ///< The share of frames in which it runs.
  std::vector<std::string> phrases;

  /// Past a dozen phrases, the rest are only counted.
  void abridge();
};

Changes changes_between(const Range& base_range, const Group& base, const Range& head_range, const Group& head,
                        Per per);

}  // namespace wr::analysis
