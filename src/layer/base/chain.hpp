#pragma once

// Reads and copies pNext chains. A ChainCopies belongs to the thread that made it, and owns its copies.

#include <vulkan/vulkan_core.h>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "layer/base/vulkan_compat.hpp"

namespace wr::layer {

template <class T>
const T* find_in_chain(const void* chain, VkStructureType type) {
  const auto* node = static_cast<const VkBaseInStructure*>(chain);
  while (node != nullptr && node->sType != type) node = node->pNext;
  return reinterpret_cast<const T*>(node);
}

/// Vulkan leaves an array's pointer free to hold anything when its count is 0.
template <class T>
std::span<const T> array_of(const T* first, size_t count) {
  return count == 0 || first == nullptr ? std::span<const T>() : std::span(first, count);
}

/// Of any kind of pipeline's create info.
template <class Info>
uint64_t flags_of(const Info& info) {
  const auto* wide = find_in_chain<VkPipelineCreateFlags2CreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
  return wide != nullptr ? wide->flags : info.flags;
}

inline uint64_t usage_flags_of(const VkBufferCreateInfo& info) {
  const auto* wide = find_in_chain<VkBufferUsageFlags2CreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
  return wide != nullptr ? wide->usage : info.usage;
}

/// Of a structure that may be in a pNext chain. 0 if it is unknown.
size_t structure_size(VkStructureType type);

/// Holds copies of the front of pNext chains, since the program's structures may never be written.
class ChainCopies {
 public:
  /// Points `chain` at a copy up to its node of this type, and returns that node. Gives up, with null and no change,
  /// at a node of unknown size.
  template <class T>
  T* own(const void*& chain, VkStructureType type) {
    return static_cast<T*>(copy_through(chain, type, sizeof(T)));
  }

  /// Puts a copy of one node at the front of `chain`. Null if its size is unknown.
  void* prepend_copy(const void*& chain, const VkBaseInStructure& node);

  /// Puts a new node, of zeros, at the front of `chain`.
  template <class T>
  T* prepend(const void*& chain, VkStructureType type) {
    T* const node = new (nodes_.emplace_back(sizeof(T)).data()) T{type, const_cast<void*>(chain)};
    chain = node;
    return node;
  }

 private:
  void* copy_through(const void*& chain, VkStructureType type, size_t size);

  std::vector<std::vector<std::byte>> nodes_;
};

inline constexpr auto kBinariesNode = static_cast<VkStructureType>(1000483002);  // From VK_KHR_pipeline_binary.

/// Of a pipeline's create info. Its stages' modules, identifiers and code are then ignored, and may be garbage.
inline bool has_binaries(const void* chain) {
  struct Binaries {
    VkBaseInStructure head;
    uint32_t count;
  };
  const auto* binaries = find_in_chain<Binaries>(chain, kBinariesNode);
  return binaries != nullptr && binaries->count > 0;
}

}  // namespace wr::layer
