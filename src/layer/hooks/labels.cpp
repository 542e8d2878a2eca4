// Debug labels and object names, in both extensions.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

void begin_label(CommandBufferTracker& tracker, const VkDebugUtilsLabelEXT* label) {
  tracker.open_label(label->pLabelName);
}
void begin_marker(CommandBufferTracker& tracker, const VkDebugMarkerMarkerInfoEXT* marker) {
  tracker.open_label(marker->pMarkerName);
}
void end_label(CommandBufferTracker& tracker) { tracker.close_label(); }

void open_queue_label(Profiler& profiler, Queue& queue, std::string_view name) {
  if (profiler.matcher.has_frame_scope()) {
    ScopePath path(profiler.matcher);
    path.reset({queue.labels.queue, {}}, profiler.frames.frame());
    if (path.push(name)) profiler.frames.mark(trace::Boundary::scope);
  }
  std::vector<Label> leaked = queue.labels.queue.push(name, profiler.frames.frame());
  profiler.events.post(event::LabelsChanged{queue.id, queue.labels, std::move(leaked)});
}

void close_queue_label(Profiler& profiler, Queue& queue) {
  if (!queue.labels.queue.pop()) ++profiler.counters.unmatched_label_ends;
  profiler.events.post(event::LabelsChanged{queue.id, queue.labels});
}

struct QueueLabel {
  template <class Next, class... Opened>
  void operator()(Device& device, Next next, Opened... label) const {
    guarded(device, [&] {
      Queue* queue = device.queues.find(next.handle);
      if (queue == nullptr) return;
      const std::lock_guard turn(queue->turn);
      if constexpr (sizeof...(label) == 0) close_queue_label(device.profiler, *queue);
      (open_queue_label(device.profiler, *queue, name_text(label->pLabelName)), ...);
    });
    next(label...);
  }
};

void rename(Device& device, VkObjectType type, uint64_t handle, const char* name) {
  if (type == VK_OBJECT_TYPE_SHADER_MODULE) {
    if (const ShaderModule* module = device.objects.modules.find(reinterpret_cast<VkShaderModule>(handle)))
      module->names->rename(name_text(name));
    return;
  }
  if (type == VK_OBJECT_TYPE_DEVICE_MEMORY) {
    const std::string_view text = name_text(name);
    return device.profiler.events.post(
        event::MemoryNamed{device.id, handle, std::string(text), Charge(device.profiler.budget, text.size())});
  }
  PipelineObject* pipeline =
      type == VK_OBJECT_TYPE_PIPELINE     ? device.objects.pipelines.find(reinterpret_cast<VkPipeline>(handle))
      : type == VK_OBJECT_TYPE_SHADER_EXT ? device.objects.shaders.find(reinterpret_cast<VkShaderEXT>(handle))
                                          : nullptr;
  const Queue* queue = type == VK_OBJECT_TYPE_QUEUE ? device.queues.find(reinterpret_cast<VkQueue>(handle)) : nullptr;
  if (pipeline != nullptr) pipeline->rename(name_text(name), device.profiler.matcher);
  device.rename(pipeline != nullptr ? pipeline->id
                : queue != nullptr  ? queue->id
                                    : device.objects.resources.find(type, handle),
                name);
}

void name_object(Device& device, const VkDebugUtilsObjectNameInfoEXT* info) {
  rename(device, info->objectType, info->objectHandle, info->pObjectName);
}

/// The two enums agree for every type that the layer names.
void name_marked_object(Device& device, const VkDebugMarkerObjectNameInfoEXT* info) {
  rename(device, static_cast<VkObjectType>(info->objectType), info->object, info->pObjectName);
}

}  // namespace

Hooks label_hooks() {
  return {
      WR_HOOK(before, CmdBeginDebugUtilsLabelEXT, begin_label),
      WR_HOOK(before, CmdEndDebugUtilsLabelEXT, end_label),
      WR_HOOK(before, CmdDebugMarkerBeginEXT, begin_marker),
      WR_HOOK(before, CmdDebugMarkerEndEXT, end_label),
      WR_HOOK(around, QueueBeginDebugUtilsLabelEXT, QueueLabel{}),
      WR_HOOK(around, QueueEndDebugUtilsLabelEXT, QueueLabel{}),
      WR_HOOK(before, SetDebugUtilsObjectNameEXT, name_object),
      WR_HOOK(before, DebugMarkerSetObjectNameEXT, name_marked_object),
  };
}

}  // namespace wr::layer
