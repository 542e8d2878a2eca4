#include "replay/device_memory.hpp"

#include <fmt/core.h>
#include <vulkan/vk_enum_string_helper.h>
#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "replay/shader_interface.hpp"
#include "trace/format_traits.hpp"

namespace wr::replay {
namespace {

/// No device asks for more than this alignment of a descriptor's offset.
constexpr uint64_t kKeptAlignment = 256;
/// A multiple of that, and of the size of every texel and block.
constexpr uint64_t kStagingAlignment = 768;
constexpr uint64_t kGuardBytes = 4096;
constexpr char kGuardByte = 0x25;

template <class Visit>
void for_each_descriptor(const trace::Extract& extract, const Visit& visit) {
  for (const trace::ExtractBinding& binding : extract.bindings) {
    for (const trace::ExtractDescriptor& descriptor : binding.descriptors) visit(binding, descriptor);
  }
}

VkImageAspectFlags all_aspects(const trace::ExtractImage& image) {
  const uint32_t depth_stencil = trace::depth_stencil_aspects(image.shape.format);
  return depth_stencil != 0 ? depth_stencil : VkImageAspectFlags{VK_IMAGE_ASPECT_COLOR_BIT};
}

void translate(std::span<char> bytes, size_t first, size_t step, std::span<const trace::ExtractAddress> from,
               std::span<const trace::ExtractAddress> to) {
  std::vector<size_t> order(from.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [from](size_t index) { return from[index].address; });
  std::vector<trace::ExtractAddress> sorted;
  sorted.reserve(order.size());
  for (const size_t index : order) sorted.push_back(from[index]);
  trace::find_addresses({bytes.data(), bytes.size()}, first, step, sorted, [&](size_t offset, size_t buffer) {
    uint64_t address = 0;
    std::memcpy(&address, &bytes[offset], sizeof address);
    address += to[order[buffer]].address - sorted[buffer].address;
    std::memcpy(&bytes[offset], &address, sizeof address);
  });
}

size_t first_aligned_word(const trace::ExtractRegion& region) { return (0 - region.start) % sizeof(uint32_t); }

}  // namespace

DeviceMemory::DeviceMemory(const Device& device, const Kernel& kernel, bool has_guards)
    : device_(device), kernel_(kernel), regions_(kernel.extract.regions.size()) {
  if (!extract_.addresses.empty() && !device.has_addresses)
    throw Error(device.record.name + " lacks bufferDeviceAddress, which the kernel needs");
  uint64_t total = 0;
  for (uint32_t index = 0; index < regions_.size(); ++index) {
    regions_[index].staged = total;
    total += (extract_.regions[index].size + kStagingAlignment - 1) / kStagingAlignment * kStagingAlignment;
    if (extract_.regions[index].image == trace::kNone) make_buffer(index, has_guards ? kGuardBytes : 0);
  }
  for (uint32_t index = 0; index < extract_.images.size(); ++index) images_.push_back(make_image(index));
  for (trace::ExtractAddress buffer : extract_.addresses) {
    buffer.address = regions_[buffer.region].buffer.address + regions_[buffer.region].lead + buffer.offset;
    new_addresses_.push_back(buffer);
  }
  host_ = device.make_buffer(total, 0, true);
  guards_ = device.make_buffer(regions_.size() * kGuardBytes, 0, true);
  first_contents_ = device.make_buffer(total, 0, false);
  upload();
}

void DeviceMemory::make_buffer(uint32_t index, uint64_t guard_bytes) {
  const VkPhysicalDeviceLimits& limits = device_.limits;
  const bool has_address = std::ranges::count(extract_.addresses, index, &trace::ExtractAddress::region) > 0;
  VkBufferUsageFlags usage = has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0;
  std::vector<std::pair<uint64_t, uint64_t>> alignments;  // An offset, and what it must be a multiple of.
  for_each_descriptor(extract_, [&](const trace::ExtractBinding& binding, const trace::ExtractDescriptor& descriptor) {
    if (descriptor.region != index) return;
    const auto need = [&](VkBufferUsageFlags flag, uint64_t alignment, uint64_t most) {
      usage |= flag;
      alignments.emplace_back(descriptor.offset, std::max<uint64_t>(alignment, 1));
      if (descriptor.size <= most) return;
      throw Error(fmt::format("binding {}.{} has {} bytes, and {} allows {} for {}", binding.set, binding.binding,
                              descriptor.size, device_.record.name, most, describe_type(descriptor.type)));
    };
    const VkDescriptorType type = plain_type(descriptor.type);
    if (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
      need(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, limits.minStorageBufferOffsetAlignment, limits.maxStorageBufferRange);
    } else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
      need(VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, limits.minUniformBufferOffsetAlignment, limits.maxUniformBufferRange);
    } else {
      need(is_storage(type) ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
           limits.minTexelBufferOffsetAlignment,
           uint64_t{limits.maxTexelBufferElements} * trace::texel_bytes(descriptor.view.format));
    }
  });
  for (uint64_t shift = 0; shift < kKeptAlignment; ++shift) {
    const uint64_t lead = regions_[index].lead = (extract_.regions[index].start + shift) % kKeptAlignment;
    if (std::ranges::all_of(alignments, [lead](const auto& one) { return (lead + one.first) % one.second == 0; })) {
      regions_[index].buffer = device_.make_buffer(lead + extract_.regions[index].size + guard_bytes, usage, false);
      return;
    }
  }
  throw Error(device_.record.name + " can't bind overlapping ranges as close together as the program did");
}

