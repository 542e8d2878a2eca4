// The commands that set graphics state.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

using Key = trace::GraphicsKey;

template <Key Of, class T, bool WithCount = false>
void set_range(CommandBufferTracker& tracker, uint32_t first, uint32_t count, const T* values) {
  constexpr uint32_t kWords = sizeof(T) / 4;
  constexpr uint32_t kMostEntries = 256;  // Far above any device's viewports or attachments.
  if (first < kMostEntries)
    tracker.log().add_detail(op::SetGraphics{Of, first * kWords, count * kWords, WithCount}, values, count * sizeof(T));
}

template <Key Of, class T>
void set_all(CommandBufferTracker& tracker, uint32_t count, const T* values) {
  set_range<Of, T, true>(tracker, 0, count, values);
}

template <Key Of, class T = uint32_t>
void set(CommandBufferTracker& tracker, T value) {
  set_range<Of>(tracker, 0, 1, &value);
}

void set_blend_constants(CommandBufferTracker& tracker, const float* constants) {
  set_range<Key::blend_constants>(tracker, 0, 4, constants);
}

/// It replaces the equations with an operation that has no factors.
void set_advanced_blend(CommandBufferTracker& tracker) {
  set_all<Key::blend_equations, VkColorBlendEquationEXT>(tracker, 0, nullptr);
}

}  // namespace

Hooks dynamic_state_hooks() {
  return {
      WR_HOOK(before, CmdSetViewport, set_range<Key::viewports, VkViewport>),
      WR_HOOK(before, CmdSetScissor, set_range<Key::scissors, VkRect2D>),
      WR_HOOK_BOTH(before, CmdSetViewportWithCount, EXT, set_all<Key::viewports, VkViewport>),
      WR_HOOK_BOTH(before, CmdSetScissorWithCount, EXT, set_all<Key::scissors, VkRect2D>),
      WR_HOOK(before, CmdSetLineWidth, set<Key::line_width, float>),
      WR_HOOK(before, CmdSetBlendConstants, set_blend_constants),
      WR_HOOK_BOTH(before, CmdSetPrimitiveTopology, EXT, set<Key::topology>),
      WR_HOOK_BOTH(before, CmdSetPrimitiveRestartEnable, EXT, set<Key::primitive_restart>),
      WR_HOOK_BOTH(before, CmdSetRasterizerDiscardEnable, EXT, set<Key::rasterizer_discard>),
      WR_HOOK_BOTH(before, CmdSetCullMode, EXT, set<Key::cull_mode>),
      WR_HOOK_BOTH(before, CmdSetFrontFace, EXT, set<Key::front_face>),
      WR_HOOK_BOTH(before, CmdSetDepthBiasEnable, EXT, set<Key::depth_bias>),
      WR_HOOK_BOTH(before, CmdSetDepthTestEnable, EXT, set<Key::depth_test>),
      WR_HOOK_BOTH(before, CmdSetDepthWriteEnable, EXT, set<Key::depth_write>),
      WR_HOOK_BOTH(before, CmdSetDepthCompareOp, EXT, set<Key::depth_compare>),
      WR_HOOK_BOTH(before, CmdSetStencilTestEnable, EXT, set<Key::stencil_test>),
      WR_HOOK(before, CmdSetPolygonModeEXT, set<Key::polygon_mode>),
      WR_HOOK(before, CmdSetDepthClampEnableEXT, set<Key::depth_clamp>),
      WR_HOOK(before, CmdSetRasterizationSamplesEXT, set<Key::samples>),
      WR_HOOK(before, CmdSetColorBlendEnableEXT, set_range<Key::blend_enables, VkBool32>),
      WR_HOOK(before, CmdSetColorBlendEquationEXT, set_range<Key::blend_equations, VkColorBlendEquationEXT>),
      WR_HOOK(before, CmdSetColorBlendAdvancedEXT, set_advanced_blend),
      WR_HOOK(before, CmdSetColorWriteMaskEXT, set_range<Key::write_masks, VkColorComponentFlags>),
  };
}

}  // namespace wr::layer
