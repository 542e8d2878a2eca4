#pragma once

// Reads a graphics pipeline's fixed-function state, on the thread that creates the pipeline. It owns nothing.

#include "layer/events/pipelines.hpp"
#include "layer/record/render_pass.hpp"

namespace wr::layer {

/// The parts of a pipeline that this create info defines itself, as VkGraphicsPipelineLibraryFlagsEXT.
uint32_t defined_parts(const VkGraphicsPipelineCreateInfo& info, bool is_library);

/// Adds the fixed-function state of those parts to a pipeline that already has its stages and its libraries' state.
/// It follows only the pointers that Vulkan gives a meaning here, since the others may hold garbage.
void add_fixed_function(const VkGraphicsPipelineCreateInfo& info, uint32_t parts, const Subpass* subpass,
                        PipelineInfo& pipeline);

}  // namespace wr::layer
