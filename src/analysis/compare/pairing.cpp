#include "analysis/compare/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace wr::analysis {
namespace {

using Groups = std::vector<const Group*>;
using KeyOf = std::function<std::string(const Group&)>;

std::string context_of(const Group& group) {
  std::string context =
      std::string(name_of(group.kind)) + '\n' + (group.selection.empty() ? group.name : group.selection);
  for (const std::string& member : group.members) context += '\n' + member;
  return context;
}

std::string codes_of(const Group& group) {
  std::set<std::string_view> codes;
  const Content content = group.whole_content();
  for (const Launches& launches : content.launches)
    codes.insert(launches.code.empty() ? launches.command : launches.code);
  std::string text = std::string(name_of(group.kind)) + '\n' + group.place.shape;
  for (const std::string_view code : codes) text.append(1, '\n').append(code);
  return text;
}

Groups finest_groups(const Range& range) {
  Groups groups;
  for (const Group& group : range.groups) {
    if (group.variants.empty()) groups.push_back(&group);
    for (const Group& variant : group.variants) groups.push_back(&variant);
  }
  return groups;
}

/// Each pass pairs what the passes before it left over.
class Pairing {
 public:
  Pairing(const Range& base, const Range& head) : base_(finest_groups(base)), head_(finest_groups(head)) {}

  std::vector<Pair> run(const KeyOf& constants_of) {
    // An edit changes the code of every specialization of a shader, and only their constants still tell them apart.
    const auto pass_by_constants = [&](const KeyOf& key_of) {
      pass(
          [&](const Group& group) {
            const std::string key = key_of(group);
            const std::string constants = constants_of(group);
            return key.empty() || constants.empty() ? "" : key + '\0' + constants;
          },
          true);
    };
    pass([](const Group& group) { return context_of(group) + '\0' + codes_of(group); });
    pass_by_constants(context_of);
    pass(context_of);
    // An earlier release called a pipeline by its hash where this one knows its shader's name.
    pass([](const Group& group) { return group.unnamed && !group.id.empty() ? group.id + codes_of(group) : ""; });
    // The name of a pipeline that has none changes with its debug information, and with any edit.
    pass([](const Group& group) { return group.unnamed ? codes_of(group) : ""; });
    std::unordered_map<const Group*, std::string> places;
    note_places(base_, places);
    note_places(head_, places);
    pass_by_constants([&places](const Group& group) {
      return places[&group].empty() ? "" : places[&group] + '\0' + group.name.substr(0, group.name.rfind('@'));
    });
    pass([&places](const Group& group) { return places[&group]; });
    // A pipeline that was only renamed keeps its code.
    pass([](const Group& group) { return group.kind == GroupKind::pipeline ? codes_of(group) : ""; });

    for (const Group* group : base_) {
      if (!pair_of_.contains(group)) pairs_.push_back({.base = {group}});
    }
    for (const Group* group : head_) {
      if (!pair_of_.contains(group)) pairs_.push_back({.head = {group}});
    }
    return std::move(pairs_);
  }

 private:
  /// A group with an empty key takes no part.
  void pass(const KeyOf& key_of, bool only_one_to_one = false) {
    std::map<std::string, Pair> by_key;
    for (const Group* group : base_) {
      if (!pair_of_.contains(group)) by_key[key_of(*group)].base.push_back(group);
    }
    for (const Group* group : head_) {
      if (!pair_of_.contains(group)) by_key[key_of(*group)].head.push_back(group);
    }
    for (auto& [key, pair] : by_key) {
      if (key.empty() || pair.base.empty() || pair.head.empty() || (only_one_to_one && pair.is_ambiguous())) continue;
      for (const Group* group : pair.base) pair_of_[group] = pairs_.size();
      for (const Group* group : pair.head) pair_of_[group] = pairs_.size();
      pairs_.push_back(std::move(pair));
    }
  }

  /// A place is a scope, and the last work before it there that both sides have.
  void note_places(Groups groups, std::unordered_map<const Group*, std::string>& places) const {
    std::stable_sort(groups.begin(), groups.end(),
                     [](const Group* a, const Group* b) { return a->place.order < b->place.order; });
    std::unordered_map<std::string_view, std::string> last_paired;
    for (const Group* group : groups) {
      std::string& before = last_paired[group->place.scope];
      if (const auto paired = pair_of_.find(group); paired != pair_of_.end()) {
        before = std::to_string(paired->second);
      } else if (group->unnamed) {
        places[group] =
            std::string(name_of(group->kind)) + '\n' + before + '\n' + group->place.shape + '\n' + group->place.scope;
      }
    }
  }

  Groups base_;
  Groups head_;
  std::vector<Pair> pairs_;
  std::unordered_map<const Group*, size_t> pair_of_;
};

}  // namespace

std::vector<Pair> pair_groups(const Range& base, const Range& head) {
  return pair_groups(base, head, [&](const Group& group) {
    const Content content = group.whole_content();
    for (const Range* range : {&base, &head}) {
      const auto code = content.launches.size() == 1 ? range->codes.find(content.launches[0].code) : range->codes.end();
      if (code != range->codes.end()) return code->second.constants();
    }
    return std::string();
  });
}

std::vector<Pair> pair_groups(const Range& base, const Range& head, const KeyOf& constants_of) {
  return Pairing(base, head).run(constants_of);
}

}  // namespace wr::analysis
