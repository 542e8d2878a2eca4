#include "layer/worker/log_interpreter.hpp"

#include "layer/base/vulkan_compat.hpp"
#include "layer/worker/transfer_size.hpp"

#include <algorithm>

namespace wr::layer {

using trace::kNone;
using trace::PipelineKind;
using trace::WorkKind;

/// One execution of one log.
class LogInterpreter::Run {
 public:
  Run(LogInterpreter& interpreter, const Execution& primary, GeneratedScope inherited)
      : interpreter_(interpreter),
        tools_(interpreter.tools_),
        primary_(primary),
        execution_(interpreter.submission_.executions[interpreter.next_execution_++]),
        recording_(*execution_.recording),
        bound_(tools_.objects.resources, interpreter.submission_.charge.budget()),
        inherited_(inherited),
        work_ids_(interpreter.work_ids_of(execution_, primary)) {}

  void run() {
    recording_.log.for_each([this](const auto& op) { this->apply(op); });
  }

 private:
  template <class StateChange>
  void apply(const StateChange& op) {
    bound_.apply(op);
    last_state_ = 0;
  }

  void apply(const op::BindPipeline& op) {
    const ObjectId id = tools_.objects.pipeline(VK_OBJECT_TYPE_PIPELINE, op.pipeline);
    bound_.bind_pipeline(op.point, id);
    last_state_ = 0;
    const Catalog::Pipeline* pipeline = op.point == PipelineKind::graphics ? tools_.catalog.pipeline(id) : nullptr;
    if (pipeline != nullptr) bound_.overwrite_dynamic_state(*pipeline->info);
  }
  void apply(const op::BindShader& op) {
    bound_.bind_shader(op.stage, tools_.objects.pipeline(VK_OBJECT_TYPE_SHADER_EXT, op.shader));
    last_state_ = 0;
  }

  void apply(const op::FrameScope&) { interpreter_.assigner_.open_frame_scope(); }

  void apply(const op::OpenLabel& op) { interpreter_.path_.push(op.text()); }

  void apply(const op::CloseLabel&) {
    interpreter_.path_.pop();
    interpreter_.scopes_.resize(std::min(interpreter_.scopes_.size(), interpreter_.path_.entries().size()));
  }

  void apply(const op::EnterPass& op) {
    interpreter_.pass_ = tools_.states.pass(op);
    last_state_ = 0;
  }

  void apply(const op::Base& op) { base_ = op.values; }
  void apply(const op::Indirect& op) { indirect_ = op.source; }
  void apply(const op::Message& op) { messages_.push_back(op.key); }

  void add_bytes(std::optional<uint64_t> bytes) {
    bytes_ = bytes_.value_or(0) + bytes.value_or(0);
    bytes_unknown_ |= !bytes;
  }
  void apply(const op::TransferBytes& op) { add_bytes(op.bytes); }
  void apply(const op::TransferToEnd& op) {
    const auto* buffer =
        tools_.catalog.description<trace::Buffer>(tools_.objects.resources.find(VK_OBJECT_TYPE_BUFFER, op.buffer));
    // A fill writes whole words.
    add_bytes(buffer == nullptr ? std::nullopt
                                : std::optional((buffer->size - std::min(buffer->size, op.offset)) / 4 * 4));
  }
  void apply(const op::TransferTexels& op) {
    const auto* image =
        tools_.catalog.description<trace::Image>(tools_.objects.resources.find(VK_OBJECT_TYPE_IMAGE, op.image));
    add_bytes(image == nullptr ? std::nullopt : region_bytes(*image, op));
  }

  const Reservation& reservation(uint32_t measurement) const {
    return interpreter_.submission_.layout.reservations[execution_.first_reservation + measurement];
  }
  bool has_times() const { return interpreter_.submission_.untimed == Unavailable::none; }

