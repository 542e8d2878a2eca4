// Notes what is recorded. The checks run when it is submitted.

#include <bit>

#include "hook.hpp"

namespace strict {
namespace {

using Kind = Op::Kind;

template <class Function>
Recording& recording_of(const Call<Function>& call, VkCommandBuffer commands) {
  const Lock lock(state().mutex);
  return call.device->recordings.at(commands);
}

template <class Function>
void note(const Call<Function>& call, VkCommandBuffer commands, Op op) {
  op.name = call.name;
  recording_of(call, commands).ops.push_back(op);
}

constexpr auto kBeginOrEnd = [](auto call, VkCommandBuffer commands, auto... begin_info) {
  Recording& recording = recording_of(call, commands);
  if (!recording.pool.spared && call_fails(*call.device, call.name)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (sizeof...(begin_info) > 0) recording.ops.clear();
  return call(commands, begin_info...);
};

template <Kind kind>
constexpr auto kPlain = [](auto call, VkCommandBuffer commands, auto... arguments) {
  note(call, commands, {kind});
  call(commands, arguments...);
};
constexpr auto kWork = kPlain<Kind::work>;
constexpr auto kBarrier = kPlain<Kind::barrier>;
constexpr auto kEndPass = kPlain<Kind::end_pass>;

constexpr auto kDispatch = [](auto call, VkCommandBuffer commands, auto... bases_and_sizes) {
  const uint64_t numbers[] = {bases_and_sizes...};
  const uint64_t* sizes = std::end(numbers) - 3;
  note(call, commands, {.units = sizes[0] * sizes[1] * sizes[2]});
  call(commands, bases_and_sizes...);
};

constexpr auto kDraw = [](auto call, VkCommandBuffer commands, uint32_t vertices, uint32_t instances, auto... firsts) {
  note(call, commands, {.units = uint64_t{vertices} * instances});
  call(commands, vertices, instances, firsts...);
};

bool in_secondaries(VkSubpassContents contents) { return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS; }
bool in_secondaries(const VkSubpassBeginInfo* info) { return in_secondaries(info->contents); }

template <class Function>
void note_subpass(const Call<Function>& call, VkCommandBuffer commands, Kind kind, bool secondary_contents) {
  auto& views = recording_of(call, commands).subpass_views;
  note(call, commands, {.kind = kind, .views = views.back(), .secondary_contents = secondary_contents});
  views.pop_back();
}

constexpr auto kBeginPass = [](auto call, VkCommandBuffer commands, const VkRenderPassBeginInfo* info, auto contents) {
  const Lock lock(state().mutex);
  const auto& views = call.device->pass_views.at(info->renderPass);
  recording_of(call, commands).subpass_views.assign(views.rbegin(), views.rend());
  note_subpass(call, commands, Kind::begin_pass, in_secondaries(contents));
  call(commands, info, contents);
};

constexpr auto kNextSubpass = [](auto call, VkCommandBuffer commands, auto contents, auto... end_info) {
  note_subpass(call, commands, Kind::next_subpass, in_secondaries(contents));
  call(commands, contents, end_info...);
};

constexpr auto kBeginRendering = [](auto call, VkCommandBuffer commands, const VkRenderingInfo* info) {
  note(call, commands,
       {.kind = Kind::begin_pass,
        .views = static_cast<uint32_t>(std::max(1, std::popcount(info->viewMask))),
        .secondary_contents = (info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) != 0,
        .rendering = info->flags});
  call(commands, info);
};

constexpr auto kExecute = [](auto call, VkCommandBuffer commands, uint32_t count, const VkCommandBuffer* secondaries) {
  for (uint32_t i = 0; i < count; ++i) note(call, commands, {.kind = Kind::execute, .secondary = secondaries[i]});
  call(commands, count, secondaries);
};

constexpr auto kReset = [](auto call, VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
  note(call, commands, {.kind = Kind::reset, .pool = pool, .first = first, .count = count});
  call(commands, pool, first, count);
};

constexpr auto kStamp = [](auto call, VkCommandBuffer commands, auto pipeline_stage, VkQueryPool pool, uint32_t slot) {
  note(call, commands, {.kind = Kind::stamp, .pool = pool, .first = slot});
  call(commands, pipeline_stage, pool, slot);
};

template <Kind kind>
constexpr auto kQuery = [](auto call, VkCommandBuffer commands, VkQueryPool pool, uint32_t slot, auto... more) {
  note(call, commands, {.kind = kind, .pool = pool, .first = slot});
  call(commands, pool, slot, more...);
};

/// The staged clock's readings are known only at submit, so they come from a buffer that is filled then.
constexpr auto kCopyResults = [](auto call, VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
                                 VkBuffer to, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
  const Lock lock(state().mutex);
  Device& device = *call.device;
  Op op{.kind = Kind::copy, .pool = pool, .first = first, .count = count};
  call(commands, pool, first, count, to, offset, stride, flags);
  if (device.ticks && device.query_pools.at(pool).type == VK_QUERY_TYPE_TIMESTAMP) {
    if (device.ticks_used + count > kStagedTicks) device.ticks_used = 0;
    op.staged_ticks = device.ticks + device.ticks_used;
    std::vector<VkBufferCopy> regions(count);
    for (uint32_t i = 0; i < count; ++i) {
      regions[i] = {device.ticks_used++ * 8, offset + i * stride, flags & VK_QUERY_RESULT_64_BIT ? 8U : 4U};
    }
    NEXT(device, vkCmdCopyBuffer)(commands, device.ticks_buffer, to, count, regions.data());
  }
  note(call, commands, op);
};

constexpr auto kMarker = [](auto call, VkCommandBuffer commands, auto, VkBuffer to, VkDeviceSize offset,
                            uint32_t value) {
  note(call, commands, {.kind = Kind::marker, .buffer = to, .offset = offset, .value = value});
  NEXT(*call.device, vkCmdFillBuffer)(commands, to, offset, sizeof value, value);
};

constexpr auto kLaunch = [](auto call, VkCommandBuffer commands, const VkCuLaunchInfoNVX* info) {
  note(call, commands, {.units = info->gridDimX});
};

void add_work_hooks(Hooks& hooks) {
  HOOK(vkCmdDispatch, kDispatch);
  HOOK(vkCmdDispatchBase, kDispatch);
  HOOK(vkCmdDispatchBaseKHR, kDispatch);
  HOOK(vkCmdDispatchIndirect, kWork);
  HOOK(vkCmdDraw, kDraw);
  HOOK(vkCmdDrawIndexed, kWork);
  HOOK(vkCmdDrawIndirect, kWork);
  HOOK(vkCmdDrawIndexedIndirect, kWork);
  HOOK(vkCmdDrawIndirectCount, kWork);
  HOOK(vkCmdDrawIndirectCountKHR, kWork);
  HOOK(vkCmdDrawIndexedIndirectCount, kWork);
  HOOK(vkCmdDrawIndexedIndirectCountKHR, kWork);
  HOOK(vkCmdDrawIndirectByteCountEXT, kWork);
  HOOK(vkCmdDrawMultiEXT, kWork);
  HOOK(vkCmdDrawMultiIndexedEXT, kWork);
  HOOK(vkCmdDrawMeshTasksEXT, kWork);
  HOOK(vkCmdDrawMeshTasksIndirectEXT, kWork);
  HOOK(vkCmdDrawMeshTasksIndirectCountEXT, kWork);
  HOOK(vkCmdTraceRaysKHR, kWork);
  HOOK(vkCmdTraceRaysIndirectKHR, kWork);
  HOOK(vkCmdTraceRaysIndirect2KHR, kWork);
  HOOK(vkCmdCopyBuffer, kWork);
  HOOK(vkCmdCopyBuffer2, kWork);
  HOOK(vkCmdCopyImage, kWork);
  HOOK(vkCmdCopyImage2, kWork);
  HOOK(vkCmdCopyBufferToImage, kWork);
  HOOK(vkCmdCopyBufferToImage2, kWork);
  HOOK(vkCmdCopyImageToBuffer, kWork);
  HOOK(vkCmdCopyImageToBuffer2, kWork);
  HOOK(vkCmdBlitImage, kWork);
  HOOK(vkCmdBlitImage2, kWork);
  HOOK(vkCmdResolveImage, kWork);
  HOOK(vkCmdResolveImage2, kWork);
  HOOK(vkCmdFillBuffer, kWork);
  HOOK(vkCmdUpdateBuffer, kWork);
  HOOK(vkCmdClearColorImage, kWork);
  HOOK(vkCmdClearDepthStencilImage, kWork);
  HOOK(vkCmdClearAttachments, kWork);
}

}  // namespace

void add_command_hooks(Hooks& hooks) {
  add_work_hooks(hooks);
  HOOK(vkBeginCommandBuffer, kBeginOrEnd);
  HOOK(vkEndCommandBuffer, kBeginOrEnd);
  HOOK(vkCmdPipelineBarrier, kBarrier);
  HOOK(vkCmdPipelineBarrier2, kBarrier);
  HOOK(vkCmdPipelineBarrier2KHR, kBarrier);
  HOOK(vkCmdWaitEvents, kBarrier);
  HOOK(vkCmdWaitEvents2, kBarrier);
  HOOK(vkCmdBeginRenderPass, kBeginPass);
  HOOK(vkCmdBeginRenderPass2, kBeginPass);
  HOOK(vkCmdBeginRenderPass2KHR, kBeginPass);
  HOOK(vkCmdNextSubpass, kNextSubpass);
  HOOK(vkCmdNextSubpass2, kNextSubpass);
  HOOK(vkCmdNextSubpass2KHR, kNextSubpass);
  HOOK(vkCmdEndRenderPass, kEndPass);
  HOOK(vkCmdEndRenderPass2, kEndPass);
  HOOK(vkCmdEndRenderPass2KHR, kEndPass);
  HOOK(vkCmdBeginRendering, kBeginRendering);
  HOOK(vkCmdBeginRenderingKHR, kBeginRendering);
  HOOK(vkCmdEndRendering, kEndPass);
  HOOK(vkCmdEndRenderingKHR, kEndPass);
  HOOK(vkCmdExecuteCommands, kExecute);
  HOOK(vkCmdResetQueryPool, kReset);
  HOOK(vkCmdWriteTimestamp, kStamp);
  HOOK(vkCmdWriteTimestamp2, kStamp);
  HOOK(vkCmdWriteTimestamp2KHR, kStamp);
  HOOK(vkCmdBeginQuery, kQuery<Kind::begin_query>);
  HOOK(vkCmdBeginQueryIndexedEXT, kQuery<Kind::begin_query>);
  HOOK(vkCmdEndQuery, kQuery<Kind::end_query>);
  HOOK(vkCmdEndQueryIndexedEXT, kQuery<Kind::end_query>);
  HOOK(vkCmdCopyQueryPoolResults, kCopyResults);
}

void add_launch_hooks(Hooks& hooks) { HOOK(vkCmdCuLaunchKernelNVX, kLaunch); }

void add_marker_hooks(Hooks& hooks) {
  HOOK(vkCmdWriteBufferMarkerAMD, kMarker);
  HOOK(vkCmdWriteBufferMarker2AMD, kMarker);
}

}  // namespace strict
