#include "layer/worker/interval_assigner.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

using trace::kNone;

/// Leaves room in a block for what came before the batch.
constexpr size_t kMaxMembers = trace::kMaxBlockItems / 4;

bool is_never_timed(Unavailable reason) {
  return reason == Unavailable::not_selected || reason == Unavailable::sampled_out ||
         reason == Unavailable::recorded_while_paused || reason == Unavailable::queue_cannot_time ||
         reason == Unavailable::protected_work || reason == Unavailable::device_group;
}

}  // namespace

IntervalAssigner::IntervalAssigner(trace::Writer& writer, MessageTable& messages, const trace::Settings& settings,
                                   const Submission& submission, uint32_t queue, std::function<void()> between_parts)
    : writer_(writer),
      messages_(messages),
      settings_(settings),
      submission_(submission),
      queue_(queue),
      between_parts_(std::move(between_parts)),
      pending_{.id = submission.id,
               .submit_ns = submission.submit_ns,
               .untimed = submission.untimed,
               .results = submission.results,
               .charge = Charge(submission.charge.budget())},
      frame_(submission.first_frame),
      frame_has_shaders_(submission.frame_had_shaders) {}

void IntervalAssigner::begin_part() {
  if (part_) return;
  part_ = writer_.begin_part({submission_.id, queue_, frame_, submission_.submit_ns, 0, 0, submission_.awaits});
}

void IntervalAssigner::end_part() {
  if (part_) pending_.parts.push_back({*std::exchange(part_, std::nullopt), pending_.intervals.size()});
}

void IntervalAssigner::next_frame() {
  end_part();
  if (recorded()) writer_.end_frame({frame_, trace::Boundary::scope, std::nullopt, submission_.submit_ns});
  ++frame_;
}

/// Parts and frames may end only where no work is waiting for its interval.
void IntervalAssigner::settle() {
  if (!members_.empty()) return;
  for (; deferred_frames_ > 0; --deferred_frames_) next_frame();
  if (!writer_.full()) return;
  end_part();
  between_parts_();
}

void IntervalAssigner::open_frame_scope() {
  if (!std::exchange(frame_has_shaders_, false) || frame_ + deferred_frames_ >= submission_.last_frame) return;
  ++deferred_frames_;
  settle();
}

uint64_t IntervalAssigner::write(Item& item) {
  begin_part();
  if (item.site.untimed != Unavailable::none) item.site.unclocked = Unavailable::not_requested;
  const uint64_t id = writer_.add_item(item.site, item.state);
  trace::Checkpoint& totals = writer_.running_totals().totals();
  totals.losses.details += item.lost_details ? 1 : 0;
  for (uint64_t bits = item.selectors; bits != 0; bits &= bits - 1) {
    ++totals.instrumentation.selector_matches[static_cast<size_t>(std::countr_zero(bits))];
  }
  if (item.id != nullptr) *item.id = id;
  for (const uint64_t key : item.messages) messages_.tie(key, {id, frame_, item.site.pipeline});
  return id;
}

void IntervalAssigner::write_untimed(Item& item) {
  if (item.site.untimed == Unavailable::none || item.site.untimed == Unavailable::shared_interval) {
    const Unavailable otherwise =
        settings_.selectors.empty() ? Unavailable::suspended_pass : Unavailable::overlaps_unselected;
    item.site.untimed = why_no_interval_ == Unavailable::none ? otherwise : why_no_interval_;
  }
  write(item);
}

std::span<uint64_t> IntervalAssigner::add_decoded(const Execution& execution, const Execution& primary) {
  const uint32_t work = execution.recording->own_work;
  pending_.charge.add(sizeof(PendingSubmission::Decoded) + work * sizeof(uint64_t));
  pending_.decoded.push_back(
      {execution.recording, primary.recording, execution.first_reservation, std::vector(work, ResultView::kUnlisted)});
  return pending_.decoded.back().work_ids;
}