  void apply(const op::Stamp& op) {
    if (has_times())
      interpreter_.assigner_.stamp({static_cast<uint32_t>(reservation(op.measurement).first_word + op.word)});
  }
  void apply(const op::Unclocked& op) { unclocked_ = op.why; }
  void apply(const op::Span& op) {
    if (!has_times()) return;
    const Reservation& words = reservation(op.measurement);
    unclocked_ = Unavailable::none;
    span_word_ = static_cast<uint32_t>(words.first_word + words.tag + 2 * uint64_t{op.index});
    span_ends_interval_ = !op.is_between_stamps;
    if (span_ends_interval_ && (op.opens_interval || !interpreter_.assigner_.has_open_interval()))
      interpreter_.assigner_.stamp({span_word_, true});
  }

  void apply(const op::Execute& op) {
    Run(interpreter_, primary_, op.generated.kind == GeneratedScope::Kind::inherited ? inherited_ : op.generated).run();
    apply<op::Execute>(op);
    ++secondaries_;
  }

  void apply(const op::Overflow&) {
    interpreter_.assigner_.add_unlisted(recording_.log.unlisted);
    while (secondaries_ < recording_.secondaries.size()) skip(*recording_.secondaries[secondaries_++]);
  }

  void skip(const Recording& secondary) {
    interpreter_.work_ids_of(interpreter_.submission_.executions[interpreter_.next_execution_++], primary_);
    for (const auto& nested : secondary.secondaries) skip(*nested);
  }

  void apply(const op::Work& op) {
    const PipelineKind point = point_of(op.kind);
    const bool uses_bound = runs_shaders(op.kind) && !op.own_pipeline;
    const BoundState::Point& bound = bound_.point(point);
    const Catalog::Pipeline* pipeline = nullptr;
    if (uses_bound) {
      pipeline = bound.pipeline != 0 ? tools_.catalog.pipeline(bound.pipeline) : tools_.catalog.pipeline(bound.shaders);
    }

    IntervalAssigner::Item item = identify(op, pipeline);
    add_state(op, point, pipeline, item);
    item.messages = std::exchange(messages_, {});
    if (!work_ids_.empty()) item.id = &work_ids_[work_++];
    base_ = {};
    indirect_.reset();
    if (!std::exchange(bytes_unknown_, false)) item.site.bytes = bytes_;
    bytes_.reset();
    item.site.unclocked = std::exchange(unclocked_, Unavailable::not_requested);
    const uint32_t span_word = item.span_word = std::exchange(span_word_, 0);
    interpreter_.assigner_.add(std::move(item));
    if (span_word != 0 && span_ends_interval_) interpreter_.assigner_.stamp({span_word + 1, true});
  }

  /// The program's threads treat a pause as they treat a frame that is sampled out.
  Unavailable with_pause(Unavailable reason) const {
    const bool was_paused = recording_.one_time && recording_.begun_in_frame <= tools_.paused_until_frame;
    return reason == Unavailable::sampled_out && was_paused ? Unavailable::recorded_while_paused : reason;
  }

  IntervalAssigner::Item identify(const op::Work& op, const Catalog::Pipeline* pipeline) {
    const GeneratedScope generated = op.generated.kind == GeneratedScope::Kind::inherited ? inherited_ : op.generated;
    const Matches matches =
        interpreter_.path_.matches(generated) | (pipeline != nullptr ? pipeline->matches : Matches{});
    Unavailable untimed = op.unstamped;
    if (untimed == Unavailable::not_selected) untimed = Unavailable::scope_known_late;
    if (interpreter_.submission_.untimed != Unavailable::none) untimed = interpreter_.submission_.untimed;
    if (!tools_.matcher.selects(matches)) untimed = Unavailable::not_selected;
    interpreter_.forget_stale_indices();
    return {.site = {op.kind, interpreter_.command(op.command), pipeline != nullptr ? pipeline->index : kNone,
                     interpreter_.scope(), interpreter_.generated(generated), op.launch, op.size, op.indirect,
                     op.conditional, with_pause(untimed)},
            .selectors = matches.selectors};
  }

