#pragma once

#include <vulkan/vulkan_core.h>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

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

/// Holds copies of the front of pNext chains, since the program's structures may never be written.
class ChainCopies {
 public:
  /// Points `chain` at a copy up to its node of this type, and returns that node. Gives up, with null and no change,
  /// at a node of unknown size.
  template <class T>
  T* own(const void*& chain, VkStructureType type) {
    return static_cast<T*>(copy_through(chain, type, sizeof(T)));
  }

 private:
  void* copy_through(const void*& chain, VkStructureType type, size_t size);

  std::vector<std::vector<std::byte>> nodes_;
};

}  // namespace wr::layer
