#include "layer/instruments/timestamp_placement.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

using trace::WorkKind;

constexpr uint8_t bit(WorkKind kind) { return static_cast<uint8_t>(1U << static_cast<uint32_t>(kind)); }

uint8_t kinds_waited_for(VkPipelineStageFlags2 stages) {
  if ((stages & (VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT)) != 0) return UINT8_MAX;
  constexpr VkPipelineStageFlags2 kTransfers = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_COPY_BIT |
                                               VK_PIPELINE_STAGE_2_BLIT_BIT | VK_PIPELINE_STAGE_2_RESOLVE_BIT |
                                               VK_PIPELINE_STAGE_2_CLEAR_BIT |
                                               VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR;
  return ((stages & VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT) != 0 ? bit(WorkKind::dispatch) : 0) |
         ((stages & VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR) != 0 ? bit(WorkKind::trace) : 0) |
         ((stages & kTransfers) != 0 ? bit(WorkKind::transfer) : 0);
}

void isolate(CommandContext& context, const WorkItem& work) {
  if (context.inside_pass || work.command.kind == WorkKind::pass) return;
  context.device.driver.full_barrier(context.commands);
  ++context.recording->barriers_added;
  context.interrupt();
}

}  // namespace

TimestampPlacement::TimestampPlacement(const CommandContext& context)
    : selecting_(!context.device.capture.settings.selectors.empty()),
      position_(static_cast<uint32_t>(context.recording->measurements.size())),
      queries_(context.device.query_pools, QueryKind::timestamp, Need::work_times, context.last_stamps),
      waits_are_slow_(context.device.has_slow_query_waits(context.family)) {}

void TimestampPlacement::stamp(CommandContext& context) {
  if (context.stamped) return;
  Recording& recording = *context.recording;
  if (context.no_stamps == Unavailable::none && !recording.log.keeps(Need::work_times))
    context.no_stamps = Unavailable::budget;
  if (context.no_stamps != Unavailable::none || !context.can_record() || context.is_in_tiles()) return;
  const Measured<QueryRange> slot = queries_.next(context.views);
  if (const auto* why = std::get_if<Unavailable>(&slot)) {
    context.no_stamps = *why;
    recording.wants_enclosing = true;
    return;
  }
  const auto& query = std::get<QueryRange>(slot);
  context.device.driver.CmdWriteTimestamp(context.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query.pool,
                                          query.first);
  recording.log.add(op::Stamp{position_, recording.stamps++});
  context.stamped = true;
}

void TimestampPlacement::before_secondaries(CommandContext& context, bool needs_enclosing) {
  encloses_ = needs_enclosing;
  if (encloses_) stamp(context);
}

void TimestampPlacement::after_secondaries(CommandContext& context) {
  if (encloses_) stamp(context);
}

void TimestampPlacement::plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const {
  copy_timestamps(queries_, target, waits_are_slow_, commands);
}

void EachWorkPlacement::before_work(CommandContext& context, WorkItem& work) {
  if (context.obstacle(work.selected) == Unavailable::none) stamp(context);
}

void EachWorkPlacement::after_work(CommandContext& context, const WorkItem& work) {
  if (work.ends_interval()) stamp(context);
}

void EachWorkPlacement::on_barrier(CommandContext& context, VkPipelineStageFlags2) {
  if (!selecting_) stamp(context);
}

void IsolatedPlacement::before_work(CommandContext& context, WorkItem& work) {
  if (context.obstacle(work.selected) != Unavailable::none) return;
  isolate(context, work);
  stamp(context);
}

void IsolatedPlacement::after_work(CommandContext& context, const WorkItem& work) {
  if (!work.ends_interval()) return;
  stamp(context);
  isolate(context, work);
}

/// The command buffer before may have left dispatches running.
BatchPlacement::BatchPlacement(const CommandContext& context)
    : TimestampPlacement(context), running_(bit(WorkKind::dispatch)) {}

void BatchPlacement::end_batch(CommandContext& context) {
  if (has_timed_work_ || !selecting_) stamp(context);
  has_timed_work_ = false;
  running_ = 0;
}

void BatchPlacement::before_work(CommandContext& context, WorkItem& work) {
  if (!context.inside_pass) {
    const bool shares = context.obstacle(work.selected) == Unavailable::shared_interval;
    if (work.command.kind == WorkKind::pass) end_batch(context);
    if (running_ == 0 && shares) stamp(context);
  }
  has_timed_work_ |= is_meant_to_be_timed(context.obstacle(work.selected));
}

void BatchPlacement::after_work(CommandContext& context, const WorkItem& work) {
  running_ |= bit(work.command.kind);
  if (work.command.kind == WorkKind::pass && !context.inside_pass) end_batch(context);
}

void BatchPlacement::on_barrier(CommandContext& context, VkPipelineStageFlags2 waits_for) {
  running_ &= static_cast<uint8_t>(~kinds_waited_for(waits_for));
  if (running_ == 0 && !context.inside_pass) end_batch(context);
}

void BatchPlacement::on_secondary(CommandContext&, const Recording& secondary) {
  has_timed_work_ |= secondary.has_timed_work;
  running_ |= bit(WorkKind::dispatch);
}

}  // namespace wr::layer
