#pragma once

#include <unordered_set>

#include "layer/base/vulkan_compat.hpp"
#include "layer/events/pipelines.hpp"
#include "layer/record/descriptor_set.hpp"
#include "layer/record/render_pass.hpp"

namespace wr::layer {

struct Swapchain {
  trace::Image image;
  bool readable = false;
  std::unordered_set<VkImage> images;
  std::mutex mutex;
};

/// What the layer knows of a device's objects, by handle. One that is missing did not fit the budget.
struct Objects {
  ResourceIds resources;
  ObjectMap<VkSwapchainKHR, Swapchain> swapchains;
  ObjectMap<VkShaderModule, ContentId> modules;
  ObjectMap<VkPipeline, PipelineObject> pipelines;
  ObjectMap<VkShaderEXT, PipelineObject> shaders;
  HandleMap set_layouts;
  HandleMap pipeline_layouts;
  ObjectMap<VkDescriptorPool, std::unordered_set<VkDescriptorSet>> descriptor_pools;
  ObjectMap<VkDescriptorSet, SharedSet> sets;
  ObjectMap<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
  ObjectMap<VkRenderPass, RenderPass> render_passes;
  ObjectMap<VkFramebuffer, Framebuffer> framebuffers;
  HandleMap statistics_pools;

  const SetLayout* layout(VkDescriptorSetLayout handle) const {
    return reinterpret_cast<const SetLayout*>(set_layouts.find(handle_bits(handle)));
  }
  const PipelineLayout* layout(VkPipelineLayout handle) const {
    return reinterpret_cast<const PipelineLayout*>(pipeline_layouts.find(handle_bits(handle)));
  }
  const Subpass* subpass(VkRenderPass handle, uint32_t index) const {
    const RenderPass* pass = render_passes.find(handle);
    return pass == nullptr ? nullptr : pass->subpass(index);
  }
  /// Adds to `copied_bytes` as DescriptorSet::snapshot does.
  SetSnapshot snapshot(VkDescriptorSet handle, uint64_t& copied_bytes) const {
    SharedSet* shared = sets.find(handle);
    if (shared == nullptr) return {.missing = handle == VK_NULL_HANDLE ? Unavailable::not_set : Unavailable::budget};
    const std::lock_guard lock(shared->mutex);
    return shared->set.snapshot(copied_bytes);
  }
};

}  // namespace wr::layer
