#include "replay/descriptors.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "replay/shader_interface.hpp"
#include "shader/spirv.hpp"

namespace wr::replay {
namespace {

VkSampler make_sampler(const Device& device, const trace::ExtractSampler& sampler) {
  const trace::Sampler& basic = sampler.basic;
  const VkSamplerReductionModeCreateInfo reduction{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                                   static_cast<VkSamplerReductionMode>(sampler.reduction_mode)};
  const auto mode = [&basic](size_t axis) { return static_cast<VkSamplerAddressMode>(basic.address_modes[axis]); };
  return device.make(
      vkCreateSampler,
      {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, sampler.reduction_mode != 0 ? &reduction : nullptr, 0,
       static_cast<VkFilter>(basic.mag_filter), static_cast<VkFilter>(basic.min_filter),
       static_cast<VkSamplerMipmapMode>(basic.mipmap_mode), mode(0), mode(1), mode(2),
       static_cast<float>(sampler.lod_bias), basic.max_anisotropy ? VK_TRUE : VK_FALSE,
       std::min(static_cast<float>(basic.max_anisotropy.value_or(1)), device.limits.maxSamplerAnisotropy),
       basic.compare_op ? VK_TRUE : VK_FALSE, static_cast<VkCompareOp>(basic.compare_op.value_or(0)),
       static_cast<float>(basic.min_lod), static_cast<float>(basic.max_lod),
       static_cast<VkBorderColor>(sampler.border_color), basic.unnormalized ? VK_TRUE : VK_FALSE},
      "a sampler");
}

VkImageView make_view(const Device& device, VkImage image, const trace::ExtractDescriptor& descriptor) {
  const trace::ImageView& view = descriptor.view;
  const VkImageViewUsageCreateInfo usage{
      VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
      is_storage(descriptor.type) ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT};
  const auto from = [&](size_t channel) { return static_cast<VkComponentSwizzle>(descriptor.components[channel]); };
  return device.make(vkCreateImageView,
                     {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                      &usage,
                      0,
                      image,
                      static_cast<VkImageViewType>(view.type),
                      static_cast<VkFormat>(view.format),
                      {from(0), from(1), from(2), from(3)},
                      {view.aspect, view.base_mip, view.mip_count, view.base_layer, view.layer_count}},
                     "an image view");
}

void write_descriptor(const Device& device, const DeviceMemory& memory, VkDescriptorSet set, uint32_t binding,
                      const trace::ExtractDescriptor& descriptor, std::span<const uint32_t> elements, bool over_guard) {
  const VkDescriptorType type = plain_type(descriptor.type);
  if (descriptor.region == trace::kNone && type != VK_DESCRIPTOR_TYPE_SAMPLER && !device.has_null_descriptors)
    throw Error(device.record.name + " lacks nullDescriptor, which the kernel needs");
  VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkDescriptorBufferInfo buffer{};
  VkBufferView texels = VK_NULL_HANDLE;
  if (descriptor.sampler || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
    image.sampler = make_sampler(device, descriptor.sampler.value_or(trace::ExtractSampler{}));
  if (descriptor.image != trace::kNone) {
    image.imageView = make_view(device, memory.image(descriptor.image), descriptor);
  } else {
    buffer = memory.range_of(descriptor, over_guard);
  }
  if (buffer.buffer != VK_NULL_HANDLE && descriptor.view.format != 0) {
    texels = device.make(vkCreateBufferView,
                         {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.buffer,
                          static_cast<VkFormat>(descriptor.view.format), buffer.offset, buffer.range},
                         "a buffer view");
  }
  for (const uint32_t element : elements) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, element, 1, type, &image, &buffer, &texels};
    vkUpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
  }
}

/// The shader says which type a mutable binding has for it, and how long it takes an array to be.
VkDescriptorSetLayoutBinding layout_of(const trace::ExtractBinding& binding, const shader::Program& program) {
  VkDescriptorSetLayoutBinding layout{binding.binding, plain_type(binding.type), 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const bool is_mutable = binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
  for (const shader::Instruction* variable : used_variables(program, binding.set, binding.binding)) {
    const shader::Type& held = program.contents(*variable);
    if (held.is_array() && held.length.index() == 0) {
      const auto length = static_cast<uint32_t>(std::min<uint64_t>(std::get<0>(held.length), binding.count));
      layout.descriptorCount = std::max(layout.descriptorCount, length);
    }
    const VkDescriptorType wanted = descriptor_type_of(program, *variable).value_or(layout.descriptorType);
    if (is_mutable && layout.descriptorType != VK_DESCRIPTOR_TYPE_MUTABLE_EXT && wanted != layout.descriptorType) {
      throw Error(fmt::format("the kernel uses the mutable binding {}.{} as several types, which a replay can't bind",
                              binding.set, binding.binding));
    }
    if (is_mutable) layout.descriptorType = wanted;
  }
  for (const trace::ExtractDescriptor& descriptor : binding.descriptors)
    layout.descriptorCount = std::max(layout.descriptorCount, descriptor.element + 1);
  return layout;
}

/// The original never reaches the elements that were not stored. They repeat the first, so that a variant that does
/// gets a wrong output and not a lost device.
void write_binding(const Device& device, const DeviceMemory& memory, VkDescriptorSet set,
                   const trace::ExtractBinding& binding, const VkDescriptorSetLayoutBinding& layout, bool over_guards) {
  std::vector<uint32_t> elements(layout.descriptorCount);
  for (uint32_t element = 0; element < elements.size(); ++element) elements[element] = element;
  for (const trace::ExtractDescriptor& descriptor : binding.descriptors) {
    if (plain_type(descriptor.type) != layout.descriptorType) continue;
    if (elements.empty()) elements = {descriptor.element};
    write_descriptor(device, memory, set, binding.binding, descriptor, std::exchange(elements, {}), over_guards);
  }
}

}  // namespace

DescriptorSet make_set(const Device& device, std::span<const VkDescriptorSetLayoutBinding> bindings,
                       std::span<const VkDescriptorBindingFlags> flags) {
  const VkDescriptorSetLayoutBindingFlagsCreateInfo more{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, static_cast<uint32_t>(flags.size()),
      flags.data()};
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &more, 0,
                                             static_cast<uint32_t>(bindings.size()), bindings.data()};
  DescriptorSet set{device.make(vkCreateDescriptorSetLayout, info, "a descriptor set layout")};
  std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};  // A pool may not be empty.
  for (const VkDescriptorSetLayoutBinding& binding : bindings)
    sizes.push_back({binding.descriptorType, binding.descriptorCount});
  VkDescriptorPool pool = device.make(
      vkCreateDescriptorPool,
      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, static_cast<uint32_t>(sizes.size()), sizes.data()},
      "a descriptor pool");
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &set.layout};
  check(vkAllocateDescriptorSets(device.handle, &one, &set.handle), "a descriptor set");
  return set;
}

