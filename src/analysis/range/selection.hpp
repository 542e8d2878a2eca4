#pragma once

// What the user asks of a range: which frames, and how their work is grouped.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames.hpp"
#include "trace/settings.hpp"

namespace wr::analysis {

enum class GroupBy { pipeline, scope, shape };
std::string_view name_of(GroupBy by);

/// One `--scope`, `--pipeline` or `--group`: the work that any of its selectors matches.
struct NamedSelection {
  std::string name;  ///< Only a `--group` has one.
  std::vector<trace::Selector> selectors;

  /// Reads `NAME=scope:P,pipeline:P`, and throws Error on anything else.
  static NamedSelection parse_group(std::string_view text);
  /// As on a command line. It is the selection's identity.
  std::string text() const;
};

struct Rename {
  std::string pattern;
  std::string replacement;

  /// Reads `REGEX=TEXT`, and throws Error on anything else.
  static Rename parse(std::string_view text);
  bool operator==(const Rename&) const = default;
};

/// Applies each rename in turn. The result is valid UTF-8, so a name is the same in a capture and in its document.
std::function<std::string(std::string_view)> make_renamer(const std::vector<Rename>& renames);

struct Selection {
  std::optional<FrameSelection> frames;
  /// Without it, the rows are the named selections, or else pipelines. With it, named selections only filter.
  std::optional<GroupBy> by;
  std::vector<NamedSelection> named;
  std::vector<Rename> renames;
  std::vector<std::string> shape_members;  ///< The push constants of `--by shape:MEMBER,...`.

  /// Reads what --by takes, and throws Error on anything else.
  void set_by(std::string_view text);
  /// As --by takes it. Only if there is a breakdown.
  std::string by_text() const;
  /// Empty if the rows are the named selections.
  std::optional<GroupBy> breakdown() const { return named.empty() ? by.value_or(GroupBy::pipeline) : by; }
  /// The first option that `wanted` gives and that this selection does not agree with, or else an empty string.
  std::string conflict_with(const Selection& wanted) const;
  /// As on a command line.
  std::string text() const;
};

}  // namespace wr::analysis
