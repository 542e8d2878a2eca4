#pragma once

#include "layer/record/recording.hpp"

namespace wr::layer {

/// Decides where a command buffer's timestamps go. Which work lies between two of them is found after submission.
class Stamper {
 public:
  /// `no_stamps` says why the whole recording gets none, if it does not.
  Stamper(const Driver& driver, VkCommandBuffer commands, Recording& recording, const trace::Settings& settings,
          Unavailable no_stamps);

  /// Why the next work would get no stamps of its own.
  Unavailable obstacle(bool selected) const;
  /// Returns the obstacle, which it may only now have met.
  Unavailable before(trace::WorkKind kind, bool selected);
  void after(trace::WorkKind kind, Unavailable obstacle);
  /// The layer put in commands of its own, which no interval may hold.
  void interrupt() { covered_ = false; }

  void before_barrier(VkPipelineStageFlags2 waits_for);
  /// `enclose` asks for stamps around them, for work of theirs that has none.
  void before_secondaries(bool starts_resumed, bool enclose);
  void take_in(const Recording& secondary);
  void after_secondaries();

  void enter_subpass(uint32_t view_mask, bool secondary_contents);
  void leave_pass(bool suspended);
  void resume_pass();

  bool inside_pass() const { return inside_pass_; }
  bool can_record() const { return !secondary_contents_ && !suspended_; }
  uint32_t views() const { return views_; }

 private:
  bool stamp();
  void cover();
  void reach_sync_point();
  void isolate();

  const Driver& driver_;
  VkCommandBuffer commands_;
  Recording& recording_;
  trace::TimingMode mode_;
  bool selecting_;
  Unavailable no_stamps_;

  bool covered_ = false;  ///< No work has come since the last stamp.
  bool acted_ = false;
  bool inside_pass_ = false;
  bool secondary_contents_ = false;
  bool suspended_ = false;
  bool enclosing_ = false;
  uint32_t views_ = 1;

  // For batches.
  uint8_t running_;  ///< Kinds of work that no barrier has waited for yet.
  bool batch_open_ = false;
};

}  // namespace wr::layer
