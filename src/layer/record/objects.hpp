#pragma once

// What the program's threads know of a device's objects, by handle. Any thread may use it, and it owns each record.
// One that is missing did not fit the budget.

#include <unordered_set>

#include "layer/base/vulkan_compat.hpp"
#include "layer/events/descriptor_writes.hpp"
#include "layer/events/pipelines.hpp"
#include "layer/record/render_pass.hpp"

namespace wr::layer {

struct Swapchain {
  trace::Image image;
  bool readable = false;
  std::unordered_set<VkImage> images;
  std::mutex mutex;
};

struct Objects {
  ResourceIds resources;
  ObjectMap<VkSwapchainKHR, Swapchain> swapchains;
  ObjectMap<VkShaderModule, ShaderModule> modules;
  ObjectMap<VkPipeline, PipelineObject> pipelines;
  ObjectMap<VkShaderEXT, PipelineObject> shaders;
  ObjectMap<VkDescriptorSetLayout, std::shared_ptr<const SetLayout>> set_layouts;
  ObjectMap<VkPipelineLayout, std::shared_ptr<const PipelineLayout>> pipeline_layouts;
  ObjectMap<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
  ObjectMap<VkRenderPass, RenderPass> render_passes;
  ObjectMap<VkFramebuffer, Framebuffer> framebuffers;
  HandleMap statistics_pools;
  HandleMap values_per_query;  ///< Of the pools that have more than one.

  std::shared_ptr<const SetLayout> layout(VkDescriptorSetLayout handle) const {
    const auto* found = set_layouts.find(handle);
    return found == nullptr ? nullptr : *found;
  }
  std::shared_ptr<const PipelineLayout> layout(VkPipelineLayout handle) const {
    const auto* found = pipeline_layouts.find(handle);
    return found == nullptr ? nullptr : *found;
  }
  const Subpass* subpass(VkRenderPass handle, uint32_t index) const {
    const RenderPass* pass = render_passes.find(handle);
    return pass == nullptr ? nullptr : pass->subpass(index);
  }
};

}  // namespace wr::layer