VkImage DeviceMemory::make_image(uint32_t index) const {
  const trace::ExtractImage& image = extract_.images[index];
  const trace::Image& shape = image.shape;
  VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = image.flags & (VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT |
                              VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT),
      .imageType = static_cast<VkImageType>(shape.type),
      .format = static_cast<VkFormat>(shape.format),
      .extent = {shape.extent[0], shape.extent[1], shape.extent[2]},
      .mipLevels = shape.mip_levels,
      .arrayLayers = shape.array_layers,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  for_each_descriptor(extract_, [&](const trace::ExtractBinding&, const trace::ExtractDescriptor& descriptor) {
    if (descriptor.image != index) return;
    info.usage |= is_storage(descriptor.type) ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
    if (descriptor.view.format == shape.format) return;
    info.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    // The format of a storage view is the one that a driver must allow for both uses.
    if (is_storage(descriptor.type)) info.format = static_cast<VkFormat>(descriptor.view.format);
  });
  for (const bool linear : {image.tiling == VK_IMAGE_TILING_LINEAR, false}) {
    info.tiling = linear ? VK_IMAGE_TILING_LINEAR : VK_IMAGE_TILING_OPTIMAL;
    VkImageFormatProperties most{};
    if (vkGetPhysicalDeviceImageFormatProperties(device_.physical, info.format, info.imageType, info.tiling, info.usage,
                                                 info.flags, &most) != VK_SUCCESS ||
        info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height ||
        info.extent.depth > most.maxExtent.depth || info.mipLevels > most.maxMipLevels ||
        info.arrayLayers > most.maxArrayLayers)
      continue;
    VkImage made = device_.make(vkCreateImage, info, "an image");
    VkMemoryRequirements needs{};
    vkGetImageMemoryRequirements(device_.handle, made, &needs);
    check(vkBindImageMemory(device_.handle, made, device_.allocate(needs, false, false), 0), "to bind memory");
    return made;
  }
  throw Error(fmt::format("{} can't use a {}x{}x{} image of {} as the kernel does", device_.record.name,
                          shape.extent[0], shape.extent[1], shape.extent[2], string_VkFormat(info.format)));
}

void DeviceMemory::stage(uint32_t region) const {
  const std::string& bytes = kernel_.before[region];
  const std::span staged(host_.mapped + regions_[region].staged, bytes.size());
  std::memcpy(staged.data(), bytes.data(), bytes.size());
  if (extract_.addresses_in_memory && extract_.regions[region].image == trace::kNone)
    relocate(staged, first_aligned_word(extract_.regions[region]), sizeof(uint32_t));
}

void DeviceMemory::upload() {
  for (uint32_t region = 0; region < regions_.size(); ++region) stage(region);
  device_.run([this](VkCommandBuffer commands) {
    for (size_t index = 0; index < images_.size(); ++index) {
      const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                         .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .image = images_[index],
                                         .subresourceRange = {all_aspects(extract_.images[index]), 0,
                                                              VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS}};
      vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                           nullptr, 0, nullptr, 1, &barrier);
    }
    for (uint32_t region = 0; region < regions_.size(); ++region) {
      const VkBufferCopy part{regions_[region].staged, regions_[region].staged, extract_.regions[region].size};
      vkCmdCopyBuffer(commands, host_.handle, first_contents_.handle, 1, &part);
      copy(commands, region, host_.handle, true);
    }
  });
}

