// The commands that bind pipelines, sets and push constants.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

using op::BindPoints;
using op::bit;
using trace::PipelineKind;

std::optional<PipelineKind> kind_of(VkPipelineBindPoint point) {
  switch (point) {
    case VK_PIPELINE_BIND_POINT_COMPUTE: return PipelineKind::compute;
    case VK_PIPELINE_BIND_POINT_GRAPHICS: return PipelineKind::graphics;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR: return PipelineKind::ray_tracing;
    default: return std::nullopt;
  }
}

BindPoints points_of(VkPipelineBindPoint point) { return kind_of(point) ? bit(*kind_of(point)) : 0; }

BindPoints points_of(VkShaderStageFlags stages) {
  constexpr VkShaderStageFlags kGraphics =
      VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  constexpr VkShaderStageFlags kRays = 2 * VK_SHADER_STAGE_CALLABLE_BIT_KHR - VK_SHADER_STAGE_RAYGEN_BIT_KHR;
  return ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 ? bit(PipelineKind::compute) : 0) |
         ((stages & kGraphics) != 0 ? bit(PipelineKind::graphics) : 0) |
         ((stages & kRays) != 0 ? bit(PipelineKind::ray_tracing) : 0);
}

struct BindPipeline {
  template <class Next>
  void operator()(CommandBufferTracker& tracker, Next next, VkPipelineBindPoint point, VkPipeline pipeline) const {
    guarded(tracker, [&] {
      if (const auto kind = kind_of(point)) tracker.bind_pipeline(*kind, handle_bits(pipeline));
      if (point == VK_PIPELINE_BIND_POINT_COMPUTE) pipeline = tracker.choose_compute_pipeline(pipeline);
    });
    next(point, pipeline);
  }
};

bool tells_measurements(const CommandBufferTracker& tracker, BindPoints points) {
  return tracker.is_measured() &&
         ((points & bit(PipelineKind::compute)) != 0 || tracker.device().capture.settings.count);
}

void tell_set(CommandBufferTracker& tracker, BindPoints points, const SetBinding& binding) {
  if ((points & bit(PipelineKind::compute)) != 0) tracker.tell(&Measurement::on_bind_compute_set, binding);
  if ((points & bit(PipelineKind::graphics)) != 0) tracker.tell(&Measurement::on_bind_graphics_set, binding);
}

/// Which of the pipeline's groups runs is not followed.
void bind_shader_group(CommandBufferTracker& tracker) { tracker.bind_pipeline(PipelineKind::graphics, kUntracked); }

void bind_shaders(CommandBufferTracker& tracker, uint32_t count, const VkShaderStageFlagBits* stages,
                  const VkShaderEXT* shaders) {
  for (uint32_t i = 0; i < count; ++i) tracker.bind_shader(stages[i], shaders == nullptr ? VK_NULL_HANDLE : shaders[i]);
}

template <class Point>
void bind_sets(CommandBufferTracker& tracker, Point point, VkPipelineLayout handle, uint32_t first, uint32_t count,
               const VkDescriptorSet* sets, uint32_t offset_count, const uint32_t* offsets) {
  const PipelineLayout* layout = tracker.begin_binding(points_of(point), handle);
  if (layout == nullptr) return;
  const size_t set_bytes = count * sizeof(uint64_t);
  std::byte* room =
      tracker.log().add(Need::details, op::BindSets{{layout, first, points_of(point)}, count, offset_count},
                        set_bytes + offset_count * sizeof(uint32_t));
  if (room == nullptr) return;
  for (uint32_t i = 0; i < count; ++i) new (room + i * sizeof(uint64_t)) uint64_t(handle_bits(sets[i]));
  if (offset_count > 0) std::memcpy(room + set_bytes, offsets, offset_count * sizeof(uint32_t));

  if (!tells_measurements(tracker, points_of(point))) return;
  std::span<const uint32_t> left = array_of(offsets, offset_count);
  for (uint32_t i = 0; i < count; ++i) {
    const SetLayout* set = offset_count == 0 ? nullptr : layout->set(first + i);
    const size_t own =
        set == nullptr || sets[i] == VK_NULL_HANDLE ? 0 : std::min<size_t>(set->dynamic_offsets, left.size());
    tell_set(tracker, points_of(point),
             {SetBinding::Way::set, first + i, handle, layout, handle_bits(sets[i]), 0, left.first(own)});
    left = left.subspan(own);
  }
}

