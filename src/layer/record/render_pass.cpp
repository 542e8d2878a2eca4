#include "layer/record/render_pass.hpp"

#include <algorithm>

#include "layer/base/chain.hpp"

namespace wr::layer {
namespace {

using trace::AttachmentRole;

template <class Info, class Reference>
void add_references(const Info& info, AttachmentRole role, const Reference* references, uint32_t count, Subpass& to) {
  uint32_t index = 0;
  for (const Reference& reference : array_of(references, count)) {
    if (reference.attachment < info.attachmentCount) {
      const auto& described = info.pAttachments[reference.attachment];
      to.attachments.push_back(
          {role, index, reference.attachment, reference.layout, described.loadOp, described.storeOp});
      if (role == AttachmentRole::depth_stencil) {
        to.attachments.back().stencil_ops = {described.stencilLoadOp, described.stencilStoreOp};
      }
    }
    ++index;
  }
}

template <class Info>
std::vector<Subpass> read_subpasses(const Info& info) {
  std::vector<Subpass> subpasses;
  for (const auto& given : array_of(info.pSubpasses, info.subpassCount)) {
    Subpass& subpass = subpasses.emplace_back();
    subpass.colors = given.colorAttachmentCount;
    add_references(info, AttachmentRole::color, given.pColorAttachments, given.colorAttachmentCount, subpass);
    add_references(info, AttachmentRole::depth_stencil, given.pDepthStencilAttachment, 1, subpass);
    add_references(info, AttachmentRole::resolve, given.pResolveAttachments, given.colorAttachmentCount, subpass);
    add_references(info, AttachmentRole::input, given.pInputAttachments, given.inputAttachmentCount, subpass);
  }
  return subpasses;
}

}  // namespace

bool Subpass::uses(AttachmentRole role) const {
  return std::ranges::find(attachments, role, &trace::Attachment::role) != attachments.end();
}

std::vector<Subpass> subpasses_of(const VkRenderPassCreateInfo& info) {
  std::vector<Subpass> subpasses = read_subpasses(info);
  const auto* multiview =
      find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  for (uint32_t i = 0; multiview != nullptr && i < std::min(multiview->subpassCount, info.subpassCount); ++i) {
    subpasses[i].view_mask = multiview->pViewMasks[i];
  }
  return subpasses;
}

std::vector<Subpass> subpasses_of(const VkRenderPassCreateInfo2& info) {
  std::vector<Subpass> subpasses = read_subpasses(info);
  for (uint32_t i = 0; i < info.subpassCount; ++i) {
    subpasses[i].view_mask = info.pSubpasses[i].viewMask;
    if (const auto* resolve = find_in_chain<VkSubpassDescriptionDepthStencilResolve>(
            info.pSubpasses[i].pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE)) {
      add_references(info, AttachmentRole::depth_stencil_resolve, resolve->pDepthStencilResolveAttachment, 1,
                     subpasses[i]);
    }
  }
  return subpasses;
}

void add_attachments(const VkRenderingInfo& info, const ResourceIds& resources, std::vector<trace::Attachment>& to) {
  const auto add = [&](const VkRenderingAttachmentInfo* given, AttachmentRole role, AttachmentRole resolve,
                       uint32_t index) {
    if (given == nullptr || given->imageView == VK_NULL_HANDLE) return;
    to.push_back({role, index, resources.of(given->imageView), given->imageLayout, given->loadOp, given->storeOp});
    if (given->resolveMode == VK_RESOLVE_MODE_NONE || given->resolveImageView == VK_NULL_HANDLE) return;
    // These are the operations that dynamic rendering implies for a resolve.
    to.push_back({resolve, index, resources.of(given->resolveImageView), given->resolveImageLayout,
                  VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_STORE});
  };
  for (uint32_t i = 0; i < info.colorAttachmentCount; ++i) {
    add(&info.pColorAttachments[i], AttachmentRole::color, AttachmentRole::resolve, i);
  }
  add(info.pDepthAttachment, AttachmentRole::depth, AttachmentRole::depth_stencil_resolve, 0);
  add(info.pStencilAttachment, AttachmentRole::stencil, AttachmentRole::depth_stencil_resolve, 0);
}

}  // namespace wr::layer