void IntervalAssigner::add(Item item) {
  frame_has_shaders_ |= runs_shaders(item.site.kind);
  if (!recorded()) {
    ++writer_.running_totals().totals().instrumentation.work_outside_frames;
    open_stamp_.reset();
    return;
  }
  const Unavailable reason = item.site.untimed;
  if (is_never_timed(reason)) {
    why_no_interval_ = reason == Unavailable::not_selected ? Unavailable::overlaps_unselected : reason;
    open_stamp_.reset();
    for (Item& member : std::exchange(members_, {})) write_untimed(member);
  }
  if (!open_stamp_) {
    write_untimed(item);
    settle();
  } else if (members_.size() < kMaxMembers) {
    members_.push_back(std::move(item));
  } else {
    trace::WorkCounts one{};
    ++one[static_cast<size_t>(item.site.kind)];
    add_unlisted(one);
  }
}

void IntervalAssigner::add_unlisted(const trace::WorkCounts& work) {
  if (total_of(work) == 0) return;
  if (!recorded()) {
    writer_.running_totals().totals().instrumentation.work_outside_frames += total_of(work);
    open_stamp_.reset();
    return;
  }
  begin_part();
  writer_.add_unlisted(work);
  has_unlisted_ = true;
}

trace::Site IntervalAssigner::batch_site() const {
  trace::Site batch{.kind = trace::WorkKind::batch,
                    .command = writer_.string(""),
                    .launch = trace::Launch::members,
                    .size = {static_cast<uint32_t>(members_.size())}};
  if (has_unlisted_) return batch;
  const trace::Site& first = members_.front().site;
  batch.pipeline = first.pipeline;
  batch.scope = first.scope;
  batch.generated_scope = first.generated_scope;
  for (const Item& member : members_) {
    if (member.site.pipeline != batch.pipeline) batch.pipeline = kNone;
    if (member.site.generated_scope != batch.generated_scope) batch.generated_scope = kNone;
    batch.scope = writer_.common_scope(batch.scope, member.site.scope);
  }
  return batch;
}

void IntervalAssigner::write_members(TimePoint end) {
  begin_part();
  const bool is_alone = members_.size() == 1 && !has_unlisted_;
  if (is_alone) {
    members_[0].site.untimed = Unavailable::none;
  } else {
    writer_.add_item(batch_site(), 0);
    // A member with stamps of its own, such as a pass's begin, is here for the sake of one without.
    const auto cause =
        std::ranges::find_if(members_, [](const Item& item) { return item.site.untimed != Unavailable::none; });
    const Unavailable otherwise = has_unlisted_ ? Unavailable::budget : Unavailable::secondary_contents;
    const Unavailable shared = cause == members_.end() ? otherwise : cause->site.untimed;
    for (Item& member : members_) {
      member.site.in_batch = true;
      if (member.site.untimed == Unavailable::none) member.site.untimed = shared;
    }
  }
  for (Item& member : members_) write(member);
  pending_.intervals.push_back({*open_stamp_, end, is_alone ? members_[0].span_word : 0});
  members_.clear();
}

void IntervalAssigner::stamp(TimePoint point) {
  if (open_stamp_ && (!members_.empty() || has_unlisted_)) write_members(point);
  open_stamp_ = point;
  has_unlisted_ = false;
  why_no_interval_ = Unavailable::none;
  settle();
}

void IntervalAssigner::cut() {
  for (Item& member : std::exchange(members_, {})) write_untimed(member);
  open_stamp_.reset();
  has_unlisted_ = false;
  why_no_interval_ = Unavailable::none;
  settle();
}

PendingSubmission IntervalAssigner::finish(bool ran) {
  cut();
  while (frame_ < submission_.last_frame) next_frame();
  if (ran && pending_.parts.empty() && recorded()) begin_part();  // A submission with no work is listed too.
  end_part();
  return std::move(pending_);
}

}  // namespace wr::layer
