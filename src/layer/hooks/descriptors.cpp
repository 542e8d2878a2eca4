// Layouts, pools, sets and their updates.

#include "layer/hooks/descriptor_buffer_hooks.hpp"

namespace wr::layer {
namespace {

template <class Handle, class Layout>
void keep_layout(Device& device, ObjectMap<Handle, Layout>& layouts, Handle handle, Layout layout) {
  if (!layout) ++device.profiler.counters.lost_objects;
  layouts.put(handle, std::make_unique<Layout>(std::move(layout)));
}

void create_set_layout(Device& device, const VkDescriptorSetLayoutCreateInfo* info, Allocator,
                       VkDescriptorSetLayout* handle) {
  const std::shared_ptr<SetLayout> made = make_layout(*info, device.objects.resources, device.profiler.budget);
  if (made) add_buffer_offsets(device, *handle, *made);
  const std::shared_ptr<const SetLayout> layout = made;
  keep_layout(device, device.objects.set_layouts, *handle, layout);
  device.profiler.events.post(
      event::SetLayoutChanged{device.handle(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, handle_bits(*handle)), layout});
}

void destroy_set_layout(Device& device, VkDescriptorSetLayout handle) {
  device.objects.set_layouts.take(handle);
  device.profiler.events.post(
      event::SetLayoutChanged{device.handle(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, handle_bits(handle))});
}

void add_pipeline_layout(Device& device, const VkPipelineLayoutCreateInfo* info, const VkPipelineLayout* handle) {
  const bool independent = (info->flags & VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT) != 0;
  keep_layout(device, device.objects.pipeline_layouts, *handle,
              device.layout_of(array_of(info->pSetLayouts, info->setLayoutCount),
                               array_of(info->pPushConstantRanges, info->pushConstantRangeCount), independent));
  device.tell_created(*handle, *info);
}

/// The layout may be kept for longer than the program's allocator lives, so it does not use that.
struct CreatePipelineLayout {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkPipelineLayoutCreateInfo* info, Allocator,
                      VkPipelineLayout* handle) const {
    const VkResult result = next(info, nullptr, handle);
    if (result == VK_SUCCESS) guarded(device, [&] { add_pipeline_layout(device, info, handle); });
    return result;
  }
};

struct DestroyPipelineLayout {
  template <class Next>
  void operator()(Device& device, Next next, VkPipelineLayout handle, Allocator) const {
    bool is_kept = false;
    guarded(device, [&] {
      const auto layout = device.objects.pipeline_layouts.take(handle);
      device.tell_destroyed(VK_OBJECT_TYPE_PIPELINE_LAYOUT, handle);
      is_kept = layout && *layout && (*layout)->open_recordings() > 0;
      if (is_kept) device.kept_layouts.keep(device.driver, handle, *layout);
    });
    if (!is_kept) next(handle, nullptr);
  }
};

/// Null once the last recorded frame has ended, since nothing will look at a set again.
DescriptorLog* log_of(Device& device) {
  CaptureState& capture = device.capture;
  return capture.window.is_over(capture.frames.frame()) ? nullptr : &capture.descriptors;
}

void empty_pool(Device& device, VkDescriptorPool pool) {
  if (DescriptorLog* log = log_of(device)) log->empty_pool(device.descriptor_source, handle_bits(pool));
}

void allocate_sets(Device& device, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
  DescriptorLog* const log = log_of(device);
  const auto* variable = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  for (uint32_t i = 0; log != nullptr && i < info->descriptorSetCount; ++i) {
    const uint32_t count = variable != nullptr && i < variable->descriptorSetCount ? variable->pDescriptorCounts[i] : 0;
    log->allocate(device.descriptor_source, handle_bits(sets[i]),
                  {handle_bits(info->descriptorPool), handle_bits(info->pSetLayouts[i]), count});
  }
}

void free_sets(Device& device, VkDescriptorPool, uint32_t count, const VkDescriptorSet* sets) {
  DescriptorLog* const log = log_of(device);
  for (uint32_t i = 0; log != nullptr && i < count; ++i) log->free(device.descriptor_source, handle_bits(sets[i]));
}

/// Sets whose writes an exception has cut short must not be shown as if they were whole.
template <class Write>
void write_sets(Device& device, const Write& write) {
  DescriptorLog* const log = log_of(device);
  if (log != nullptr && !guarded(device, [&] { write(*log); })) device.capture.events.lose_descriptors(false);
}

void update_sets(Device& device, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                 const VkCopyDescriptorSet* copies) {
  write_sets(device, [&](DescriptorLog& log) {
    for (uint32_t i = 0; i < write_count; ++i)
      log.write(device.descriptor_source, handle_bits(writes[i].dstSet), update_of(writes[i]));
    for (uint32_t i = 0; i < copy_count; ++i) log.copy(device.descriptor_source, copies[i]);
  });
}

void create_template(Device& device, const VkDescriptorUpdateTemplateCreateInfo* info, Allocator,
                     VkDescriptorUpdateTemplate* handle) {
  const auto entries = array_of(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount);
  auto made = std::make_unique<UpdateTemplate>();
  made->entries.assign(entries.begin(), entries.end());
  if (info->templateType != VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET) made->point = info->pipelineBindPoint;
  made->charge = Charge::lasting(device.profiler.budget, sizeof(UpdateTemplate) + entries.size_bytes());
  device.objects.templates.put(*handle, std::move(made));
}

void destroy_template(Device& device, VkDescriptorUpdateTemplate handle) { device.objects.templates.take(handle); }

void update_with_template(Device& device, VkDescriptorSet handle, VkDescriptorUpdateTemplate with, const void* data) {
  const UpdateTemplate* found = device.objects.templates.find(with);
  write_sets(device, [&](DescriptorLog& log) {
    if (found == nullptr) throw std::invalid_argument("the template is unknown");
    for (const VkDescriptorUpdateTemplateEntry& entry : found->entries)
      log.write(device.descriptor_source, handle_bits(handle), update_of(entry, data));
  });
}

}  // namespace

Hooks descriptor_hooks() {
  Hooks hooks{
      WR_HOOK(after, CreateDescriptorSetLayout, create_set_layout),
      WR_HOOK(before, DestroyDescriptorSetLayout, destroy_set_layout),
      WR_HOOK(around, CreatePipelineLayout, CreatePipelineLayout{}),
      WR_HOOK(around, DestroyPipelineLayout, DestroyPipelineLayout{}),
      WR_HOOK(before, ResetDescriptorPool, empty_pool),
      WR_HOOK(before, DestroyDescriptorPool, empty_pool),
      WR_HOOK(after, AllocateDescriptorSets, allocate_sets),
      WR_HOOK(before, FreeDescriptorSets, free_sets),
      WR_HOOK(before, UpdateDescriptorSets, update_sets),
      WR_HOOK_BOTH(after, CreateDescriptorUpdateTemplate, KHR, create_template),
      WR_HOOK_BOTH(before, DestroyDescriptorUpdateTemplate, KHR, destroy_template),
      WR_HOOK_BOTH(before, UpdateDescriptorSetWithTemplate, KHR, update_with_template),
  };
  std::ranges::copy(descriptor_buffer_hooks(), std::back_inserter(hooks));
  return hooks;
}

}  // namespace wr::layer
