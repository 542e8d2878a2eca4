#include "layer/instruments/timestamps.hpp"

#include <bit>

namespace wr::layer {
namespace {

using trace::TimingMode;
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

/// Whether work with this obstacle is to be timed all the same, by stamps around the region that holds it.
bool needs_enclosing(Unavailable obstacle) {
  return obstacle == Unavailable::simultaneous_use || obstacle == Unavailable::suspended_pass || is_loss(obstacle);
}

}  // namespace

Stamper::Stamper(const Driver& driver, VkCommandBuffer commands, Recording& recording, const trace::Settings& settings,
                 Unavailable no_stamps)
    : driver_(driver),
      commands_(commands),
      recording_(recording),
      mode_(settings.timing),
      selecting_(!settings.selectors.empty()),
      no_stamps_(no_stamps),
      running_(bit(WorkKind::dispatch)) {}  // The command buffer before may have left some.

bool Stamper::stamp() {
  if (no_stamps_ == Unavailable::none && !recording_.log.keeps(Need::work_times)) no_stamps_ = Unavailable::budget;
  if (no_stamps_ != Unavailable::none || !can_record()) return false;
  const Measured<QueryRange> slot = recording_.queries_of(QueryKind::timestamp).next(views_);
  if (const auto* why = std::get_if<Unavailable>(&slot)) {
    no_stamps_ = *why;
    recording_.wants_enclosing = true;
    return false;
  }
  const auto& query = std::get<QueryRange>(slot);
  driver_.CmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query.pool, query.first);
  recording_.log.add(op::Stamp{});
  return covered_ = true;
}

void Stamper::cover() {
  if (!covered_) stamp();
}

void Stamper::isolate() {
  driver_.full_barrier(commands_);
  ++recording_.barriers_added;
  covered_ = false;
}

void Stamper::reach_sync_point() {
  if (batch_open_ || !selecting_) cover();
  batch_open_ = false;
  running_ = 0;
}

Unavailable Stamper::obstacle(bool selected) const {
  const bool never_timed = no_stamps_ != Unavailable::none && !needs_enclosing(no_stamps_);
  if (never_timed) return no_stamps_;
  if (!selected) return Unavailable::not_selected;
  if (no_stamps_ != Unavailable::none) return no_stamps_;
  if (!recording_.log.keeps(Need::work_times)) return Unavailable::budget;
  return mode_ == TimingMode::batch ? Unavailable::shared_interval : Unavailable::none;
}

Unavailable Stamper::before(WorkKind kind, bool selected) {
  acted_ = true;
  const Unavailable expected = obstacle(selected);
  if (mode_ == TimingMode::batch && !inside_pass_) {
    if (kind == WorkKind::pass) reach_sync_point();
    if (running_ == 0 && expected == Unavailable::shared_interval) cover();
  } else if (expected == Unavailable::none) {
    if (mode_ == TimingMode::isolated && !inside_pass_ && kind != WorkKind::pass) isolate();
    cover();
  }
  const Unavailable met = obstacle(selected);
  recording_.has_unselected_work |= met == Unavailable::not_selected;
  recording_.wants_enclosing |= needs_enclosing(met);
  const bool meant = met == Unavailable::none || met == Unavailable::shared_interval || needs_enclosing(met);
  recording_.has_timed_work |= meant;
  batch_open_ |= meant;
  return met;
}

void Stamper::after(WorkKind kind, Unavailable obstacle) {
  covered_ = false;
  if (mode_ == TimingMode::batch) {
    running_ |= bit(kind);
    if (kind == WorkKind::pass && !inside_pass_) reach_sync_point();
  } else if (obstacle == Unavailable::none) {
    stamp();
    if (mode_ == TimingMode::isolated && !inside_pass_ && kind != WorkKind::pass) isolate();
  }
}

void Stamper::before_barrier(VkPipelineStageFlags2 waits_for) {
  acted_ = true;
  if (mode_ == TimingMode::batch) {
    running_ &= static_cast<uint8_t>(~kinds_waited_for(waits_for));
    if (running_ == 0 && !inside_pass_) reach_sync_point();
  } else if (mode_ == TimingMode::work && !selecting_) {
    cover();  // A barrier belongs to the interval of the work after it.
  }
}

void Stamper::before_secondaries(bool starts_resumed, bool enclose) {
  if (starts_resumed) resume_pass();
  enclosing_ = enclose && mode_ != TimingMode::batch;
  if (enclosing_ && !starts_resumed) cover();
}

void Stamper::take_in(const Recording& secondary) {
  if (secondary.leaves_suspended) recording_.leaves_suspended = suspended_ = *secondary.leaves_suspended;
  if (total_of(secondary.work) == 0 && !secondary.leaves_suspended) return;
  acted_ = true;
  covered_ = false;
  recording_.has_timed_work |= secondary.has_timed_work;
  recording_.has_unselected_work |= secondary.has_unselected_work;
  batch_open_ |= secondary.has_timed_work;
  running_ |= bit(WorkKind::dispatch);
}

void Stamper::after_secondaries() {
  if (!enclosing_ || stamp()) return;
  // Inside a pass, the stamps of its own begin and end enclose them.
  recording_.wants_enclosing |= !inside_pass_ || needs_enclosing(no_stamps_);
}

void Stamper::enter_subpass(uint32_t view_mask, bool secondary_contents) {
  inside_pass_ = acted_ = true;
  suspended_ = false;
  secondary_contents_ = secondary_contents;
  views_ = view_mask == 0 ? 1 : static_cast<uint32_t>(std::popcount(view_mask));
}

void Stamper::leave_pass(bool suspended) {
  inside_pass_ = secondary_contents_ = false;
  views_ = 1;
  recording_.leaves_suspended = suspended_ = suspended;
}

void Stamper::resume_pass() {
  if (acted_) return;
  recording_.starts_resumed = true;
  // If it came twice in one batch, there might be no place between for the reset.
  if (recording_.simultaneous && no_stamps_ == Unavailable::none) no_stamps_ = Unavailable::suspended_pass;
}

}  // namespace wr::layer
