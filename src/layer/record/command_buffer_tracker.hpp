#pragma once

// Follows one of the program's command buffers: it logs each command, and calls the measurements around it.
// It takes no lock, since Vulkan makes the caller own a command buffer. It owns the current Recording.

#include "layer/control/host_calls.hpp"
#include "layer/record/command_context.hpp"

namespace wr::layer {

class CommandBufferTracker {
 public:
  CommandBufferTracker(DeviceState& device, VkCommandBuffer handle, uint32_t family, bool is_protected, bool secondary);
  ~CommandBufferTracker() { close(); }

  /// The one that this thread is recording work into, while validation is on.
  static CommandBufferTracker* at_work();

  void begin(const VkCommandBufferBeginInfo& info);
  void end();
  void reset();
  void mark_damaged() {
    recording_->damaged = true;
    tell(&Measurement::on_failure);
  }

  bool is_open() const { return is_open_; }
  /// Null until it is begun, and after a reset.
  const std::shared_ptr<Recording>& recording() const { return recording_; }
  /// The recording, for as long as the GPU may use what it owns. The last copy tells its measurements to leave the GPU.
  std::shared_ptr<const Recording> gpu_use() const { return gpu_use_ ? gpu_use_ : recording_; }
  DeviceState& device() const { return context_.device; }
  CommandLog& log() const { return context_.recording->log; }

  /// Starts a command that gives these points inputs. Null if details are not kept, as when the layout is unknown.
  const PipelineLayout* begin_binding(op::BindPoints points, VkPipelineLayout handle) {
    context_.recording->has_graphics_inputs |= (points & op::bit(trace::PipelineKind::graphics)) != 0;
    if (!log().keeps(Need::details)) return nullptr;
    const KnownLayout& known = layouts_[HandleHash{}(handle_bits(handle)) % layouts_.size()];
    return known.handle == handle && handle != VK_NULL_HANDLE ? known.layout : keep_layout(handle);
  }
  ObjectId pipeline_at_work() const;
  /// From its begin to its end.
  TimedCall& host_span() { return host_span_; }
  const ScopePath& path() const { return path_; }

  /// A handle of kUntracked says that the layer can't follow what is bound.
  void bind_pipeline(trace::PipelineKind point, uint64_t pipeline) {
    context_.bound[static_cast<size_t>(point)] = pipeline;
    if (point == trace::PipelineKind::compute) context_.compute_is_shader_object = false;
    if (asks_for_pipelines_) forget_matches(point);
    log().add(op::BindPipeline{pipeline, point});
  }
  /// Returns what the driver is to bind.
  VkPipeline choose_compute_pipeline(VkPipeline pipeline) {
    for (const auto& measurement : context_.recording->measurements)
      pipeline = measurement->on_bind_compute(context_, pipeline);
    return pipeline;
  }
  bool is_measured() const { return !context_.recording->measurements.empty(); }
  template <class Method, class... Args>
  void tell(Method method, const Args&... args) {
    for (const auto& measurement : context_.recording->measurements) (*measurement.*method)(context_, args...);
  }
  void bind_shader(uint32_t stage, VkShaderEXT shader);
  void open_label(const char* name);
  void close_label();

  void begin_work(const char* command, const WorkCommand& work);
  void end_work();
  void barrier(VkPipelineStageFlags2 waits_for) {
    acted_ = true;
    tell(&Measurement::on_barrier, waits_for);
  }

  void before_secondaries(std::span<const std::shared_ptr<Recording>> secondaries);
  void after_secondaries(std::span<const std::shared_ptr<Recording>> secondaries);

  /// These come between begin_work and end_work, except for a pass that is resumed or suspended.
  void begin_pass(const VkRenderPassBeginInfo& info, VkSubpassContents contents);
  void begin_pass(const VkRenderingInfo& info);
  void next_subpass(VkSubpassContents contents);
  void end_pass();
  void resume_pass();
  bool pass_suspends() const { return pass_suspends_; }
  bool inside_pass() const { return context_.inside_pass; }

  void add_signal(const HostSignal& signal);
  void set_conditional(bool conditional) { context_.conditional = conditional; }
  void set_program_statistics(bool active) { context_.program_statistics = active; }

 private:
  struct KnownLayout {
    VkPipelineLayout handle = VK_NULL_HANDLE;
    const PipelineLayout* layout = nullptr;
  };

  void close();
  Unavailable why_no_stamps() const;
  void inherit(const VkCommandBufferInheritanceInfo& info, bool continues_pass);
  const PipelineLayout* keep_layout(VkPipelineLayout handle);
  void open_frame_scope();
  GeneratedScope generated_scope(trace::WorkKind kind);
  GeneratedScope next_generated_scope(GeneratedScope::Kind kind);
  void forget_matches(trace::PipelineKind point);
  Matches pipeline_matches(trace::WorkKind kind);
  void log_launch_details(const WorkCommand& work);
  void enter_subpass(uint32_t view_mask, bool secondary_contents);
  void enter_classic_subpass(VkSubpassContents contents);
  void add_secondary(const std::shared_ptr<Recording>& secondary);

  // What every dispatch touches comes first, so that it spans few cache lines.
  bool is_open_ = false;
  const bool asks_for_pipelines_;
  const bool has_patterns_;
  const bool validates_;
  bool acted_ = false;
  bool is_labelled_ = false;
  GeneratedScope run_;
  CommandContext context_;
  op::Work work_{};
  WorkItem item_;
  /// KeptLayouts keeps these handles good while the command buffer is open.
  std::array<KnownLayout, 16> layouts_;

  const Matcher& matcher_;
  std::shared_ptr<Recording> recording_;
  std::shared_ptr<const Recording> gpu_use_;
  std::shared_ptr<Recording> spare_;  ///< The last one, emptied, if nothing else needed it.
  size_t last_log_bytes_ = 0;
  TimedCall host_span_;
  ScopePath path_;
  std::array<uint32_t, 5> generated_counts_{};
  std::optional<GeneratedScope> pass_scope_;
  std::array<std::optional<Matches>, 3> bound_matches_;
  GraphicsShaders<VkShaderEXT> shaders_{};
  bool encloses_secondaries_ = false;

  const RenderPass* pass_ = nullptr;
  uint32_t subpass_ = 0;
  std::vector<ObjectId> pass_views_;
  std::vector<trace::Attachment> attachments_;
  VkRect2D pass_area_{};
  bool pass_suspends_ = false;
};

}  // namespace wr::layer
