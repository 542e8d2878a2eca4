#include "layer/events/event_queue.hpp"

#include "layer/base/thread.hpp"

namespace wr::layer {

EventQueue::EventQueue(Budget& budget) : start_ns_(clock_ns()), waiting_{.charge = Charge(budget)} {}

uint64_t EventQueue::now_ns() const { return since_start(clock_ns()); }

void EventQueue::push(event::Event event) {
  if (gap_) push(*std::exchange(gap_, std::nullopt));
  waiting_.entries.push_back({next_order(), std::move(event)});
  waiting_.charge.resize(waiting_.entries.capacity() * sizeof(Entry));
}

void EventQueue::post(event::Event event) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  push(std::move(event));
}

void EventQueue::post_until_now(trace::HostSpan span) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  push(std::move(span));
  auto& posted = std::get<trace::HostSpan>(waiting_.entries.back().event);
  const uint64_t posting_ns = now_ns() - posted.begin_ns - posted.duration_ns;
  posted.duration_ns += posting_ns;
  posted.layer_after_ns += posting_ns;
}

void EventQueue::lose_work(const event::Gap& gap) {
  const std::lock_guard lock(mutex_);
  if (!gap_) gap_ = {gap.frames};
  gap_->frames.last = gap.frames.last;
  gap_->submissions += gap.submissions;
  add_to(gap_->work, gap.work);
}

void EventQueue::lose_descriptors(bool lifetimes) {
  if (closed_) return;
  const std::lock_guard lock(mutex_);
  Entry* const last = waiting_.entries.empty() ? nullptr : &waiting_.entries.back();
  auto* const repeated = last == nullptr ? nullptr : std::get_if<event::DescriptorsLost>(&last->event);
  if (repeated == nullptr) return push(event::DescriptorsLost{lifetimes});
  repeated->lifetimes |= lifetimes;
  last->order = next_order();
}

EventQueue::Taken EventQueue::take() {
  const std::lock_guard lock(mutex_);
  if (gap_) push(*std::exchange(gap_, std::nullopt));
  waiting_.end_order = next_order();
  return std::exchange(waiting_, {.charge = Charge(waiting_.charge.budget())});
}

}  // namespace wr::layer
