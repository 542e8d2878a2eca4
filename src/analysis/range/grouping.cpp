#include "analysis/range/grouping.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "analysis/nearest.hpp"
#include "analysis/unicode.hpp"
#include "shader/reflection_cache.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

using trace::kNone;
using trace::SelectorKind;
using trace::Site;

constexpr size_t kMaxPlaceBytes = 2048;
constexpr size_t kMaxMembersInName = 4;

std::string_view unit_of(const Site& site) {
  if (site.indirect) return "indirect";
  switch (site.launch) {
    case trace::Launch::groups: return "groups";
    case trace::Launch::vertices: return "vertices";
    case trace::Launch::indices: return "indices";
    case trace::Launch::rays: return "rays";
    default: return "none";
  }
}

std::string batch_name(const std::vector<std::string>& members, const std::string& key) {
  if (members.size() == 1) return members.front() + " (batch)";
  if (members.size() <= kMaxMembersInName) return fmt::format("{}", fmt::join(members, " + "));
  const auto shown = members.begin() + kMaxMembersInName - 1;
  return fmt::format("{} + {} more@{}", fmt::join(members.begin(), shown, " + "), members.end() - shown,
                     content_id(key).hex().substr(0, 8));
}

}  // namespace

Grouping::Grouping(const Selection& selection)
    : selection_(selection), rename_(make_renamer(selection.renames)), matched_(selection.named.size()) {
  intern(GroupKind::total, "total", "");
  std::set<std::string> group_names;
  for (const NamedSelection& named : selection.named) {
    if (!named.name.empty() && selection.by) {
      throw Error("--group makes a row of its own, so it can't be broken down with --by: leave out one of them");
    }
    if (!named.name.empty() && !group_names.insert(named.name).second) {
      throw Error(
          fmt::format("two groups are named '{}': give each its own name, or join them with a comma", named.name));
    }
    if (selection.by) continue;
    // The row of a selection follows the total by its position.
    const bool scope = named.selectors.front().kind == SelectorKind::scope;
    const GroupKind kind = !named.name.empty() ? GroupKind::group : scope ? GroupKind::scope : GroupKind::pipeline;
    entries_[intern(kind, named.name, std::to_string(entries_.size())).first].group.selection = named.text();
  }
}

void Grouping::begin_run(const trace::Capture& capture) {
  capture_ = &capture;
  if (!selection_.shape_members.empty()) splitter_.emplace(capture, selection_.shape_members);
  code_by_id_.clear();
  pipelines_.assign(capture.pipelines().size(), std::nullopt);
  names_.clear();
  pipelines_named_.clear();
  for (const trace::Pipeline& pipeline : capture.pipelines()) ++pipelines_named_[rename_(pipeline.name())];
  for (size_t i = 0; i < matched_.size(); ++i)
    matched_[i].selectors.assign(selection_.named[i].selectors.size(), false);
}

void Grouping::end_run() {
  if (splitter_) splitter_->require_members();
  for (size_t i = 0; i < matched_.size(); ++i) {
    const NamedSelection& named = selection_.named[i];
    const Matched& matched = matched_[i];
    for (size_t k = 0; k < named.selectors.size(); ++k) {
      if (matched.selectors[k]) continue;
      const trace::Selector& selector = named.selectors[k];
      throw Error(fmt::format("no {} matches '{}' in the selected frames of {} ({})", name_of(selector.kind),
                              selector.pattern, capture_->path(),
                              describe_nearest(selector.pattern, names_[selector.kind].names())));
    }
    if (selection_.by || !named.name.empty()) continue;
    Group& group = entries_[i + 1].group;
    group.name = matched.several ? named.selectors.front().pattern : matched.name.value_or("");
    group.id = matched.several || matched.id.empty() ? group.name : matched.id;
  }
}

void Grouping::begin_block(const trace::WorkBlock& block) {
  block_ = &block;
  scopes_.assign(block.scopes.size(), std::nullopt);
  renamed_.assign(block.scopes.size(), {});
  paths_.emplace(renamed_);
}

