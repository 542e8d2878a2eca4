#pragma once

// --timing clock in one recording: dispatches run their timed copies, and all other work gets timestamps on the same
// time axis. It is a Measurement, with the same threads, and owns its chunks of records.

#include "layer/instruments/clock/compute_bindings.hpp"
#include "layer/instruments/timestamp_placement.hpp"

namespace wr::layer {

/// What all the recordings of one device share.
struct ClockTools {
  TimedShaders& shaders;
  std::shared_ptr<ClockRecords> records;
  OwnShader summarize;
  bool is_narrow;  ///< The clock has 32 bits, and so wraps every few seconds.
};

class ClockPlacement : public TimestampPlacement {
 public:
  ClockPlacement(const CommandContext& context, const ClockTools& tools);
  ~ClockPlacement() override { ClockPlacement::leave_gpu(); }

  VkPipeline on_bind_compute(CommandContext& context, VkPipeline pipeline) override;
  void on_bind_compute_shader(CommandContext& context) override;
  void on_bind_descriptor_buffers(CommandContext&) override { bindings_.forget_buffer_offsets(); }
  void on_bind_compute_set(CommandContext&, const SetBinding& binding) override { bindings_.note(binding); }
  void on_push_constants(CommandContext&, const PushedConstants& pushed) override { bindings_.note(pushed); }
  void before_work(CommandContext& context, WorkItem& work) override;
  void after_work(CommandContext& context, const WorkItem& work) override;
  void on_barrier(CommandContext& context, VkPipelineStageFlags2 waits_for) override;
  void on_failure(CommandContext& context) noexcept override;
  void before_secondaries(CommandContext& context, bool needs_enclosing) override;
  void after_secondaries(CommandContext& context) override;

  /// The tag is the word at which the spans begin, after the timestamps.
  Reservation reserve(const ExecutionFacts& facts) const override;
  void plan_reset(InjectedCommands& commands) const override;
  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override;
  void leave_gpu() noexcept override;

 private:
  /// Takes a record if it can.
  Unavailable why_unclocked(const CommandContext& context, const WorkCommand& command);
  void open_with_stamp(CommandContext& context);
  void bind_shader(const CommandContext& context, bool timed);
  uint64_t generation() const { return lost_readbacks_ + 1; }

  const ClockTools& tools_;
  const std::shared_ptr<ClockRecords> records_;
  const Counters::Count& lost_readbacks_;
  const uint32_t family_;
  const TimedShader* timed_ = nullptr;  ///< The copy of what the program has bound.
  bool timed_is_bound_ = false;
  bool is_clocking_ = false;        ///< Between before_work and after_work.
  bool last_may_be_empty_ = false;  ///< An indirect dispatch counts, since its size reads 0.
  ComputeBindings bindings_;
  std::vector<RecordChunk> chunks_;
  uint32_t used_in_last_chunk_ = 0;
  uint32_t spans_ = 0;
  /// As in RecordChunk, for all the chunks. Summarizing clears the records, so a steady program never needs a fill.
  mutable std::atomic<uint64_t> clear_at_ = 0;
};

}  // namespace wr::layer
