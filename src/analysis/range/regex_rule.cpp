#include "analysis/range/regex_rule.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <vector>

#include "trace/error.hpp"

namespace wr::analysis {
namespace {

using Parts = std::vector<re2::StringPiece>;

bool is_decimal(char letter) { return letter >= '0' && letter <= '9'; }

/// Spells ECMAScript's \uHHHH as RE2 does, and refuses what only a backtracking engine can do.
std::string for_re2(const std::string& pattern) {
  const auto refuse = [&](const char* what) {
    return Error(fmt::format("'{}' has {}, which --rename can't do: match the text itself, and put it back with $1",
                             pattern, what));
  };
  std::string spelled;
  bool in_class = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool looks_around =
        rest.starts_with("(?=") || rest.starts_with("(?!") || rest.starts_with("(?<=") || rest.starts_with("(?<!");
    if (looks_around && !in_class) throw refuse("a lookahead or lookbehind");
    const std::string_view token = rest.substr(0, rest.front() == '\\' ? 2 : 1);
    rest.remove_prefix(token.size());
    if (token.size() == 2 && is_decimal(token[1]) && token[1] != '0') throw refuse("a backreference");
    if (token == "\\C") throw refuse("\\C for a single byte");
    if (token == "[" || token == "]") in_class = token == "[";
    if (token == "\\u" && rest.size() >= 4) {
      spelled += fmt::format("\\x{{{}}}", rest.substr(0, 4));
      rest.remove_prefix(4);
    } else {
      spelled += token;
    }
  }
  return spelled;
}

void append_replacement(std::string& out, std::string_view replacement, std::string_view name, const Parts& parts) {
  const auto begin = static_cast<size_t>(parts[0].data() - name.data());
  for (size_t at = 0; at < replacement.size(); ++at) {
    const char next = replacement[at] == '$' && at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if (is_decimal(next) || next == '&') {
      auto number = static_cast<size_t>(next == '&' ? 0 : next - '0');
      ++at;
      if (next != '&' && at + 1 < replacement.size() && is_decimal(replacement[at + 1])) {
        number = number * 10 + static_cast<size_t>(replacement[++at] - '0');
      }
      if (number < parts.size()) out.append(parts[number].begin(), parts[number].end());
    } else if (next == '`' || next == '\'') {
      out += next == '`' ? name.substr(0, begin) : name.substr(begin + parts[0].size());
      ++at;
    } else {
      out += replacement[at];
      at += next == '$' ? 1 : 0;
    }
  }
}

}  // namespace

RegexRule::RegexRule(const std::string& pattern, std::string replacement)
    : regex_(std::make_shared<const RE2>(for_re2(pattern), RE2::Quiet)), replacement_(std::move(replacement)) {
  if (!regex_->ok()) throw Error(fmt::format("'{}' is no regular expression: {}", pattern, regex_->error()));
}

std::string RegexRule::apply(const std::string& name) const {
  // RE2 is much faster when it need not find the groups.
  const bool needs_groups = replacement_.find('$') != std::string::npos;
  Parts parts(needs_groups ? static_cast<size_t>(regex_->NumberOfCapturingGroups()) + 1 : 1);
  std::string out;
  size_t copied = 0;
  // RE2's own GlobalReplace skips an empty match after another match, which would change the names in baselines.
  for (size_t from = 0; from <= name.size() && regex_->Match(name, from, name.size(), RE2::UNANCHORED, parts.data(),
                                                             static_cast<int>(parts.size()));) {
    const auto begin = static_cast<size_t>(parts[0].data() - name.data());
    out.append(name, copied, begin - copied);
    append_replacement(out, replacement_, name, parts);
    from = copied = begin + parts[0].size();
    if (!parts[0].empty()) continue;
    // On to the next character of UTF-8.
    for (++from; from < name.size() && (name[from] & 0xc0) == 0x80;) ++from;
  }
  return out.append(name, copied);
}

}  // namespace wr::analysis
