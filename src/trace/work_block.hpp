#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/work.hpp"

namespace wr::trace {

/// A scope as reports see it: leaked labels are left out, and generated scopes are filled in.
struct Scope {
  uint32_t parent = kNone;  ///< An earlier scope of the block.
  std::string name;
};

/// A label of the program. Labels with the same path share a Scope.
struct BlockLabel {
  uint32_t parent = kNone;  ///< An earlier label of the block.
  uint32_t scope = kNone;
  uint64_t serial = 0;  ///< As in ScopeRecord.
};

struct BlockPart : Part {
  uint32_t first_item = 0;
  /// `unfinished` or `device_lost` if it has no final result; another reason if it ran but its times are gone.
  Unavailable lost = Unavailable::none;

  bool finished() const { return lost != Unavailable::unfinished && lost != Unavailable::device_lost; }
};

/// A stretch of work in submission order, joined with its times, in columns. A frame may span blocks.
struct WorkBlock {
  static constexpr int64_t kNoTime = -1;

  uint64_t first_work = 0;  ///< The id of item 0.
  std::vector<std::string> strings;
  std::vector<Scope> scopes;
  std::vector<Site> sites;
  std::vector<BlockLabel> labels;
  std::vector<uint32_t> label_of_site;  ///< The innermost, or kNone if the site's scope is a generated one.
  std::vector<BlockPart> parts;
  std::vector<FrameEnd> frame_ends;  ///< A frame's end is in the block with its last part, or in a later one.

  std::vector<uint32_t> site_of;
  std::vector<int64_t> duration_ns;  ///< Or kNoTime.
  std::vector<int64_t> start_ns;     ///< On the host's clock, where there is a duration.

  const Site& site(size_t item) const { return sites[site_of[item]]; }
  const BlockPart& part_of(size_t item) const;
  Measured<int64_t> duration(size_t item) const;
  /// The names from the outermost. Empty for kNone.
  std::vector<std::string> scope_names(uint32_t scope) const;
  /// Those names, joined by '/'. For many scopes in turn, ScopePaths is faster.
  std::string scope_path(uint32_t scope) const;
};

}  // namespace wr::trace