Membership Grouping::membership(const Site& site) {
  const std::optional<Match> match = selection_.named.empty() ? Match{} : select(site);
  if (!match) return {};
  const std::optional<GroupBy> by = selection_.breakdown();
  if (!by) return {{kTotal, match->selection + 1}};
  return by == GroupBy::scope ? by_scope(site, match->scope) : by_pipeline(site);
}

GroupIndex Grouping::batch_group(std::span<const Site* const> members, GroupIndex parent) {
  const bool by_scope = selection_.breakdown() == GroupBy::scope;
  std::set<std::string> distinct;
  bool unnamed = false;
  for (const Site* member : members) {
    distinct.insert(by_scope && member->scope != kNone ? path_of(member->scope) : work_name(*member));
    unnamed |= !by_scope && member->pipeline != kNone && pipeline_info(member->pipeline).unnamed;
  }
  const std::vector<std::string> names(distinct.begin(), distinct.end());
  const std::string key = fmt::format("{}", fmt::join(names, "\n"));
  const auto [index, fresh] = intern(GroupKind::batch, batch_name(names, key), key);
  if (fresh) {
    Group& group = entries_[index].group;
    group.members = names;
    group.unnamed = unnamed;
    group.place = place_of(*members.front(), index);
    if (parent != kTotal) group.parent = entries_[parent].group.name;
  }
  return index;
}

GroupIndex Grouping::remainder_of(GroupIndex group) {
  // It is named at the end, when the name of a selection is known.
  const GroupIndex index = intern(GroupKind::remainder, "", std::to_string(group)).first;
  entries_[index].host = group;
  return index;
}

uint32_t Grouping::launch_of(const Site& site) {
  const Code* code = site.pipeline == kNone ? nullptr : &code_of(site.pipeline);
  const std::string command = code != nullptr ? "" : work_name(site);
  const auto [entry, fresh] = launch_index_.try_emplace({code, command, unit_of(site)}, launches_.size());
  if (fresh) launches_.push_back({code != nullptr ? code->key : "", command, std::string(unit_of(site))});
  return entry->second;
}

const std::string& Grouping::path_of(uint32_t scope) {
  scope_info(scope);
  return paths_->of(scope);
}

Grouping::ScopeInfo& Grouping::scope_info(uint32_t scope) {
  if (scopes_[scope]) return *scopes_[scope];
  const trace::Scope& source = block_->scopes[scope];
  ScopeInfo info;
  if (source.parent != kNone) info.matches = scope_info(source.parent).matches;
  renamed_[scope] = {source.parent, rename_(source.name)};
  const std::string& name = renamed_[scope].name;
  info.path_id = content_id((source.parent == kNone ? ContentId{} : scopes_[source.parent]->path_id).hex() + name);
  const std::string& path = paths_->of(scope);
  if (!selection_.named.empty()) names_[SelectorKind::scope].add(path);
  for (uint32_t i = 0; i < selection_.named.size(); ++i) {
    const std::vector<trace::Selector>& selectors = selection_.named[i].selectors;
    for (uint32_t k = 0; k < selectors.size(); ++k) {
      if (selectors[k].kind != SelectorKind::scope || !matches_scope(selectors[k].pattern, name, path)) continue;
      const auto same = [&](const Match& match) { return match.selection == i && match.selector == k; };
      if (std::any_of(info.matches.begin(), info.matches.end(), same)) continue;
      note_match(info.matches.emplace_back(Match{i, k, scope}), path, "");
    }
  }
  return scopes_[scope].emplace(std::move(info));
}

Grouping::PipelineInfo& Grouping::pipeline_info(uint32_t pipeline) {
  if (pipelines_[pipeline]) return *pipelines_[pipeline];
  const trace::Pipeline& source = capture_->pipelines()[pipeline];
  PipelineInfo info{.name = rename_(source.name()), .id = source.id.hex()};
  info.unnamed = source.debug_name.empty() && info.name == valid_utf8(source.name());
  if (!selection_.named.empty()) names_[SelectorKind::pipeline].add(info.name);
  for (uint32_t i = 0; i < selection_.named.size(); ++i) {
    const std::vector<trace::Selector>& selectors = selection_.named[i].selectors;
    for (uint32_t k = 0; k < selectors.size(); ++k) {
      if (selectors[k].kind != SelectorKind::pipeline) continue;
      const std::string& pattern = selectors[k].pattern;
      if (!matches_pipeline(pattern, info.name, info.id) && !trace::matches_pipeline(pattern, source)) continue;
      note_match(info.matches.emplace_back(Match{i, k}), info.name, info.id);
    }
  }
  return pipelines_[pipeline].emplace(std::move(info));
}

