#pragma once

// Decides where a command buffer's timestamps go, with one class for each timing mode. Which work lies between two of
// them is found later, by the IntervalAssigner. These are Measurements, with the same threads, and own their query
// slots.

#include "layer/record/command_context.hpp"

namespace wr::layer {

class TimestampPlacement : public Measurement {
 public:
  explicit TimestampPlacement(const CommandContext& context);

  void before_secondaries(CommandContext& context, bool needs_enclosing) override;
  void after_secondaries(CommandContext& context) override;
  Reservation reserve(const ExecutionFacts&) const override { return {queries_.words()}; }
  void plan_reset(InjectedCommands& commands) const override { queries_.reset(commands); }
  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override;
  void leave_gpu() noexcept override { queries_.give_back(); }

 protected:
  /// Writes a timestamp, unless the last one will do or none may go here.
  void stamp(CommandContext& context);

  const bool selecting_;
  const uint32_t position_;  ///< Among its recording's measurements.

 private:
  Queries queries_;
  const bool waits_are_slow_;
  bool encloses_ = false;
};

/// --timing work: neighbours share a timestamp, and a barrier belongs to the interval of the work after it.
class EachWorkPlacement : public TimestampPlacement {
 public:
  using TimestampPlacement::TimestampPlacement;
  void before_work(CommandContext& context, WorkItem& work) override;
  void after_work(CommandContext& context, const WorkItem& work) override;
  void on_barrier(CommandContext& context, VkPipelineStageFlags2) override;
};

/// --timing isolated: full barriers part each dispatch and transfer from its neighbours.
class IsolatedPlacement : public TimestampPlacement {
 public:
  using TimestampPlacement::TimestampPlacement;
  void before_work(CommandContext& context, WorkItem& work) override;
  void after_work(CommandContext& context, const WorkItem& work) override;
};

/// --timing batch: timestamps go only where the program itself makes all earlier work finish.
class BatchPlacement : public TimestampPlacement {
 public:
  explicit BatchPlacement(const CommandContext& context);
  void before_work(CommandContext& context, WorkItem& work) override;
  void after_work(CommandContext& context, const WorkItem& work) override;
  void on_barrier(CommandContext& context, VkPipelineStageFlags2 waits_for) override;
  void on_secondary(CommandContext& context, const Recording& secondary) override;

 private:
  void end_batch(CommandContext& context);

  uint8_t running_;  ///< The kinds of work that no barrier has waited for yet.
  bool has_timed_work_ = false;
};

}  // namespace wr::layer