DescriptorSet make_buffer_set(const Device& device, VkDescriptorType type, const VkDescriptorBufferInfo& range) {
  const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const DescriptorSet set = make_set(device, {&binding, 1});
  const VkWriteDescriptorSet write{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set.handle, 0, 0, 1, type, nullptr, &range};
  vkUpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
  return set;
}

std::vector<DescriptorSet> make_kernel_sets(const Device& device, const Kernel& kernel, const DeviceMemory& memory,
                                            bool over_guards) {
  const shader::Program program = kernel.original.program();
  const std::vector<trace::ExtractBinding>& all = kernel.extract.bindings;
  const uint32_t count = all.empty() ? 0 : all.back().set + 1;
  if (count > device.limits.maxBoundDescriptorSets) {
    throw Error(fmt::format("the kernel needs {} descriptor sets, and {} has {}", count, device.record.name,
                            device.limits.maxBoundDescriptorSets));
  }
  std::vector<DescriptorSet> sets;
  for (uint32_t index = 0; index < count; ++index) {
    std::vector<const trace::ExtractBinding*> bindings;
    std::vector<VkDescriptorSetLayoutBinding> layouts;
    std::vector<VkDescriptorBindingFlags> flags;
    for (const trace::ExtractBinding& binding : all) {
      if (binding.set != index) continue;
      bindings.push_back(&binding);
      layouts.push_back(layout_of(binding, program));
      const bool is_unwritten = binding.descriptors.empty() && device.has_partial_binding;
      flags.push_back(is_unwritten ? VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT : 0);
    }
    sets.push_back(make_set(device, layouts, flags));
    for (size_t at = 0; at < bindings.size(); ++at)
      write_binding(device, memory, sets.back().handle, *bindings[at], layouts[at], over_guards);
  }
  return sets;
}

}  // namespace wr::replay
