#include "layer/instruments/dump/copy_plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "trace/format_traits.hpp"

namespace wr::layer {
namespace {

/// For one dispatch. A bindless set could otherwise ask for all of the device's memory.
constexpr uint64_t kLimitsPerDump = 8;

std::string in_mib(uint64_t bytes) { return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB"; }

std::string place_of(const Source& source) {
  if (source.role == Source::Role::arguments) return "its launch size";
  const uint32_t element = source.descriptor.element;
  return "binding " + std::to_string(source.set) + "." + std::to_string(source.binding) +
         (element == 0 ? "" : "." + std::to_string(element));
}

/// The layers that a copy names. Those of a 2D view of a 3D image are slices, which are copied all together.
std::pair<uint32_t, uint32_t> copied_layers(const Source& source) {
  const trace::ImageView& view = source.descriptor.view;
  if (source.shape.shape.type == VK_IMAGE_TYPE_3D) return {0, 1};
  return {view.base_layer, view.base_layer + view.layer_count};
}

}  // namespace

CopyPlan::CopyPlan(DispatchInputs found, bool for_dump, bool for_extract, const trace::Settings& settings)
    : inputs(std::move(found)) {
  if (for_extract && choose_for_extract(settings.extract_limit)) return;
  if (!for_dump) inputs.sources.clear();
  choose_for_dump(settings.dump_limit);
}

bool CopyPlan::choose_for_extract(uint64_t limit) {
  constexpr size_t kMostProblems = 8;
  std::vector<std::string>& problems = inputs.extract.problems;
  std::vector<Source> addressed;
  std::vector<Source> others;
  for (Source& source : inputs.sources) {
    const bool is_address = source.role == Source::Role::address;
    if (!is_address && !source.obstacle.empty() && problems.size() < kMostProblems)
      problems.push_back(place_of(source) + " is " + source.obstacle);
    (is_address ? addressed : others).push_back(std::move(source));
  }
  inputs.sources = std::move(others);
  merge();
  const uint64_t bound = bytes();
  if (bound > limit)
    problems.push_back("its bindings hold " + in_mib(bound) + ", which is more than --extract-limit allows");
  std::ranges::move(addressed, std::back_inserter(inputs.sources));
  if (!problems.empty()) return false;
  choose_addressed(limit, limit - bound, "--extract-limit");
  merge();
  return true;
}

void CopyPlan::choose_for_dump(uint64_t limit) {
  std::erase_if(inputs.sources, [](const Source& source) { return !source.is_storage(); });
  uint64_t room = kLimitsPerDump * limit;
  for (Source& source : inputs.sources) {
    if (!source.can_copy() || source.role == Source::Role::address) continue;
    source.descriptor.view.mip_count = 1;
    if (source.descriptor.size > std::min(limit, room)) {
      source.refuse(Unavailable::too_large, "");
    } else {
      room -= source.descriptor.size;
    }
  }
  choose_addressed(limit, room, "--dump-limit");
  merge();
}

/// The smallest first, which keeps the most. One that is left out only matters if the shader turns out to reach it.
void CopyPlan::choose_addressed(uint64_t most_each, uint64_t room, const char* option) {
  std::vector<Source*> buffers;
  for (Source& source : inputs.sources) {
    if (source.role == Source::Role::address && source.can_copy()) buffers.push_back(&source);
  }
  std::ranges::stable_sort(buffers, {}, [](const Source* source) { return source->descriptor.size; });
  for (Source* buffer : buffers) {
    const uint64_t size = buffer->descriptor.size;
    if (size <= std::min(most_each, room)) {
      room -= size;
    } else {
      buffer->refuse(Unavailable::too_large, "a buffer of " + in_mib(size) + ", for which " + option + " has no room");
    }
  }
}

void CopyPlan::merge() {
  regions.clear();
  inputs.extract.images.clear();
  std::vector<Source>& sources = inputs.sources;
  std::vector<size_t> buffers;
  std::map<std::tuple<ObjectId, VkImageAspectFlags, uint32_t, std::array<uint32_t, 3>>, std::vector<size_t>> images;
  for (size_t index = 0; index < sources.size(); ++index) {
    const Source& source = sources[index];
    if (!source.can_copy()) continue;
    (source.is_image() ? images[{source.space, source.copy_aspect, source.mip_shift, source.shape.shape.extent}]
                       : buffers)
        .push_back(index);
  }
  std::ranges::sort(buffers, {}, [&](size_t index) { return std::pair(sources[index].space, sources[index].start); });
  for (const size_t index : buffers) {
    Source& source = sources[index];
    const bool overlaps = !regions.empty() && sources[regions.back().sources.front()].space == source.space &&
                          source.start < regions.back().record.start + regions.back().record.size;
    Region& region = overlaps ? regions.back() : regions.emplace_back(Region{{.start = source.start}});
    source.descriptor.region = static_cast<uint32_t>(regions.size() - 1);
    source.descriptor.offset = source.start - region.record.start;
    region.record.size = std::max(region.record.size, source.descriptor.offset + source.descriptor.size);
    region.sources.push_back(index);
    region.is_storage |= source.is_storage();
  }
  for (auto& [key, views] : images) {
    std::ranges::sort(views, {}, [&](size_t index) { return copied_layers(sources[index]); });
    add_image_regions(views);
  }
}

/// Only subresources that some view holds are known to be in that view's layout.
void CopyPlan::add_image_regions(std::span<const size_t> views) {
  const auto image = static_cast<uint32_t>(inputs.extract.images.size());
  const trace::ExtractImage shape = inputs.extract.images.emplace_back(inputs.sources[views.front()].shape);
  for (uint32_t mip = 0; mip < shape.shape.mip_levels; ++mip) {
    const size_t first_of_mip = regions.size();
    for (const size_t index : views) {
      Source& source = inputs.sources[index];
      source.descriptor.image = image;
      const trace::ImageView& view = source.descriptor.view;
      if (mip < view.base_mip || mip >= view.base_mip + view.mip_count) continue;
      const auto [first, end] = copied_layers(source);
      const bool overlaps =
          regions.size() > first_of_mip && first < regions.back().record.first_layer + regions.back().record.layers;
      Region& region =
          overlaps ? regions.back() : regions.emplace_back(Region{{.image = image, .mip = mip, .first_layer = first}});
      region.record.layers = std::max(region.record.layers, end - region.record.first_layer);
      region.record.size = region.record.layers * trace::layer_bytes(shape, mip);
      region.sources.push_back(index);
      region.is_storage |= source.is_storage();
      if (mip != view.base_mip) continue;
      source.descriptor.region = static_cast<uint32_t>(regions.size() - 1);
      source.descriptor.offset =
          (view.base_layer - region.record.first_layer) * (source.descriptor.size / view.layer_count);
    }
  }
}

uint64_t CopyPlan::bytes() const {
  uint64_t total = 0;
  for (const Region& region : regions) total += region.record.size;
  return total;
}

Unavailable CopyPlan::allocate(CommandContext& context) {
  // Each of the two copies will also be in the submission's readback memory, and in what the host takes from that.
  Charge& charge = context.recording->charge;
  const uint64_t own = inputs.sources.size() * sizeof(Source);
  if (!charge.budget().allows(Need::details, own + 6 * bytes())) return Unavailable::budget;
  for (Region& region : regions) {
    // A copy from an image starts at a multiple of its texel's size, which need not be a power of two.
    uint64_t alignment = 1;
    if (region.record.image != trace::kNone) {
      const trace::ExtractImage& image = inputs.extract.images[region.record.image];
      alignment = std::lcm(trace::packed_bytes(trace::copied_format(image.shape.format, image.aspect), {1, 1, 1}), 4);
    }
    for (Copy& copy : std::span(region.copies).first(region.is_storage ? 2 : 1)) {
      copy.scratch = context.device.host_memory->take(region.record.size + alignment - 1);
      if (!copy.scratch) return Unavailable::allocation_failed;
      copy.offset = (copy.scratch->offset + alignment - 1) / alignment * alignment;
      copy.first_word = std::exchange(words, words + (region.record.size + sizeof(uint64_t) - 1) / sizeof(uint64_t));
    }
  }
  charge.add(own + words * sizeof(uint64_t));
  return Unavailable::none;
}

void CopyPlan::give_up(Unavailable why, std::string problem) {
  inputs.extract.problems.push_back(std::move(problem));
  regions.clear();
  words = 0;
  for (Source& source : inputs.sources) {
    if (source.missing == Unavailable::none) source.refuse(why, "");
  }
}

void CopyPlan::copy_image(const Driver& driver, VkCommandBuffer commands, const Region& region,
                          const Copy& copy) const {
  const Source& source = inputs.sources[region.sources.front()];
  const uint32_t mip = region.record.mip + source.mip_shift;
  const bool as_it_is = source.layout == VK_IMAGE_LAYOUT_GENERAL || source.layout == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR;
  const VkImageLayout layout = as_it_is ? source.layout : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  const auto transition = [&](VkImageLayout from, VkImageLayout to) {
    if (as_it_is) return;
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = source.image,
        .subresourceRange = {source.barrier_aspect, mip, 1, region.record.first_layer, region.record.layers}};
    driver.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                              nullptr, 0, nullptr, 1, &barrier);
  };
  const auto [width, height, depth] = trace::mip_extent(source.texels, mip);
  const VkBufferImageCopy part{
      .bufferOffset = copy.offset,
      .imageSubresource = {source.copy_aspect, mip, region.record.first_layer, region.record.layers},
      .imageExtent = {width, height, depth}};
  transition(source.layout, layout);
  driver.CmdCopyImageToBuffer(commands, source.image, layout, copy.scratch->buffer, 1, &part);
  transition(layout, source.layout);
}

