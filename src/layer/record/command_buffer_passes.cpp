// The part of CommandBufferTracker that follows render passes.

#include "layer/base/chain.hpp"
#include "layer/record/command_buffer_tracker.hpp"

namespace wr::layer {
namespace {

constexpr VkRenderingFlags kRenderingContentsInline = 0x10;  // From VK_KHR_maintenance7.

void log_pass(CommandLog& log, const VkRect2D& area, uint32_t view_mask, uint32_t subpass, bool dynamic_rendering,
              std::span<const trace::Attachment> attachments) {
  log.add_detail(op::EnterPass{std::bit_cast<std::array<uint32_t, 4>>(area), view_mask, static_cast<uint16_t>(subpass),
                               dynamic_rendering, attachments.size()},
                 attachments.data(), attachments.size_bytes());
}

}  // namespace

void CommandBufferTracker::enter_subpass(uint32_t view_mask, bool secondary_contents) {
  context_.inside_pass = acted_ = true;
  context_.suspended = false;
  context_.secondary_contents = secondary_contents;
  context_.views = view_mask == 0 ? 1 : static_cast<uint32_t>(std::popcount(view_mask));
}

void CommandBufferTracker::begin_pass(const VkRenderPassBeginInfo& info, VkSubpassContents contents) {
  pass_ = device().objects.render_passes.find(info.renderPass);
  subpass_ = 0;
  pass_area_ = info.renderArea;
  pass_suspends_ = false;
  pass_views_.clear();
  if (const Framebuffer* framebuffer = device().objects.framebuffers.find(info.framebuffer))
    pass_views_ = framebuffer->views;
  if (const auto* given = find_in_chain<VkRenderPassAttachmentBeginInfo>(
          info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO)) {
    for (VkImageView view : array_of(given->pAttachments, given->attachmentCount))
      pass_views_.push_back(device().objects.resources.of(view));
  }
  enter_classic_subpass(contents);
}

void CommandBufferTracker::next_subpass(VkSubpassContents contents) {
  ++subpass_;
  ++context_.subpass_changes;
  enter_classic_subpass(contents);
}

void CommandBufferTracker::enter_classic_subpass(VkSubpassContents contents) {
  const Subpass* subpass = pass_ == nullptr ? nullptr : pass_->subpass(subpass_);
  // With no record of the pass its views are unknown, so it must get no timestamps.
  enter_subpass(subpass == nullptr ? 0 : subpass->view_mask,
                subpass == nullptr || contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
  if (subpass == nullptr) return log().drop_details(Unavailable::untracked);
  if (!log().keeps(Need::details)) return;
  attachments_ = subpass->attachments;
  for (trace::Attachment& attachment : attachments_)
    attachment.view = attachment.view < pass_views_.size() ? pass_views_[attachment.view] : kUntracked;
  log_pass(log(), pass_area_, subpass->view_mask, subpass_, false, attachments_);
}

void CommandBufferTracker::begin_pass(const VkRenderingInfo& info) {
  pass_suspends_ = (info.flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  const VkRenderingFlags contents =
      info.flags & (VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | kRenderingContentsInline);
  enter_subpass(info.viewMask, contents == VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
  if (!log().keeps(Need::details)) return;
  attachments_.clear();
  add_attachments(info, device().objects.resources, attachments_);
  log_pass(log(), info.renderArea, info.viewMask, 0, true, attachments_);
}

void CommandBufferTracker::end_pass() {
  context_.inside_pass = context_.secondary_contents = false;
  context_.views = 1;
  recording_->leaves_suspended = context_.suspended = pass_suspends_;
  if (!pass_suspends_) pass_scope_.reset();
}

void CommandBufferTracker::resume_pass() {
  if (acted_) return;
  recording_->starts_resumed = true;
  // If it came twice in one VkSubmitInfo, there might be no place between for the reset.
  if (recording_->simultaneous && context_.no_stamps == Unavailable::none)
    context_.no_stamps = Unavailable::suspended_pass;
}

}  // namespace wr::layer
