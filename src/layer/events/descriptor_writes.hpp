#pragma once

// Plain writes, templates and pushes all come down to one form: descriptors at places in a set's flat array.

#include <cstring>

#include "layer/events/layouts.hpp"

namespace wr::layer {

/// Inside the layer, `resource` and `sampler` hold object ids.
using Descriptor = trace::Descriptor;

/// A template entry whose data is at `data`.
struct DescriptorUpdate {
  uint32_t binding = 0;
  uint32_t element = 0;
  uint32_t count = 0;
  uint32_t type = 0;
  const std::byte* data = nullptr;
  size_t stride = 0;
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
void for_each_written(const DescriptorUpdate& update, const SetLayout& layout, const ResourceIds& resources,
                      Put&& put) {
  const std::optional<uint32_t> first = layout.place(update.binding, update.element);
  if (!first || *first >= layout.descriptors) return;
  const uint32_t count = std::min(in_descriptors(update.type, update.count), layout.descriptors - *first);
  for (uint32_t i = 0; i < count; ++i) {
    put(*first + i,
        read_descriptor(update.type, update.data == nullptr ? nullptr : update.data + i * update.stride, resources));
  }
}

}  // namespace wr::layer
