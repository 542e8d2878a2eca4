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

/// One descriptor set that the program binds, in any of the ways.
struct SetBinding {
  enum class Way : uint8_t { set, pushed, buffer_offset, embedded_samplers };
  Way way = Way::set;
  uint32_t index = 0;
  VkPipelineLayout layout_handle = VK_NULL_HANDLE;
  const PipelineLayout* layout = nullptr;
  uint64_t value = 0;  ///< The set's handle, or the offset in its descriptor buffer.
  uint32_t buffer = 0;
  std::span<const uint32_t> dynamic_offsets;
};

struct PushedConstants {
  VkPipelineLayout layout;
  VkShaderStageFlags stages;
  uint32_t offset;
  uint32_t size;
  const void* values;
};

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

  step::Place word(uint64_t index) const {
    return {start.buffer, start.offset + index * sizeof(uint64_t), start.buffer_serial};
  }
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
  if (queries.results() == 0) return;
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
  /// Returns the compute pipeline that the driver is to get in place of the program's.
  virtual VkPipeline on_bind_compute(CommandContext&, VkPipeline pipeline) { return pipeline; }
  virtual void on_bind_compute_shader(CommandContext&) {}
  virtual void on_bind_graphics_shader(CommandContext&, uint32_t /*stage*/, VkShaderEXT) {}
  virtual void on_bind_descriptor_buffers(CommandContext&) {}
  /// These three come only while the recording keeps details, and the one for graphics only with --count.
  virtual void on_bind_compute_set(CommandContext&, const SetBinding&) {}
  virtual void on_bind_graphics_set(CommandContext&, const SetBinding&) {}
  virtual void on_push_constants(CommandContext&, const PushedConstants&) {}
  /// `needs_enclosing` says that they have work which only timestamps around them can time.
  virtual void before_secondaries(CommandContext&, bool /*needs_enclosing*/) {}
  virtual void on_secondary(CommandContext&, const Recording&) {}
  virtual void after_secondaries(CommandContext&) {}
  /// An exception has cut a hook short, and the program's command will still reach the driver.
  virtual void on_failure(CommandContext&) noexcept {}

  // At each submission, on the submitting thread. Two queues may run one recording at once.
  /// Says how many words of results this execution will have.
  virtual Reservation reserve(const ExecutionFacts&) const { return {}; }
  /// Adds what must run before each execution, whether or not its results are wanted.
  virtual void plan_reset(InjectedCommands&) const {}
  /// Adds the copies that fill the reserved words.
  virtual void plan_readback(const ReadbackTarget&, InjectedCommands&) const {}
  /// It will never run again, though the worker may still decode it. Giving its GPU memory back now, in the program's
  /// own order, lets the next frame reuse the same injected commands. It may call nothing in Vulkan, and may never
  /// come.
  virtual void leave_gpu() noexcept {}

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
  virtual void start(DeviceState&, trace::Device& /*record*/) {}
  /// Frees memory that a burst of work has left unused. Any submitting thread may call it.
  virtual void trim() {}
  /// The device is idle, and about to go. Its Vulkan objects must be destroyed now.
  virtual void stop() {}

  // On any of the program's threads, just after the driver has made the object, or just before it destroys one.
  virtual void on_created(VkShaderModule, const VkShaderModuleCreateInfo&) {}
  virtual void on_created(VkPipelineLayout, const VkPipelineLayoutCreateInfo&) {}
  virtual void on_created(VkPipeline, const VkComputePipelineCreateInfo&) {}
  virtual void on_created(VkPipeline, const VkGraphicsPipelineCreateInfo&) {}
  virtual void on_created(VkShaderEXT, const VkShaderCreateInfoEXT&) {}
  virtual void on_destroyed(VkObjectType, uint64_t /*handle*/) {}

  /// A command buffer begins. Many threads may call this at once. Null leaves this recording alone.
  virtual std::unique_ptr<Measurement> begin(CommandContext&) = 0;
};

using Instruments = std::vector<std::unique_ptr<Instrument>>;

}  // namespace wr::layer
