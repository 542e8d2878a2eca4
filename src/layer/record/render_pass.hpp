#pragma once

// Render passes and framebuffers. They never change once made, so any thread may read them. The device's tables own
// them.

#include <vector>

#include "layer/base/budget.hpp"
#include "layer/events/resource_ids.hpp"
#include "trace/state.hpp"

namespace wr::layer {

struct Subpass {
  std::vector<trace::Attachment> attachments;  ///< Here `view` is an index into the framebuffer.
  uint32_t view_mask = 0;
  uint32_t colors = 0;  ///< With the unused ones.

  bool uses(trace::AttachmentRole role) const;
};

struct RenderPass {
  std::vector<Subpass> subpasses;
  Charge charge;

  const Subpass* subpass(uint32_t index) const { return index < subpasses.size() ? &subpasses[index] : nullptr; }
};

struct Framebuffer {
  std::vector<ObjectId> views;  ///< Empty if it is imageless.
  Charge charge;
};

std::vector<Subpass> subpasses_of(const VkRenderPassCreateInfo& info);
std::vector<Subpass> subpasses_of(const VkRenderPassCreateInfo2& info);

/// Here `view` is an object id.
void add_attachments(const VkRenderingInfo& info, const ResourceIds& resources, std::vector<trace::Attachment>& to);

}  // namespace wr::layer
