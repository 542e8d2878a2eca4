#pragma once

#include "layer/events/pipelines.hpp"
#include "layer/instruments/dump.hpp"
#include "layer/instruments/indirect.hpp"
#include "layer/instruments/timestamps.hpp"
#include "layer/instruments/validation.hpp"
#include "layer/record/render_pass.hpp"

namespace wr::layer {

/// A work command, as its hook describes it.
struct WorkCommand {
  trace::WorkKind kind = trace::WorkKind::transfer;
  trace::Launch launch = trace::Launch::none;
  std::array<uint32_t, 3> size{};
  std::array<uint32_t, 3> base{};
  const IndirectArguments* indirect = nullptr;
  bool own_pipeline = false;
};

/// Follows one of the program's command buffers. It takes no lock: Vulkan makes the caller own a command buffer.
class CommandBufferTracker {
 public:
  CommandBufferTracker(Device& device, VkCommandBuffer handle, uint32_t family, bool is_protected, bool secondary);

  /// The one that this thread is recording work into, while validation is on.
  static CommandBufferTracker* at_work();

  void begin(const VkCommandBufferBeginInfo& info);
  void end();
  void reset();
  void mark_damaged() { recording_->damaged = true; }
  bool is_open() const { return stamper_.has_value(); }
  const std::shared_ptr<Recording>& recording() const { return recording_; }

  Device& device() const { return device_; }
  /// Null once details are no longer kept.
  CommandLog* details();
  /// Starts a command that gives these points inputs. Null, and details are dropped, if the layout is unknown.
  const PipelineLayout* begin_binding(op::BindPoints points, VkPipelineLayout handle);
  ObjectId pipeline_at_work() const;
  const ScopePath& path() const { return path_; }

  void bind_pipeline(trace::PipelineKind point, const PipelineObject* pipeline);
  void bind_shader(uint32_t stage, const PipelineObject* shader, bool is_null);
  void open_label(const char* name);
  void close_label();

  void begin_work(const char* command, const WorkCommand& work);
  void end_work();
  void barrier(VkPipelineStageFlags2 waits_for) { stamper_->before_barrier(waits_for); }
  void before_secondaries(std::span<const VkCommandBuffer> secondaries);
  void after_secondaries(std::span<const VkCommandBuffer> secondaries);

  /// These come between begin_work and end_work, except for a pass that is resumed or suspended.
  void begin_pass(const VkRenderPassBeginInfo& info, VkSubpassContents contents);
  void begin_pass(const VkRenderingInfo& info);
  void next_subpass(VkSubpassContents contents);
  void end_pass();
  void resume_pass() { stamper_->resume_pass(); }
  bool pass_suspends() const { return pass_suspends_; }
  bool inside_pass() const { return stamper_->inside_pass(); }

  void add_signal(const HostSignal& signal);
  void set_conditional(bool conditional) { conditional_ = conditional; }
  void set_program_statistics(bool active) { program_statistics_ = active; }

 private:
  struct Bound {
    ObjectId pipeline = 0;
    const PipelineLayout* layout = nullptr;
    Matches matches;
  };

  CommandLog& log() { return recording_->log; }
  Unavailable why_no_stamps() const;
  void inherit(const VkCommandBufferInheritanceInfo& info, bool continues_pass);
  void open_frame_scope();
  GeneratedScope generated_scope(trace::WorkKind kind);
  Matches pipeline_matches(trace::WorkKind kind);
  void enter_subpass(VkSubpassContents contents);
  bool query_would_crash() const;
  void begin_statistics(const WorkCommand& work, Unavailable obstacle);
  void copy_arguments();
  void take_in(const std::shared_ptr<Recording>& secondary);
  const std::shared_ptr<Recording>* recording_of(VkCommandBuffer secondary) const;

  Device& device_;
  const trace::Settings& settings_;
  const Matcher& matcher_;
  VkCommandBuffer handle_;
  uint32_t family_;
  bool is_protected_;
  bool secondary_;

  std::shared_ptr<Recording> recording_;
  CommandLog::Sizes last_sizes_;
  uint32_t last_stamps_ = 0;
  std::optional<Stamper> stamper_;
  Dumper dumper_;
  WorkTags tags_;

  ScopePath path_;
  std::array<uint32_t, 5> generated_counts_{};
  GeneratedScope run_;
  std::optional<GeneratedScope> pass_scope_;

  std::array<Bound, 3> bound_;
  GraphicsShaders<const PipelineObject*> shaders_{};
  bool shaders_changed_ = false;

  const RenderPass* pass_ = nullptr;
  uint32_t subpass_ = 0;
  std::vector<ObjectId> pass_views_;
  VkRect2D pass_area_{};
  bool pass_suspends_ = false;
  bool conditional_ = false;
  bool program_statistics_ = false;

  op::Work work_{};
  std::optional<QueryRange> statistics_query_;
  uint32_t breadcrumbs_ = 0;
};

}  // namespace wr::layer
