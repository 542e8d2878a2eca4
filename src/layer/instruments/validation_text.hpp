#pragma once

// The validation layer says in prose where a message belongs and what it could not check. These read the prose of its
// versions 1.3 and 1.4, and leave unknown what they do not find.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/settings.hpp"
#include "trace/work.hpp"

namespace wr::layer {

/// Followed by a place's key, in 16 hexadecimal digits.
inline constexpr std::string_view kTagLead = "wayrender-";

struct ValidationText {
  /// Takes off the heading that repeats the id, and the tags. Of a shader's printf, only its own text is kept.
  ValidationText(std::string_view given, bool printed);

  std::string text;
  std::optional<uint64_t> tag;
  uint64_t pipeline = 0;
  uint64_t command_buffer = 0;
  std::optional<trace::WorkKind> kind;
  std::optional<uint64_t> index;  ///< Among the command buffer's work of that kind.
  bool index_counts_all_kinds = false;
  bool before_submission = false;
};

/// What a message is about.
enum class Subject {
  program,
  gap,    ///< Something will go unchecked.
  setup,  ///< The validation layer's or Wayrender's own doings, which the program can't change.
};
Subject subject_of(std::string_view id, std::string_view text);

/// With this message the validation layer starts, and lists what it has turned on.
bool is_greeting(std::string_view text);
/// A sentence for each check that was asked for and that the greeting shows to be off.
std::vector<std::string> checks_left_off(std::string_view greeting, const trace::Settings& settings);

/// Repeats of one fault differ in handles and indices.
std::string without_numbers(std::string_view text);

bool says_printf_was_cut(std::string_view text);

}  // namespace wr::layer
