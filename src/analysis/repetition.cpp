#include "analysis/repetition.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/capture_sample.hpp"
#include "analysis/frame_regularity.hpp"
#include "analysis/unicode.hpp"
#include "trace/error.hpp"
#include "trace/scope_paths.hpp"
#include "trace/scope_visit.hpp"

namespace wr::analysis {
namespace {

using trace::kNone;
using trace::SelectorKind;
using trace::WorkBlock;

constexpr size_t kMostRankedCalls = 100'000;
constexpr size_t kMostCandidates = 4096;
constexpr size_t kDeepestCandidate = 8;
constexpr size_t kLongestPattern = 200;
constexpr size_t kChecksPerStretch = 3;

/// Among boundaries that divide alike, the earlier kind reads better and survives more edits of the program.
enum class Naming { label, label_path, numbered_label, pipeline, pipeline_id, generated_scope };

struct BoundaryCandidate {
  trace::Selector boundary;
  Naming naming = Naming::label;
  std::vector<uint32_t> starts;  ///< How many shader calls came before each of its occurrences.
  double equal_share = 0;        ///< Of the repetitions between them, those that make the commonest set of calls.
  double coverage = 0;
  bool trails = false;  ///< It comes once more after the last shader call, which would make one frame too many.
};

/// Reports escape control characters and those that reorder text, so such a name could not be pasted from one.
bool can_be_pasted(const std::string& name) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
  const bool is_plain = is_ascii || (valid_utf8(name) == name && name.find_first_of("\xc2\xd8\xe2") == name.npos);
  return !name.empty() && name.size() <= kLongestPattern && is_plain && std::ranges::none_of(name, is_control);
}

/// A glob for names that differ from this one in their numbers.
std::string with_numbers_open(const std::string& name) {
  std::string glob;
  bool in_number = false;
  for (const char letter : name) {
    const bool follows_digit = std::exchange(in_number, letter >= '0' && letter <= '9');
    if (in_number && !follows_digit) glob += '*';
    if (!in_number) glob.append(std::string_view("*?[\\").find(letter) != glob.npos ? "\\" : "") += letter;
  }
  return glob;
}

uint64_t call_hash(const trace::Capture& capture, const trace::Site& site) {
  return site.pipeline == kNone ? 1 : capture.pipelines()[site.pipeline].id.low;
}

template <class Values>
double share_of_commonest(const Values& values) {
  std::unordered_map<uint64_t, size_t> counts;
  size_t most = 0;
  for (const uint64_t value : values) most = std::max(most, ++counts[value]);
  return static_cast<double>(most) / static_cast<double>(values.size());
}

/// Notes where each scope opens and each pipeline runs, in one stretch. Only shader calls tell repetitions apart,
/// since a program's transfers often run ahead of them.
class CandidateRanking {
 public:
  explicit CandidateRanking(const trace::Capture& capture) : capture_(capture) {}

  void add(const WorkBlock& block) {
    const std::vector<uint64_t> hashes = trace::path_hashes(block);
    std::vector<std::optional<std::vector<Level>>> levels(block.sites.size());
    for (const trace::BlockPart& part : block.parts) {
      for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
        const trace::Site& site = block.site(item);
        if (site.kind == trace::WorkKind::batch || sums_.size() > kMostRankedCalls) continue;
        auto& known = levels[block.site_of[item]];
        if (!known) known = levels_of(block, block.site_of[item], hashes);
        enter_scopes(part, *known);
        if (site.pipeline != kNone) note(candidates_of(site.pipeline));
        if (site.kind <= trace::WorkKind::trace) sums_.push_back(sums_.back() + call_hash(capture_, site));
      }
    }
  }

