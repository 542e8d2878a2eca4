#include "analysis/frame_regularity.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analysis/capture_sample.hpp"
#include "trace/container.hpp"

namespace wr::analysis {
namespace {

using trace::Boundary;

/// With fewer, a few frames of set-up would decide.
constexpr size_t kFramesToJudgeByAmount = 10;

struct SampledFrame {
  uint64_t work = 0;
  uint64_t launches = 0;            ///< A hash of its calls with their sizes, in any order.
  bool listed = true;               ///< Whether all its pipelines are known.
  std::vector<uint64_t> pipelines;  ///< Distinct, and ascending. By id, since a name may change in every frame.
};

/// The frames that have work, without the first and the last, which may be cut or hold set-up.
std::vector<SampledFrame> inner_frames(const trace::Capture& capture, Stretch& stretch) {
  std::map<uint64_t, SampledFrame> frames;
  stretch.read([&](const trace::WorkBlock& block) {
    for (const trace::BlockPart& part : block.parts) {
      SampledFrame& frame = frames[part.frame];
      frame.work += part.items + part.unlisted;
      frame.listed &= part.unlisted == 0;
      for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
        const trace::Site& site = block.site(item);
        if (site.pipeline == trace::kNone || site.kind == trace::WorkKind::batch) continue;
        const uint64_t id = capture.pipelines()[site.pipeline].id.low;
        frame.launches += id * (checksum(trace::bytes_of(site.size)) | 1);
        const auto place = std::ranges::lower_bound(frame.pipelines, id);
        if (place == frame.pipelines.end() || *place != id) frame.pipelines.insert(place, id);
      }
    }
  });
  std::vector<SampledFrame> inner;
  for (auto& [index, frame] : frames) {
    if (index == frames.begin()->first || index == frames.rbegin()->first) continue;
    if (frame.work > 0) inner.push_back(std::move(frame));
  }
  return inner;
}

/// Counted only while that pipeline is in use, so that a program may go from one phase to another.
size_t frames_lacking_commonest(const std::vector<SampledFrame>& frames) {
  struct Use {
    size_t frames = 0;
    size_t first = 0;
    size_t last = 0;
  };
  std::unordered_map<uint64_t, Use> uses;
  Use commonest;
  for (size_t index = 0; index < frames.size(); ++index) {
    for (const uint64_t pipeline : frames[index].pipelines) {
      Use& use = uses.try_emplace(pipeline, Use{.first = index}).first->second;
      ++use.frames;
      use.last = index;
      if (use.frames > commonest.frames) commonest = use;
    }
  }
  return commonest.frames == 0 ? 0 : commonest.last - commonest.first + 1 - commonest.frames;
}

/// How often a frame differs from the one before. Launch sizes count only if the frames take turns among a few sets of
/// them, since sizes that drift, as with a growing context, leave each frame a unit of work.
size_t changes_of_work(const std::vector<SampledFrame>& frames) {
  std::unordered_set<uint64_t> distinct;
  for (const SampledFrame& frame : frames) distinct.insert(frame.launches);
  const bool take_turns = distinct.size() * 3 <= frames.size();
  size_t changes = 0;
  for (size_t index = 1; index < frames.size(); ++index) {
    const SampledFrame& before = frames[index - 1];
    const SampledFrame& frame = frames[index];
    changes += frame.pipelines != before.pipelines || (take_turns && frame.launches != before.launches) ? 1 : 0;
  }
  return changes;
}

bool frames_are_inferred(const trace::Capture& capture) {
  const auto is_generated = [](const std::string& scope) { return scope.starts_with("auto:"); };
  if (const trace::DivisionFacts* division = capture.division()) {
    return division->boundary.kind == trace::SelectorKind::pipeline || is_generated(division->boundary.pattern);
  }
  if (capture.settings().boundary == Boundary::scope) return is_generated(capture.settings().boundary_scope);
  return std::ranges::none_of(capture.totals().instrumentation.boundaries, [](const trace::BoundaryCount& count) {
    return count.boundary == Boundary::present || count.boundary == Boundary::extension;
  });
}

}  // namespace

FrameRegularity frame_regularity(const trace::Capture& capture) {
  FrameRegularity found{.inferred = frames_are_inferred(capture)};
  std::vector<uint64_t> amounts;
  size_t listed = 0;
  size_t lacking = 0;
  size_t changes = 0;
  for_each_stretch(capture, [&](Stretch& stretch) {
    std::vector<SampledFrame> frames = inner_frames(capture, stretch);
    for (const SampledFrame& frame : frames) amounts.push_back(frame.work);
    std::erase_if(frames, [](const SampledFrame& frame) { return !frame.listed; });
    listed += frames.size();
    lacking += frames_lacking_commonest(frames);
    changes += changes_of_work(frames);
  });
  if (amounts.empty()) return found;

  std::ranges::sort(amounts);
  const uint64_t typical = amounts[amounts.size() / 2];
  const auto is_far = [typical](uint64_t work) { return work * 3 < typical * 2 || work * 2 > typical * 3; };
  found.least_work = amounts.front();
  found.most_work = amounts.back();
  found.has_stray_frames = lacking > 0;
  const bool amounts_differ =
      amounts.size() >= kFramesToJudgeByAmount && std::ranges::count_if(amounts, is_far) * 3 >= std::ssize(amounts);
  const bool often_lacking = lacking >= 2 && lacking * 10 >= listed;
  // A program that marks its frames may well run some pipeline in every other one.
  const bool often_changing = found.inferred && changes >= 3 && changes * 3 >= listed;
  found.irregular = amounts_differ || often_lacking || often_changing;
  return found;
}

}  // namespace wr::analysis