  void add_state(const op::Work& op, PipelineKind point, const Catalog::Pipeline* pipeline,
                 IntervalAssigner::Item& item) {
    if (op.kind == WorkKind::transfer || op.kind == WorkKind::other) return;
    if (bound_.no_details() != Unavailable::none) {
      item.state = tools_.states.missing(with_pause(bound_.no_details()));
      item.lost_details = is_loss(with_pause(bound_.no_details()));
    } else if (op.kind == WorkKind::pass) {
      item.state = tools_.states.pass_work(interpreter_.pass_);
    } else if (pipeline == nullptr) {
      item.state = tools_.states.missing(Unavailable::untracked);
    } else {
      const bool plain = base_ == decltype(base_){} && !indirect_;
      const bool repeats = plain && last_state_ != 0 && last_point_ == point;
      const trace::BlobId pass = point == PipelineKind::graphics ? interpreter_.pass_ : 0;
      item.state = repeats ? last_state_
                           : tools_.states.work(bound_, {point, *pipeline->info, tools_.objects.sets, pass, base_,
                                                         indirect_, interpreter_.submission_.buffer_sets.get()});
      item.lost_details = tools_.states.lost_some();
      last_state_ = plain ? item.state : 0;
      last_point_ = point;
    }
  }

  LogInterpreter& interpreter_;
  const Tools& tools_;
  const Execution& primary_;
  const Execution& execution_;
  const Recording& recording_;
  BoundState bound_;
  GeneratedScope inherited_;
  std::span<uint64_t> work_ids_;
  size_t work_ = 0;
  size_t secondaries_ = 0;
  trace::BlobId last_state_ = 0;  ///< While nothing has changed since.
  PipelineKind last_point_ = PipelineKind::compute;

  // For the next work.
  std::array<uint32_t, 3> base_{};
  std::optional<trace::IndirectSource> indirect_;
  std::optional<uint64_t> bytes_;
  bool bytes_unknown_ = false;
  std::vector<uint64_t> messages_;
  Unavailable unclocked_ = Unavailable::not_requested;
  uint32_t span_word_ = 0;
  bool span_ends_interval_ = false;
};

std::span<uint64_t> LogInterpreter::work_ids_of(const Execution& execution, const Execution& primary) {
  const Recording& recording = *execution.recording;
  const bool needed =
      recording.progress != nullptr || std::ranges::any_of(recording.measurements, &Measurement::decodes);
  return needed ? assigner_.add_decoded(execution, primary) : std::span<uint64_t>();
}

void LogInterpreter::run() {
  while (next_execution_ < submission_.executions.size()) {
    const Execution& primary = submission_.executions[next_execution_];
    if (primary.cuts_interval) assigner_.cut();
    const bool timed = submission_.untimed == Unavailable::none;
    if (timed && primary.stamp_before) assigner_.stamp({static_cast<uint32_t>(*primary.stamp_before)});
    path_.reset(primary.labels, assigner_.frame());
    scopes_.clear();
    Run(*this, primary, {}).run();
    if (timed && primary.stamp_after) assigner_.stamp({static_cast<uint32_t>(*primary.stamp_after)});
  }
}

void LogInterpreter::forget_stale_indices() {
  if (std::exchange(frame_, assigner_.frame()) != assigner_.frame()) scopes_.clear();
  if (std::exchange(flushes_, tools_.writer.flushes()) == tools_.writer.flushes()) return;
  scopes_.clear();
  commands_.clear();
  generated_.reset();
}

uint32_t LogInterpreter::scope() {
  for (size_t at = scopes_.size(); at < path_.entries().size(); ++at) {
    const ScopePath::Entry& label = path_.entries()[at];
    scopes_.push_back(tools_.writer.scope({at == 0 ? kNone : scopes_.back(), tools_.writer.string(path_.name(at)),
                                           label.frame < frame_ ? label.serial : 0}));
  }
  return scopes_.empty() ? kNone : scopes_.back();
}

uint32_t LogInterpreter::command(const char* name) {
  const auto found = std::ranges::find(commands_, name, &std::pair<const char*, uint32_t>::first);
  return found != commands_.end() ? found->second : commands_.emplace_back(name, tools_.writer.string(name)).second;
}

uint32_t LogInterpreter::generated(GeneratedScope scope) {
  if (scope.kind == GeneratedScope::Kind::inherited) return kNone;
  if (!generated_ || generated_->first != scope) generated_ = {scope, tools_.writer.string(scope.name())};
  return generated_->second;
}

}  // namespace wr::layer
