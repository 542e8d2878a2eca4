#include "layer/gpu/injected_commands.hpp"

#include <algorithm>
#include <utility>

namespace wr::layer {
namespace {

/// Holds barriers back until another command comes, so that neighbours share one call.
struct StepRecorder {
  const Driver& driver;
  VkCommandBuffer commands;
  std::vector<VkBufferMemoryBarrier> barriers;
  VkPipelineStageFlags from = 0;
  VkPipelineStageFlags to = 0;
  VkPipeline pipeline = VK_NULL_HANDLE;

  void flush() {
    if (from == 0) return;
    driver.CmdPipelineBarrier(commands, std::exchange(from, 0), std::exchange(to, 0), 0, 0, nullptr,
                              static_cast<uint32_t>(barriers.size()), barriers.data(), 0, nullptr);
    barriers.clear();
  }

  void operator()(step::Drain) {
    from |= VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    to |= VK_PIPELINE_STAGE_TRANSFER_BIT;
  }
  void operator()(const step::Barrier& range) {
    from |= range.from.stages;
    to |= range.to.stages;
    barriers.push_back({VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, nullptr, range.from.kinds, range.to.kinds,
                        VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED, range.start.buffer, range.start.offset,
                        range.size});
  }
  template <class Command>
  void operator()(const Command& command) {
    flush();
    record(command);
  }

  void record(const step::Reset& reset) const {
    driver.CmdResetQueryPool(commands, reset.queries.pool, reset.queries.first, reset.queries.count);
  }
  void record(const step::Stamp& stamp) const {
    driver.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamp.query.pool, stamp.query.first);
  }
  void record(const step::CopyResults& copy) const {
    driver.CmdCopyQueryPoolResults(commands, copy.queries.pool, copy.queries.first, copy.queries.count, copy.to.buffer,
                                   copy.to.offset, copy.stride, VK_QUERY_RESULT_64_BIT | copy.wait);
  }
  void record(const step::CopyBytes& copy) const {
    const VkBufferCopy region{copy.from.offset, copy.to.offset, copy.size};
    driver.CmdCopyBuffer(commands, copy.from.buffer, copy.to.buffer, 1, &region);
  }
  void record(const step::Dispatch& dispatch) {
    if (std::exchange(pipeline, dispatch.pipeline) != dispatch.pipeline)
      driver.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    driver.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.layout, 0, 1, &dispatch.set, 0,
                                 nullptr);
    driver.CmdPushConstants(commands, dispatch.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof dispatch.constant,
                            &dispatch.constant);
    driver.CmdDispatch(commands, dispatch.groups, 1, 1);
  }
  void record(const step::Fill& fill) const {
    driver.CmdFillBuffer(commands, fill.start.buffer, fill.start.offset, fill.size, fill.value);
  }
};

}  // namespace

void InjectedCommands::add(Phase phase, const Step& step) {
  constexpr size_t kUsualSteps = 8;
  if (steps_.empty()) steps_.reserve(kUsualSteps);
  steps_.emplace(std::ranges::upper_bound(steps_, phase, {}, &std::pair<Phase, Step>::first), phase, step);
}

void InjectedCommands::append(const InjectedCommands& later) {
  for (const auto& [phase, step] : later.steps_) add(phase, step);
}

uint64_t InjectedCommands::digest() const {
  uint64_t digest = steps_.size();
  const auto mix = [&digest](uint64_t high, uint64_t low) { digest = digest * 31 + (high << 32) + low; };
  for (const auto& [phase, step] : steps_) {
    if (const auto* reset = std::get_if<step::Reset>(&step)) mix(reset->queries.pool_serial, reset->queries.first);
    if (const auto* stamp = std::get_if<step::Stamp>(&step)) mix(stamp->query.pool_serial, stamp->query.first);
    if (const auto* copy = std::get_if<step::CopyResults>(&step)) mix(copy->queries.first, copy->to.offset);
    if (const auto* copy = std::get_if<step::CopyBytes>(&step)) mix(copy->from.offset, copy->to.offset);
  }
  return digest;
}

void InjectedCommands::record(const Driver& driver, VkCommandBuffer commands) const {
  StepRecorder recorder{driver, commands};
  Phase current{};
  for (const auto& [phase, step] : steps_) {
    if (std::exchange(current, phase) != phase) recorder.flush();
    std::visit(recorder, step);
  }
  recorder.flush();
}

}  // namespace wr::layer
