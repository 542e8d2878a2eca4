// Follows pools and passes, and makes allocations fail.

#include <bit>
#include <cstring>
#include <utility>

#include "hook.hpp"

namespace strict {
namespace {

constexpr VkResult kNoMemory = VK_ERROR_OUT_OF_DEVICE_MEMORY;

constexpr auto kMayFail = [](auto call, auto... arguments) {
  return call_fails(*call.device, call.name) ? kNoMemory : call(arguments...);
};

constexpr auto kRequirements = [](auto call, VkDevice device, VkBuffer buffer, VkMemoryRequirements* out) {
  call(device, buffer, out);
  if (stage().offers(VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME)) out->memoryTypeBits |= 2;
};

constexpr auto kAllocateMemory = [](auto call, VkDevice device, const VkMemoryAllocateInfo* info, auto... rest) {
  const Lock lock(state().mutex);
  VkMemoryAllocateInfo real = *info;
  if (std::exchange(real.memoryTypeIndex, 0) != 0) ++state().account.totals["coherent_allocations"];
  return kMayFail(call, device, &real, rest...);
};

constexpr auto kCreateQueryPool = [](auto call, VkDevice device, const VkQueryPoolCreateInfo* info, auto allocator,
                                     VkQueryPool* out) {
  const Lock lock(state().mutex);
  const VkResult result = kMayFail(call, device, info, allocator, out);
  if (result != VK_SUCCESS) return result;
  call.device->query_pools[*out] = {info->queryType, std::vector<QueryPool::Slot>(info->queryCount)};
  if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) ++state().account.totals["statistics_pools"];
  return result;
};

constexpr auto kDestroyQueryPool = [](auto call, VkDevice device, VkQueryPool pool, auto allocator) {
  const Lock lock(state().mutex);
  call.device->query_pools.erase(pool);
  call(device, pool, allocator);
};

constexpr auto kResetQueryPool = [](auto call, VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  const Lock lock(state().mutex);
  auto& slots = call.device->query_pools.at(pool).slots;
  for (uint32_t i = first; i < first + count; ++i) slots.at(i).state = QueryPool::State::reset;
  call(device, pool, first, count);
};

constexpr auto kCreateCommandPool = [](auto call, VkDevice device, const VkCommandPoolCreateInfo* info, auto allocator,
                                       VkCommandPool* out) {
  const Lock lock(state().mutex);
  VkCommandPoolCreateInfo real = *info;
  real.queueFamilyIndex = 0;
  real.flags &= ~VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
  const VkResult result = kMayFail(call, device, &real, allocator, out);
  if (result == VK_SUCCESS) call.device->command_pools[*out] = {real.flags != info->flags, call.device->spared};
  return result;
};

constexpr auto kAllocateCommandBuffers = [](auto call, VkDevice device, const VkCommandBufferAllocateInfo* info,
                                            VkCommandBuffer* out) {
  const Lock lock(state().mutex);
  const VkResult result = kMayFail(call, device, info, out);
  for (uint32_t i = 0; i < info->commandBufferCount; ++i) {
    if (result != VK_SUCCESS) {
      out[i] = VK_NULL_HANDLE;
    } else {
      call.device->recordings[out[i]] = {call.device->command_pools.at(info->commandPool)};
    }
  }
  return result;
};

uint32_t view_mask_of(const VkRenderPassCreateInfo& info, uint32_t subpass) {
  const auto* multiview =
      find_in<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  return multiview && multiview->subpassCount ? multiview->pViewMasks[subpass] : 0;
}

uint32_t view_mask_of(const VkRenderPassCreateInfo2& info, uint32_t subpass) {
  return info.pSubpasses[subpass].viewMask;
}

constexpr auto kCreateRenderPass = [](auto call, VkDevice device, const auto* info, auto allocator, VkRenderPass* out) {
  const Lock lock(state().mutex);
  const VkResult result = call(device, info, allocator, out);
  if (result != VK_SUCCESS) return result;
  auto& views = call.device->pass_views[*out] = {};
  for (uint32_t i = 0; i < info->subpassCount; ++i) views.push_back(std::max(1, std::popcount(view_mask_of(*info, i))));
  return result;
};

constexpr auto kSetName = [](auto call, VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
  const Lock lock(state().mutex);
  if (info->objectType == VK_OBJECT_TYPE_DEVICE) call.device->spared = std::strcmp(info->pObjectName, "spared") == 0;
  // A staged queue is nothing that the driver knows.
  const bool for_driver = info->objectType != VK_OBJECT_TYPE_QUEUE && info->objectType != VK_OBJECT_TYPE_DEVICE;
  return for_driver ? call(device, info) : VK_SUCCESS;
};

constexpr auto kFaultInfo = [](auto, VkDevice, VkDeviceFaultCountsEXT* counts, VkDeviceFaultInfoEXT* info) {
  if (info) {
    std::strcpy(info->description, "staged page fault");
    if (counts->addressInfoCount)
      *info->pAddressInfos = {VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT, 0xdead0000, 4096};
    if (counts->vendorInfoCount) *info->pVendorInfos = {"staged engine", 17, 42};
  }
  counts->addressInfoCount = info ? std::min(counts->addressInfoCount, 1U) : 1;
  counts->vendorInfoCount = info ? std::min(counts->vendorInfoCount, 1U) : 1;
  counts->vendorBinarySize = 0;
  return VK_SUCCESS;
};

}  // namespace

void add_object_hooks(Hooks& hooks) {
  HOOK(vkAllocateMemory, kAllocateMemory);
  HOOK(vkGetBufferMemoryRequirements, kRequirements);
  HOOK(vkMapMemory, kMayFail);
  HOOK(vkCreateBuffer, kMayFail);
  HOOK(vkBindBufferMemory, kMayFail);
  HOOK(vkCreateFence, kMayFail);
  HOOK(vkCreateComputePipelines, kMayFail);
  HOOK(vkResetFences, kMayFail);
  HOOK(vkCreateQueryPool, kCreateQueryPool);
  HOOK(vkDestroyQueryPool, kDestroyQueryPool);
  HOOK(vkResetQueryPool, kResetQueryPool);
  HOOK(vkResetQueryPoolEXT, kResetQueryPool);
  HOOK(vkCreateCommandPool, kCreateCommandPool);
  HOOK(vkAllocateCommandBuffers, kAllocateCommandBuffers);
  HOOK(vkCreateRenderPass, kCreateRenderPass);
  HOOK(vkCreateRenderPass2, kCreateRenderPass);
  HOOK(vkCreateRenderPass2KHR, kCreateRenderPass);
  HOOK(vkSetDebugUtilsObjectNameEXT, kSetName);
}

void add_fault_hooks(Hooks& hooks) { HOOK(vkGetDeviceFaultInfoEXT, kFaultInfo); }

}  // namespace strict
