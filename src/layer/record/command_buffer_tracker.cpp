#include "layer/record/command_buffer_tracker.hpp"

#include <algorithm>

#include "layer/base/chain.hpp"
#include "layer/hooks/device.hpp"

namespace wr::layer {
namespace {

using trace::PipelineKind;
using trace::WorkKind;

thread_local CommandBufferTracker* recorder_at_work = nullptr;

constexpr VkRenderingFlags kRenderingContentsInline = 0x10;  // From VK_KHR_maintenance7.

std::array<uint32_t, 4> words_of(const VkRect2D& area) { return std::bit_cast<std::array<uint32_t, 4>>(area); }

}  // namespace

CommandBufferTracker::CommandBufferTracker(Device& device, VkCommandBuffer handle, uint32_t family, bool is_protected,
                                           bool secondary)
    : device_(device),
      settings_(device.profiler.settings),
      matcher_(device.profiler.matcher),
      handle_(handle),
      family_(family),
      is_protected_(is_protected),
      secondary_(secondary),
      dumper_(device, handle),
      tags_(device.driver, handle, device.driver.sync_validation),
      path_(matcher_) {}

CommandBufferTracker* CommandBufferTracker::at_work() { return recorder_at_work; }

Unavailable CommandBufferTracker::why_no_stamps() const {
  if (is_protected_) return Unavailable::protected_work;
  if (const Unavailable why = device_.driver.cannot_time(family_); why != Unavailable::none) return why;
  if (settings_.timing == trace::TimingMode::submit) return Unavailable::shared_interval;
  if (recording_->one_time && !device_.profiler.instruments_now()) return Unavailable::sampled_out;
  if (device_.short_of_commands) return Unavailable::allocation_failed;
  // It might run twice with no place for a reset between: within one primary, or on two queues at once.
  const bool may_collide = recording_->simultaneous && (secondary_ || device_.driver.families[family_].queues > 1);
  return may_collide ? Unavailable::simultaneous_use : Unavailable::none;
}

void CommandBufferTracker::begin(const VkCommandBufferBeginInfo& info) {
  reset();
  recording_ = std::make_shared<Recording>(device_.query_pools, device_.profiler.budget, last_sizes_, last_stamps_);
  recording_->begun_in_frame = device_.profiler.journal.frame();
  recording_->one_time = (info.flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
  recording_->simultaneous = (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  const Unavailable no_stamps = why_no_stamps();
  stamper_.emplace(device_.driver, handle_, *recording_, settings_, no_stamps);
  if (no_stamps == Unavailable::sampled_out) log().drop_details(no_stamps);
  const bool markable =
      !is_protected_ && !recording_->simultaneous && device_.driver.cannot_time(family_) == Unavailable::none;
  if (device_.driver.buffer_markers && markable) recording_->breadcrumb = device_.host_memory->take(sizeof(uint64_t));
  // A primary's inheritance info may be garbage.
  if (secondary_ && info.pInheritanceInfo != nullptr) {
    inherit(*info.pInheritanceInfo, (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0);
  }
}

void CommandBufferTracker::inherit(const VkCommandBufferInheritanceInfo& info, bool continues_pass) {
  program_statistics_ = info.pipelineStatistics != 0;
  if (!continues_pass) return;
  uint32_t view_mask = 0;
  if (const Subpass* subpass = device_.objects.subpass(info.renderPass, info.subpass)) {
    view_mask = subpass->view_mask;
  } else if (const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
                 info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO)) {
    view_mask = rendering->viewMask;
  }
  stamper_->enter_subpass(view_mask, false);
  pass_scope_ = GeneratedScope{};
}

void CommandBufferTracker::end() {
  for (size_t at = 0; at < path_.entries().size(); ++at) recording_->open_labels.emplace_back(path_.name(at));
  log().check_budget();
  last_sizes_ = log().sizes();
  last_stamps_ = recording_->stamps();
  stamper_.reset();
}

void CommandBufferTracker::reset() {
  stamper_.reset();
  recording_.reset();
  path_.clear();
  tags_.reset();
  generated_counts_ = {};
  run_ = {};
  pass_scope_.reset();
  bound_ = {};
  shaders_ = {};
  shaders_changed_ = pass_suspends_ = conditional_ = program_statistics_ = false;
  breadcrumbs_ = 0;
}

CommandLog* CommandBufferTracker::details() {
  log().check_budget();
  return log().keeps(Need::details) ? &log() : nullptr;
}

const PipelineLayout* CommandBufferTracker::begin_binding(op::BindPoints points, VkPipelineLayout handle) {
  recording_->has_graphics_inputs |= (points & op::bit(PipelineKind::graphics)) != 0;
  if (details() == nullptr) return nullptr;
  const PipelineLayout* layout = device_.objects.layout(handle);
  if (layout == nullptr) log().drop_details(handle == VK_NULL_HANDLE ? Unavailable::untracked : Unavailable::budget);
  return layout;
}

void CommandBufferTracker::bind_pipeline(PipelineKind point, const PipelineObject* pipeline) {
  Bound& bound = bound_[static_cast<size_t>(point)];
  bound = pipeline == nullptr ? Bound{kUntracked} : Bound{pipeline->id, pipeline->info->layout, pipeline->matches()};
  if (point == PipelineKind::graphics) {
    shaders_ = {};
    shaders_changed_ = false;
  }
  log().check_budget();
  log().add(op::BindPipeline{point, bound.pipeline});
}

void CommandBufferTracker::bind_shader(uint32_t stage, const PipelineObject* shader, bool is_null) {
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) return bind_pipeline(PipelineKind::compute, shader);
  shaders_[stage_slot(stage)] = shader;
  shaders_changed_ = true;
  bound_[static_cast<size_t>(PipelineKind::graphics)] = {};
  log().check_budget();
  log().add(op::BindShader{stage, shader != nullptr ? shader->id : is_null ? 0 : kUntracked});
}

Matches CommandBufferTracker::pipeline_matches(WorkKind kind) {
  if (!runs_shaders(kind) || !matcher_.asks_for_pipelines()) return {};
  Bound& bound = bound_[static_cast<size_t>(point_of(kind))];
  if (kind == WorkKind::draw && std::exchange(shaders_changed_, false)) {
    std::vector<trace::Pipeline> shaders;
    for (const PipelineObject* shader : shaders_) {
      if (shader != nullptr) shaders.push_back(shader->named());
    }
    bound.matches = matcher_.pipeline(combine_shaders(shaders));
  }
  return bound.matches;
}

ObjectId CommandBufferTracker::pipeline_at_work() const {
  return runs_shaders(work_.kind) ? bound_[static_cast<size_t>(point_of(work_.kind))].pipeline : 0;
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
  recording_->frame_marks.push_back(std::exchange(recording_->shaders_after_marks, false));
  log().add(op::FrameScope{});
}

void CommandBufferTracker::open_label(const char* name) {
  const std::string_view text = name_text(name);
  log().check_budget();
  if (path_.push(text)) open_frame_scope();
  run_ = {};
  log().add(op::OpenLabel{log().add_text(text)});
}

void CommandBufferTracker::close_label() {
  if (!path_.pop()) ++recording_->unmatched_label_ends;
  run_ = {};
  log().add(op::CloseLabel{});
}

GeneratedScope CommandBufferTracker::generated_scope(WorkKind kind) {
  using Kind = GeneratedScope::Kind;
  const auto next = [this](Kind of) {
    const GeneratedScope scope{of, generated_counts_[static_cast<size_t>(of)]++};
    if (matcher_.has_frame_scope() && matcher_.starts_frame(scope.name(), scope.name())) open_frame_scope();
    return scope;
  };
  if (!path_.entries().empty()) return {};
  if (kind == WorkKind::pass || stamper_->inside_pass()) {
    run_ = {};
    return pass_scope_ ? *pass_scope_ : pass_scope_.emplace(next(Kind::pass));
  }
  const Kind of = kind == WorkKind::dispatch ? Kind::compute : kind == WorkKind::trace ? Kind::trace : Kind::transfer;
  return run_.kind == of ? run_ : run_ = next(of);
}

void CommandBufferTracker::begin_work(const char* command, const WorkCommand& work) {
  log().check_budget();
  const GeneratedScope generated = generated_scope(work.kind);
  const Matches matches = path_.matches(generated) | (work.own_pipeline ? Matches{} : pipeline_matches(work.kind));
  const bool selected = matcher_.selects(matches);

  if (work.indirect != nullptr) {
    add_indirect(device_, *work.indirect, stamper_->obstacle(selected), *recording_);
    copy_arguments();
  }
  if (matches.dumps != 0 && work.kind == WorkKind::dispatch && stamper_->obstacle(true) == Unavailable::none) {
    if (dumper_.before(matches.dumps, bound_[0].layout, *recording_)) stamper_->interrupt();
  }
  const Unavailable obstacle = stamper_->before(work.kind, selected);
  if (settings_.statistics && runs_shaders(work.kind)) begin_statistics(work, obstacle);
  if (work.base != std::array<uint32_t, 3>{} && log().keeps(Need::details)) log().add(op::Base{work.base});
  // Field by field, since copying a whole that was just put together stalls the processor.
  work_.command = command;
  work_.size = work.size;
  work_.generated = generated;
  work_.kind = work.kind;
  work_.launch = work.launch;
  work_.unstamped = obstacle;
  work_.indirect = work.indirect != nullptr;
  work_.conditional = conditional_ && runs_shaders(work.kind);
  work_.own_pipeline = work.own_pipeline;
  if (!settings_.validates()) return;
  tags_.open(work.kind, log());
  recorder_at_work = this;
}

bool CommandBufferTracker::query_would_crash() const {
  // A secondary can't know what its primary has set.
  return device_.driver.queries_need_graphics_pipeline && (recording_->has_graphics_inputs || secondary_) &&
         bound_[static_cast<size_t>(PipelineKind::graphics)].pipeline == 0;
}

void CommandBufferTracker::begin_statistics(const WorkCommand& work, Unavailable obstacle) {
  const bool graphics = work.kind == WorkKind::draw;
  // These counters say nothing of rays, and Vulkan forbids them around mesh draws.
  const bool countable =
      work.kind != WorkKind::trace && !work.own_pipeline && (!graphics || work.launch != trace::Launch::groups);
  Queries& queries = recording_->queries_of(graphics ? QueryKind::graphics_statistics : QueryKind::compute_statistics);
  op::Statistics counted{obstacle, graphics, queries.results(), stamper_->views()};
  if (obstacle == Unavailable::none && (!device_.driver.pipeline_statistics || !countable))
    counted.missing = Unavailable::unsupported;
  if (counted.missing == Unavailable::none && program_statistics_) counted.missing = Unavailable::program_query_active;
  if (counted.missing == Unavailable::none && query_would_crash()) counted.missing = Unavailable::unsupported;
  if (counted.missing == Unavailable::none) {
    const Measured<QueryRange> query = queries.next(counted.views);
    if (const auto* why = std::get_if<Unavailable>(&query)) {
      counted.missing = *why;
    } else {
      statistics_query_ = std::get<QueryRange>(query);
      device_.driver.CmdBeginQuery(handle_, statistics_query_->pool, statistics_query_->first, 0);
      ++recording_->statistics_queries;
    }
  }
  log().add(counted);
}

void CommandBufferTracker::end_work() {
  if (settings_.validates()) {
    recorder_at_work = nullptr;
    tags_.close();
  }
  if (const auto query = std::exchange(statistics_query_, std::nullopt))
    device_.driver.CmdEndQuery(handle_, query->pool, query->first);
  const auto kind = static_cast<size_t>(work_.kind);
  ++recording_->work[kind];
  recording_->shaders_after_marks |= runs_shaders(work_.kind);
  if (!log().keeps(Need::work_list)) ++log().unlisted[kind];
  log().add(work_);
  stamper_->after(work_.kind, work_.unstamped);

  if (recording_->breadcrumb) {
    ++breadcrumbs_;
    const Slice& crumb = *recording_->breadcrumb;
    if (stamper_->can_record()) {
      device_.driver.CmdWriteBufferMarkerAMD(handle_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, crumb.buffer, crumb.offset,
                                             breadcrumbs_);
    }
  }
  if (dumper_.after(*recording_)) stamper_->interrupt();
  copy_arguments();
}

void CommandBufferTracker::copy_arguments() {
  // Nothing may be copied inside a pass, and nothing there can change what its draws read.
  if (recording_->arguments_waiting.empty() || stamper_->inside_pass() || !stamper_->can_record()) return;
  copy_waiting_arguments(device_.driver, handle_, *recording_);
  stamper_->interrupt();
}

const std::shared_ptr<Recording>* CommandBufferTracker::recording_of(VkCommandBuffer secondary) const {
  const CommandBufferTracker* tracker = device_.trackers.find(secondary);
  return tracker != nullptr && tracker->recording_ ? &tracker->recording_ : nullptr;
}

void CommandBufferTracker::before_secondaries(std::span<const VkCommandBuffer> secondaries) {
  log().check_budget();
  const bool here_selected = matcher_.asks_for_scopes() && path_.matches({}).selectors != 0;
  std::optional<bool> starts_resumed;
  bool enclose = false;
  for (VkCommandBuffer handle : secondaries) {
    const std::shared_ptr<Recording>* secondary = recording_of(handle);
    if (secondary == nullptr) continue;
    if (!starts_resumed && (total_of((*secondary)->work) > 0 || (*secondary)->leaves_suspended))
      starts_resumed = (*secondary)->starts_resumed;
    // A secondary can't know the labels around it, so it may have left out work that they select.
    enclose |= (*secondary)->wants_enclosing || (here_selected && (*secondary)->has_unselected_work);
  }
  stamper_->before_secondaries(starts_resumed.value_or(false), enclose);
}

void CommandBufferTracker::take_in(const std::shared_ptr<Recording>& secondary) {
  Recording& own = *recording_;
  own.secondaries.push_back(secondary);
  own.charge.add(sizeof secondary);
  add_to(own.work, secondary->work);
  if (!log().keeps(Need::work_list)) add_to(log().unlisted, secondary->work);
  log().add(op::Execute{stamper_->inside_pass() ? generated_scope(WorkKind::pass) : GeneratedScope{}});
  for (const bool shaders_before : secondary->frame_marks) {
    own.frame_marks.push_back(std::exchange(own.shaders_after_marks, false) || shaders_before);
  }
  own.shaders_after_marks |= secondary->shaders_after_marks;
  own.has_graphics_inputs |= secondary->has_graphics_inputs;
  for (const HostSignal& signal : secondary->signals) add_signal(signal);
  for (uint32_t i = 0; i < secondary->unmatched_label_ends; ++i) own.unmatched_label_ends += path_.pop() ? 0 : 1;
  for (const std::string& name : secondary->open_labels) path_.push(name);
  own.arguments_waiting.insert(own.arguments_waiting.end(), secondary->arguments_waiting.begin(),
                               secondary->arguments_waiting.end());
  stamper_->take_in(*secondary);
}

void CommandBufferTracker::after_secondaries(std::span<const VkCommandBuffer> secondaries) {
  for (VkCommandBuffer handle : secondaries) {
    if (const std::shared_ptr<Recording>* secondary = recording_of(handle)) take_in(*secondary);
  }
  stamper_->after_secondaries();
  bound_ = {};
  shaders_ = {};
  run_ = {};
}

void CommandBufferTracker::begin_pass(const VkRenderPassBeginInfo& info, VkSubpassContents contents) {
  pass_ = device_.objects.render_passes.find(info.renderPass);
  subpass_ = 0;
  pass_area_ = info.renderArea;
  pass_suspends_ = false;
  pass_views_.clear();
  if (const Framebuffer* framebuffer = device_.objects.framebuffers.find(info.framebuffer))
    pass_views_ = framebuffer->views;
  if (const auto* given = find_in_chain<VkRenderPassAttachmentBeginInfo>(
          info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO)) {
    for (VkImageView view : array_of(given->pAttachments, given->attachmentCount))
      pass_views_.push_back(device_.objects.resources.of(view));
  }
  enter_subpass(contents);
}

void CommandBufferTracker::next_subpass(VkSubpassContents contents) {
  ++subpass_;
  enter_subpass(contents);
}

void CommandBufferTracker::enter_subpass(VkSubpassContents contents) {
  const Subpass* subpass = pass_ == nullptr ? nullptr : pass_->subpass(subpass_);
  // With no record of the pass its views are unknown, so it must get no stamps.
  stamper_->enter_subpass(subpass == nullptr ? 0 : subpass->view_mask,
                          subpass == nullptr || contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
  if (subpass == nullptr) return log().drop_details(Unavailable::untracked);
  if (!log().keeps(Need::details)) return;
  const Span attachments{static_cast<uint32_t>(log().attachments.size()),
                         static_cast<uint32_t>(subpass->attachments.size())};
  for (trace::Attachment attachment : subpass->attachments) {
    attachment.view = attachment.view < pass_views_.size() ? pass_views_[attachment.view] : kUntracked;
    log().attachments.push_back(attachment);
  }
  log().add(
      op::EnterPass{words_of(pass_area_), attachments, subpass->view_mask, static_cast<uint16_t>(subpass_), false});
}

void CommandBufferTracker::begin_pass(const VkRenderingInfo& info) {
  pass_suspends_ = (info.flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  const VkRenderingFlags contents =
      info.flags & (VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | kRenderingContentsInline);
  stamper_->enter_subpass(info.viewMask, contents == VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
  if (!log().keeps(Need::details)) return;
  const auto first = static_cast<uint32_t>(log().attachments.size());
  add_attachments(info, device_.objects.resources, log().attachments);
  const Span attachments{first, static_cast<uint32_t>(log().attachments.size()) - first};
  log().add(op::EnterPass{words_of(info.renderArea), attachments, info.viewMask, 0, true});
}

void CommandBufferTracker::end_pass() {
  stamper_->leave_pass(pass_suspends_);
  if (!pass_suspends_) pass_scope_.reset();
}

}  // namespace wr::layer
