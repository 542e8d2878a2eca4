#include "layer/record/fixed_function.hpp"

#include <algorithm>

#include "layer/base/chain.hpp"

namespace wr::layer {
namespace {

using Key = trace::GraphicsKey;
using Words = std::vector<uint32_t>;

template <class T>
Words words_of(std::span<const T> values) {
  Words words(values.size_bytes() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), values.data(), values.size_bytes());
  return words;
}

class Reader {
 public:
  Reader(const VkGraphicsPipelineCreateInfo& info, PipelineInfo& pipeline) : info_(info), values_(pipeline.graphics) {}

  void input_assembly() {
    using State = VkPipelineInputAssemblyStateCreateInfo;
    const State* state = info_.pInputAssemblyState;
    field(Key::topology, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY, state, &State::topology);
    field(Key::primitive_restart, VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, state, &State::primitiveRestartEnable);
  }

  void rasterization() {
    using State = VkPipelineRasterizationStateCreateInfo;
    const State* state = info_.pRasterizationState;
    field(Key::rasterizer_discard, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, state, &State::rasterizerDiscardEnable);
    field(Key::polygon_mode, VK_DYNAMIC_STATE_POLYGON_MODE_EXT, state, &State::polygonMode);
    field(Key::cull_mode, VK_DYNAMIC_STATE_CULL_MODE, state, &State::cullMode);
    field(Key::front_face, VK_DYNAMIC_STATE_FRONT_FACE, state, &State::frontFace);
    field(Key::line_width, VK_DYNAMIC_STATE_LINE_WIDTH, state, &State::lineWidth);
    field(Key::depth_bias, VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, state, &State::depthBiasEnable);
    field(Key::depth_clamp, VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT, state, &State::depthClampEnable);
  }

  bool discards() const {
    const auto found = std::ranges::find(values_, Key::rasterizer_discard, &trace::GraphicsValue::key);
    return found != values_.end() && !found->dynamic && found->words[0] != VK_FALSE;
  }

  void viewports() {
    using State = VkPipelineViewportStateCreateInfo;
    rectangles(Key::viewports, VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, &State::pViewports,
               &State::viewportCount);
    rectangles(Key::scissors, VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, &State::pScissors,
               &State::scissorCount);
  }

  void depth_stencil() {
    using State = VkPipelineDepthStencilStateCreateInfo;
    const State* state = info_.pDepthStencilState;
    field(Key::depth_test, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, state, &State::depthTestEnable);
    field(Key::depth_write, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, state, &State::depthWriteEnable);
    field(Key::depth_compare, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, state, &State::depthCompareOp);
    field(Key::stencil_test, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, state, &State::stencilTestEnable);
  }

  void samples() {
    field(Key::samples, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT, info_.pMultisampleState,
          &VkPipelineMultisampleStateCreateInfo::rasterizationSamples);
  }

  void blend(uint32_t colors) {
    using Attachment = VkPipelineColorBlendAttachmentState;
    per_attachment(Key::blend_enables, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, colors,
                   offsetof(Attachment, blendEnable), 1);
    // Either of these makes Vulkan ignore the pipeline's own equations.
    constexpr VkDynamicState kAdvanced = VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT;
    per_attachment(Key::blend_equations, dynamic(kAdvanced) ? kAdvanced : VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                   colors, offsetof(Attachment, srcColorBlendFactor), 6);
    per_attachment(Key::write_masks, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, colors,
                   offsetof(Attachment, colorWriteMask), 1);
    if (dynamic(VK_DYNAMIC_STATE_BLEND_CONSTANTS)) {
      values_.push_back({Key::blend_constants, true});
    } else if (info_.pColorBlendState != nullptr) {
      values_.push_back({Key::blend_constants, false, words_of(array_of(info_.pColorBlendState->blendConstants, 4))});
    }
  }

 private:
  bool dynamic(VkDynamicState state) const {
    if (info_.pDynamicState == nullptr) return false;
    const auto states = array_of(info_.pDynamicState->pDynamicStates, info_.pDynamicState->dynamicStateCount);
    return std::ranges::find(states, state) != states.end();
  }

