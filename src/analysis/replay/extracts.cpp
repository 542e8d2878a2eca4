#include "analysis/replay/extracts.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "trace/format_traits.hpp"
#include "trace/records.hpp"

namespace wr::analysis {
namespace {

using trace::kNone;
using trace::require;

constexpr uint32_t kMostSets = 256;
constexpr uint32_t kMostPushBytes = 65536;

void check_image_region(const trace::Extract& extract, const trace::ExtractRegion& region) {
  require(region.image < extract.images.size(), "a region's image is missing");
  const trace::ExtractImage& image = extract.images[region.image];
  require(region.mip < image.shape.mip_levels && region.layers > 0 &&
              uint64_t{region.first_layer} + region.layers <= image.shape.array_layers,
          "a region lies outside its image");
  const uint64_t layer = trace::layer_bytes(image, region.mip);
  require(layer <= region.size && region.size == layer * region.layers, "a region's size is not its image's");
}

void check_extract(const trace::Extract& extract) {
  const auto check_range = [&extract](uint32_t region, uint64_t offset, uint64_t size) {
    require(region < extract.regions.size() && offset <= extract.regions[region].size &&
                size <= extract.regions[region].size - offset,
            "a range lies outside its region");
  };
  require(extract.push_constants.size() <= kMostPushBytes, "it has too many push constants");
  uint64_t total = 0;
  for (const trace::ExtractRegion& region : extract.regions) {
    require(region.size > 0 && region.size <= trace::kMaxDumpBytes - total, "it is past the limit of 4 GiB");
    total += region.size;
    if (region.image != kNone) check_image_region(extract, region);
  }
  for (const trace::ExtractBinding& binding : extract.bindings) {
    require(binding.set < kMostSets, "a set's number is too high");
    for (const trace::ExtractDescriptor& descriptor : binding.descriptors) {
      require(descriptor.element < binding.count, "a descriptor lies outside its binding");
      if (descriptor.region == kNone && descriptor.image == kNone) continue;
      check_range(descriptor.region, descriptor.offset, descriptor.size);
      require(extract.regions[descriptor.region].image == descriptor.image, "a descriptor's image is not its region's");
    }
  }
  for (const trace::ExtractAddress& buffer : extract.addresses) {
    check_range(buffer.region, buffer.offset, buffer.size);
    require(extract.regions[buffer.region].image == kNone, "an image has an address");
  }
  require(std::ranges::is_sorted(extract.addresses, {}, &trace::ExtractAddress::address), "addresses are unordered");
}

size_t read_block_of(const trace::Capture& capture, uint64_t work, trace::WorkBlock& block) {
  const std::optional<size_t> index = capture.block_of(work);
  require(index.has_value(), "an extract belongs to no work");
  capture.read_block(index.value_or(0), block);
  return work - block.first_work;
}

}  // namespace

std::vector<FoundExtract> find_extracts(const trace::Capture& capture) {
  std::vector<FoundExtract> found;
  const std::vector<std::string>& patterns = capture.settings().extract;
  trace::for_each_record<trace::Extract>(capture, trace::kAllKeys, [&](trace::Extract& extract) {
    require(extract.pattern < patterns.size() && found.size() < patterns.size(), "an extract has no pattern");
    check_extract(extract);
    trace::WorkBlock block;
    const size_t item = read_block_of(capture, extract.work, block);
    const uint32_t pipeline = block.site(item).pipeline;
    require(pipeline < capture.pipelines().size() && capture.pipelines()[pipeline].stages.size() == 1,
            "an extract has no compute pipeline");
    const std::string& pattern = patterns[extract.pattern];
    found.push_back({std::move(extract), pattern, capture.pipelines()[pipeline],
                     capture.devices().at(capture.queues().at(block.part_of(item).queue).device)});
  });
  std::ranges::sort(found, {}, [](const FoundExtract& one) { return one.extract.pattern; });
  return found;
}

std::string why_not_replayable(const FoundExtract& found) {
  std::string text = fmt::format("{} (work {}) can't be replayed, since ", found.pipeline.name(), found.extract.work);
  for (const std::string& problem : found.extract.problems)
    text += (&problem == found.extract.problems.data() ? "" : "; ") + problem;
  return text;
}

ProgramTime time_in_program(const trace::Capture& capture, const trace::Extract& extract) {
  constexpr size_t kEnoughCalls = 1000;
  constexpr size_t kMostStates = 100'000;
  trace::WorkBlock block;
  const size_t own = read_block_of(capture, extract.work, block);
  const trace::Site site = block.site(own);
  ProgramTime time{.median_ns = block.has_span(own) ? block.span(own) : block.duration(own),
                   .is_span = block.has_span(own)};
  if (site.indirect) return time;

  const std::string pushed = capture.state(extract.work).push_constants;
  std::vector<int64_t> times;
  size_t states = 0;
  for (size_t index = 0; index < capture.block_count() && times.size() < kEnoughCalls && states < kMostStates;
       ++index) {
    capture.read_block(index, block);
    for (size_t item = 0; item < block.site_of.size(); ++item) {
      const trace::Site& other = block.site(item);
      const uint64_t work = block.first_work + item;
      if (other.pipeline != site.pipeline || other.size != site.size || other.kind != site.kind) continue;
      if (work == extract.work || block.running_ns(item) == trace::WorkBlock::kNoTime) continue;
      ++states;
      if (block.has_span(item) == time.is_span && capture.state(work).push_constants == pushed)
        times.push_back(block.running_ns(item));
    }
  }
  if (times.empty()) return time;
  std::ranges::sort(times);
  return {times[times.size() / 2], time.is_span, times.size()};
}

}  // namespace wr::analysis