void DeviceMemory::copy(VkCommandBuffer commands, uint32_t region, VkBuffer other, bool to_region) const {
  const trace::ExtractRegion& record = extract_.regions[region];
  const Region& own = regions_[region];
  if (record.image == trace::kNone) {
    const VkBufferCopy part{to_region ? own.staged : own.lead, to_region ? own.lead : own.staged, record.size};
    return vkCmdCopyBuffer(commands, to_region ? other : own.buffer.handle, to_region ? own.buffer.handle : other, 1,
                           &part);
  }
  const trace::ExtractImage& image = extract_.images[record.image];
  const auto [width, height, depth] = trace::mip_extent(image.shape.extent, record.mip);
  const VkBufferImageCopy part{.bufferOffset = own.staged,
                               .imageSubresource = {image.aspect, record.mip, record.first_layer, record.layers},
                               .imageExtent = {width, height, depth}};
  if (to_region)
    return vkCmdCopyBufferToImage(commands, other, images_[record.image], VK_IMAGE_LAYOUT_GENERAL, 1, &part);
  vkCmdCopyImageToBuffer(commands, images_[record.image], VK_IMAGE_LAYOUT_GENERAL, other, 1, &part);
}

void DeviceMemory::restore(VkCommandBuffer commands, std::span<const uint32_t> regions) const {
  for (const uint32_t region : regions) copy(commands, region, first_contents_.handle, true);
}

void DeviceMemory::alter_outputs(VkCommandBuffer commands, size_t ranges) const {
  std::set<uint32_t> staged;
  for (const AlteredRange& range : std::span(kernel_.altered).first(ranges)) {
    if (staged.insert(range.region).second) {
      stage(range.region);
      copy(commands, range.region, host_.handle, true);
    }
    range.alter(kernel_.before[range.region], host_.mapped + regions_[range.region].staged);
  }
}

void DeviceMemory::set_guards(VkCommandBuffer commands, std::span<const uint32_t> regions) const {
  for (const uint32_t region : regions) {
    std::memset(guards_.mapped + region * kGuardBytes, kGuardByte, kGuardBytes);
    const VkBufferCopy part{region * kGuardBytes, regions_[region].lead + extract_.regions[region].size, kGuardBytes};
    vkCmdCopyBuffer(commands, guards_.handle, regions_[region].buffer.handle, 1, &part);
  }
}

void DeviceMemory::read_guards(VkCommandBuffer commands, std::span<const uint32_t> regions) const {
  for (const uint32_t region : regions) {
    const VkBufferCopy part{regions_[region].lead + extract_.regions[region].size, region * kGuardBytes, kGuardBytes};
    vkCmdCopyBuffer(commands, regions_[region].buffer.handle, guards_.handle, 1, &part);
  }
}

bool DeviceMemory::is_guard_whole(uint32_t region) const {
  const std::string_view guard(guards_.mapped + region * kGuardBytes, kGuardBytes);
  return guard.find_first_not_of(kGuardByte) == std::string_view::npos;
}

void DeviceMemory::read_back(VkCommandBuffer commands, std::span<const uint32_t> regions) const {
  for (const uint32_t region : regions) copy(commands, region, host_.handle, false);
}

void DeviceMemory::copy_out(uint32_t region, char* to) const {
  const trace::ExtractRegion& record = extract_.regions[region];
  std::memcpy(to, host_.mapped + regions_[region].staged, record.size);
  if (record.image == trace::kNone)
    translate({to, record.size}, first_aligned_word(record), sizeof(uint32_t), new_addresses_, extract_.addresses);
}

void DeviceMemory::relocate(std::span<char> bytes, size_t first, size_t step) const {
  translate(bytes, first, step, extract_.addresses, new_addresses_);
}

VkDescriptorBufferInfo DeviceMemory::range_of(const trace::ExtractDescriptor& descriptor, bool over_guard) const {
  if (descriptor.region == trace::kNone) return {VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
  const Region& region = regions_[descriptor.region];
  const auto is_written = [&descriptor](const analysis::OutputView& view) {
    return view.region == descriptor.region && view.written;
  };
  const bool is_widened = over_guard && plain_type(descriptor.type) == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER &&
                          descriptor.offset + descriptor.size == extract_.regions[descriptor.region].size &&
                          descriptor.size + kGuardBytes <= device_.limits.maxStorageBufferRange &&
                          std::ranges::any_of(kernel_.outputs, is_written);
  return {region.buffer.handle, region.lead + descriptor.offset, descriptor.size + (is_widened ? kGuardBytes : 0)};
}

}  // namespace wr::replay