  template <class State, class T>
  void field(Key key, VkDynamicState if_dynamic, const State* state, T State::*member) {
    if (dynamic(if_dynamic)) {
      values_.push_back({key, true});
    } else if (state != nullptr) {
      values_.push_back({key, false, words_of(array_of(&(state->*member), 1))});
    }
  }

  template <class State, class T>
  void rectangles(Key key, VkDynamicState if_dynamic, VkDynamicState with_count, const T* State::*array,
                  uint32_t State::*count) {
    const State* state = info_.pViewportState;
    if (dynamic(with_count)) {
      values_.push_back({key, true});
    } else if (state != nullptr && dynamic(if_dynamic)) {
      values_.push_back({key, true, Words(state->*count * sizeof(T) / sizeof(uint32_t))});
    } else if (state != nullptr) {
      values_.push_back({key, false, words_of(array_of(state->*array, state->*count))});
    }
  }

  void per_attachment(Key key, VkDynamicState if_dynamic, uint32_t colors, size_t offset, size_t width) {
    if (dynamic(if_dynamic)) {
      values_.push_back({key, true, Words(colors * width)});
    } else if (const VkPipelineColorBlendStateCreateInfo* state = info_.pColorBlendState) {
      Words words;
      for (const auto& attachment : array_of(state->pAttachments, std::min(state->attachmentCount, colors))) {
        const Words all = words_of(array_of(&attachment, 1));
        std::copy_n(&all[offset / sizeof(uint32_t)], width, std::back_inserter(words));
      }
      values_.push_back({key, false, std::move(words)});
    }
  }

  const VkGraphicsPipelineCreateInfo& info_;
  std::vector<trace::GraphicsValue>& values_;
};

struct Targets {
  bool depth = false;
  uint32_t colors = 0;  ///< 0 if none is used.
};

Targets targets_of(const VkGraphicsPipelineCreateInfo& info, const Subpass* subpass, bool defines_output) {
  if (info.renderPass != VK_NULL_HANDLE) {
    if (subpass == nullptr) return {};
    return {subpass->uses(trace::AttachmentRole::depth_stencil),
            subpass->uses(trace::AttachmentRole::color) ? subpass->colors : 0};
  }
  // A fragment shader library does not know its formats, so it must give depth state.
  if (!defines_output) return {.depth = true};
  const auto* formats =
      find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (formats == nullptr) return {};
  const auto defined = [](VkFormat format) { return format != VK_FORMAT_UNDEFINED; };
  const auto colors = array_of(formats->pColorAttachmentFormats, formats->colorAttachmentCount);
  return {defined(formats->depthAttachmentFormat) || defined(formats->stencilAttachmentFormat),
          std::ranges::any_of(colors, defined) ? formats->colorAttachmentCount : 0};
}

}  // namespace

uint32_t defined_parts(const VkGraphicsPipelineCreateInfo& info, bool is_library) {
  if (const auto* parts = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT)) {
    return parts->flags;
  }
  const auto* libraries =
      find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  return is_library || (libraries != nullptr && libraries->libraryCount > 0) ? 0 : UINT32_MAX;
}

void add_fixed_function(const VkGraphicsPipelineCreateInfo& info, uint32_t parts, const Subpass* subpass,
                        PipelineInfo& pipeline) {
  const auto defines = [parts](uint32_t part) { return (parts & part) != 0; };
  const bool mesh = std::ranges::count(pipeline.record.stages, VK_SHADER_STAGE_MESH_BIT_EXT, &trace::Stage::stage) > 0;
  const bool geometry = defines(VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT);
  const bool fragments = defines(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
  const bool output = defines(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT);

  Reader reader(info, pipeline);
  if (defines(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT) && !mesh) reader.input_assembly();
  if (geometry) reader.rasterization();
  if (!reader.discards()) {
    const Targets targets = targets_of(info, subpass, output);
    if (geometry) reader.viewports();
    if (fragments && targets.depth) reader.depth_stencil();
    if (output) reader.samples();
    if (output && targets.colors > 0) reader.blend(targets.colors);
  }
  std::ranges::stable_sort(pipeline.graphics, {}, &trace::GraphicsValue::key);
}

}  // namespace wr::layer
