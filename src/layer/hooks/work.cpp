// The commands that are work.

#include "layer/hooks/work.hpp"

namespace wr::layer {
namespace {

using trace::Launch;
using trace::WorkKind;
using Indirect = IndirectArguments&;
using Table = const VkStridedDeviceAddressRegionKHR*;

WorkCommand indirect(Indirect place, const IndirectArguments& arguments, WorkKind kind, Launch launch) {
  place = arguments;
  return {.kind = kind, .launch = launch, .indirect = &place};
}

WorkCommand dispatch(Indirect, uint32_t x, uint32_t y, uint32_t z) {
  return {WorkKind::dispatch, Launch::groups, {x, y, z}};
}

WorkCommand dispatch_base(Indirect, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, uint32_t y,
                          uint32_t z) {
  return {WorkKind::dispatch, Launch::groups, {x, y, z}, {base_x, base_y, base_z}};
}

WorkCommand dispatch_indirect(Indirect place, VkBuffer buffer, VkDeviceSize offset) {
  return indirect(place, {buffer, offset, 3}, WorkKind::dispatch, Launch::groups);
}

WorkCommand draw(Indirect, uint32_t vertices, uint32_t instances, uint32_t first_vertex, uint32_t first_instance) {
  return {WorkKind::draw, Launch::vertices, {vertices, instances, 1}, {first_vertex, first_instance}};
}

WorkCommand draw_indexed(Indirect, uint32_t indices, uint32_t instances, uint32_t first_index, int32_t vertex_offset,
                         uint32_t first_instance) {
  return {WorkKind::draw,
          Launch::indices,
          {indices, instances, 1},
          {first_index, first_instance, static_cast<uint32_t>(vertex_offset)}};
}

template <class Draw>
uint32_t sum_over(const Draw* draws, uint32_t count, uint32_t stride, uint32_t Draw::*field) {
  uint32_t sum = 0;
  for (size_t i = 0; i < count; ++i)
    sum += reinterpret_cast<const Draw*>(reinterpret_cast<const char*>(draws) + i * stride)->*field;
  return sum;
}

WorkCommand draw_multi(Indirect, uint32_t count, const VkMultiDrawInfoEXT* draws, uint32_t instances,
                       uint32_t first_instance, uint32_t stride) {
  return {WorkKind::draw,
          Launch::vertices,
          {sum_over(draws, count, stride, &VkMultiDrawInfoEXT::vertexCount), instances, count},
          {count == 0 ? 0 : draws->firstVertex, first_instance}};
}

WorkCommand draw_multi_indexed(Indirect, uint32_t count, const VkMultiDrawIndexedInfoEXT* draws, uint32_t instances,
                               uint32_t first_instance, uint32_t stride, const int32_t* shared_offset) {
  const int32_t offset = shared_offset != nullptr ? *shared_offset : count == 0 ? 0 : draws->vertexOffset;
  return {WorkKind::draw,
          Launch::indices,
          {sum_over(draws, count, stride, &VkMultiDrawIndexedInfoEXT::indexCount), instances, count},
          {count == 0 ? 0 : draws->firstIndex, first_instance, static_cast<uint32_t>(offset)}};
}

template <Launch Of, uint32_t Words>
WorkCommand draw_indirect(Indirect place, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride) {
  return indirect(place, {buffer, offset, Words, count, stride}, WorkKind::draw, Of);
}

template <Launch Of, uint32_t Words>
WorkCommand draw_counted(Indirect place, VkBuffer buffer, VkDeviceSize offset, VkBuffer count_buffer,
                         VkDeviceSize count_offset, uint32_t most, uint32_t stride) {
  return indirect(place, {buffer, offset, Words, most, stride, count_buffer, count_offset}, WorkKind::draw, Of);
}

WorkCommand draw_byte_count(Indirect place, uint32_t, uint32_t, VkBuffer counter, VkDeviceSize offset) {
  return indirect(place, {counter, offset}, WorkKind::draw, Launch::vertices);
}

WorkCommand draw_mesh(Indirect, uint32_t x, uint32_t y, uint32_t z) {
  return {WorkKind::draw, Launch::groups, {x, y, z}};
}

WorkCommand draw_tasks(Indirect, uint32_t tasks, uint32_t first) {
  return {WorkKind::draw, Launch::groups, {tasks, 1, 1}, {first}};
}

WorkCommand draw_clusters_indirect(Indirect place, VkBuffer buffer, VkDeviceSize offset) {
  return indirect(place, {buffer, offset, 3}, WorkKind::draw, Launch::groups);
}

WorkCommand trace_rays(Indirect, Table, Table, Table, Table, uint32_t width, uint32_t height, uint32_t depth) {
  return {WorkKind::trace, Launch::rays, {width, height, depth}};
}

WorkCommand trace_rays_nv(Indirect, VkBuffer, VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, VkBuffer,
                          VkDeviceSize, VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t width,
                          uint32_t height, uint32_t depth) {
  return {WorkKind::trace, Launch::rays, {width, height, depth}};
}

WorkCommand trace_indirect(Indirect place, Table, Table, Table, Table, VkDeviceAddress address) {
  return indirect(place, {VK_NULL_HANDLE, address, 3}, WorkKind::trace, Launch::rays);
}

WorkCommand trace_indirect2(Indirect place, VkDeviceAddress address) {
  return indirect(place,
                  {.offset = address, .launch_words = 3, .skip = offsetof(VkTraceRaysIndirectCommand2KHR, width)},
                  WorkKind::trace, Launch::rays);
}

/// Builds and video count too, so that their time is not charged to the work after them.
WorkCommand transfer() { return {}; }

WorkCommand clear_attachments() { return {.obeys_conditions = true}; }

template <bool ObeysConditions>
WorkCommand other() {
  return {.kind = WorkKind::other, .obeys_conditions = ObeysConditions};
}

template <class... Parameters>
auto signature() -> void (*)(Parameters...);

Hooks other_work_hooks() {
#define WR_OTHER(name, obeys_conditions, ...) \
  WR_HOOK_AS(work, name, decltype(signature<__VA_ARGS__>()), other<obeys_conditions>),
  return {
#include "layer/hooks/other_commands.inc"
  };
#undef WR_OTHER
}

using WithInfos = void (*)(VkCommandBuffer, uint32_t, const void*);
using WithInfoAndState = void (*)(VkCommandBuffer, const void*, VkCommandBuffer);
using DecompressCounted = void (*)(VkCommandBuffer, VkFlags64, VkDeviceAddress, VkDeviceAddress, uint32_t, uint32_t);

}  // namespace

Hooks work_hooks() {
  Hooks hooks{
      WR_HOOK(work, CmdDispatch, dispatch),
      WR_HOOK_BOTH(work, CmdDispatchBase, KHR, dispatch_base),
      WR_HOOK(work, CmdDispatchIndirect, dispatch_indirect),

      WR_HOOK(work, CmdDraw, draw),
      WR_HOOK(work, CmdDrawIndexed, draw_indexed),
      WR_HOOK(work, CmdDrawMultiEXT, draw_multi),
      WR_HOOK(work, CmdDrawMultiIndexedEXT, draw_multi_indexed),
      WR_HOOK(work, CmdDrawIndirect, draw_indirect<Launch::vertices, 4>),
      WR_HOOK(work, CmdDrawIndexedIndirect, draw_indirect<Launch::indices, 5>),
      WR_HOOK_BOTH(work, CmdDrawIndirectCount, KHR, draw_counted<Launch::vertices, 4>),
      WR_HOOK(work, CmdDrawIndirectCountAMD, draw_counted<Launch::vertices, 4>),
      WR_HOOK_BOTH(work, CmdDrawIndexedIndirectCount, KHR, draw_counted<Launch::indices, 5>),
      WR_HOOK(work, CmdDrawIndexedIndirectCountAMD, draw_counted<Launch::indices, 5>),
      WR_HOOK(work, CmdDrawIndirectByteCountEXT, draw_byte_count),
      WR_HOOK(work, CmdDrawMeshTasksEXT, draw_mesh),
      WR_HOOK(work, CmdDrawMeshTasksIndirectEXT, draw_indirect<Launch::groups, 3>),
      WR_HOOK(work, CmdDrawMeshTasksIndirectCountEXT, draw_counted<Launch::groups, 3>),
      WR_HOOK(work, CmdDrawMeshTasksNV, draw_tasks),
      WR_HOOK(work, CmdDrawMeshTasksIndirectNV, draw_indirect<Launch::groups, 0>),
      WR_HOOK(work, CmdDrawMeshTasksIndirectCountNV, draw_counted<Launch::groups, 0>),
      WR_HOOK(work, CmdDrawClusterHUAWEI, draw_mesh),
      WR_HOOK(work, CmdDrawClusterIndirectHUAWEI, draw_clusters_indirect),

      WR_HOOK(work, CmdTraceRaysKHR, trace_rays),
      WR_HOOK(work, CmdTraceRaysNV, trace_rays_nv),
      WR_HOOK(work, CmdTraceRaysIndirectKHR, trace_indirect),
      WR_HOOK(work, CmdTraceRaysIndirect2KHR, trace_indirect2),

      WR_HOOK(work, CmdCopyBuffer, transfer),
      WR_HOOK_BOTH(work, CmdCopyBuffer2, KHR, transfer),
      WR_HOOK(work, CmdCopyImage, transfer),
      WR_HOOK_BOTH(work, CmdCopyImage2, KHR, transfer),
      WR_HOOK(work, CmdCopyBufferToImage, transfer),
      WR_HOOK_BOTH(work, CmdCopyBufferToImage2, KHR, transfer),
      WR_HOOK(work, CmdCopyImageToBuffer, transfer),
      WR_HOOK_BOTH(work, CmdCopyImageToBuffer2, KHR, transfer),
      WR_HOOK(work, CmdBlitImage, transfer),
      WR_HOOK_BOTH(work, CmdBlitImage2, KHR, transfer),
      WR_HOOK(work, CmdResolveImage, transfer),
      WR_HOOK_BOTH(work, CmdResolveImage2, KHR, transfer),
      WR_HOOK(work, CmdFillBuffer, transfer),
      WR_HOOK(work, CmdUpdateBuffer, transfer),
      WR_HOOK(work, CmdClearColorImage, transfer),
      WR_HOOK(work, CmdClearDepthStencilImage, transfer),
      WR_HOOK(work, CmdClearAttachments, clear_attachments),
      WR_HOOK(work, CmdCopyQueryPoolResults, transfer),
      WR_HOOK(work, CmdBuildAccelerationStructuresKHR, transfer),
      WR_HOOK(work, CmdBuildAccelerationStructuresIndirectKHR, transfer),
      WR_HOOK(work, CmdBuildAccelerationStructureNV, transfer),
      WR_HOOK(work, CmdCopyAccelerationStructureKHR, transfer),
      WR_HOOK(work, CmdCopyAccelerationStructureNV, transfer),
      WR_HOOK(work, CmdCopyAccelerationStructureToMemoryKHR, transfer),
      WR_HOOK(work, CmdCopyMemoryToAccelerationStructureKHR, transfer),
      WR_HOOK(work, CmdBuildMicromapsEXT, transfer),
      WR_HOOK(work, CmdCopyMicromapEXT, transfer),
      WR_HOOK(work, CmdCopyMicromapToMemoryEXT, transfer),
      WR_HOOK(work, CmdCopyMemoryToMicromapEXT, transfer),
      WR_HOOK(work, CmdCopyMemoryIndirectNV, transfer),
      WR_HOOK(work, CmdCopyMemoryToImageIndirectNV, transfer),
      WR_HOOK(work, CmdDecompressMemoryNV, transfer),
      WR_HOOK(work, CmdDecompressMemoryIndirectCountNV, transfer),
      WR_HOOK(work, CmdDecodeVideoKHR, transfer),
      WR_HOOK_AS(work, CmdCopyMemoryIndirectKHR, WithInfo, transfer),
      WR_HOOK_AS(work, CmdCopyMemoryToImageIndirectKHR, WithInfo, transfer),
      WR_HOOK_AS(work, CmdDecompressMemoryEXT, WithInfo, transfer),
      WR_HOOK_AS(work, CmdDecompressMemoryIndirectCountEXT, DecompressCounted, transfer),
      WR_HOOK_AS(work, CmdEncodeVideoKHR, WithInfo, transfer),
      WR_HOOK_AS(work, CmdConvertCooperativeVectorMatrixNV, WithInfos, transfer),
      WR_HOOK(work, CmdPreprocessGeneratedCommandsNV, transfer),
      WR_HOOK_AS(work, CmdPreprocessGeneratedCommandsEXT, WithInfoAndState, transfer),
  };
  for (const Hooks& more : {address_command_hooks(), generated_command_hooks(), other_work_hooks()})
    hooks.insert(hooks.end(), more.begin(), more.end());
  return hooks;
}

}  // namespace wr::layer
