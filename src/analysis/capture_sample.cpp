#include "analysis/capture_sample.hpp"

#include <algorithm>
#include <map>

#include "trace/scope_paths.hpp"

namespace wr::analysis {
namespace {

constexpr size_t kStretchBlocks = 32;
constexpr size_t kStretchItems = 60'000;
constexpr size_t kFramesToJudge = 10;

/// Returns the block after the stretch.
size_t read_stretch(const trace::Capture& capture, size_t first, Suggestions& scopes,
                    std::vector<uint64_t>& frame_work) {
  std::map<uint64_t, uint64_t> work;
  trace::WorkBlock block;
  size_t next = first;
  for (size_t items = 0; next < std::min(capture.block_count(), first + kStretchBlocks) && items < kStretchItems;) {
    capture.read_block(next++, block);
    items += block.site_of.size() + block.parts.size();
    for (const trace::BlockPart& part : block.parts) work[part.frame] += part.items + part.unlisted;
    add_scope_names(block, scopes);
  }
  for (const auto& [frame, count] : work) {
    const bool inner = frame != work.begin()->first && frame != work.rbegin()->first;
    if (inner && count > 0) frame_work.push_back(count);
  }
  return next;
}

}  // namespace

bool CaptureSample::frames_are_irregular() const {
  if (frame_work.size() < kFramesToJudge) return false;
  const uint64_t typical = frame_work[frame_work.size() / 2];
  const auto is_far = [typical](uint64_t work) { return work * 3 < typical * 2 || work * 2 > typical * 3; };
  return std::count_if(frame_work.begin(), frame_work.end(), is_far) * 3 >= std::ssize(frame_work);
}

CaptureSample sample_capture(const trace::Capture& capture) {
  CaptureSample sample;
  Suggestions scopes;
  const size_t next = read_stretch(capture, 0, scopes, sample.frame_work);
  read_stretch(capture, std::max(next, capture.block_count() / 2), scopes, sample.frame_work);
  sample.scopes = scopes.names();
  std::sort(sample.frame_work.begin(), sample.frame_work.end());
  return sample;
}

void add_scope_names(const trace::WorkBlock& block, Suggestions& names) {
  trace::ScopePaths paths(block.scopes);
  for (uint32_t scope = 0; scope < block.scopes.size(); ++scope) {
    names.add(block.scopes[scope].name);
    names.add(paths.of(scope));
  }
}

std::vector<std::string> pipeline_names(const trace::Capture& capture) {
  std::vector<std::string> names;
  names.reserve(capture.pipelines().size());
  for (const trace::Pipeline& pipeline : capture.pipelines()) names.push_back(pipeline.name());
  return names;
}

}  // namespace wr::analysis
