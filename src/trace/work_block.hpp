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
  bool without_clock = false;  ///< The clock was asked for, and its device does not use one.
  int64_t seen_ns = 0;         ///< As in PartResult.

  bool finished() const { return lost != Unavailable::unfinished && lost != Unavailable::device_lost; }
};

/// On the host's clock.
struct TimeExtent {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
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
  /// These two are empty if no item of the block has a span, so that such blocks cost nothing more to read.
  std::vector<int64_t> span_ns;        ///< Or kNoTime.
  std::vector<int64_t> span_start_ns;  ///< On the host's clock, where there is a span.

  const Site& site(size_t item) const { return sites[site_of[item]]; }
  const BlockPart& part_of(size_t item) const;
  Measured<int64_t> duration(size_t item) const;
  bool has_span(size_t item) const { return !span_ns.empty() && span_ns[item] != kNoTime; }
  Measured<int64_t> span(size_t item) const;
  /// The best measure of how long it ran: its span, or else its duration, or else kNoTime.
  int64_t running_ns(size_t item) const { return has_span(item) ? span_ns[item] : duration_ns[item]; }
  /// When an item with a duration ran: its span, or else its interval.
  TimeExtent extent(size_t item) const;
  /// `clock` or `timestamp`.
  Measured<std::string_view> timed_by(size_t item) const;
  /// The names from the outermost. Empty for kNone.
  std::vector<std::string> scope_names(uint32_t scope) const;
  /// Those names, joined by '/'. For many scopes in turn, ScopePaths is faster.
  std::string scope_path(uint32_t scope) const;
};

}  // namespace wr::trace
