#include "execution.hpp"

#include <span>
#include <string_view>

namespace strict {
namespace {

using Kind = Op::Kind;
using SlotState = QueryPool::State;

constexpr size_t kSequencesKept = 2000;
constexpr uint64_t kIdleTicks = 777;  // No interval may hold them.

class Player {
 public:
  Player(Device& device, const Queue& queue, std::vector<Op>& markers)
      : device_(device), queue_(queue), markers_(markers) {}

  void play(const Batch& batch) {
    if (batch.starts_call || !batch.waits.empty()) device_.clock += kIdleTicks;
    for (VkCommandBuffer handle : batch.buffers) {
      const Recording& recording = device_.recordings.at(handle);
      if (recording.pool.is_protected != batch.is_protected) account_.violate("protection_differs", "vkQueueSubmit");
      sequence_.clear();
      play(recording, false);
      if (account_.sequences.size() < kSequencesKept) account_.sequences.push_back(sequence_);
    }
    if (suspended_ && !device_.lost) account_.violate("pass_left_suspended", "vkQueueSubmit");
  }

 private:
  void play(const Recording& recording, bool secondary) {
    for (const Op& op : recording.ops) {
      if (device_.lost) return;
      ++account_.executed[op.name];
      check_place(op, secondary);
      if (op.pool) {
        require(!recording.pool.is_protected, "query_in_protected_buffer", op);
        play_query(op);
      } else {
        play_command(op);
      }
    }
  }

  void require(bool condition, const char* rule, const Op& op) {
    if (!condition) account_.violate(rule, op.name);
  }

  void check_place(const Op& op, bool secondary) {
    const bool resumes = op.rendering & VK_RENDERING_RESUMING_BIT;
    require(!suspended_ || resumes || op.kind == Kind::execute, "command_in_suspended_pass", op);
    const bool structural = op.kind == Kind::execute || op.kind == Kind::next_subpass || op.kind == Kind::end_pass;
    require(!subpass_ || !subpass_->secondary_contents || secondary || structural, "command_among_secondaries", op);
  }

  void play_command(const Op& op) {
    switch (op.kind) {
      case Kind::execute: return play(device_.recordings.at(op.secondary), true);
      case Kind::marker: return markers_.push_back(op);
      case Kind::barrier:
        ++account_.totals["barriers"];
        device_.clock += stage().barrier_ticks;
        return sequence_.push_back("barrier");
      case Kind::next_subpass: subpass_ = &op; return;
      case Kind::begin_pass:
        subpass_ = &op;
        suspended_ = false;
        break;
      case Kind::end_pass:
        suspended_ = subpass_->rendering & VK_RENDERING_SUSPENDING_BIT;
        subpass_ = nullptr;
        break;
      default: break;
    }
    const bool loads_or_stores_nothing = suspended_ || (op.rendering & VK_RENDERING_RESUMING_BIT);
    device_.clock += loads_or_stores_nothing ? 0 : op.units * kTicksPerUnit;
    sequence_.push_back(op.name + (":" + std::to_string(op.units)));
    if (op.units > 0 && op.units == stage().fatal_groups && std::string_view(op.name) == "vkCmdDispatch")
      device_.lost = true;
  }

  void play_query(const Op& op) {
    const auto found = device_.query_pools.find(op.pool);
    if (found == device_.query_pools.end()) return account_.violate("pool_destroyed", op.name);
    QueryPool& pool = found->second;

    const bool ranged = op.kind == Kind::reset || op.kind == Kind::copy;
    const size_t count = ranged ? op.count : subpass_ ? subpass_->views : 1;
    if (op.first + count > pool.slots.size()) return account_.violate("slot_out_of_range", op.name);
    if (ranged) {
      require(!subpass_, "reset_or_copy_in_pass", op);
      require(queue_.flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT), "reset_or_copy_on_transfer_queue", op);
    }

    const auto slots = std::span(pool.slots).subspan(op.first, count);
    const bool statistics = pool.type == VK_QUERY_TYPE_PIPELINE_STATISTICS;
    switch (op.kind) {
      case Kind::reset:
        for (auto& slot : slots) slot.state = SlotState::reset;
        return sequence_.push_back("reset");
      case Kind::stamp: return stamp(op, slots);
      case Kind::begin_query:
        advance(op, slots, SlotState::reset, SlotState::active, "slot_not_reset");
        if (statistics) begin_statistics(op);
        return;
      case Kind::end_query:
        advance(op, slots, SlotState::active, SlotState::written, "query_not_active");
        if (statistics) end_statistics();
        return;
      default: return copy(op, slots);
    }
  }

  void advance(const Op& op, std::span<QueryPool::Slot> slots, SlotState from, SlotState to, const char* rule) {
    for (auto& slot : slots) {
      require(slot.state == from, rule, op);
      slot.state = to;
    }
  }

  void stamp(const Op& op, std::span<QueryPool::Slot> slots) {
    const uint32_t bits = stage().valid_bits;
    require(bits > 0, "stamp_without_valid_bits", op);
    advance(op, slots, SlotState::reset, SlotState::written, "slot_not_reset");
    // A driver may leave the stamps of all views but the first at zero.
    for (auto& slot : slots) slot.ticks = 0;
    if (++account_.totals["timestamps"] == stage().step_back_at) device_.clock -= 100 * kTicksPerUnit;
    slots.front().ticks = bits < 64 ? device_.clock % (uint64_t{1} << bits) : device_.clock;
    sequence_.push_back("stamp");
  }

  void begin_statistics(const Op& op) {
    require(active_statistics_++ == 0, "statistics_nested", op);
    ++account_.totals["statistics"];
    sequence_.push_back("begin_statistics");
  }

  void end_statistics() {
    --active_statistics_;
    sequence_.push_back("end_statistics");
  }

  void copy(const Op& op, std::span<QueryPool::Slot> slots) {
    for (size_t i = 0; i < slots.size(); ++i) {
      require(slots[i].state == SlotState::written, "copy_of_unwritten_slot", op);
      if (op.staged_ticks) op.staged_ticks[i] = slots[i].ticks;
    }
    sequence_.push_back("copy");
  }

  Device& device_;
  const Queue& queue_;
  std::vector<Op>& markers_;
  Account& account_ = state().account;
  std::vector<std::string> sequence_;
  const Op* subpass_ = nullptr;
  bool suspended_ = false;
  int active_statistics_ = 0;
};

}  // namespace

void execute(Device& device, const Queue& queue, const Batch& batch, std::vector<Op>& markers) {
  Player(device, queue, markers).play(batch);
}

}  // namespace strict
