#include "trace/selection.hpp"

#include <fnmatch.h>
#include <charconv>

#include "trace/error.hpp"

namespace wr {
namespace {

constexpr const char* kHexDigits = "0123456789abcdef";
/// Shorter runs of these digits are common in names, such as "add" and "fade".
constexpr size_t kShortIdDigits = 8;
constexpr size_t kIdDigitsBeforeGlob = 4;

/// `bump`, of `bump@adbcdb13` where those digits begin the id.
std::string_view without_short_id(std::string_view name, std::string_view id) {
  const size_t at = name.rfind('@');
  return at != std::string_view::npos && is_short_id(name.substr(at + 1), id) ? name.substr(0, at) : name;
}

}  // namespace

FrameRange parse_frame_range(std::string_view text) {
  const auto refuse = [text](const char* why) {
    return Error("'" + std::string(text) + "' is no frame range: " + why);
  };
  const auto number = [&](std::string_view digits) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end()) throw refuse("write N, A..B, A.. or ..B");
    return value;
  };
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos || text == "..") return {number(text), number(text)};
  FrameRange range;
  if (dots > 0) range.first = number(text.substr(0, dots));
  if (dots + 2 < text.size()) range.last = number(text.substr(dots + 2));
  if (range.first > range.last) throw refuse("it ends before it begins");
  return range;
}

std::string to_string(const FrameRange& range) {
  if (range.first == range.last) return std::to_string(range.first);
  return std::to_string(range.first) + ".." + (range.last == FrameRange::kOpen ? "" : std::to_string(range.last));
}

bool matches(const std::string& pattern, const std::string& name) {
  if (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  constexpr std::string_view kLeftOut = "…";
  const std::string_view shown = pattern;
  const size_t gap = shown.find(kLeftOut);
  if (gap == std::string_view::npos) return false;
  return name.starts_with(shown.substr(0, gap)) &&
         std::string_view(name).substr(gap).ends_with(shown.substr(gap + kLeftOut.size()));
}

bool is_short_id(std::string_view text, std::string_view id) {
  return text.size() >= kShortIdDigits && id.starts_with(text);
}

bool matches_pipeline(const std::string& pattern, const std::string& name, const std::string& id) {
  if (matches(pattern, name) || is_short_id(pattern, id)) return true;
  if (pattern.find_first_not_of(kHexDigits) >= kIdDigitsBeforeGlob && matches(pattern, id)) return true;
  return without_short_id(pattern, id) == without_short_id(name, id);
}

bool matches_command(const std::string& pattern, const std::string& command) {
  return pattern.starts_with("vk") && matches(pattern, command);
}

std::string shell_word(std::string_view text) {
  constexpr const char* kHarmless = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
  if (!text.empty() && text.find_first_not_of(kHarmless) == std::string_view::npos) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace wr
