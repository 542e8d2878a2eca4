// Command pools and buffers, and the commands that shape what runs in them: passes, barriers and secondaries.

#include <bit>

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

void create_pool(Device& device, const VkCommandPoolCreateInfo* info, Allocator, VkCommandPool* pool) {
  const bool is_protected = (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0;
  device.command_pools.put(*pool, std::make_unique<CommandPool>(CommandPool{info->queueFamilyIndex, is_protected}));
}

void destroy_pool(Device& device, VkCommandPool handle) {
  if (const auto pool = device.command_pools.take(handle)) {
    for (VkCommandBuffer commands : pool->buffers) device.trackers.take(commands);
  }
}

struct ResetPool {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkCommandPool handle, VkCommandPoolResetFlags flags) const {
    TimedCall call(device.capture, trace::HostCall::record);
    guarded(device, [&] {
      if (const CommandPool* pool = device.command_pools.find(handle)) {
        for (VkCommandBuffer commands : pool->buffers) device.trackers.find(commands)->reset();
      }
    });
    call.enter_driver();
    const VkResult result = next(handle, flags);
    call.post();
    return result;
  }
};

void allocate(Device& device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* buffers) {
  CommandPool* pool = device.command_pools.find(info->commandPool);
  if (pool == nullptr) return;
  const bool secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
  for (VkCommandBuffer commands : array_of(buffers, info->commandBufferCount)) {
    device.trackers.put(commands, std::make_unique<CommandBufferTracker>(device, commands, pool->family,
                                                                         pool->is_protected, secondary));
    pool->buffers.insert(commands);
  }
}

void free_buffers(Device& device, VkCommandPool handle, uint32_t count, const VkCommandBuffer* buffers) {
  CommandPool* pool = device.command_pools.find(handle);
  if (pool == nullptr) return;
  for (VkCommandBuffer commands : array_of(buffers, count)) {
    if (pool->buffers.erase(commands) > 0) device.trackers.take(commands);
  }
}

/// These two reach a tracker that is not open.
template <class Command, CommandName Name>
struct Restart {
  static inline size_t slot = 0;

  template <class Argument>
  static VkResult hook(VkCommandBuffer handle, Argument argument) {
    const DeviceLink& link = link_of(handle);
    const auto next = reinterpret_cast<Command>(link.next[slot]);
    CommandBufferTracker* tracker = link.followed != nullptr ? link.followed->trackers.find(handle) : nullptr;
    if (tracker == nullptr) return next(handle, argument);
    TimedCall& span = tracker->host_span() = TimedCall(link.followed->capture, trace::HostCall::record);
    const VkResult result = next(handle, argument);
    const uint64_t returned_ns = span.now_ns();
    tracker->reset();
    if constexpr (std::is_pointer_v<Argument>) {
      if (result == VK_SUCCESS) guarded(*tracker, [&] { tracker->begin(*argument); });
    }
    span.add_layer_time(returned_ns);
    if constexpr (!std::is_pointer_v<Argument>) span.post();
    return result;
  }

  static Hook entry() { return {Name.text, reinterpret_cast<PFN_vkVoidFunction>(static_cast<Command>(hook)), &slot}; }
};

struct EndCommands {
  template <class Next>
  VkResult operator()(CommandBufferTracker& tracker, Next next) const {
    guarded(tracker, [&] { tracker.end(); });
    const VkResult result = next();
    tracker.host_span().post();
    return result;
  }
};

template <class Barrier>
void note_layouts(DeviceState& device, std::span<const Barrier> barriers) {
  if (barriers.empty() || !device.capture.settings.copies_resources()) return;
  for (const Barrier& one : barriers) {
    if (one.newLayout != one.oldLayout)
      device.readable.set_layout(device.objects.resources.of(one.image), one.subresourceRange, one.newLayout);
  }
}

void barrier(CommandBufferTracker& tracker, VkPipelineStageFlags waits_for, VkPipelineStageFlags, VkDependencyFlags,
             uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*, uint32_t image_count,
             const VkImageMemoryBarrier* images) {
  tracker.barrier(waits_for);
  note_layouts(tracker.device(), array_of(images, image_count));
}

