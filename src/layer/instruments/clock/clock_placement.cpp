#include "layer/instruments/clock/clock_placement.hpp"

#include "spirv/clock.hpp"

namespace wr::layer {

static_assert(uint64_t{spirv::kClockSlotBytes} * (spirv::kClockEndSlots + 1) == RecordBlock::kPageBytes);

ClockPlacement::ClockPlacement(const CommandContext& context, const ClockTools& tools)
    : TimestampPlacement(context),
      tools_(tools),
      records_(tools.records),
      lost_readbacks_(context.device.capture.counters.lost_readbacks),
      family_(context.family) {}

void ClockPlacement::leave_gpu() noexcept {
  TimestampPlacement::leave_gpu();
  if (chunks_.empty()) return;
  for (RecordChunk& chunk : chunks_) chunk.clear_at = clear_at_;
  records_->give_back(family_, chunks_);
  chunks_.clear();
}

/// The copy is bound at once in the hope that the next dispatch can use it, since binding both would cost more.
VkPipeline ClockPlacement::on_bind_compute(CommandContext& context, VkPipeline pipeline) {
  timed_ = context.recording->damaged ? nullptr : tools_.shaders.find(pipeline);
  timed_is_bound_ =
      timed_ != nullptr && timed_->missing == Unavailable::none && !selecting_ && !context.device.has_unseen_dispatches;
  return timed_is_bound_ ? timed_->pipeline : pipeline;
}

void ClockPlacement::on_bind_compute_shader(CommandContext& context) {
  timed_ = tools_.shaders.find(
      reinterpret_cast<VkShaderEXT>(context.bound[static_cast<size_t>(trace::PipelineKind::compute)]));
  timed_is_bound_ = false;
}

void ClockPlacement::bind_shader(const CommandContext& context, bool timed) {
  if (std::exchange(timed_is_bound_, timed) == timed) return;
  const Driver& driver = context.device.driver;
  const uint64_t own = context.bound[static_cast<size_t>(trace::PipelineKind::compute)];
  if (context.compute_is_shader_object) {
    constexpr VkShaderStageFlagBits kStage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkShaderEXT shader = timed ? timed_->shader : reinterpret_cast<VkShaderEXT>(own);
    driver.CmdBindShadersEXT(context.commands, 1, &kStage, &shader);
  } else {
    driver.CmdBindPipeline(context.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                           timed ? timed_->pipeline : reinterpret_cast<VkPipeline>(own));
  }
}

Unavailable ClockPlacement::why_unclocked(const CommandContext& context, const WorkCommand& command) {
  if (timed_ == nullptr || command.own_pipeline || context.device.has_unseen_dispatches) return Unavailable::untracked;
  if (context.recording->damaged) return Unavailable::allocation_failed;
  if (timed_->missing != Unavailable::none) return timed_->missing;
  if (command.base != std::array<uint32_t, 3>{}) return Unavailable::dispatch_base;
  // Without details, what the program has bound is not known.
  if (!context.recording->log.keeps(Need::details)) return Unavailable::budget;
  if (!bindings_.has_room(timed_->layout)) return Unavailable::no_free_binding;
  if (!chunks_.empty() && used_in_last_chunk_ < chunks_.back().records()) return Unavailable::none;

  constexpr uint32_t kWorkForLargeChunk = 7;
  const Measured<RecordChunk> chunk =
      records_->take(family_, !chunks_.empty() || context.last_work > kWorkForLargeChunk);
  if (const auto* why = std::get_if<Unavailable>(&chunk)) return *why;
  const uint64_t clear_at = std::get<RecordChunk>(chunk).clear_at;
  clear_at_ = chunks_.empty() ? clear_at : std::min(clear_at_.load(), clear_at);
  chunks_.push_back(std::get<RecordChunk>(chunk));
  used_in_last_chunk_ = 0;
  return Unavailable::none;
}

/// A dispatch that ran no invocation has no end for the next interval to begin at.
void ClockPlacement::open_with_stamp(CommandContext& context) {
  if (std::exchange(last_may_be_empty_, false)) context.interrupt();
  stamp(context);
}

void ClockPlacement::before_secondaries(CommandContext& context, bool needs_enclosing) {
  if (needs_enclosing) open_with_stamp(context);
  TimestampPlacement::before_secondaries(context, needs_enclosing);
}

/// What is bound may not be what this knows of, so from here on only the program's own shaders run.
void ClockPlacement::on_failure(CommandContext& context) noexcept {
  if (context.bound[static_cast<size_t>(trace::PipelineKind::compute)] != 0) bind_shader(context, false);
  timed_ = nullptr;
  is_clocking_ = timed_is_bound_ = false;
}

void ClockPlacement::before_work(CommandContext& context, WorkItem& work) {
  const bool is_timed = context.obstacle(work.selected) == Unavailable::none;
  if (work.command.kind != trace::WorkKind::dispatch) {
    // A command that the layer does not know may run the bound shader, with no record.
    if (work.command.kind == trace::WorkKind::other && timed_is_bound_) bind_shader(context, false);
    if (is_timed) open_with_stamp(context);
    return;
  }
  Unavailable unclocked = is_timed ? why_unclocked(context, work.command) : Unavailable::not_requested;
  if (is_timed && (unclocked != Unavailable::none || tools_.is_narrow)) open_with_stamp(context);
  if (unclocked == Unavailable::none && context.obstacle(true) != Unavailable::none) unclocked = Unavailable::budget;
  is_clocking_ = unclocked == Unavailable::none;
  bind_shader(context, is_clocking_);
  if (!is_clocking_) return void(context.recording->log.add(op::Unclocked{unclocked}));
  bindings_.bind_record(context, timed_->layout, *chunks_.back().block,
                        chunks_.back().first_page + ++used_in_last_chunk_);
  context.recording->log.add(op::Span{spans_++, static_cast<uint16_t>(position_), !context.stamped, tools_.is_narrow});
}

void ClockPlacement::after_work(CommandContext& context, const WorkItem& work) {
  if (std::exchange(is_clocking_, false)) {
    bindings_.restore(context, timed_->layout);
    // The dispatch's own end stands for a timestamp.
    context.stamped = !tools_.is_narrow;
    const WorkCommand& command = work.command;
    last_may_be_empty_ = context.stamped && (context.conditional || std::ranges::count(command.size, 0U) > 0);
  }
  if (work.ends_interval()) stamp(context);
}

/// A barrier belongs to the interval of the work after it, but one among dispatches is not worth a timestamp.
void ClockPlacement::on_barrier(CommandContext& context, VkPipelineStageFlags2 waits_for) {
  const bool is_among_dispatches =
      (waits_for & (VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)) != 0;
  if (!selecting_ && (tools_.is_narrow || !is_among_dispatches)) stamp(context);
}

void ClockPlacement::after_secondaries(CommandContext& context) {
  TimestampPlacement::after_secondaries(context);
  bindings_.forget_all();
  timed_ = nullptr;
  timed_is_bound_ = false;
}

Reservation ClockPlacement::reserve(const ExecutionFacts& facts) const {
  const uint64_t stamps = TimestampPlacement::reserve(facts).words;
  return {stamps + 2 * uint64_t{spans_}, stamps};
}

void ClockPlacement::plan_reset(InjectedCommands& commands) const {
  TimestampPlacement::plan_reset(commands);
  if (chunks_.empty() || clear_at_.exchange(0) == generation()) return;
  for (const RecordChunk& chunk : chunks_) {
    const step::Place start = chunk.block->page(chunk.first_page);
    const VkDeviceSize bytes = chunk.bytes();
    commands.add(Phase::after_copies,
                 step::Barrier{start, bytes, step::kShaderWrite | step::kTransferWrite, step::kTransferWrite});
    commands.add(Phase::resets, step::Fill{start, bytes, 0});
    commands.add(Phase::after_resets,
                 step::Barrier{start, bytes, step::kTransferWrite, step::kShaderRead | step::kShaderWrite});
  }
}

void ClockPlacement::plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const {
  TimestampPlacement::plan_readback(target, commands);
  constexpr step::Access kShader = step::kShaderRead | step::kShaderWrite;
  uint32_t done = 0;
  for (const RecordChunk& chunk : chunks_) {
    const uint32_t count = std::min(chunk.records(), spans_ - done);
    if (count == 0) break;
    const step::Place start = chunk.block->page(chunk.first_page);
    commands.add(Phase::before_dispatches,
                 step::Barrier{start, chunk.bytes(), step::kShaderWrite | step::kTransferRead, kShader});
    commands.add(Phase::dispatches,
                 step::Dispatch{tools_.summarize.pipeline, tools_.summarize.layout,
                                chunk.block->sets.sets[chunk.first_page], tools_.is_narrow ? 1U : 0U, count});
    commands.add(Phase::before_copies,
                 step::Barrier{start, chunk.bytes(), step::kShaderWrite, kShader | step::kTransferRead});
    commands.add(Phase::copies,
                 step::CopyBytes{start, target.word(target.tag + 2 * uint64_t{done}), 2 * sizeof(uint64_t) * count});
    done += count;
  }
  clear_at_ = generation();
}

}  // namespace wr::layer
