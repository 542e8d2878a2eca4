#include "layer/control/host_calls.hpp"

#include <sys/prctl.h>
#include <unistd.h>
#include <array>

namespace wr::layer {
namespace {

using trace::Awaits;
using trace::HostCall;

/// Trivial, so that a thread needs no guard to reach it and no destructor at its end.
struct ThreadCalls {
  const CaptureState* capture;  ///< A forked child finds its parent's here.
  uint32_t id;
  std::array<char, 16> name;

  // The run of polls or timeouts.
  uint64_t failures;
  HostCall call;
  uint64_t frame;
  uint64_t begin_ns;
  uint64_t end_ns;
  uint64_t longest_pause_ns;
};
thread_local ThreadCalls thread_calls;

ThreadCalls& calls_of_thread(const CaptureState& capture) {
  ThreadCalls& own = thread_calls;
  if (own.capture == &capture) return own;
  own = {.capture = &capture, .id = this_thread_id()};
  prctl(PR_GET_NAME, own.name.data());
  return own;
}

/// A span that `ends_now` also takes the time of posting it, which would otherwise pass for the program's own.
void post_host_span(CaptureState& capture, const ThreadCalls& own, trace::HostSpan span, bool ends_now) {
  if (!capture.budget.allows(Need::details)) {
    ++capture.counters.lost_host_spans;
    return;
  }
  span.thread = own.id;
  span.thread_name = own.name.data();
  span.frames_ended = capture.frames.frame() - span.frame;
  capture.guarded(
      [&] { ends_now ? capture.events.post_until_now(std::move(span)) : capture.events.post(std::move(span)); });
}

trace::HostSpan take_run(ThreadCalls& own) {
  return {.call = own.call,
          .frame = own.frame,
          .begin_ns = own.begin_ns,
          .duration_ns = own.end_ns - own.begin_ns,
          .awaits = Awaits::nothing,
          .calls = std::exchange(own.failures, 0)};
}

/// A single poll has no length, and is left out.
void end_run(CaptureState& capture, ThreadCalls& own) {
  if (own.failures == 0) return;
  trace::HostSpan span = take_run(own);
  if (span.duration_ns > 0) post_host_span(capture, own, std::move(span), false);
}

/// After a few polls and a far longer pause, the program has done something else. After many, it has begun to sleep.
bool continues_run(const ThreadCalls& own, HostCall call, uint64_t begin_ns) {
  constexpr uint64_t kAlwaysShortNs = 1'000'000;
  constexpr uint64_t kMostGrowth = 4;
  constexpr uint64_t kPollsOfSpin = 16;
  return own.failures > 0 && own.call == call && begin_ns >= own.end_ns &&
         (own.failures == 1 || own.failures >= kPollsOfSpin ||
          begin_ns - own.end_ns <= std::max(kAlwaysShortNs, kMostGrowth * own.longest_pause_ns));
}

void extend_run(CaptureState& capture, HostCall call, uint64_t frame, uint64_t begin_ns, uint64_t end_ns) {
  ThreadCalls& own = calls_of_thread(capture);
  if (!continues_run(own, call, begin_ns)) end_run(capture, own);
  own.longest_pause_ns = own.failures == 0 ? 0 : std::max(own.longest_pause_ns, begin_ns - own.end_ns);
  own.end_ns = end_ns;
  if (own.failures++ > 0) return;
  own.call = call;
  own.frame = frame;
  own.begin_ns = begin_ns;
}

bool can_time_out(HostCall call) {
  return call == HostCall::wait || call == HostCall::acquire || call == HostCall::present_wait;
}

}  // namespace

uint32_t this_thread_id() { return static_cast<uint32_t>(gettid()); }

void TimedCall::begin(CaptureState& capture) {
  capture_ = &capture;
  entered_ns_ = begin_ns_ = capture.events.now_ns();
  if (!can_time_out(call_)) end_run(capture, calls_of_thread(capture));
}

void TimedCall::post_span(Awaits awaits, uint64_t least_ns) const {
  ThreadCalls& own = calls_of_thread(*capture_);
  // Polls inside the span, as while a command buffer is open, go on.
  if (can_time_out(call_)) end_run(*capture_, own);
  const uint64_t end_ns = capture_->events.now_ns();
  if (end_ns - begin_ns_ < least_ns) return;
  post_host_span(*capture_, own,
                 {.call = call_,
                  .frame = frame_,
                  .begin_ns = begin_ns_,
                  .duration_ns = end_ns - begin_ns_,
                  .layer_before_ns = entered_ns_ - begin_ns_,
                  .layer_after_ns = left_ns_ == 0 ? 0 : end_ns - left_ns_,
                  .awaits = awaits,
                  .bytes = bytes},
                 true);
}

void TimedCall::post_as_failed() const {
  if (capture_ != nullptr) extend_run(*capture_, call_, frame_, begin_ns_, left_ns_);
}

void note_failed_poll(CaptureState& capture, HostCall call) {
  const uint64_t frame = capture.frames.frame();
  if (!capture.window.records_host(frame)) return;
  const uint64_t now = capture.events.now_ns();
  extend_run(capture, call, frame, now, now);
}

void note_successful_poll(CaptureState& capture, HostCall call, Awaits awaits, uint64_t returned_ns) {
  ThreadCalls& own = calls_of_thread(capture);
  // After one look, the program may have done anything before the next. Only a loop shows that it was waiting.
  if (own.failures < 2 || !continues_run(own, call, returned_ns)) return end_run(capture, own);
  own.end_ns = capture.events.now_ns();
  ++own.failures;
  trace::HostSpan span = take_run(own);
  span.layer_after_ns = own.end_ns - returned_ns;
  span.awaits = awaits;
  post_host_span(capture, own, std::move(span), true);
}

}  // namespace wr::layer
