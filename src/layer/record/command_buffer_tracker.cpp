#include "layer/record/command_buffer_tracker.hpp"

#include "layer/base/chain.hpp"

namespace wr::layer {
namespace {

using trace::PipelineKind;
using trace::WorkKind;

thread_local CommandBufferTracker* tracker_at_work = nullptr;

}  // namespace

CommandBufferTracker::CommandBufferTracker(DeviceState& device, VkCommandBuffer handle, uint32_t family,
                                           bool is_protected, bool secondary)
    : asks_for_pipelines_(device.capture.matcher.asks_for_pipelines()),
      has_patterns_(asks_for_pipelines_ || device.capture.matcher.asks_for_scopes()),
      validates_(device.capture.settings.validates()),
      context_{{},
               device,
               handle,
               family,
               is_protected,
               secondary,
               device.capture.settings.timing == trace::TimingMode::batch},
      matcher_(device.capture.matcher),
      path_(matcher_) {}

CommandBufferTracker* CommandBufferTracker::at_work() { return tracker_at_work; }

Unavailable CommandBufferTracker::why_no_stamps() const {
  const CaptureState& capture = device().capture;
  const Driver& driver = device().driver;
  if (context_.is_protected) return Unavailable::protected_work;
  if (const Unavailable why = driver.cannot_time(context_.family); why != Unavailable::none) return why;
  if (recording_->one_time && !capture.window.instruments(recording_->begun_in_frame)) {
    // The timestamps of a whole submission are added as it is submitted, in a frame that may be sampled after all.
    const bool may_be_timed_later =
        capture.settings.timing == trace::TimingMode::submit && capture.window.may_record(recording_->begun_in_frame);
    if (!may_be_timed_later) return Unavailable::sampled_out;
  }
  if (capture.settings.timing == trace::TimingMode::submit) return Unavailable::shared_interval;
  if (device().short_of_commands) return Unavailable::allocation_failed;
  // It might run twice with no place for a reset between: within one primary, or on two queues at once.
  // The host, which resets a transfer queue's queries, has no such place either.
  const QueueFamily& family = driver.families[context_.family];
  const bool may_collide =
      recording_->simultaneous && (context_.is_secondary || family.queues > 1 || !family.runs_queries());
  return may_collide ? Unavailable::simultaneous_use : Unavailable::none;
}

void CommandBufferTracker::begin(const VkCommandBufferBeginInfo& info) {
  reset();
  recording_ = spare_ ? std::move(spare_) : std::make_shared<Recording>(device().capture.budget);
  context_.recording = recording_.get();
  log().restart(last_log_bytes_);
  recording_->begun_in_frame = device().capture.frames.frame();
  recording_->one_time = (info.flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
  recording_->simultaneous = (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  context_.no_stamps = why_no_stamps();
  if (context_.no_stamps == Unavailable::sampled_out) log().drop_details(Unavailable::sampled_out);

  for (const auto& instrument : device().instruments) {
    if (auto measurement = instrument->begin(context_)) recording_->measurements.push_back(std::move(measurement));
  }
  recording_->has_measurements = !recording_->measurements.empty();
  // A secondary's memory is in use for as long as a primary that ran it is read back.
  if (recording_->has_measurements && !context_.is_secondary) {
    gpu_use_ = {recording_.get(), [kept = recording_](const Recording*) {
                  for (const auto& measurement : kept->measurements) measurement->leave_gpu();
                }};
  }
  is_open_ = true;
  // A primary's inheritance info may be garbage.
  if (context_.is_secondary && info.pInheritanceInfo != nullptr) {
    inherit(*info.pInheritanceInfo, (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0);
  }
}

void CommandBufferTracker::inherit(const VkCommandBufferInheritanceInfo& info, bool continues_pass) {
  context_.program_statistics = info.pipelineStatistics != 0;
  if (const auto* conditions = find_in_chain<VkCommandBufferInheritanceConditionalRenderingInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT)) {
    context_.conditional = conditions->conditionalRenderingEnable != VK_FALSE;
  }
  if (!continues_pass) return;
  uint32_t view_mask = 0;
  if (const Subpass* subpass = device().objects.subpass(info.renderPass, info.subpass)) {
    view_mask = subpass->view_mask;
  } else if (const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
                 info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO)) {
    view_mask = rendering->viewMask;
  }
  enter_subpass(view_mask, false);
  pass_scope_ = GeneratedScope{};
}

void CommandBufferTracker::close() {
  if (!std::exchange(is_open_, false)) return;
  for (const auto& layout : recording_->layouts) --layout->open_recordings();
}

void CommandBufferTracker::end() {
  close();
  for (size_t at = 0; is_labelled_ && at < path_.entries().size(); ++at)
    recording_->open_labels.emplace_back(path_.name(at));
  last_log_bytes_ = log().size();
  context_.last_stamps = recording_->stamps;
  context_.last_work = recording_->own_work;
}

void CommandBufferTracker::reset() {
  constexpr size_t kLargestSpareLog = size_t{64} << 10;
  if (!recording_) return;
  close();
  gpu_use_.reset();
  if (!recording_->layouts.empty()) layouts_ = {};
  // Making the copy orders this thread after the last use by any other.
  if (std::shared_ptr(recording_).use_count() == 2 && log().capacity() <= kLargestSpareLog &&
      device().capture.budget.allows(Need::spare_memory)) {
    recording_->clear();
    spare_ = std::move(recording_);
  }
  recording_.reset();
  static_cast<CommandPosition&>(context_) = {};
  acted_ = is_labelled_ = pass_suspends_ = false;
  path_.clear();
  generated_counts_ = {};
  run_ = {};
  pass_scope_.reset();
  if (!asks_for_pipelines_) return;
  bound_matches_ = {};
  shaders_ = {};
}

const PipelineLayout* CommandBufferTracker::keep_layout(VkPipelineLayout handle) {
  std::shared_ptr<const PipelineLayout> layout = device().objects.layout(handle);
  if (!layout) {
    log().drop_details(handle == VK_NULL_HANDLE ? Unavailable::untracked : Unavailable::budget);
    return nullptr;
  }
  const PipelineLayout* const kept = layout.get();
  auto& all = recording_->layouts;
  constexpr size_t kMostSearched = 64;
  if (all.size() > kMostSearched) recording_->charge.add(2 * sizeof layout);
  if (all.size() > kMostSearched || std::ranges::find(all, layout) == all.end())
    ++all.emplace_back(std::move(layout))->open_recordings();
  layouts_[HandleHash{}(handle_bits(handle)) % layouts_.size()] = {handle, kept};
  return kept;
}

void CommandBufferTracker::forget_matches(PipelineKind point) {
  bound_matches_[static_cast<size_t>(point)].reset();
  if (point == PipelineKind::graphics) shaders_ = {};
}

void CommandBufferTracker::bind_shader(uint32_t stage, VkShaderEXT shader) {
  const bool compute = stage == VK_SHADER_STAGE_COMPUTE_BIT;
  const auto point = static_cast<size_t>(compute ? PipelineKind::compute : PipelineKind::graphics);
  context_.bound[point] = compute ? handle_bits(shader) : 0;
  context_.compute_is_shader_object |= compute;
  bound_matches_[point].reset();
  if (!compute) shaders_[stage_slot(stage)] = shader;
  log().add(op::BindShader{handle_bits(shader), stage});
  compute ? tell(&Measurement::on_bind_compute_shader) : tell(&Measurement::on_bind_graphics_shader, stage, shader);
}

Matches CommandBufferTracker::pipeline_matches(WorkKind kind) {
  if (!runs_shaders(kind) || !asks_for_pipelines_) return {};
  std::optional<Matches>& matches = bound_matches_[static_cast<size_t>(point_of(kind))];
  if (matches) return *matches;
  if (const PipelineObject* pipeline = context_.pipeline(point_of(kind))) return matches.emplace(pipeline->matches());
  std::vector<trace::Pipeline> shaders;
  for (VkShaderEXT handle : shaders_) {
    const PipelineObject* shader = kind == WorkKind::draw ? device().objects.shaders.find(handle) : nullptr;
    if (shader != nullptr) shaders.push_back(shader->named());
  }
  return matches.emplace(shaders.empty() ? Matches{} : matcher_.pipeline(combine_shaders(shaders)));
}

ObjectId CommandBufferTracker::pipeline_at_work() const {
  const PipelineObject* pipeline = runs_shaders(work_.kind) ? context_.pipeline(point_of(work_.kind)) : nullptr;
  return pipeline != nullptr ? pipeline->id : 0;
}

void CommandBufferTracker::add_signal(const HostSignal& signal) {
  // Events that only order work on the GPU can be many, and a program that waits for one waits for a late one.
  constexpr size_t kMostSignals = 16;
  std::vector<HostSignal>& signals = recording_->signals;
  if (const auto found = std::ranges::find(signals, signal.object, &HostSignal::object); found != signals.end()) {
    *found = {signal.object, std::min(found->first, signal.first), std::max(found->last, signal.last)};
    return;
  }
  if (signals.size() == kMostSignals) signals.erase(signals.begin());
  signals.push_back(signal);
}

void CommandBufferTracker::open_frame_scope() {
  recording_->frame_marks.mark();
  log().add(op::FrameScope{});
}

void CommandBufferTracker::open_label(const char* name) {
  const std::string_view text = name_text(name);
  if (path_.push(text)) open_frame_scope();
  is_labelled_ = true;
  run_ = {};
  std::byte* room = log().add(Need::work_list, op::OpenLabel{static_cast<uint32_t>(text.size())}, text.size());
  if (room != nullptr) text.copy(reinterpret_cast<char*>(room), text.size());
}

void CommandBufferTracker::close_label() {
  if (!path_.pop()) ++recording_->unmatched_label_ends;
  is_labelled_ = !path_.entries().empty();
  run_ = {};
  log().add(op::CloseLabel{});
}

GeneratedScope CommandBufferTracker::next_generated_scope(GeneratedScope::Kind kind) {
  const GeneratedScope scope{kind, generated_counts_[static_cast<size_t>(kind)]++};
  if (matcher_.has_frame_scope() && matcher_.starts_frame(scope.name(), scope.name())) open_frame_scope();
  return scope;
}

GeneratedScope CommandBufferTracker::generated_scope(WorkKind kind) {
  using Kind = GeneratedScope::Kind;
  if (is_labelled_) return {};
  if (kind == WorkKind::pass || context_.inside_pass) {
    run_ = {};
    return pass_scope_ ? *pass_scope_ : pass_scope_.emplace(next_generated_scope(Kind::pass));
  }
  const Kind of = kind == WorkKind::dispatch ? Kind::compute : kind == WorkKind::trace ? Kind::trace : Kind::transfer;
  return run_.kind == of ? run_ : run_ = next_generated_scope(of);
}

void CommandBufferTracker::log_launch_details(const WorkCommand& work) {
  if (work.base != std::array<uint32_t, 3>{}) log().add_detail(op::Base{work.base});
  if (const IndirectArguments* arguments = work.indirect) {
    log().add_detail(op::Indirect{
        {device().objects.resources.of(arguments->buffer), arguments->offset, arguments->launches, arguments->stride}});
  }
}

void CommandBufferTracker::begin_work(const char* command, const WorkCommand& work) {
  Recording& recording = *context_.recording;
  acted_ = true;
  const GeneratedScope generated = generated_scope(work.kind);
  if (has_patterns_) {
    item_.matches = path_.matches(generated) | (work.own_pipeline ? Matches{} : pipeline_matches(work.kind));
    item_.selected = matcher_.selects(item_.matches);
  }
  if (log().keeps(Need::details)) log_launch_details(work);
  if (!recording.measurements.empty()) {
    item_.command = work;
    item_.index = recording.own_work;
    for (const auto& measurement : recording.measurements) measurement->before_work(context_, item_);
  }

  const Unavailable obstacle = context_.obstacle(item_.selected);
  recording.has_unselected_work |= obstacle == Unavailable::not_selected;
  recording.wants_enclosing |= needs_enclosing(obstacle);
  recording.has_timed_work |= is_meant_to_be_timed(obstacle);

  // Field by field, since copying a whole that was just put together stalls the processor.
  work_.command = command;
  work_.size = work.size;
  work_.generated = generated;
  work_.kind = work.kind;
  work_.launch = work.launch;
  work_.unstamped = obstacle;
  work_.indirect = work.indirect != nullptr;
  work_.conditional =
      context_.conditional && (work.kind == WorkKind::dispatch || work.kind == WorkKind::draw || work.obeys_conditions);
  work_.own_pipeline = work.own_pipeline;
  if (validates_) tracker_at_work = this;
}

void CommandBufferTracker::end_work() {
  Recording& recording = *context_.recording;
  if (validates_) tracker_at_work = nullptr;
  const auto kind = static_cast<size_t>(work_.kind);
  ++recording.own_work;
  ++recording.work[kind];
  recording.frame_marks.shaders_after |= runs_shaders(work_.kind);
  if (!log().add(work_)) ++log().unlisted[kind];
  context_.stamped = false;
  item_.obstacle = work_.unstamped;
  for (size_t at = recording.measurements.size(); at > 0; --at)
    recording.measurements[at - 1]->after_work(context_, item_);
}

void CommandBufferTracker::before_secondaries(std::span<const std::shared_ptr<Recording>> secondaries) {
  const bool here_selected = matcher_.asks_for_scopes() && path_.matches({}).selectors != 0;
  std::optional<bool> starts_resumed;
  bool enclose = false;
  for (const auto& secondary : secondaries) {
    if (!starts_resumed && (total_of(secondary->work) > 0 || secondary->leaves_suspended))
      starts_resumed = secondary->starts_resumed;
    // A secondary can't know the labels around it, so it may have left out work that they select.
    enclose |= secondary->wants_enclosing || (here_selected && secondary->has_unselected_work);
  }
  if (starts_resumed.value_or(false)) {
    resume_pass();
    context_.suspended = true;  // Nothing may come between the parts of a pass.
  }
  encloses_secondaries_ = enclose && !context_.shares_intervals;
  tell(&Measurement::before_secondaries, encloses_secondaries_);
}

void CommandBufferTracker::add_secondary(const std::shared_ptr<Recording>& secondary) {
  Recording& own = *recording_;
  own.secondaries.push_back(secondary);
  own.charge.add(sizeof secondary);
  add_to(own.work, secondary->work);
  if (!log().add(op::Execute{context_.inside_pass ? generated_scope(WorkKind::pass) : GeneratedScope{}}))
    add_to(log().unlisted, secondary->work);

  own.frame_marks.append(secondary->frame_marks);
  own.has_graphics_inputs |= secondary->has_graphics_inputs;
  own.damaged |= secondary->damaged;
  own.has_measurements |= secondary->has_measurements;
  own.has_reusable_secondary |=
      secondary->has_measurements && (!secondary->one_time || secondary->has_reusable_secondary);
  own.has_timed_work |= secondary->has_timed_work;
  own.has_unselected_work |= secondary->has_unselected_work;
  for (const HostSignal& signal : secondary->signals) add_signal(signal);
  for (uint32_t i = 0; i < secondary->unmatched_label_ends; ++i) own.unmatched_label_ends += path_.pop() ? 0 : 1;
  for (const std::string& name : secondary->open_labels) path_.push(name);
  is_labelled_ = !path_.entries().empty();

  if (secondary->leaves_suspended) own.leaves_suspended = context_.suspended = *secondary->leaves_suspended;
  if (total_of(secondary->work) == 0 && !secondary->leaves_suspended) return;
  acted_ = true;
  context_.stamped = false;
  tell(&Measurement::on_secondary, *secondary);
}

void CommandBufferTracker::after_secondaries(std::span<const std::shared_ptr<Recording>> secondaries) {
  for (const auto& secondary : secondaries) add_secondary(secondary);
  tell(&Measurement::after_secondaries);
  // Inside a pass, the timestamps of its own begin and end enclose them.
  if (encloses_secondaries_ && !context_.stamped)
    recording_->wants_enclosing |= !context_.inside_pass || needs_enclosing(context_.no_stamps);
  context_.bound = {};
  bound_matches_ = {};
  shaders_ = {};
  run_ = {};
}

}  // namespace wr::layer