void CopyPlan::record(CommandContext& context, bool after) const {
  if (regions.empty()) return;
  const OwnCalls own;
  const Driver& driver = context.device.driver;
  driver.full_barrier(context.commands);
  for (const Region& region : regions) {
    const Copy& copy = region.copies[after ? 1 : 0];
    if (!copy.scratch) continue;
    if (region.record.image != trace::kNone) {
      copy_image(driver, context.commands, region, copy);
      continue;
    }
    // Sources may be different buffers on the same memory, so each gives the bytes that no earlier one has.
    uint64_t copied = 0;
    for (const size_t index : region.sources) {
      const Source& source = inputs.sources[index];
      const uint64_t end = source.descriptor.offset + source.descriptor.size;
      if (end <= copied) continue;
      const VkBufferCopy part{source.offset + copied - source.descriptor.offset, copy.offset + copied, end - copied};
      driver.CmdCopyBuffer(context.commands, source.buffer, copy.scratch->buffer, 1, &part);
      copied = end;
    }
  }
  driver.full_barrier(context.commands);
  context.recording->barriers_added += 2;
  context.interrupt();
}

void CopyPlan::plan_readback(const ReadbackTarget& target, uint64_t first_word, InjectedCommands& commands) const {
  for (const Region& region : regions) {
    for (const Copy& copy : region.copies) {
      if (!copy.scratch) continue;
      target.copy_scratch({copy.scratch->buffer, copy.offset}, region.record.size, first_word + copy.first_word,
                          commands);
    }
  }
}

}  // namespace wr::layer
