// Device-generated commands. Each call is one work item, which runs what is bound unless its tokens say otherwise.

#include "layer/hooks/work.hpp"

namespace wr::layer {
namespace {

// VK_EXT_device_generated_commands is later than Debian 12's headers. These end at the last field that is read.
struct GeneratedToken {
  VkStructureType sType;
  const void* pNext;
  uint32_t type;
  const VkPushConstantRange* pushed;  ///< Other types of token have other data here.
  uint32_t offset;
};

struct GeneratedLayoutInfo {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlags stages;
  uint32_t stride;
  VkPipelineLayout layout;
  uint32_t token_count;
  const GeneratedToken* tokens;
};

struct GeneratedInfo {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stages;
  void* execution_set;
  void* indirectCommandsLayout;
};

void create_generated_layout(Device& device, const GeneratedLayoutInfo* info, Allocator, void** handle) {
  enum Token : uint32_t { execution_set, push_constant, sequence_index, dispatch = 9, trace_rays = 1000386004 };
  auto layout = std::make_unique<GeneratedLayout>();
  for (const GeneratedToken& token : array_of(info->tokens, info->token_count)) {
    layout->binds_pipelines |= token.type == execution_set;
    if (token.type == push_constant || token.type == sequence_index) layout->pushed.push_back(*token.pushed);
    if (token.type == dispatch) layout->kind = trace::WorkKind::dispatch;
    if (token.type == trace_rays) layout->kind = trace::WorkKind::trace;
  }
  device.generated_layouts.put(*handle, std::move(layout));
}

void create_generated_layout_nv(Device& device, const VkIndirectCommandsLayoutCreateInfoNV* info, Allocator,
                                VkIndirectCommandsLayoutNV* handle) {
  constexpr uint32_t kPipelineToken = 1000428003;
  auto layout = std::make_unique<GeneratedLayout>();
  if (info->pipelineBindPoint == VK_PIPELINE_BIND_POINT_COMPUTE) layout->kind = trace::WorkKind::dispatch;
  for (const VkIndirectCommandsLayoutTokenNV& token : array_of(info->pTokens, info->tokenCount)) {
    const auto type = static_cast<uint32_t>(token.tokenType);
    layout->binds_pipelines |= type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_SHADER_GROUP_NV || type == kPipelineToken;
    if (type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_NV)
      layout->pushed.push_back({0, token.pushconstantOffset, token.pushconstantSize});
  }
  device.generated_layouts.put(*handle, std::move(layout));
}

template <class Handle>
void destroy_generated_layout(Device& device, Handle handle) {
  device.generated_layouts.take(handle);
}

struct ExecuteGenerated {
  template <class Next, class Info>
  void operator()(CommandBufferTracker& tracker, Next next, VkBool32 is_preprocessed, const Info* info) const {
    const GeneratedLayout unknown{tracker.inside_pass() ? trace::WorkKind::draw : trace::WorkKind::dispatch, true};
    const GeneratedLayout* found = tracker.device().generated_layouts.find(info->indirectCommandsLayout);
    const GeneratedLayout& layout = found != nullptr ? *found : unknown;
    const IndirectArguments unreadable;
    const bool begun = guarded(tracker, [&] {
      if (found == nullptr) tracker.log().add_detail(op::LoseTrack{});
      for (const VkPushConstantRange& range : layout.pushed)
        tracker.log().add_detail(op::PushConstants{nullptr, range.offset / 4, range.size / 4});
      tracker.begin_work(Next::kName,
                         {.kind = layout.kind, .indirect = &unreadable, .own_pipeline = layout.binds_pipelines});
    });
    next(is_preprocessed, info);
    if (begun) guarded(tracker, [&] { tracker.end_work(); });
  }
};

using CreateGeneratedLayout = VkResult (*)(VkDevice, const GeneratedLayoutInfo*, Allocator, void**);
using DestroyGeneratedLayout = void (*)(VkDevice, void*, Allocator);
using RunGenerated = void (*)(VkCommandBuffer, VkBool32, const GeneratedInfo*);

}  // namespace

Hooks generated_command_hooks() {
  return {
      WR_HOOK(after, CreateIndirectCommandsLayoutNV, create_generated_layout_nv),
      WR_HOOK(before, DestroyIndirectCommandsLayoutNV, destroy_generated_layout<VkIndirectCommandsLayoutNV>),
      WR_HOOK(around, CmdExecuteGeneratedCommandsNV, ExecuteGenerated{}),
      WR_HOOK_AS(after, CreateIndirectCommandsLayoutEXT, CreateGeneratedLayout, create_generated_layout),
      WR_HOOK_AS(before, DestroyIndirectCommandsLayoutEXT, DestroyGeneratedLayout, destroy_generated_layout<void*>),
      WR_HOOK_AS(around, CmdExecuteGeneratedCommandsEXT, RunGenerated, ExecuteGenerated{}),
  };
}

}  // namespace wr::layer
