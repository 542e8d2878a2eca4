// VK_KHR_device_address_commands, which is later than the headers. These structures end at the last field that is read.

#include "layer/hooks/work.hpp"

namespace wr::layer {
namespace {

struct AddressRange {
  VkDeviceAddress address;
  VkDeviceSize size;
};

struct AddressInfo {
  VkStructureType sType;
  const void* pNext;
  AddressRange range;
};

struct AddressDrawInfo {
  AddressInfo arguments;
  VkDeviceSize stride;
  VkFlags flags;
  uint32_t draws;
};

struct AddressCountedDrawInfo {
  AddressInfo arguments;
  VkDeviceSize stride;
  VkFlags flags;
  AddressRange count;
  VkFlags count_flags;
  uint32_t most_draws;
};

WorkCommand dispatch_at(IndirectArguments& place, const AddressInfo* info) {
  place = {.offset = info->range.address, .launch_words = 3};
  return {.kind = trace::WorkKind::dispatch, .launch = trace::Launch::groups, .indirect = &place};
}

template <trace::Launch Of, uint32_t Words>
WorkCommand draw_at(IndirectArguments& place, const AddressDrawInfo* info) {
  place = {VK_NULL_HANDLE, info->arguments.range.address, Words, info->draws, static_cast<uint32_t>(info->stride)};
  return {.kind = trace::WorkKind::draw, .launch = Of, .indirect = &place};
}

template <trace::Launch Of, uint32_t Words>
WorkCommand draw_counted_at(IndirectArguments& place, const AddressCountedDrawInfo* info) {
  place = {VK_NULL_HANDLE,     info->arguments.range.address,       Words,
           info->most_draws,   static_cast<uint32_t>(info->stride), VK_NULL_HANDLE,
           info->count.address};
  return {.kind = trace::WorkKind::draw, .launch = Of, .indirect = &place};
}

WorkCommand draw_byte_count_at(IndirectArguments& place, uint32_t, uint32_t, const AddressInfo* counter) {
  place = {.offset = counter->range.address};
  return {.kind = trace::WorkKind::draw, .launch = trace::Launch::vertices, .indirect = &place};
}

WorkCommand transfer_at() { return {}; }

void write_at(CommandBufferTracker& tracker) { tracker.device().descriptor_buffers.mark_transfer_targets(); }

void begin_conditions_at(CommandBufferTracker& tracker) { tracker.set_conditional(true); }

using DispatchAt = void (*)(VkCommandBuffer, const AddressInfo*);
using DrawAt = void (*)(VkCommandBuffer, const AddressDrawInfo*);
using DrawCountedAt = void (*)(VkCommandBuffer, const AddressCountedDrawInfo*);
using DrawByteCountAt = void (*)(VkCommandBuffer, uint32_t, uint32_t, const AddressInfo*, uint32_t, uint32_t);
using UpdateAt = void (*)(VkCommandBuffer, const AddressRange*, VkFlags, VkDeviceSize, const void*);
using FillAt = void (*)(VkCommandBuffer, const AddressRange*, VkFlags, uint32_t);
using CopyResultsTo = void (*)(VkCommandBuffer, VkQueryPool, uint32_t, uint32_t, const void*, VkFlags, VkFlags);

}  // namespace

Hooks address_command_hooks() {
  using trace::Launch;
  return {
      WR_HOOK_AS(work, CmdDispatchIndirect2KHR, DispatchAt, dispatch_at),
      WR_HOOK_AS(work, CmdDrawIndirect2KHR, DrawAt, draw_at<Launch::vertices, 4>),
      WR_HOOK_AS(work, CmdDrawIndexedIndirect2KHR, DrawAt, draw_at<Launch::indices, 5>),
      WR_HOOK_AS(work, CmdDrawMeshTasksIndirect2EXT, DrawAt, draw_at<Launch::groups, 3>),
      WR_HOOK_AS(work, CmdDrawIndirectCount2KHR, DrawCountedAt, draw_counted_at<Launch::vertices, 4>),
      WR_HOOK_AS(work, CmdDrawIndexedIndirectCount2KHR, DrawCountedAt, draw_counted_at<Launch::indices, 5>),
      WR_HOOK_AS(work, CmdDrawMeshTasksIndirectCount2EXT, DrawCountedAt, draw_counted_at<Launch::groups, 3>),
      WR_HOOK_AS(work, CmdDrawIndirectByteCount2EXT, DrawByteCountAt, draw_byte_count_at),
      WR_HOOK_AS(work, CmdCopyMemoryKHR, WithInfo, transfer_at),
      WR_HOOK_AS(work, CmdCopyMemoryToImageKHR, WithInfo, transfer_at),
      WR_HOOK_AS(work, CmdCopyImageToMemoryKHR, WithInfo, transfer_at),
      WR_HOOK_AS(work, CmdUpdateMemoryKHR, UpdateAt, transfer_at),
      WR_HOOK_AS(work, CmdFillMemoryKHR, FillAt, transfer_at),
      WR_HOOK_AS(work, CmdCopyQueryPoolResultsToMemoryKHR, CopyResultsTo, transfer_at),
      WR_HOOK_AS(before, CmdCopyMemoryKHR, WithInfo, write_at),
      WR_HOOK_AS(before, CmdCopyMemoryIndirectKHR, WithInfo, write_at),
      WR_HOOK_AS(before, CmdCopyImageToMemoryKHR, WithInfo, write_at),
      WR_HOOK_AS(before, CmdUpdateMemoryKHR, UpdateAt, write_at),
      WR_HOOK_AS(before, CmdFillMemoryKHR, FillAt, write_at),
      WR_HOOK(before, CmdCopyMemoryIndirectNV, write_at),
      WR_HOOK_AS(before, CmdBeginConditionalRendering2EXT, WithInfo, begin_conditions_at),
  };
}

}  // namespace wr::layer