void bind_sets2(CommandBufferTracker& tracker, const VkBindDescriptorSetsInfoKHR* info) {
  bind_sets(tracker, info->stageFlags, info->layout, info->firstSet, info->descriptorSetCount, info->pDescriptorSets,
            info->dynamicOffsetCount, info->pDynamicOffsets);
}

template <class Entry, class... Data>
void push(CommandBufferTracker& tracker, BindPoints points, VkPipelineLayout handle, uint32_t set,
          std::span<const Entry> entries, Data... data) {
  const PipelineLayout* layout = tracker.begin_binding(points, handle);
  if (layout == nullptr || layout->set(set) == nullptr) return;
  for (const Entry& entry : entries) {
    const DescriptorUpdate update = update_of(entry, data...);
    std::byte* room = tracker.log().add(Need::details, op::PushDescriptors{{layout, set, points}, update.head},
                                        update.head.data_bytes());
    if (room != nullptr) update.pack(room);
  }
  if (tells_measurements(tracker, points)) tell_set(tracker, points, {SetBinding::Way::pushed, set, handle, layout});
}

template <class Point>
void push_set(CommandBufferTracker& tracker, Point point, VkPipelineLayout layout, uint32_t set, uint32_t count,
              const VkWriteDescriptorSet* writes) {
  push(tracker, points_of(point), layout, set, array_of(writes, count));
}

void push_set2(CommandBufferTracker& tracker, const VkPushDescriptorSetInfoKHR* info) {
  push_set(tracker, info->stageFlags, info->layout, info->set, info->descriptorWriteCount, info->pDescriptorWrites);
}

void push_template(CommandBufferTracker& tracker, VkDescriptorUpdateTemplate handle, VkPipelineLayout layout,
                   uint32_t set, const void* data) {
  const UpdateTemplate* found = tracker.device().objects.templates.find(handle);
  if (found == nullptr) return tracker.log().drop_details(Unavailable::untracked);
  push(tracker, points_of(found->point), layout, set, std::span(found->entries), data);
}

