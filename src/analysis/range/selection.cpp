#include "analysis/range/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <set>

#include "analysis/range/regex_rule.hpp"
#include "analysis/range/shapes.hpp"
#include "analysis/unicode.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

// Each rule can multiply a name's length, so a chain of them needs a limit.
constexpr size_t kMaxRenamedBytes = 4096;

std::optional<trace::SelectorKind> selector_at(std::string_view text) {
  if (text.starts_with("scope:")) return trace::SelectorKind::scope;
  if (text.starts_with("pipeline:")) return trace::SelectorKind::pipeline;
  return std::nullopt;
}

std::set<std::string> texts_of(const std::vector<NamedSelection>& named) {
  std::set<std::string> texts;
  for (const NamedSelection& one : named) texts.insert(one.text());
  return texts;
}

}  // namespace

std::string_view name_of(GroupBy by) { return std::array{"pipeline", "scope", "shape"}[static_cast<size_t>(by)]; }

NamedSelection NamedSelection::parse_group(std::string_view text) {
  const auto refuse = [text] { return Error(fmt::format("'{}' is no group: write NAME=scope:P,pipeline:P", text)); };
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) throw refuse();
  NamedSelection group{.name = valid_utf8(text.substr(0, equals))};
  for (std::string_view rest = text.substr(equals + 1);;) {
    const auto kind = selector_at(rest);
    if (!kind) throw refuse();
    rest.remove_prefix(rest.find(':') + 1);
    // A pattern may hold commas, so only one before another selector ends it.
    size_t end = rest.find(',');
    while (end != std::string_view::npos && !selector_at(rest.substr(end + 1))) end = rest.find(',', end + 1);
    if (end == 0 || rest.empty()) throw refuse();
    group.selectors.push_back({*kind, valid_utf8(rest.substr(0, end))});
    if (end == std::string_view::npos) return group;
    rest.remove_prefix(end + 1);
  }
}

std::string NamedSelection::text() const {
  if (name.empty()) return fmt::format("--{} '{}'", name_of(selectors.front().kind), selectors.front().pattern);
  std::set<std::string> parts;
  for (const trace::Selector& one : selectors) parts.insert(fmt::format("{}:{}", name_of(one.kind), one.pattern));
  return fmt::format("--group '{}={}'", name, fmt::join(parts, ","));
}

Rename Rename::parse(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw Error(fmt::format("'{}' is no rename: write REGEX=TEXT, as in 'Frame \\d+=Frame'", text));
  }
  Rename rename{valid_utf8(text.substr(0, equals)), valid_utf8(text.substr(equals + 1))};
  make_renamer({rename});  // Refuses a bad pattern before any file is read.
  return rename;
}

std::function<std::string(std::string_view)> make_renamer(const std::vector<Rename>& renames) {
  std::vector<RegexRule> rules;
  rules.reserve(renames.size());
  for (const Rename& rename : renames) rules.emplace_back(rename.pattern, rename.replacement);
  return [rules = std::move(rules)](std::string_view raw) {
    std::string name = valid_utf8(raw);
    for (const auto& rule : rules) {
      if (name.size() > kMaxRenamedBytes) {
        throw Error(fmt::format("--rename takes names of up to {} bytes, and '{}...' is longer: leave it out",
                                kMaxRenamedBytes, name.substr(0, 40)));
      }
      name = rule.apply(name);
    }
    return name;
  };
}

void Selection::set_by(std::string_view text) {
  constexpr std::string_view kWithMembers = "shape:";
  shape_members.clear();
  for (const GroupBy kind : {GroupBy::pipeline, GroupBy::scope, GroupBy::shape}) {
    by = kind;
    if (text == name_of(kind)) return;
  }
  if (!text.starts_with(kWithMembers))
    throw Error(fmt::format("'{}' is not one of pipeline, scope, shape and shape:MEMBER,...", text));
  shape_members = parse_shape_members(text.substr(kWithMembers.size()));
}

std::string Selection::by_text() const {
  return fmt::format("{}{}{}", name_of(*breakdown()), shape_members.empty() ? "" : ":", fmt::join(shape_members, ","));
}

std::string Selection::conflict_with(const Selection& wanted) const {
  if (wanted.frames && *wanted.frames != frames.value_or(FrameSelection{})) return "--frames";
  if (!wanted.named.empty() && texts_of(wanted.named) != texts_of(named)) return "--scope, --pipeline or --group";
  if (wanted.by && (wanted.by != breakdown() || wanted.shape_members != shape_members)) return "--by";
  if (!wanted.renames.empty() && wanted.renames != renames) return "--rename";
  return {};
}

std::string Selection::text() const {
  std::vector<std::string> words;
  if (frames) words.push_back("--frames " + frames->text());
  if (breakdown()) words.push_back("--by " + shell_word(by_text()));
  for (const std::string& one : texts_of(named)) words.push_back(one);
  for (const Rename& one : renames) words.push_back(fmt::format("--rename '{}={}'", one.pattern, one.replacement));
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace wr::analysis
