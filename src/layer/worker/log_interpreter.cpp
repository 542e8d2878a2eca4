#include "layer/worker/log_interpreter.hpp"

#include <algorithm>

namespace wr::layer {

using trace::kNone;
using trace::PipelineKind;
using trace::WorkKind;

/// One execution of one log.
class LogInterpreter::Run {
 public:
  Run(LogInterpreter& replay, const Execution& primary, GeneratedScope inherited)
      : replay_(replay),
        tools_(replay.tools_),
        primary_(primary),
        execution_(replay.submission_.executions[replay.next_execution_++]),
        recording_(*execution_.recording),
        bound_(recording_.log, replay.submission_.charge.budget()),
        inherited_(inherited) {
    if (recording_.breadcrumb) breadcrumb_ = replay.next_breadcrumb_++;
  }

  void run() {
    for (const Op& op : recording_.log.ops) std::visit([this](const auto& held) { this->apply(held); }, op);
  }

 private:
  template <class StateChange>
  void apply(const StateChange& op) {
    bound_.apply(op);
    last_state_ = 0;
  }

  void apply(const op::BindPipeline& op) {
    apply<op::BindPipeline>(op);
    const Catalog::Pipeline* pipeline =
        op.point == PipelineKind::graphics ? tools_.catalog.pipeline(op.pipeline) : nullptr;
    if (pipeline != nullptr) bound_.overwrite_dynamic_state(*pipeline->info);
  }

  void apply(const op::FrameScope&) { replay_.list_.open_frame_scope(); }

  void apply(const op::OpenLabel& op) { replay_.path_.push(recording_.log.text_of(op.text)); }

  void apply(const op::CloseLabel&) {
    replay_.path_.pop();
    replay_.scopes_.resize(std::min(replay_.scopes_.size(), replay_.path_.entries().size()));
  }

  void apply(const op::EnterPass& op) {
    replay_.pass_ = tools_.states.pass(op, recording_.log);
    last_state_ = 0;
  }

  void apply(const op::Base& op) { base_ = op.values; }
  void apply(const op::Indirect& op) { indirect_ = op.source; }
  void apply(const op::Message& op) { extras().messages.push_back(op.key); }

  void apply(const op::Statistics& op) {
    const QueryKind kind = op.graphics ? QueryKind::graphics_statistics : QueryKind::compute_statistics;
    PendingSubmission::Readback& awaited = readback();
    awaited.record.no_statistics = op.missing == Unavailable::none ? replay_.submission_.untimed : op.missing;
    awaited.record.statistic_flags = statistic_flags(kind);
    awaited.statistics_word =
        execution_.first_word + recording_.first_word(kind) + uint64_t{op.first_query} * result_words(kind);
    awaited.views = op.views;
  }

  void apply(const op::Arguments& op) {
    PendingSubmission::Readback& awaited = readback();
    awaited.record.no_arguments = op.missing == Unavailable::none ? replay_.submission_.untimed : op.missing;
    if (awaited.record.no_arguments != Unavailable::none) return;
    const ArgumentCopy& copy = *recording_.arguments[op.copy];
    // Its pass was left suspended.
    if (std::ranges::count(primary_.recording->arguments_waiting, &copy) > 0)
      awaited.record.no_arguments = Unavailable::suspended_pass;
    awaited.record.argument_words = copy.launch_words;
    awaited.arguments_word = execution_.first_word + recording_.first_argument_word() + copy.first_word;
    awaited.counted = copy.count_source != VK_NULL_HANDLE;
    awaited.launches = copy.launches;
    awaited.stride = copy.stride;
  }

  void apply(const op::Dumps& op) {
    if ((execution_.dump_patterns & op.patterns) == 0) return;
    extras().dump_patterns = execution_.dump_patterns & op.patterns;
    for (const DumpCopy& copy : std::span(recording_.dumps).subspan(op.copies.first, op.copies.count)) {
      extras().dumps.push_back({copy.record, execution_.first_word + recording_.first_dump_word() + copy.first_word});
      if (copy.scratch) extras().dumps.back().record.missing = replay_.submission_.untimed;
    }
  }

  void apply(const op::Stamp&) {
    if (replay_.submission_.untimed == Unavailable::none) replay_.list_.stamp(execution_.first_word + stamps_++);
  }

  void apply(const op::Execute& op) {
    Run(replay_, primary_, op.generated.kind == GeneratedScope::Kind::inherited ? inherited_ : op.generated).run();
    apply<op::Execute>(op);
    ++secondaries_;
  }