const Code& Grouping::code_of(uint32_t pipeline) {
  PipelineInfo& info = pipeline_info(pipeline);
  if (info.code != nullptr) return *info.code;
  std::string identity = info.id;
  for (const trace::Stage& stage : capture_->pipelines()[pipeline].stages) {
    identity += ' ' + std::to_string(stage.required_subgroup_size);
  }
  const Code*& known = code_by_id_[identity];
  if (known == nullptr) {
    // A reflection can hold its whole module, so none outlasts the description.
    shader::ReflectionCache shaders(*capture_);
    Code code = describe_code(*capture_, shaders, pipeline);
    code.name = info.name;
    const std::string key = code.key;
    known = &codes_.try_emplace(key, std::move(code)).first->second;
  }
  info.code = known;
  return *known;
}

std::vector<Grouping::Match> Grouping::command_matches(const Site& site) {
  const std::string command = work_name(site);
  names_[SelectorKind::pipeline].add(command);
  std::vector<Match> found;
  for (uint32_t i = 0; i < selection_.named.size(); ++i) {
    const std::vector<trace::Selector>& selectors = selection_.named[i].selectors;
    for (uint32_t k = 0; k < selectors.size(); ++k) {
      if (selectors[k].kind != SelectorKind::pipeline || !matches_command(selectors[k].pattern, command)) continue;
      note_match(found.emplace_back(Match{i, k}), command, "");
    }
  }
  return found;
}

std::string Grouping::work_name(const Site& site) {
  return site.pipeline != kNone ? pipeline_info(site.pipeline).name : valid_utf8(block_->strings[site.command]);
}

std::optional<Grouping::Match> Grouping::select(const Site& site) {
  std::optional<Match> chosen;
  const auto claim = [&](const std::vector<Match>& matches) {
    for (const Match& match : matches) {
      if (!chosen) chosen = match;
      if (chosen->selection == match.selection) continue;
      throw Error(fmt::format(
          "{} and {} overlap, so '{}'{} would be counted twice: select only one, or join them in one --group",
          selection_.named[chosen->selection].text(), selection_.named[match.selection].text(), work_name(site),
          site.scope == kNone ? "" : " in '" + path_of(site.scope) + "'"));
    }
  };
  if (site.scope != kNone) claim(scope_info(site.scope).matches);
  claim(site.pipeline != kNone ? pipeline_info(site.pipeline).matches : command_matches(site));
  return chosen;
}

void Grouping::note_match(const Match& match, const std::string& name, const std::string& id) {
  Matched& matched = matched_[match.selection];
  matched.selectors[match.selector] = true;
  if (!matched.name) matched = {matched.selectors, name, id};
  matched.several |= matched.name != name;
  if (matched.id != id) matched.id.clear();
}

std::string Grouping::shape_of(const Site& site) const {
  if (selection_.by != GroupBy::shape) return {};
  std::string launch = launch_shape(site);
  if (!splitter_ || splitter_->constants_of(site).empty()) return launch;
  return launch + (launch.empty() ? "" : " ") + splitter_->constants_of(site);
}

