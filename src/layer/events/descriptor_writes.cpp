#include "layer/events/descriptor_writes.hpp"

#include "layer/base/chain.hpp"

namespace wr::layer {
namespace {

enum class Form { image, buffer, texel_buffer, inline_bytes, acceleration_structure, unknown };

Form form_of(uint32_t type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return Form::image;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return Form::buffer;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return Form::texel_buffer;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return Form::inline_bytes;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR: return Form::acceleration_structure;
    default: return Form::unknown;
  }
}

template <class T>
T load(const std::byte* data) {
  std::array<T, 1> value{};
  std::memcpy(value.data(), data, sizeof value);
  return value[0];
}

DescriptorUpdate update_at(uint32_t binding, uint32_t element, uint32_t count, uint32_t type, const void* data,
                           size_t stride) {
  return {{binding, in_descriptors(type, element), in_descriptors(type, count), data == nullptr ? UINT32_MAX : type},
          static_cast<const std::byte*>(data),
          stride};
}

DescriptorUpdate over(const VkWriteDescriptorSet& write, const void* array) {
  return update_at(write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, array,
                   descriptor_bytes(write.descriptorType));
}

}  // namespace

DescriptorUpdate update_of(const VkWriteDescriptorSet& write) {
  switch (form_of(write.descriptorType)) {
    case Form::image: return over(write, write.pImageInfo);
    case Form::buffer: return over(write, write.pBufferInfo);
    case Form::texel_buffer: return over(write, write.pTexelBufferView);
    case Form::inline_bytes: {
      const auto* block = find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
          write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
      return over(write, block == nullptr ? nullptr : block->pData);
    }
    case Form::acceleration_structure: {
      const auto* structures = find_in_chain<VkWriteDescriptorSetAccelerationStructureKHR>(
          write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR);
      return over(write, structures == nullptr ? nullptr : structures->pAccelerationStructures);
    }
    case Form::unknown: break;
  }
  return over(write, nullptr);
}

DescriptorUpdate update_of(const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
  return update_at(entry.dstBinding, entry.dstArrayElement, entry.descriptorCount, entry.descriptorType,
                   static_cast<const std::byte*>(data) + entry.offset,
                   form_of(entry.descriptorType) == Form::inline_bytes ? 4 : entry.stride);
}

Descriptor read_descriptor(uint32_t type, const std::byte* data, const ResourceIds& resources) {
  Descriptor descriptor{.missing = Unavailable::none, .type = type};
  switch (form_of(type)) {
    case Form::image: {
      const auto info = load<VkDescriptorImageInfo>(data);
      if (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
        descriptor.sampler = resources.of(info.sampler);
      }
      if (type == VK_DESCRIPTOR_TYPE_SAMPLER) return descriptor;
      descriptor.resource = resources.of(info.imageView);
      descriptor.image_layout = load<uint32_t>(data + offsetof(VkDescriptorImageInfo, imageLayout));
      break;
    }
    case Form::buffer: {
      const auto info = load<VkDescriptorBufferInfo>(data);
      descriptor.resource = resources.of(info.buffer);
      descriptor.offset = info.offset;
      descriptor.range = info.range;
      break;
    }
    case Form::texel_buffer: descriptor.resource = resources.of(load<VkBufferView>(data)); break;
    case Form::acceleration_structure:
      descriptor.resource = resources.of(load<VkAccelerationStructureKHR>(data));
      break;
    case Form::inline_bytes: descriptor.offset = load<uint32_t>(data); return descriptor;
    case Form::unknown: return {.missing = Unavailable::untracked, .type = type};
  }
  return descriptor.resource == 0 ? Descriptor{.missing = Unavailable::null_descriptor, .type = type} : descriptor;
}

}  // namespace wr::layer
