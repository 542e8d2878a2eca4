#include "layer/base/chain.hpp"

#include <vulkan/vk_layer.h>
#include <algorithm>

namespace wr::layer {
namespace {

struct NodeSize {
  uint32_t type;
  uint32_t size;
};

/// By type.
constexpr NodeSize kSizes[] = {
#include "layer/base/structure_sizes.inc"
};

}  // namespace

size_t structure_size(VkStructureType type) {
  if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO) return sizeof(VkLayerDeviceCreateInfo);
  const auto wanted = static_cast<uint32_t>(type);
  const auto* found = std::ranges::lower_bound(kSizes, wanted, {}, &NodeSize::type);
  return found == std::end(kSizes) || found->type != wanted ? 0 : found->size;
}

void* ChainCopies::prepend_copy(const void*& chain, const VkBaseInStructure& node) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&node);
  if (structure_size(node.sType) == 0) return nullptr;
  auto* copy =
      reinterpret_cast<VkBaseInStructure*>(nodes_.emplace_back(bytes, bytes + structure_size(node.sType)).data());
  copy->pNext = static_cast<const VkBaseInStructure*>(chain);
  chain = copy;
  return copy;
}

void* ChainCopies::copy_through(const void*& chain, VkStructureType type, size_t size) {
  const void* front = nullptr;
  VkBaseInStructure* previous = nullptr;
  for (const auto* node = static_cast<const VkBaseInStructure*>(chain); node != nullptr; node = node->pNext) {
    const auto* bytes = reinterpret_cast<const std::byte*>(node);
    const size_t node_size = node->sType == type ? size : structure_size(node->sType);
    if (node_size == 0) break;
    auto* copy = reinterpret_cast<VkBaseInStructure*>(nodes_.emplace_back(bytes, bytes + node_size).data());
    if (previous == nullptr) {
      front = copy;
    } else {
      previous->pNext = copy;
    }
    previous = copy;
    if (node->sType == type) {
      chain = front;
      return copy;
    }
  }
  return nullptr;
}

}  // namespace wr::layer
