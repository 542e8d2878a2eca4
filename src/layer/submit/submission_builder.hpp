#pragma once

// Carries out the plan of one submit call: it reserves the results, records the layer's own command buffers, and fills
// in the Submission. It lives on the submitting thread for that call, and owns both of its products until they are
// handed over.

#include "layer/gpu/queue.hpp"
#include "layer/record/device_state.hpp"
#include "layer/record/recording.hpp"
#include "layer/submit/submit_plan.hpp"

namespace wr::layer {

struct Insertion {
  uint32_t info = 0;
  uint32_t position = 0;  ///< Before this command buffer of that VkSubmitInfo.
  VkCommandBuffer commands = nullptr;
  /// It must end before a semaphore is signalled, even at an early stage. Otherwise the program could submit its
  /// command buffer again on another queue, whose resets would race with these copies.
  bool precedes_signals = false;
};

class SubmissionBuilder {
 public:
  SubmissionBuilder(DeviceState& device, Queue& queue, std::pmr::memory_resource* memory);

  void add_info(const SubmitInfoFacts& facts) { infos_.push_back(facts); }
  /// To the VkSubmitInfo that was added last.
  void add_primary(uint32_t position, const std::shared_ptr<Recording>& recording);
  /// `signals` says that the call has a fence or a semaphore through which the program can learn that it has finished.
  void build(bool signals);
  /// Once the driver has taken it, as the queue's submission of this serial.
  void commit(uint64_t serial);

  bool postpones() const { return !postponed_.empty(); }

  const uint64_t frame;
  SubmittedWork submitted;
  std::pmr::vector<HostSignal> host_signals;
  std::unique_ptr<Submission> submission;  ///< Null if the call is neither listed nor instrumented.
  InFlightSubmission flight;
  VkCommandBuffer leading = nullptr;       ///< For a VkSubmitInfo of its own, before the program's.
  std::pmr::vector<Insertion> insertions;  ///< In order.
  bool trails = false;                     ///< The postponed readback is to follow in a call of its own.

 private:
  struct Primary {
    const std::shared_ptr<Recording>* recording;
    size_t first_execution = 0;
  };

  void begin_submission();
  void add_execution(const std::shared_ptr<const Recording>& recording);
  void follow_labels(const Recording& recording);
  bool needs_enclosing(const Recording& recording) const;
  std::span<Execution> executions_of(Primaries primaries) const;
  void claim_memory(const SubmitPlan& plan);
  void inject(const SubmitPlan& plan, bool may_postpone, bool must_carry);
  /// False if the driver had no memory for some of them.
  bool record_points(const SubmitPlan& plan, bool postpone, bool carry);
  InjectedCommands commands_at(const InjectionPoint& point, bool is_first);
  InjectedCommands readback_at(const InjectionPoint& point, bool is_last, bool is_postponed) const;
  VkCommandBuffer record(InjectedCommands commands);
  void carry_ahead();
  step::Place place_of(uint64_t word) const;

  DeviceState& device_;
  CaptureState& capture_;
  Queue& queue_;
  std::pmr::memory_resource* memory_;
  std::pmr::vector<SubmitInfoFacts> infos_;
  std::pmr::vector<PrimaryFacts> facts_;
  std::pmr::vector<Primary> primaries_;
  bool has_measurements_ = false;
  bool damaged_ = false;
  bool runs_once_ = true;

  OpenLabels labels_;
  std::vector<Label> leaked_;
  bool labels_changed_ = false;

  std::pmr::vector<QueryRange> own_slots_;
  uint64_t first_own_stamp_ = 0;  ///< The word.
  uint32_t own_stamps_written_ = 0;
  InjectedCommands postponed_;
  bool carries_ = false;  ///< The readback that earlier submissions postponed.

  uint64_t stamps_ = 0;
  uint64_t reusable_stamps_ = 0;
  uint64_t statistics_queries_ = 0;
  uint64_t barriers_ = 0;
  uint64_t unmatched_ends_ = 0;
};

}  // namespace wr::layer