void barrier2(CommandBufferTracker& tracker, const VkDependencyInfo* info) {
  VkPipelineStageFlags2 waits_for = 0;
  for (const auto& one : array_of(info->pMemoryBarriers, info->memoryBarrierCount)) waits_for |= one.srcStageMask;
  for (const auto& one : array_of(info->pBufferMemoryBarriers, info->bufferMemoryBarrierCount))
    waits_for |= one.srcStageMask;
  for (const auto& one : array_of(info->pImageMemoryBarriers, info->imageMemoryBarrierCount))
    waits_for |= one.srcStageMask;
  tracker.barrier(waits_for);
  note_layouts(tracker.device(), array_of(info->pImageMemoryBarriers, info->imageMemoryBarrierCount));
}

/// An event waits only for what came before it was set, so it ends no batch.
void wait_events(CommandBufferTracker& tracker) { tracker.barrier(0); }

struct ExecuteCommands {
  template <class Next>
  void operator()(CommandBufferTracker& tracker, Next next, uint32_t count, const VkCommandBuffer* buffers) const {
    std::vector<std::shared_ptr<Recording>> recordings;
    guarded(tracker, [&] {
      for (VkCommandBuffer handle : array_of(buffers, count)) {
        const CommandBufferTracker* secondary = link_of(handle).followed->trackers.find(handle);
        if (secondary != nullptr && secondary->recording()) recordings.push_back(secondary->recording());
      }
      tracker.before_secondaries(recordings);
    });
    next(count, buffers);
    guarded(tracker, [&] { tracker.after_secondaries(recordings); });
  }
};

/// A pass that is resumed loads nothing and one that is suspended stores nothing, so those edges are no work.
template <class Forward, class Change>
void pass_edge(CommandBufferTracker& tracker, const char* command, bool is_work, const Forward& forward,
               const Change& change) {
  const bool begun = is_work && guarded(tracker, [&] { tracker.begin_work(command, {trace::WorkKind::pass}); });
  forward();
  guarded(tracker, change);
  if (begun) guarded(tracker, [&] { tracker.end_work(); });
}

VkSubpassContents contents_of(VkSubpassContents contents) { return contents; }
VkSubpassContents contents_of(const VkSubpassBeginInfo* info) { return info->contents; }

