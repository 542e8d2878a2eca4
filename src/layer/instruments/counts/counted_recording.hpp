#pragma once

// --count in one recording: each dispatch and draw runs a counting copy of its shaders, with a record of its own. The
// program's own shaders and bindings are back before its next command. It is a Measurement, with the same threads, and
// owns its chunks of records.

#include "layer/instruments/clock/compute_bindings.hpp"
#include "layer/instruments/counts/count_records.hpp"

namespace wr::layer {

class CountedRecording : public Measurement {
 public:
  CountedRecording(const TimedShaders& shaders, std::shared_ptr<CountRecords> records)
      : shaders_(shaders), records_(std::move(records)) {}
  ~CountedRecording() override;

  void on_bind_graphics_shader(CommandContext& context, uint32_t stage, VkShaderEXT shader) override;
  void on_bind_descriptor_buffers(CommandContext& context) override;
  void on_bind_compute_set(CommandContext&, const SetBinding& binding) override { compute_.note(binding); }
  void on_bind_graphics_set(CommandContext&, const SetBinding& binding) override { graphics_.note(binding); }
  void on_push_constants(CommandContext& context, const PushedConstants& pushed) override;
  void before_work(CommandContext& context, WorkItem& work) override;
  void after_work(CommandContext& context, const WorkItem& work) override;
  void on_failure(CommandContext& context) noexcept override;
  void after_secondaries(CommandContext& context) override;

  Reservation reserve(const ExecutionFacts& facts) const override;
  void plan_reset(InjectedCommands& commands) const override;
  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override;
  bool decodes() const override { return !work_.empty(); }
  void decode(const ResultView& results, trace::Writer& writer) const override;

 private:
  /// One of the program's pipelines or shader objects, and its copy.
  struct Replaced {
    uint64_t own = 0;
    const TimedShader* copy = nullptr;
    uint32_t object_stage = 0;  ///< 0 for a pipeline.
  };
  struct UsedChunk {
    CountChunk chunk;
    uint32_t used = 0;
    VkDeviceSize record_bytes = 0;  ///< The block may be gone by the time that the results are decoded.

    VkDeviceSize bytes() const { return used * record_bytes; }
  };
  struct CountedItem {
    uint32_t index = 0;
    Unavailable missing = Unavailable::none;
    uint32_t chunk = 0;
    uint32_t record = 0;
    std::vector<CopiedStage> stages;
  };

  ComputeBindings& bindings() { return is_draw_ ? graphics_ : compute_; }
  std::vector<Replaced> bound_shaders(const CommandContext& context) const;
  Unavailable prepare(const CommandContext& context, std::span<const Replaced> bound, CountedItem& item);
  void bind(const CommandContext& context, bool copies) const;
  void restore(const CommandContext& context);

  const TimedShaders& shaders_;
  const std::shared_ptr<CountRecords> records_;
  ComputeBindings compute_;
  ComputeBindings graphics_{VK_PIPELINE_BIND_POINT_GRAPHICS};
  GraphicsShaders<VkShaderEXT> shader_objects_{};
  bool is_draw_ = false;
  std::vector<Replaced> replaced_;  ///< Between before_work and after_work.
  std::vector<UsedChunk> chunks_;
  std::map<VkDeviceSize, uint32_t> open_chunks_;  ///< By the size of their records.
  std::vector<CountedItem> work_;
};

}  // namespace wr::layer
