#pragma once

#include "layer/gpu/queue.hpp"

namespace wr::layer {

struct Device;

/// Plans one submit call: which recordings run, where their results go, and the layer's own command buffers that
/// reset their queries before and copy them after.
class SubmissionBuilder {
 public:
  /// Where a batch can take command buffers of the layer's.
  enum class Room { anywhere, only_before, nowhere };

  struct Insertion {
    uint32_t batch = 0;
    uint32_t position = 0;  ///< Before this command buffer of the batch.
    VkCommandBuffer commands = nullptr;
  };

  SubmissionBuilder(Device& device, Queue& queue);

  void add_batch(std::span<const VkCommandBuffer> buffers, Room room, bool waits);
  /// In order.
  std::vector<Insertion> record();
  /// Once the driver has taken it.
  void commit();

  std::unique_ptr<Submission> submission = std::make_unique<Submission>();
  InFlightSubmission flight;

 private:
  struct Executions {
    size_t first = 0;
    size_t end = 0;
  };
  /// One command buffer of the layer's. It runs these in this order.
  struct InjectionPoint {
    uint32_t batch = 0;
    uint32_t position = 0;
    std::optional<size_t> closes;  ///< The primary whose interval its first stamp ends.
    Executions copies;
    Executions resets;
    std::optional<size_t> opens;
  };

  InjectionPoint& glue_at(uint32_t position);
  void add_execution(const std::shared_ptr<const Recording>& recording);
  void follow_labels(const Recording& recording);
  bool needs_enclosing(const Recording& recording) const;
  void claim_memory();
  /// False if the driver had no memory for some of it.
  bool record_glue(std::vector<Insertion>& insertions);
  InjectedCommands script_of(const InjectionPoint& glue, bool first, bool last);
  void stamp(InjectedCommands& script, std::optional<uint32_t>& index);
  void copy(const Execution& execution, InjectedCommands& script) const;
  void finish_copies(InjectedCommands& script) const;
  step::Place place_of(uint64_t word) const;
  bool has_queries(Executions range) const;

  Device& device_;
  Queue& queue_;
  const trace::Settings& settings_;
  uint64_t frame_;
  bool recorded_;
  OpenLabels labels_;
  std::vector<Label> leaked_;
  bool labels_changed_ = false;

  uint32_t batch_ = 0;
  std::vector<InjectionPoint> glue_;
  std::optional<size_t> joinable_;  ///< The glue that closes an interval which the next batch could go on with.
  std::vector<QueryRange> own_slots_;
  uint32_t own_stamps_written_ = 0;
  uint64_t words_ = 1;  ///< The marker comes first.
  uint64_t dump_words_ = 0;
  uint64_t snapshot_bytes_ = 0;

  uint64_t stamps_ = 0;
  uint64_t reusable_stamps_ = 0;
  uint64_t statistics_queries_ = 0;
  uint64_t barriers_ = 0;
  uint64_t unmatched_ends_ = 0;
};

}  // namespace wr::layer