struct BeginPass {
  template <class Next, class Contents>
  void operator()(CommandBufferTracker& tracker, Next next, const VkRenderPassBeginInfo* info,
                  Contents contents) const {
    pass_edge(
        tracker, Next::kName, true, [&] { next(info, contents); },
        [&] { tracker.begin_pass(*info, contents_of(contents)); });
  }
  template <class Next>
  void operator()(CommandBufferTracker& tracker, Next next, const VkRenderingInfo* info) const {
    const bool resumes = (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
    if (resumes) tracker.resume_pass();
    pass_edge(
        tracker, Next::kName, !resumes, [&] { next(info); }, [&] { tracker.begin_pass(*info); });
  }
};

struct EndPass {
  template <class Next, class... Args>
  void operator()(CommandBufferTracker& tracker, Next next, Args... args) const {
    pass_edge(
        tracker, Next::kName, !tracker.pass_suspends(), [&] { next(args...); }, [&] { tracker.end_pass(); });
  }
};

template <class Contents>
void next_subpass(CommandBufferTracker& tracker, Contents contents) {
  tracker.next_subpass(contents_of(contents));
}

template <bool Active>
void conditional(CommandBufferTracker& tracker) {
  tracker.set_conditional(Active);
}

void create_query_pool(Device& device, const VkQueryPoolCreateInfo* info, Allocator, VkQueryPool* pool) {
  const bool has_statistics = info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS;
  if (has_statistics) device.objects.statistics_pools.exchange(handle_bits(*pool), 1);
  const int values = has_statistics ? std::popcount(info->pipelineStatistics)
                     : info->queryType == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT ? 2
                                                                                      : 1;
  if (values > 1) device.objects.values_per_query.exchange(handle_bits(*pool), values);
}

void destroy_query_pool(Device& device, VkQueryPool pool) {
  device.completion.forget_signals(handle_bits(pool));
  device.objects.statistics_pools.exchange(handle_bits(pool), 0);
  device.objects.values_per_query.exchange(handle_bits(pool), 0);
}

template <bool Active>
void query(CommandBufferTracker& tracker, VkQueryPool pool, uint32_t index) {
  if (!Active) tracker.add_signal({handle_bits(pool), index, index});
  if (tracker.device().objects.statistics_pools.find(handle_bits(pool)) != 0) tracker.set_program_statistics(Active);
}

template <class Info>
void create_render_pass(Device& device, const Info* info, Allocator, VkRenderPass* handle) {
  auto pass = std::make_unique<RenderPass>(
      RenderPass{subpasses_of(*info), Charge::lasting(device.profiler.budget, sizeof(RenderPass))});
  for (const Subpass& subpass : pass->subpasses)
    pass->charge.add(sizeof subpass + subpass.attachments.size() * sizeof(trace::Attachment));
  device.objects.render_passes.put(*handle, std::move(pass));
}

void destroy_render_pass(Device& device, VkRenderPass handle) { device.objects.render_passes.take(handle); }

void create_framebuffer(Device& device, const VkFramebufferCreateInfo* info, Allocator, VkFramebuffer* handle) {
  if ((info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0) return;
  auto framebuffer = std::make_unique<Framebuffer>();
  for (VkImageView view : array_of(info->pAttachments, info->attachmentCount))
    framebuffer->views.push_back(device.objects.resources.of(view));
  framebuffer->charge =
      Charge::lasting(device.profiler.budget, sizeof(Framebuffer) + info->attachmentCount * sizeof(ObjectId));
  device.objects.framebuffers.put(*handle, std::move(framebuffer));
}

void destroy_framebuffer(Device& device, VkFramebuffer handle) { device.objects.framebuffers.take(handle); }

}  // namespace

Hooks command_buffer_hooks() {
  return {
      WR_HOOK(after, CreateCommandPool, create_pool),
      WR_HOOK(before, DestroyCommandPool, destroy_pool),
      WR_HOOK(around, ResetCommandPool, ResetPool{}),
      WR_HOOK(after, AllocateCommandBuffers, allocate),
      WR_HOOK(before, FreeCommandBuffers, free_buffers),
      Restart<PFN_vkBeginCommandBuffer, "vkBeginCommandBuffer">::entry(),
      Restart<PFN_vkResetCommandBuffer, "vkResetCommandBuffer">::entry(),
      WR_HOOK(around, EndCommandBuffer, EndCommands{}),
      WR_HOOK(around, CmdExecuteCommands, ExecuteCommands{}),

      WR_HOOK(before, CmdPipelineBarrier, barrier),
      WR_HOOK_BOTH(before, CmdPipelineBarrier2, KHR, barrier2),
      WR_HOOK(before, CmdWaitEvents, wait_events),
      WR_HOOK_BOTH(before, CmdWaitEvents2, KHR, wait_events),

      WR_HOOK(after, CreateRenderPass, create_render_pass<VkRenderPassCreateInfo>),
      WR_HOOK_BOTH(after, CreateRenderPass2, KHR, create_render_pass<VkRenderPassCreateInfo2>),
      WR_HOOK(before, DestroyRenderPass, destroy_render_pass),
      WR_HOOK(after, CreateFramebuffer, create_framebuffer),
      WR_HOOK(before, DestroyFramebuffer, destroy_framebuffer),
      WR_HOOK(around, CmdBeginRenderPass, BeginPass{}),
      WR_HOOK_BOTH(around, CmdBeginRenderPass2, KHR, BeginPass{}),
      WR_HOOK_BOTH(around, CmdBeginRendering, KHR, BeginPass{}),
      WR_HOOK(after, CmdNextSubpass, next_subpass<VkSubpassContents>),
      WR_HOOK_BOTH(after, CmdNextSubpass2, KHR, next_subpass<const VkSubpassBeginInfo*>),
      WR_HOOK(around, CmdEndRenderPass, EndPass{}),
      WR_HOOK_BOTH(around, CmdEndRenderPass2, KHR, EndPass{}),
      WR_HOOK_BOTH(around, CmdEndRendering, KHR, EndPass{}),
      WR_HOOK_AS(around, CmdEndRendering2EXT, WithInfo, EndPass{}),
      WR_HOOK_AS(around, CmdEndRendering2KHR, WithInfo, EndPass{}),

      WR_HOOK(before, CmdBeginConditionalRenderingEXT, conditional<true>),
      WR_HOOK(before, CmdEndConditionalRenderingEXT, conditional<false>),
      WR_HOOK(after, CreateQueryPool, create_query_pool),
      WR_HOOK(before, DestroyQueryPool, destroy_query_pool),
      WR_HOOK(before, CmdBeginQuery, query<true>),
      WR_HOOK(before, CmdBeginQueryIndexedEXT, query<true>),
      WR_HOOK(before, CmdEndQuery, query<false>),
      WR_HOOK(before, CmdEndQueryIndexedEXT, query<false>),
  };
}

}  // namespace wr::layer
