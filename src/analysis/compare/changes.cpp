#include "analysis/compare/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>

namespace wr::analysis {
namespace {

constexpr size_t kMaxPhrases = 12;
constexpr size_t kMaxSizesTold = 4;
constexpr double kTolerance = 0.02;  // Of amounts that vary from frame to frame.

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string amount(double value) { return fmt::format("{}", std::round(value * 100) / 100); }

std::string extent_text(const Extent& size) { return fmt::format("{}", fmt::join(size, "×")); }

std::string local_size_text(const Extent& size) {
  return fmt::format("{}", fmt::join(size.begin(), size.begin() + (size[2] != 1 ? 3 : size[1] != 1 ? 2 : 1), "×"));
}

std::string sizes_text(const Launches& launches) {
  const Sizes& sizes = launches.sizes;
  if (launches.unit == "indirect" || launches.unit == "none") return launches.unit;
  if (sizes.listed.empty() || sizes.listed.size() > kMaxSizesTold) {
    return fmt::format("{} to {} (mean {})", extent_text(sizes.min), extent_text(sizes.max),
                       amount(sizes.volume / static_cast<double>(sizes.calls)));
  }
  std::vector<std::string> parts;
  for (const auto& [size, calls] : sizes.listed) {
    parts.push_back(extent_text(size));
    if (sizes.listed.size() > 1) parts.back() += fmt::format(" ({:.0f}%)", 100 * ratio(calls, sizes.calls));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// The calls of one code or command within a group.
struct Use {
  std::string name;
  const Code* code = nullptr;
  uint64_t calls = 0;
  std::map<std::string_view, const Launches*> by_unit;

  std::string sizes(bool with_units) const {
    std::vector<std::string> parts;
    for (const auto& [unit, launches] : by_unit) {
      parts.push_back(sizes_text(*launches));
      if (with_units && parts.back() != unit) parts.back().append(" ").append(unit);
    }
    return fmt::format("{}", fmt::join(parts, " and "));
  }
};

using Uses = std::map<std::string, Use>;

Uses uses_of(const Range& range, const Content& content) {
  Uses uses;
  for (const Launches& launches : content.launches) {
    Use& use = uses[launches.code + launches.command];
    use.code = launches.code.empty() ? nullptr : &range.codes.at(launches.code);
    use.name = use.code != nullptr ? use.code->name : launches.command;
    use.calls += launches.sizes.calls;
    use.by_unit[launches.unit] = &launches;
  }
  return uses;
}

/// A group's work in all frames that list it.
struct Listed {
  Listed(const Range& range, const Group& group)
      : content(group.whole_content()), uses(uses_of(range, content)), runs(range.runs.size()) {
    // Batches exist only in sampled frames, and an old baseline lists no others.
    const bool all_listed =
        range.total.sampled_out && group.kind != GroupKind::batch && group.kind != GroupKind::remainder;
    const uint64_t present = content.frames - group.content.frames;
    absent_frames = group.absent_frames + (all_listed ? std::max(range.frames.sampled_out, present) - present : 0);
  }

  Content content;
  Uses uses;
  uint64_t runs;
  uint64_t absent_frames;
};

class Differ {
 public:
  Differ(const Range& base_range, const Group& base, const Range& head_range, const Group& head, Per per)
      : base_(base_range, base),
        head_(head_range, head),
        per_(per),
        base_units_(per == Per::run ? base_.runs : base_.content.frames),
        head_units_(per == Per::run ? head_.runs : head_.content.frames) {}

  Changes run() {
    if (base_.content.frames == 0 || head_.content.frames == 0) return {};
    compare_uses();
    compare_calls();
    if (per_ == Per::frame) compare_presence();
    changes_.abridge();
    return changes_;
  }

 private:
  void differs(const std::string& phrase) {
    changes_.content_differs = true;
    changes_.phrases.push_back(subject_ + phrase);
  }

  /// What one frame more or less in each run, of `base_frames` and `head_frames` in all, can do to a mean.
  double edge_effect(uint64_t base_frames, uint64_t head_frames) const {
    if (per_ == Per::run || ratio(base_frames, base_.runs) == ratio(head_frames, head_.runs)) return 0;
    return std::max(ratio(base_.runs, base_frames), ratio(head_.runs, head_frames));
  }

  /// `swing` is the most by which the calls can vary between frames.
  bool same_rate(uint64_t base_calls, uint64_t head_calls, uint64_t swing) const {
    const double a = ratio(base_calls, base_units_);
    const double b = ratio(head_calls, head_units_);
    if (base_calls % base_units_ == 0 && head_calls % head_units_ == 0 && is_steady()) return a == b;
    const double edge = edge_effect(base_.content.frames, head_.content.frames) * static_cast<double>(swing);
    return std::abs(a - b) <= kTolerance * std::max(a, b) + edge;
  }

  bool is_steady() const {
    return base_.content.min_calls == base_.content.max_calls && head_.content.min_calls == head_.content.max_calls;
  }
  uint64_t most_calls() const { return std::max(base_.content.max_calls, head_.content.max_calls); }

  std::string rates_text(uint64_t base_calls, uint64_t head_calls) const {
    return fmt::format("{} → {} calls per {}", amount(ratio(base_calls, base_units_)),
                       amount(ratio(head_calls, head_units_)), name_of(per_));
  }

  void compare_calls() {
    const Content& a = base_.content;
    const Content& b = head_.content;
    const uint64_t swing = std::max(a.max_calls - a.min_calls, b.max_calls - b.min_calls);
    if (!same_rate(a.calls, b.calls, swing)) differs(rates_text(a.calls, b.calls));
  }

  void compare_presence() {
    const uint64_t base_all = base_.content.frames + base_.absent_frames;
    const uint64_t head_all = head_.content.frames + head_.absent_frames;
    const double a = ratio(base_.content.frames, base_all);
    const double b = ratio(head_.content.frames, head_all);
    // Work that belongs to start-up runs, or is missing, equally often however long the run is.
    const bool start_up =
        (a < 1 && b < 1 && ratio(base_.content.frames, base_.runs) == ratio(head_.content.frames, head_.runs)) ||
        ratio(base_.absent_frames, base_.runs) == ratio(head_.absent_frames, head_.runs);
    if (start_up || std::abs(a - b) <= kTolerance * std::max(a, b) + edge_effect(base_all, head_all)) return;
    changes_.presence_differs = true;
    differs(fmt::format("runs in {:.3g}% → {:.3g}% of frames", 100 * a, 100 * b));
  }

  void compare_uses() {
    const bool several = base_.uses.size() > 1 || head_.uses.size() > 1;
    std::map<std::string, std::array<std::vector<const Use*>, 2>> left_by_name;
    for (const auto& [key, use] : base_.uses) {
      const auto other = head_.uses.find(key);
      if (other != head_.uses.end()) {
        compare_use(use, other->second, several);
      } else {
        left_by_name[use.name][0].push_back(&use);
      }
    }
    for (const auto& [key, use] : head_.uses) {
      if (!base_.uses.contains(key)) left_by_name[use.name][1].push_back(&use);
    }
    std::vector<const Use*> removed;
    std::vector<const Use*> added;
    for (const auto& [name, sides] : left_by_name) {
      if (sides[0].size() == 1 && sides[1].size() == 1) {
        compare_use(*sides[0].front(), *sides[1].front(), several);
      } else {
        removed.insert(removed.end(), sides[0].begin(), sides[0].end());
        added.insert(added.end(), sides[1].begin(), sides[1].end());
      }
    }
    if (removed.size() == 1 && added.size() == 1 && removed.front()->code != nullptr &&
        added.front()->code != nullptr) {
      return compare_use(*removed.front(), *added.front(), several);
    }
    for (const Use* use : removed) differs(use->name + " removed");
    for (const Use* use : added) differs(use->name + " added");
  }

  void compare_use(const Use& a, const Use& b, bool named) {
    if (named) subject_ = (a.name == b.name ? b.name : a.name + " → " + b.name) + ": ";
    if (a.code != nullptr && b.code != nullptr) compare_code(*a.code, *b.code);
    if (!same_sizes(a, b)) {
      const bool one_unit =
          a.by_unit.size() == 1 && b.by_unit.size() == 1 && a.by_unit.begin()->first == b.by_unit.begin()->first;
      differs(fmt::format("launch size {} → {}", a.sizes(!one_unit), b.sizes(true)));
    }
    if (named && !same_rate(a.calls, b.calls, most_calls())) differs(rates_text(a.calls, b.calls));
    subject_.clear();
  }

  bool same_sizes(const Use& a, const Use& b) const {
    // The share of the calls that one frame more or less can move from one size to another.
    const double edge = edge_effect(base_.content.frames, head_.content.frames);
    const double per_frame = std::min(ratio(a.calls, base_.content.frames), ratio(b.calls, head_.content.frames));
    const double slack = edge * std::max(1.0, 1 / per_frame);
    const auto same_share = [&](const auto& x, const auto& y) {
      const double base_share = ratio(x.second, a.calls);
      const double head_share = ratio(y.second, b.calls);
      return x.first == y.first && std::abs(base_share - head_share) <= kTolerance * base_share + slack;
    };
    return std::equal(
        a.by_unit.begin(), a.by_unit.end(), b.by_unit.begin(), b.by_unit.end(), [&](const auto& x, const auto& y) {
          const Sizes& s = x.second->sizes;
          const Sizes& t = y.second->sizes;
          if (x.first != y.first || s.min != t.min || s.max != t.max) return false;
          if (!std::equal(s.listed.begin(), s.listed.end(), t.listed.begin(), t.listed.end(), same_share)) return false;
          const double base_mean = s.volume / static_cast<double>(s.calls);
          const double head_mean = t.volume / static_cast<double>(t.calls);
          const double largest = static_cast<double>(s.max[0]) * s.max[1] * s.max[2];
          return !s.listed.empty() || std::abs(base_mean - head_mean) <= kTolerance * base_mean + slack * largest;
        });
  }

  void compare_code(const Code& a, const Code& b) {
    if (a.key != b.key) {
      const size_t told = changes_.phrases.size();
      compare_stages(a, b);
      if (changes_.phrases.size() == told) differs("shader code differs");
    }
    for (const auto& [name, value] : a.resources) {
      const auto other = b.resources.find(name);
      if (other == b.resources.end() || other->second == value) continue;
      changes_.phrases.push_back(fmt::format("{}{} {} → {}", subject_, name, value, other->second));
    }
  }

  void compare_stages(const Code& a, const Code& b) {
    const auto stages_of = [](const Code& code) {
      std::vector<std::string> names;
      for (const StageContent& stage : code.stages) names.push_back(stage.stage);
      return names;
    };
    if (stages_of(a) != stages_of(b)) {
      return differs(fmt::format("stages {} → {}", fmt::join(stages_of(a), ", "), fmt::join(stages_of(b), ", ")));
    }
    for (size_t i = 0; i < a.stages.size(); ++i) {
      compare_stage(a.stages[i], b.stages[i], a.stages.size() > 1 ? a.stages[i].stage + " " : "");
    }
  }

  void compare_stage(const StageContent& a, const StageContent& b, const std::string& stage) {
    if (a.local_size && b.local_size && a.local_size != b.local_size) {
      differs(
          fmt::format("{}local size {} → {}", stage, local_size_text(*a.local_size), local_size_text(*b.local_size)));
    }
    std::map<uint32_t, const ConstantContent*> before;
    for (const ConstantContent& constant : a.constants) before[constant.id] = &constant;
    for (const ConstantContent& constant : b.constants) {
      const auto old = before.find(constant.id);
      if (old == before.end() || old->second->value == constant.value) continue;
      const std::string& name = constant.name.empty() ? old->second->name : constant.name;
      differs(fmt::format("{}constant {} {} → {}", stage, name.empty() ? fmt::format("#{}", constant.id) : name,
                          old->second->value, constant.value));
    }
    if (a.subgroup_size != b.subgroup_size) {
      const auto text = [](uint32_t size) { return size == 0 ? "any" : std::to_string(size); };
      differs(fmt::format("{}subgroup size {} → {}", stage, text(a.subgroup_size), text(b.subgroup_size)));
    }
    if (a.code != b.code) differs(stage + "shader code differs");
  }

  Listed base_;
  Listed head_;
  Per per_;
  uint64_t base_units_;  ///< Frames in which it ran, or runs.
  uint64_t head_units_;
  std::string subject_;  ///< Begins each phrase, in a group of several pipelines.
  Changes changes_;
};

}  // namespace

void Changes::abridge() {
  if (phrases.size() <= kMaxPhrases + 1) return;
  phrases[kMaxPhrases] = fmt::format("and {} more", phrases.size() - kMaxPhrases);
  phrases.resize(kMaxPhrases + 1);
}

Changes changes_between(const Range& base_range, const Group& base, const Range& head_range, const Group& head,
                        Per per) {
  return Differ(base_range, base, head_range, head, per).run();
}

}  // namespace wr::analysis
