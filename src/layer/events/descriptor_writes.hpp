#pragma once

// Brings plain writes, templates and pushes to one form. A hook packs the program's bytes as they are, and the worker
// later reads them as descriptors at places in a set's flat array. Nothing here is shared between threads.

#include <cstring>

#include "layer/events/layouts.hpp"

namespace wr::layer {

/// Inside the layer, `resource` and `sampler` hold object ids.
using Descriptor = trace::Descriptor;

/// The bytes that one descriptor of this type takes in a write. 0 for a type that the layer does not know.
constexpr size_t descriptor_bytes(uint32_t type) {
  static_assert(sizeof(VkDescriptorImageInfo) == sizeof(VkDescriptorBufferInfo));
  switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR: return sizeof(uint64_t);
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return sizeof(uint32_t);
    default: return type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? sizeof(VkDescriptorBufferInfo) : 0;
  }
}

/// A write, with its descriptors packed just after it. `element` and `count` are in descriptors.
struct PackedUpdate {
  uint32_t binding = 0;
  uint32_t element = 0;
  uint32_t count = 0;
  uint32_t type = 0;

  size_t data_bytes() const { return count * descriptor_bytes(type); }
};

/// A write whose descriptors are still in the program's memory.
struct DescriptorUpdate {
  PackedUpdate head;
  const std::byte* data = nullptr;
  size_t stride = 0;

  void pack(std::byte* to) const {
    const size_t size = descriptor_bytes(head.type);
    if (stride == size && head.data_bytes() > 0) return void(std::memcpy(to, data, head.data_bytes()));
    for (size_t i = 0; size > 0 && i < head.count; ++i) std::memcpy(to + i * size, data + i * stride, size);
  }
};

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;  ///< If it pushes.
  Charge charge;
};

DescriptorUpdate update_of(const VkWriteDescriptorSet& write);
DescriptorUpdate update_of(const VkDescriptorUpdateTemplateEntry& entry, const void* data);

/// Reads only the fields that the type gives a meaning, since the others may hold garbage.
Descriptor read_descriptor(uint32_t type, const std::byte* data, const ResourceIds& resources);

template <class Put>
void for_each_written(const PackedUpdate& update, const SetLayout& layout, const ResourceIds& resources, Put&& put) {
  const trace::Binding* binding = layout.find(update.binding);
  // A write that runs past its binding rolls over into the next, which is where the flat array goes on.
  const uint64_t first = binding == nullptr ? layout.descriptors : uint64_t{binding->first} + update.element;
  const auto* data = reinterpret_cast<const std::byte*>(&update + 1);
  for (uint32_t i = 0; i < update.count && first + i < layout.descriptors; ++i) {
    put(static_cast<uint32_t>(first + i),
        read_descriptor(update.type, data + i * descriptor_bytes(update.type), resources));
  }
}

}  // namespace wr::layer