  /// The best first. Candidates that would give the same frames appear once.
  std::vector<BoundaryCandidate> ranked() {
    std::vector<BoundaryCandidate> fit;
    for (BoundaryCandidate& candidate : candidates_) {
      if (assess(candidate)) fit.push_back(std::move(candidate));
    }
    // A repetition should begin with its boundary, or the first and the last frame would differ from the rest.
    std::ranges::stable_sort(fit, {}, [](const BoundaryCandidate& one) {
      return std::tuple(-one.equal_share, -std::ssize(one.starts), one.trails, one.starts.front(), one.naming);
    });
    const auto same_starts = [](const BoundaryCandidate& a, const BoundaryCandidate& b) {
      return a.starts == b.starts;
    };
    fit.erase(std::unique(fit.begin(), fit.end(), same_starts), fit.end());
    return fit;
  }

 private:
  using Indices = std::vector<uint32_t>;
  /// One of the scopes around a site.
  struct Level {
    trace::ScopeVisit visit;
    Indices candidates;
  };

  void enlist(Indices& list, SelectorKind kind, const std::string& pattern, Naming naming) {
    if (!can_be_pasted(pattern)) return;
    auto found = by_pattern_.find({kind, pattern});
    if (found == by_pattern_.end()) {
      // Names that are new in each frame use up the room, and then their glob still has to get in.
      if (candidates_.size() >= kMostCandidates * (naming == Naming::numbered_label ? 2 : 1)) return;
      found = by_pattern_.emplace(std::pair(kind, pattern), candidates_.size()).first;
      candidates_.push_back({{kind, pattern}, naming});
    }
    list.push_back(found->second);
  }

  const Indices& candidates_of(uint32_t index) {
    const auto [entry, added] = of_pipeline_.try_emplace(index);
    if (added) {
      const trace::Pipeline& pipeline = capture_.pipelines()[index];
      enlist(entry->second, SelectorKind::pipeline, pipeline.name(), Naming::pipeline);
      enlist(entry->second, SelectorKind::pipeline, pipeline.id.hex().substr(0, 12), Naming::pipeline_id);
    }
    return entry->second;
  }

  /// From the outermost.
  std::vector<Level> levels_of(const WorkBlock& block, uint32_t site, const std::vector<uint64_t>& hashes) {
    std::vector<trace::BlockLabel> labels;
    for (uint32_t label = block.label_of_site[site]; label != kNone; label = block.labels[label].parent) {
      labels.push_back(block.labels[label]);
    }
    const bool generated = labels.empty() && block.sites[site].scope != kNone;
    if (generated) labels.push_back({.scope = block.sites[site].scope});

    std::vector<Level> levels;
    for (; !labels.empty() && levels.size() < kDeepestCandidate; labels.pop_back()) {
      const uint32_t scope = labels.back().scope;
      const std::string& name = block.scopes[scope].name;
      Level& level = levels.emplace_back(Level{{hashes[scope], labels.back().serial, generated}});
      enlist(level.candidates, SelectorKind::scope, name, generated ? Naming::generated_scope : Naming::label);
      if (generated) continue;
      enlist(level.candidates, SelectorKind::scope, block.scope_path(scope), Naming::label_path);
      enlist(level.candidates, SelectorKind::scope, with_numbers_open(name), Naming::numbered_label);
    }
    return levels;
  }