Membership Grouping::by_pipeline(const Site& site) {
  if (site.pipeline == kNone) return {{kTotal, command_group(site)}};
  PipelineInfo& info = pipeline_info(site.pipeline);
  if (!info.membership.rows.empty() && selection_.by != GroupBy::shape) return info.membership;
  const std::string shape = shape_of(site);
  const std::string name = shape.empty() ? info.name : info.name + ' ' + shape;

  const auto describe = [&](const std::pair<GroupIndex, bool>& interned) {
    Group& group = entries_[interned.first].group;
    if (interned.second) {
      group.id = info.id;
      group.unnamed = info.unnamed;
      group.place = place_of(site, interned.first);
      group.place.shape = shape;
    } else if (group.id != info.id) {
      group.id = info.name;
    }
    return interned.first;
  };
  const GroupIndex row = describe(intern(GroupKind::pipeline, name, "name " + info.name + '\0' + shape));
  if (pipelines_named_[info.name] == 1) return info.membership = {{kTotal, row}};
  const std::string key = "code " + code_of(site.pipeline).key + info.name + '\0' + shape;
  const GroupIndex variant = describe(intern(GroupKind::pipeline, name, key));
  entries_[variant].host = row;
  entries_[variant].is_variant = true;
  return info.membership = {{kTotal, row}, variant};
}

Membership Grouping::by_scope(const Site& site, uint32_t outermost) {
  if (site.scope == kNone) return {{kTotal, command_group(site)}};
  std::vector<uint32_t> chain{site.scope};
  while (chain.back() != outermost && block_->scopes[chain.back()].parent != kNone) {
    chain.push_back(block_->scopes[chain.back()].parent);
  }
  const auto parent_of = [&](size_t index) { return index + 1 < chain.size() ? chain[index + 1] : kNone; };
  Membership membership;
  for (size_t index = 0; index < chain.size(); ++index)
    membership.rows.push_back(scope_group(chain[index], parent_of(index)));
  membership.rows.push_back(kTotal);
  std::reverse(membership.rows.begin(), membership.rows.end());
  return membership;
}

GroupIndex Grouping::scope_group(uint32_t scope, uint32_t parent) {
  ScopeInfo& info = scope_info(scope);
  if (info.group != kNone) return info.group;
  const auto [known, added] = group_by_path_.try_emplace(info.path_id, kNone);
  if (added) {
    const std::string path = path_of(scope);
    const auto [index, fresh] = intern(GroupKind::scope, path, content_id(path).hex());
    if (fresh && parent != kNone) entries_[index].group.parent = path_of(parent);
    known->second = index;
  }
  return info.group = known->second;
}

GroupIndex Grouping::command_group(const Site& site) {
  const std::string shape = shape_of(site);
  const std::string name = shape.empty() ? work_name(site) : work_name(site) + ' ' + shape;
  const auto [index, fresh] = intern(site.pipeline == kNone ? GroupKind::command : GroupKind::pipeline, name, name);
  if (!fresh) return index;
  Group& group = entries_[index].group;
  group.place = place_of(site, index);
  group.place.shape = shape;
  if (!shape.empty()) group.bytes_per_call = site.bytes;
  return index;
}

std::pair<GroupIndex, bool> Grouping::intern(GroupKind kind, const std::string& name, const std::string& key) {
  const auto [entry, fresh] = by_key_.try_emplace(static_cast<char>(kind) + key, entries_.size());
  if (fresh && entries_.size() >= kMaxGroups) {
    throw Error(
        fmt::format("there are over {} groups, such as '{}': fold names that differ in every frame with "
                    "--rename '\\d+=N', or select fewer --frames",
                    kMaxGroups, name));
  }
  if (fresh) {
    count_name(name);
    entries_.push_back({.group = {.kind = kind, .name = name, .id = name}});
  }
  return {entry->second, fresh};
}

void Grouping::count_name(const std::string& name) {
  name_bytes_ += name.size();
  if (name_bytes_ <= kMaxNameBytes) return;
  throw Error(
      fmt::format("the groups' names and scopes take over {} MiB, as in '{}...': fold or shorten labels with "
                  "--rename, such as '\\d+=N', or select fewer --frames",
                  kMaxNameBytes >> 20, valid_utf8(name.substr(0, 60))));
}

Place Grouping::place_of(const Site& site, GroupIndex group) {
  Place place{site.scope == kNone ? "" : path_of(site.scope), group};
  // A place is only ever compared with another, so a hash serves for the rest of a very long one.
  if (place.scope.size() > kMaxPlaceBytes) {
    place.scope = valid_utf8(place.scope.substr(0, kMaxPlaceBytes)) + '@' + content_id(place.scope).hex();
  }
  count_name(place.scope);
  return place;
}

}  // namespace wr::analysis