void push_template2(CommandBufferTracker& tracker, const VkPushDescriptorSetWithTemplateInfoKHR* info) {
  push_template(tracker, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

void push_constants(CommandBufferTracker& tracker, VkPipelineLayout handle, VkShaderStageFlags stages, uint32_t offset,
                    uint32_t size, const void* values) {
  const PipelineLayout* layout = tracker.begin_binding(points_of(stages), handle);
  if (layout == nullptr) return;
  tracker.log().add_detail(op::PushConstants{layout, offset / 4, size / 4}, values, size);
  if (tracker.device().driver.buffer_addresses)
    tracker.tell(&Measurement::on_push_constants, PushedConstants{handle, stages, offset, size, values});
}

void push_constants2(CommandBufferTracker& tracker, const VkPushConstantsInfoKHR* info) {
  push_constants(tracker, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

void bind_descriptor_buffers(CommandBufferTracker& tracker, uint32_t count,
                             const VkDescriptorBufferBindingInfoEXT* buffers) {
  tracker.tell(&Measurement::on_bind_descriptor_buffers);
  std::byte* room =
      tracker.log().add(Need::details, op::BindDescriptorBuffers{count}, count * sizeof(op::DescriptorBuffer));
  for (uint32_t i = 0; room != nullptr && i < count; ++i) {
    const auto* wide = find_in_chain<VkBufferUsageFlags2CreateInfoKHR>(
        buffers[i].pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
    new (room + i * sizeof(op::DescriptorBuffer))
        op::DescriptorBuffer{buffers[i].address, wide != nullptr ? wide->usage : buffers[i].usage};
  }
}

template <class Point>
void set_buffer_offsets(CommandBufferTracker& tracker, Point point, VkPipelineLayout handle, uint32_t first,
                        uint32_t count, const uint32_t* buffers, const VkDeviceSize* offsets) {
  const PipelineLayout* layout = tracker.begin_binding(points_of(point), handle);
  for (uint32_t i = 0; layout != nullptr && i < count && layout->set(first + i) != nullptr; ++i) {
    tracker.log().add_detail(op::BindBufferSet{{layout, first + i, points_of(point)}, buffers[i], offsets[i]});
    const auto way = buffers[i] == trace::kNone ? SetBinding::Way::embedded_samplers : SetBinding::Way::buffer_offset;
    if (tells_measurements(tracker, points_of(point)))
      tell_set(tracker, points_of(point), {way, first + i, handle, layout, offsets[i], buffers[i]});
  }
}

void set_buffer_offsets2(CommandBufferTracker& tracker, const VkSetDescriptorBufferOffsetsInfoEXT* info) {
  set_buffer_offsets(tracker, info->stageFlags, info->layout, info->firstSet, info->setCount, info->pBufferIndices,
                     info->pOffsets);
}

template <class Point>
void bind_embedded_samplers(CommandBufferTracker& tracker, Point point, VkPipelineLayout layout, uint32_t set) {
  const VkDeviceSize offset = 0;
  set_buffer_offsets(tracker, point, layout, set, 1, &trace::kNone, &offset);
}

void bind_embedded_samplers2(CommandBufferTracker& tracker, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT* info) {
  bind_embedded_samplers(tracker, info->stageFlags, info->layout, info->set);
}

void lose_track(CommandBufferTracker& tracker) { tracker.log().add_detail(op::LoseTrack{}); }

}  // namespace

Hooks binding_hooks() {
  return {
      WR_HOOK(around, CmdBindPipeline, BindPipeline{}),
      WR_HOOK(before, CmdBindPipelineShaderGroupNV, bind_shader_group),
      WR_HOOK(before, CmdBindShadersEXT, bind_shaders),
      WR_HOOK(before, CmdBindDescriptorSets, bind_sets<VkPipelineBindPoint>),
      WR_HOOK_BOTH(before, CmdBindDescriptorSets2, KHR, bind_sets2),
      WR_HOOK_BOTH(before, CmdPushDescriptorSet, KHR, push_set<VkPipelineBindPoint>),
      WR_HOOK_BOTH(before, CmdPushDescriptorSet2, KHR, push_set2),
      WR_HOOK_BOTH(before, CmdPushDescriptorSetWithTemplate, KHR, push_template),
      WR_HOOK_BOTH(before, CmdPushDescriptorSetWithTemplate2, KHR, push_template2),
      WR_HOOK(before, CmdPushConstants, push_constants),
      WR_HOOK_BOTH(before, CmdPushConstants2, KHR, push_constants2),
      WR_HOOK(before, CmdBindDescriptorBuffersEXT, bind_descriptor_buffers),
      WR_HOOK(before, CmdSetDescriptorBufferOffsetsEXT, set_buffer_offsets<VkPipelineBindPoint>),
      WR_HOOK(before, CmdSetDescriptorBufferOffsets2EXT, set_buffer_offsets2),
      WR_HOOK(before, CmdBindDescriptorBufferEmbeddedSamplersEXT, bind_embedded_samplers<VkPipelineBindPoint>),
      WR_HOOK(before, CmdBindDescriptorBufferEmbeddedSamplers2EXT, bind_embedded_samplers2),
      WR_HOOK_AS(before, CmdBindResourceHeapEXT, WithInfo, lose_track),
      WR_HOOK_AS(before, CmdBindSamplerHeapEXT, WithInfo, lose_track),
      WR_HOOK_AS(before, CmdPushDataEXT, WithInfo, lose_track),
  };
}

}  // namespace wr::layer
