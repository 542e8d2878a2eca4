#pragma once

// The interface of all that the layer measures. A device owns its Instruments, and a Recording owns its Measurements.
// Each method names its thread.

#include <memory>

#include "layer/events/pipelines.hpp"
#include "layer/events/submission.hpp"
#include "layer/gpu/queries.hpp"
#include "layer/record/work_command.hpp"

namespace wr::trace {
class Writer;
}

namespace wr::layer {

class DeviceRequest;
struct CommandContext;
struct DeviceState;

/// What is known of an execution when it is submitted.
struct ExecutionFacts {
  bool has_results = false;  ///< Whether anything of this submission is to be read back.
  bool in_recorded_frame = false;
};

/// Where a measurement's results go for one execution.
struct ReadbackTarget {
  step::Place start;
  uint64_t* mapped;  ///< The same words, as the host sees them.
  uint64_t tag;
  bool is_postponed;  ///< Its commands will run together with those of other submissions.

  step::Place word(uint64_t index) const { return {start.buffer, start.offset + index * sizeof(uint64_t)}; }
  /// Copies from memory of the recording's own, which a transfer wrote and its next execution will overwrite.
  void copy_scratch(step::Place from, VkDeviceSize bytes, uint64_t to_word, InjectedCommands& commands) const {
    commands.add(Phase::before_copies, step::Barrier{from, bytes, step::kTransferWrite, step::kTransferRead});
    commands.add(Phase::copies, step::CopyBytes{from, word(to_word), bytes});
    commands.add(Phase::after_copies, step::Barrier{from, bytes, step::kTransferWrite, step::kTransferWrite});
  }
};

/// Where each wait for a query is slow, one barrier replaces many, and a timestamp that is missing reads kUnwritten.
inline void copy_timestamps(const Queries& queries, const ReadbackTarget& target, bool waits_are_slow,
                            InjectedCommands& commands) {
  constexpr uint32_t kWaitsWorthABarrier = 12;
  if (!waits_are_slow || (queries.results() <= kWaitsWorthABarrier && !target.is_postponed))
    return queries.copy(commands, target.start);
  std::fill_n(target.mapped, queries.results(), Results::kUnwritten);
  commands.add(Phase::before_copies, step::Drain{});
  queries.copy(commands, target.start, 0);
}

/// The results of one measurement for one execution.
struct ResultView {
  static constexpr uint64_t kUnlisted = UINT64_MAX;

  Unavailable missing;  ///< `none`, or why there are no words.
  std::span<const uint64_t> words;
  uint64_t tag;
  std::span<const uint64_t> work_ids;  ///< By WorkItem::index. Work outside the capture has kUnlisted.
  const Recording& primary;
};

/// What one instrument does in one recording of a command buffer.
class Measurement {
 public:
  virtual ~Measurement() = default;

  // While recording, on the thread that owns the command buffer. Work is left in the reverse of the order of entering.
  virtual void before_work(CommandContext&, WorkItem&) {}
  virtual void after_work(CommandContext&, const WorkItem&) {}
  virtual void on_barrier(CommandContext&, VkPipelineStageFlags2 /*waits_for*/) {}
  /// `needs_enclosing` says that they have work which only timestamps around them can time.
  virtual void before_secondaries(CommandContext&, bool /*needs_enclosing*/) {}
  virtual void on_secondary(CommandContext&, const Recording&) {}
  virtual void after_secondaries(CommandContext&) {}
  virtual void end(CommandContext&) {}

  // At each submission, on the submitting thread. Two queues may run one recording at once.
  /// Says how many words of results this execution will have.
  virtual Reservation reserve(const ExecutionFacts&) const { return {}; }
  /// Adds what must run before each execution, whether or not its results are wanted.
  virtual void plan_reset(InjectedCommands&) const {}
  /// Adds the copies that fill the reserved words.
  virtual void plan_readback(const ReadbackTarget&, InjectedCommands&) const {}

  // On the worker, if `decodes` says so. Neither may call Vulkan.
  virtual bool decodes() const { return false; }
  /// The work has its ids, but no results yet.
  virtual void on_listed(const ResultView&, trace::Writer&) const {}
  /// Turns finished results into records.
  virtual void decode(const ResultView&, trace::Writer&) const {}
};

/// One thing that the layer can measure on one device. Only those that the user asked for exist.
class Instrument {
 public:
  virtual ~Instrument() = default;

  /// Asks for the features and extensions that it needs, before the device is made.
  virtual void request(DeviceRequest&) {}
  /// The device exists, and the program does not have it yet.
  virtual void start(DeviceState&) {}
  /// A command buffer begins. Many threads may call this at once. Null leaves this recording alone.
  virtual std::unique_ptr<Measurement> begin(CommandContext&) = 0;
};

using Instruments = std::vector<std::unique_ptr<Instrument>>;

}  // namespace wr::layer