  void apply(const op::Overflow&) {
    replay_.list_.add_unlisted(recording_.log.unlisted);
    while (secondaries_ < recording_.secondaries.size()) skip(*recording_.secondaries[secondaries_++]);
  }

  void skip(const Recording& secondary) {
    ++replay_.next_execution_;
    if (secondary.breadcrumb) ++replay_.next_breadcrumb_;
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
    if (breadcrumb_) extras().breadcrumb = breadcrumb_;

    IntervalAssigner::Item item = identify(op, pipeline);
    add_state(op, point, pipeline, item);
    item.extras = std::move(extras_);
    base_ = {};
    indirect_.reset();
    replay_.list_.add(std::move(item));
  }

  IntervalAssigner::Item identify(const op::Work& op, const Catalog::Pipeline* pipeline) {
    const GeneratedScope generated = op.generated.kind == GeneratedScope::Kind::inherited ? inherited_ : op.generated;
    const Matches matches = replay_.path_.matches(generated) | (pipeline != nullptr ? pipeline->matches : Matches{});
    Unavailable untimed = op.unstamped;
    if (untimed == Unavailable::not_selected) untimed = Unavailable::scope_known_late;
    if (replay_.submission_.untimed != Unavailable::none) untimed = replay_.submission_.untimed;
    if (!tools_.matcher.selects(matches)) untimed = Unavailable::not_selected;
    replay_.forget_stale_indices();
    return {
        .site = {op.kind, replay_.command(op.command), pipeline != nullptr ? pipeline->index : kNone, replay_.scope(),
                 replay_.generated(generated), op.launch, op.size, op.indirect, op.conditional, untimed},
        .selectors = matches.selectors};
  }

  void add_state(const op::Work& op, PipelineKind point, const Catalog::Pipeline* pipeline,
                 IntervalAssigner::Item& item) {
    if (op.kind == WorkKind::transfer) return;
    if (bound_.no_details() != Unavailable::none) {
      item.state = tools_.states.missing(bound_.no_details());
      item.lost_details = is_loss(bound_.no_details());
    } else if (op.kind == WorkKind::pass) {
      item.state = tools_.states.pass_work(replay_.pass_);
    } else if (pipeline == nullptr) {
      item.state = tools_.states.missing(Unavailable::untracked);
    } else {
      const bool plain = base_ == decltype(base_){} && !indirect_;
      const bool repeats = plain && last_state_ != 0 && last_point_ == point;
      const auto sets = std::span(replay_.submission_.sets).subspan(execution_.first_set);
      const trace::BlobId pass = point == PipelineKind::graphics ? replay_.pass_ : 0;
      item.state =
          repeats ? last_state_ : tools_.states.work(bound_, {point, *pipeline->info, sets, pass, base_, indirect_});
      item.lost_details = tools_.states.lost_some();
      last_state_ = plain ? item.state : 0;
      last_point_ = point;
    }
  }

  IntervalAssigner::Extras& extras() {
    return extras_ ? *extras_ : *(extras_ = std::make_unique<IntervalAssigner::Extras>());
  }
  PendingSubmission::Readback& readback() {
    if (!extras().readback) extras().readback = PendingSubmission::Readback{};
    return *extras().readback;
  }

  LogInterpreter& replay_;
  const Tools& tools_;
  const Execution& primary_;
  const Execution& execution_;
  const Recording& recording_;
  BoundState bound_;
  GeneratedScope inherited_;
  std::optional<size_t> breadcrumb_;
  uint64_t stamps_ = 0;
  size_t secondaries_ = 0;
  trace::BlobId last_state_ = 0;  ///< While nothing has changed since.
  PipelineKind last_point_ = PipelineKind::compute;

  // For the next work.
  std::array<uint32_t, 3> base_{};
  std::optional<trace::IndirectSource> indirect_;
  std::unique_ptr<IntervalAssigner::Extras> extras_;
};

void LogInterpreter::run() {
  while (next_execution_ < submission_.executions.size()) {
    const Execution& primary = submission_.executions[next_execution_];
    if (primary.starts_batch) list_.cut();
    const bool timed = submission_.untimed == Unavailable::none;
    if (timed && primary.stamp_before) list_.stamp(submission_.first_own_stamp + *primary.stamp_before);
    path_.reset(primary.labels, list_.frame());
    scopes_.clear();
    Run(*this, primary, {}).run();
    if (timed && primary.stamp_after) list_.stamp(submission_.first_own_stamp + *primary.stamp_after);
  }
}

void LogInterpreter::forget_stale_indices() {
  if (std::exchange(frame_, list_.frame()) != list_.frame()) scopes_.clear();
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