  void enter_scopes(const trace::BlockPart& part, const std::vector<Level>& levels) {
    std::vector<trace::ScopeVisit>& open = open_by_queue_[part.queue];
    open.resize(levels.size());
    bool opened = false;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      trace::ScopeVisit visit = levels[depth].visit;
      visit.frame = part.frame;
      visit.submission = part.submission;
      opened |= visit.opened_since(std::exchange(open[depth], visit));
      if (opened) note(levels[depth].candidates);
    }
  }

  void note(const Indices& candidates) {
    const auto calls = static_cast<uint32_t>(sums_.size() - 1);
    for (const uint32_t index : candidates) {
      Indices& starts = candidates_[index].starts;
      if (starts.empty() || starts.back() != calls) starts.push_back(calls);
    }
  }

  /// Whether its repetitions are of a like length and cover most of the stretch.
  bool assess(BoundaryCandidate& candidate) const {
    Indices& starts = candidate.starts;
    const size_t calls = sums_.size() - 1;
    candidate.trails = !starts.empty() && starts.back() == calls;
    if (candidate.trails) starts.pop_back();
    if (starts.size() < 3) return false;
    std::vector<uint64_t> contents;
    Indices lengths;
    for (size_t index = 1; index < starts.size(); ++index) {
      contents.push_back(sums_[starts[index]] - sums_[starts[index - 1]]);
      lengths.push_back(starts[index] - starts[index - 1]);
    }
    candidate.equal_share = share_of_commonest(contents);
    std::ranges::sort(lengths);
    const uint32_t typical = lengths[lengths.size() / 2];
    const auto is_near = [typical](uint32_t length) { return length * 3 >= typical * 2 && length * 2 <= typical * 3; };
    candidate.coverage = static_cast<double>(starts.back() - starts.front() + typical) / static_cast<double>(calls);
    // Where the work varies, a few repetitions could be of a like length by chance.
    const bool shown = candidate.equal_share * 3 >= 2 || lengths.size() >= 9;
    return candidate.coverage >= 0.75 && shown && std::ranges::count_if(lengths, is_near) * 3 > std::ssize(lengths) * 2;
  }

  const trace::Capture& capture_;
  std::vector<BoundaryCandidate> candidates_;
  std::map<std::pair<SelectorKind, std::string>, uint32_t> by_pattern_;
  std::unordered_map<uint32_t, Indices> of_pipeline_;
  std::map<uint32_t, std::vector<trace::ScopeVisit>> open_by_queue_;
  /// Running sums of the shader calls' hashes. A difference of two stands for the calls between, in any order.
  std::vector<uint64_t> sums_{0};
};

/// The number of frames that the boundary gives, if they are regular.
std::optional<uint64_t> check_boundary(const trace::Capture& capture, const trace::Selector& boundary) {
  try {
    const std::optional<trace::Capture> divided = capture.divided_at(boundary);
    if (!divided || divided->division() == nullptr || divided->division()->possible_reopenings > 0) return {};
    const uint64_t frames = divided->totals().counts.frames;
    if (frames < 2 || frame_regularity(*divided).irregular) return {};
    return frames;
  } catch (const Error&) {
    return {};  // It would cut a batch, or a block is damaged, which the report that needs the block will say.
  }
}

}  // namespace

std::optional<Repetition> find_repetition(const trace::Capture& capture) {
  std::optional<Repetition> found;
  for_each_stretch(capture, [&](Stretch& stretch) {
    if (found) return;
    CandidateRanking ranking(capture);
    stretch.read([&](const WorkBlock& block) { ranking.add(block); });
    const std::vector<BoundaryCandidate> ranked = ranking.ranked();
    for (size_t index = 0; index < std::min(ranked.size(), kChecksPerStretch) && !found; ++index) {
      const BoundaryCandidate& candidate = ranked[index];
      if (const auto frames = check_boundary(capture, candidate.boundary)) {
        found = {candidate.boundary, *frames, candidate.equal_share == 1, candidate.coverage};
      }
    }
  });
  return found;
}

bool submissions_are_alike(const trace::Capture& capture) {
  std::vector<uint64_t> contents;
  std::optional<uint64_t> submission;
  for_each_stretch(capture, [&](Stretch& stretch) {
    stretch.read([&](const WorkBlock& block) {
      for (const trace::BlockPart& part : block.parts) {
        if (part.items == 0) continue;
        if (std::exchange(submission, part.submission) != part.submission) contents.push_back(0);
        for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
          contents.back() += call_hash(capture, block.site(item));
        }
      }
    });
  });
  return contents.size() > 1 && share_of_commonest(contents) >= 0.9;
}

}  // namespace wr::analysis
