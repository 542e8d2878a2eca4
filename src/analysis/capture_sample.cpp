#include "analysis/capture_sample.hpp"

#include <algorithm>

#include "trace/scope_paths.hpp"

namespace wr::analysis {
namespace {

constexpr size_t kStretchBlocks = 32;
constexpr size_t kStretchItems = 60'000;

}  // namespace

void Stretch::read(const std::function<void(const trace::WorkBlock&)>& visit) {
  const size_t end = std::min(capture.block_count(), next_block + kStretchBlocks);
  trace::WorkBlock block;
  for (size_t items = 0; next_block < end && items < kStretchItems;) {
    capture.read_block(next_block++, block);
    items += block.site_of.size() + block.parts.size();
    visit(block);
  }
}

void for_each_stretch(const trace::Capture& capture, const std::function<void(Stretch&)>& visit) {
  Stretch start{capture};
  visit(start);
  Stretch middle{capture, std::max(start.next_block, capture.block_count() / 2)};
  visit(middle);
}

std::vector<std::string> sampled_scopes(const trace::Capture& capture) {
  Suggestions names;
  for_each_stretch(capture, [&](Stretch& stretch) {
    stretch.read([&](const trace::WorkBlock& block) { add_scope_names(block, names); });
  });
  return names.names();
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
