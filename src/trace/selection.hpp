#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "trace/fields.hpp"

namespace wr {

/// Both ends are included.
struct FrameRange {
  static constexpr uint64_t kOpen = std::numeric_limits<uint64_t>::max();

  uint64_t first = 0;
  uint64_t last = kOpen;
  WR_FIELDS(first, last)

  bool operator==(const FrameRange&) const = default;
  bool contains(uint64_t frame) const { return first <= frame && frame <= last; }
  bool overlaps(const FrameRange& other) const { return first <= other.last && other.first <= last; }
};

/// Reads `N`, `A..B`, `A..` or `..B`, and throws Error on anything else.
FrameRange parse_frame_range(std::string_view text);
std::string to_string(const FrameRange& range);

/// A PATTERN is an exact name, a shell-style glob, or a name as a narrow table shortens it, with "…" in its middle.
bool matches(const std::string& pattern, const std::string& name);

inline bool matches_scope(const std::string& pattern, const std::string& name, const std::string& path) {
  return matches(pattern, name) || matches(pattern, path);
}

/// Whether the text is 8 or more of the id's first digits.
bool is_short_id(std::string_view text, std::string_view id);

/// Whether a pattern selects the pipeline with this name and this id of 32 digits. It may be:
/// - the name, or a glob for it;
/// - the id, 8 or more of its first digits, or a glob that begins with 4 or more;
/// - `bump`, for the generated name `bump@adbcdb13`;
/// - `bump@adbcdb13`, for a pipeline named `bump` whose id begins so.
bool matches_pipeline(const std::string& pattern, const std::string& name, const std::string& id);

/// For work that has no pipeline, which tables list by its command. Only a pattern that begins with `vk` can match, so
/// that `*` still means all pipelines.
bool matches_command(const std::string& pattern, const std::string& command);

/// The text as one word of a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

}  // namespace wr
