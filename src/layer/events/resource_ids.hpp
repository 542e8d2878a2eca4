#pragma once

// The ids of a device's resources, by handle. What each one is, only the worker needs to know. The program's threads
// share one of these, and the worker keeps its own in step with the events.

#include <vulkan/vulkan_core.h>

#include "layer/base/handle_map.hpp"
#include "layer/base/object_id.hpp"

namespace wr::layer {

class ResourceIds {
 public:
  ObjectId of(VkBuffer handle) const { return find(VK_OBJECT_TYPE_BUFFER, handle_bits(handle)); }
  ObjectId of(VkImage handle) const { return find(VK_OBJECT_TYPE_IMAGE, handle_bits(handle)); }
  ObjectId of(VkImageView handle) const { return find(VK_OBJECT_TYPE_IMAGE_VIEW, handle_bits(handle)); }
  ObjectId of(VkBufferView handle) const { return find(VK_OBJECT_TYPE_BUFFER_VIEW, handle_bits(handle)); }
  ObjectId of(VkSampler handle) const { return find(VK_OBJECT_TYPE_SAMPLER, handle_bits(handle)); }
  ObjectId of(VkAccelerationStructureKHR handle) const {
    return find(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, handle_bits(handle));
  }

  ObjectId find(VkObjectType type, uint64_t handle) const {
    if (handle == 0) return 0;
    const ObjectId id = index_of(type) < maps_.size() ? maps_[index_of(type)].find(handle) : 0;
    return id == 0 ? kUntracked : id;
  }
  /// Returns the id before, or 0.
  ObjectId exchange(VkObjectType type, uint64_t handle, ObjectId id) {
    return maps_.at(index_of(type)).exchange(handle, id);
  }
  std::vector<ObjectId> all() const {
    std::vector<ObjectId> ids;
    for (const HandleMap& map : maps_) {
      for (const ObjectId id : map.values()) ids.push_back(id);
    }
    return ids;
  }

 private:
  /// Handles of different types may be equal, so each type has its own map.
  static constexpr std::array kTypes{VK_OBJECT_TYPE_BUFFER,     VK_OBJECT_TYPE_IMAGE,
                                     VK_OBJECT_TYPE_IMAGE_VIEW, VK_OBJECT_TYPE_BUFFER_VIEW,
                                     VK_OBJECT_TYPE_SAMPLER,    VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR};

  static constexpr size_t index_of(VkObjectType type) {
    size_t index = 0;
    while (index < kTypes.size() && kTypes[index] != type) ++index;
    return index;
  }

  std::array<HandleMap, kTypes.size()> maps_;
};

}  // namespace wr::layer
