#include "analysis/host/wall_time.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/frames.hpp"

namespace wr::analysis {
namespace {

using trace::Awaits;
using trace::HostCall;
using trace::HostSpan;

/// Work that was submitted this many frames earlier may still run in the first selected frame.
constexpr uint64_t kFramesInFlight = 16;
constexpr size_t kCallsInBatch = 1024;
constexpr uint64_t kLongCallNs = 100'000'000;

int64_t begin_of(const HostSpan& call) { return static_cast<int64_t>(call.begin_ns); }
int64_t end_of(const HostSpan& call) { return static_cast<int64_t>(call.begin_ns + call.duration_ns); }
TimeExtent program_part(const HostSpan& call) {
  return {begin_of(call) + static_cast<int64_t>(call.layer_before_ns),
          end_of(call) - static_cast<int64_t>(call.layer_after_ns)};
}

/// A command buffer that stays open for several frames does not show that its thread is recording.
bool explains_time(const HostSpan& call) { return call.call != HostCall::record || call.frames_ended <= 1; }

/// What a first pass over the host's calls finds. The file has them in the order of their ends, and the walk needs
/// them by their beginnings.
struct CallSurvey {
  std::vector<HostSpan> long_calls;
  std::vector<int64_t> earliest_from;  ///< For each batch: no other call in it or after it begins earlier.
  std::vector<int64_t> signals_ns;
  std::set<uint32_t> submitters;

  CallSurvey(const trace::Capture& capture, const FrameRange& frames, int64_t from_ns) {
    constexpr size_t kMostKept = size_t{1} << 20;
    size_t calls = 0;
    capture.for_each_host_span(frames, [&](const HostSpan& call) {
      if (call.call == HostCall::submit && submitters.size() < kMostKept) submitters.insert(call.thread);
      if (end_of(call) < from_ns || !explains_time(call)) return;
      if (call.call == HostCall::signal && signals_ns.size() < kMostKept) signals_ns.push_back(begin_of(call));
      has_all_signals &= signals_ns.size() < kMostKept;
      if (call.duration_ns >= kLongCallNs) return long_calls.push_back(call);
      if (calls++ % kCallsInBatch == 0) earliest_from.push_back(INT64_MAX);
      earliest_from.back() = std::min(earliest_from.back(), begin_of(call));
    });
    for (size_t batch = earliest_from.size(); batch-- > 1;)
      earliest_from[batch - 1] = std::min(earliest_from[batch - 1], earliest_from[batch]);
    std::ranges::sort(signals_ns);
  }

  /// When the host last signalled a semaphore before then.
  int64_t last_signal_before(int64_t ns) const {
    if (!has_all_signals) return ns;
    const auto after = std::ranges::lower_bound(signals_ns, ns);
    return after == signals_ns.begin() ? INT64_MIN : after[-1];
  }

  bool has_all_signals = true;
};

class WallTimeWalk {
 public:
  WallTimeWalk(const trace::Capture& capture, const FrameTimes& selected, WallTimeVisitor& visitor)
      : capture_(capture),
        selected_(selected),
        visitor_(visitor),
        is_aligned_(clocks_aligned(capture)),
        now_ns_(selected.frames.first == 0 ? 0 : selected.extent.begin_ns),
        survey_(capture, calls_read(), now_ns_),
        gpu_(capture,
             {selected.frames.first - std::min(selected.frames.first, kFramesInFlight), selected.frames.last + 1},
             is_aligned_) {}

  Unavailable run() {
    for (HostSpan& call : survey_.long_calls) add_call(std::move(call));
    size_t calls = 0;
    capture_.for_each_host_span(calls_read(), [&, from_ns = now_ns_](const HostSpan& call) {
      if (end_of(call) < from_ns || !explains_time(call) || call.duration_ns >= kLongCallNs || is_done_) return;
      if (calls % kCallsInBatch == 0) advance_to(survey_.earliest_from.at(calls / kCallsInBatch));
      ++calls;
      add_call(call);
    });
    advance_to(INT64_MAX);
    return gpu_.why_untimed();
  }

 private:
  /// A cause, and until when it holds unless another call begins. The lowest rank wins.
  struct Claim {
    Cause cause = Cause::host;
    int rank = INT32_MAX;
    int64_t until_ns = INT64_MAX;
  };
  enum Rank { of_next_submit, queued, waking, of_submitter, of_other_thread = of_submitter + 16, recording = 64 };

  FrameRange calls_read() const { return {0, selected_.frames.last + 1}; }
  static bool begins_later(const HostSpan& a, const HostSpan& b) { return a.begin_ns > b.begin_ns; }

  void add_call(HostSpan call) {
    if (!is_aligned_) return;
    coming_.push_back(std::move(call));
    std::ranges::push_heap(coming_, begins_later);
  }

  void advance_to(int64_t limit_ns) {
    while (!is_done_ && now_ns_ < limit_ns) {
      const GpuStretch* const next = gpu_.peek();
      if (next != nullptr && next->extent.end_ns <= now_ns_ && !has_mark_by(now_ns_)) {
        gpu_.pop();
        continue;
      }
      if (!has_begun_ && now_ns_ >= selected_.extent.begin_ns) {
        has_begun_ = true;
        visitor_.begin_frames();
      }
      if (has_mark_by(now_ns_)) {
        pass_mark();
        continue;
      }
      is_done_ = next == nullptr && gpu_.marks().empty();
      if (is_done_) return;
      int64_t until_ns = std::min(limit_ns, has_begun_ ? INT64_MAX : selected_.extent.begin_ns);
      if (!gpu_.marks().empty()) until_ns = std::min(until_ns, gpu_.marks().front().end_ns);
      update_calls();
      if (next != nullptr && next->extent.begin_ns <= now_ns_) {
        until_ns = std::min(until_ns, next->extent.end_ns);
        visitor_.busy(busy_parts(*next, {std::exchange(now_ns_, until_ns), until_ns}));
      } else {
        pass_idle_time(next, next != nullptr ? std::min(until_ns, next->extent.begin_ns) : until_ns);
      }
    }
  }

  bool has_mark_by(int64_t ns) {
    const std::deque<FrameMark>& marks = gpu_.marks();
    return !marks.empty() && marks.front().end_ns <= ns && (has_begun_ || marks.front().frame < selected_.frames.first);
  }

  void pass_mark() {
    const FrameMark mark = gpu_.marks().front();
    gpu_.marks().pop_front();
    if (selected_.frames.contains(mark.frame)) visitor_.end_frame(mark);
    is_done_ = mark.frame >= selected_.frames.last;
  }

  void update_calls() {
    std::erase_if(current_, [this](const HostSpan& call) { return end_of(call) <= now_ns_; });
    while (!coming_.empty() && begin_of(coming_.front()) <= now_ns_) {
      std::ranges::pop_heap(coming_, begins_later);
      if (end_of(coming_.back()) > now_ns_) current_.push_back(std::move(coming_.back()));
      coming_.pop_back();
    }
  }

  void pass_idle_time(const GpuStretch* next, int64_t until_ns) {
    if (!coming_.empty()) until_ns = std::min(until_ns, begin_of(coming_.front()));
    Claim best = next != nullptr && is_aligned_ ? claim_of(*next) : Claim{};
    until_ns = std::min(until_ns, best.until_ns);
    const HostSpan* culprit = nullptr;
    for (const HostSpan& call : current_) {
      const Claim claim = claim_of(call, next);
      until_ns = std::min(until_ns, claim.until_ns);
      if (claim.rank >= best.rank) continue;
      best = claim;
      culprit = &call;
    }
    visitor_.idle({{std::exchange(now_ns_, until_ns), until_ns}, best.cause, culprit, next});
  }

  /// Once work has been submitted, nothing that the host goes on to do keeps it from starting.
  Claim claim_of(const GpuStretch& next) const {
    const bool may_await_image = next.awaits == Awaits::unknown && capture_.totals().counts.presents > 0;
    if (next.awaits == Awaits::outside || may_await_image) return {};
    int64_t from_ns = next.submit_ns;
    if (next.awaits == Awaits::work) from_ns = std::max(from_ns, survey_.last_signal_before(next.extent.begin_ns));
    if (now_ns_ < from_ns) return {.until_ns = from_ns};
    return {next.awaits == Awaits::display ? Cause::display : Cause::submitting, queued};
  }

  Claim claim_of(const HostSpan& call, const GpuStretch* next) const {
    const TimeExtent own = program_part(call);
    const bool is_layers = now_ns_ < own.begin_ns || now_ns_ >= own.end_ns;
    const int64_t until_ns = now_ns_ < own.begin_ns ? own.begin_ns : now_ns_ < own.end_ns ? own.end_ns : end_of(call);
    const auto claim = [&](Cause cause, int order) {
      return Claim{cause, (survey_.submitters.contains(call.thread) ? of_submitter : of_other_thread) + order,
                   until_ns};
    };
    if (call.call == HostCall::submit && next != nullptr && begin_of(call) <= next->submit_ns &&
        next->submit_ns <= end_of(call) && now_ns_ < own.end_ns)
      return {is_layers ? Cause::profiler : Cause::submitting, of_next_submit, until_ns};
    // The layer's allocations lie inside the program's calls. While it compiles for one thread, others may too.
    if (call.call == HostCall::layer) return claim(Cause::profiler, 0);
    if (is_layers) return claim(Cause::profiler, 3);
    switch (call.call) {
      case HostCall::compile: return claim(Cause::compiling, 1);
      case HostCall::allocate:
      case HostCall::free:
      case HostCall::map:
      case HostCall::bind: return claim(Cause::allocating, 2);
      case HostCall::submit: return claim(Cause::submitting, 4);
      case HostCall::present:
      case HostCall::acquire:
      case HostCall::present_wait: return claim(Cause::display, 5);
      case HostCall::record: return {Cause::recording, recording, until_ns};
      case HostCall::wait:
      case HostCall::poll:
        return call.awaits == Awaits::display ? claim(Cause::display, 5) : claim_of_wait(call, next, until_ns);
      default: return {.until_ns = until_ns};
    }
  }

  /// A wait that later work ends, or a signal from another thread, is not waiting for the work that has finished.
  Claim claim_of_wait(const HostSpan& wait, const GpuStretch* next, int64_t until_ns) const {
    if (wait.awaits == Awaits::nothing || (next != nullptr && next->extent.begin_ns < until_ns))
      return {.until_ns = until_ns};
    const int64_t signal_ns = survey_.last_signal_before(until_ns);
    return now_ns_ < signal_ns ? Claim{.until_ns = signal_ns} : Claim{Cause::waking, waking, until_ns};
  }

  const trace::Capture& capture_;
  FrameTimes selected_;
  WallTimeVisitor& visitor_;
  bool is_aligned_;
  int64_t now_ns_;
  CallSurvey survey_;
  GpuStretches gpu_;
  std::vector<HostSpan> coming_;  ///< A heap, with the earliest on top.
  std::vector<HostSpan> current_;
  bool has_begun_ = false;
  bool is_done_ = false;
};

/// As Capture::for_each_block, but too short to report its progress.
void read_blocks(const trace::Capture& capture, const FrameRange& frames,
                 const std::function<void(const trace::WorkBlock&)>& visit) {
  trace::WorkBlock block;
  for (size_t index = 0; index < capture.block_count(); ++index) {
    if (!capture.block_frames(index).overlaps(frames)) continue;
    capture.read_block(index, block);
    visit(block);
  }
}

/// The end of the frame before it. The capture's first frame has only its own wall time, or its first submission.
std::optional<int64_t> start_of_frame(const trace::Capture& capture, uint64_t frame) {
  std::optional<uint64_t> start_ns;
  std::optional<uint64_t> submit_ns;
  read_blocks(capture, {frame - std::min<uint64_t>(frame, 1), frame}, [&](const trace::WorkBlock& block) {
    for (const trace::BlockPart& part : block.parts) {
      if (part.frame >= frame && !submit_ns) submit_ns = part.submit_ns;
    }
    for (const trace::FrameEnd& end : block.frame_ends) {
      if (end.frame + 1 == frame) start_ns = end.host_ns;
      if (end.frame == frame && end.wall_ns && !start_ns) start_ns = end.host_ns - std::min(end.host_ns, *end.wall_ns);
    }
  });
  return start_ns || submit_ns ? std::optional(static_cast<int64_t>(start_ns ? *start_ns : *submit_ns)) : std::nullopt;
}

std::optional<FrameRange> within_capture(const trace::Capture& capture, const FrameRange& frames) {
  const std::optional<FrameRange> recorded = recorded_frames(capture);
  if (!recorded || !recorded->overlaps(frames)) return std::nullopt;
  return FrameRange{std::max(frames.first, recorded->first), std::min(frames.last, recorded->last)};
}

/// The first of the frames that has a record.
std::optional<FrameTimes> start_of_frames(const trace::Capture& capture, const FrameRange& frames) {
  std::optional<FrameRange> known = within_capture(capture, frames);
  for (size_t index = 0; known && index < capture.block_count(); ++index) {
    const FrameRange in_block = capture.block_frames(index);
    if (!in_block.overlaps(*known)) continue;
    known->first = std::max(known->first, in_block.first);
    if (const auto start_ns = start_of_frame(capture, known->first)) return FrameTimes{*known, {*start_ns, *start_ns}};
  }
  return std::nullopt;
}

}  // namespace

bool clocks_aligned(const trace::Capture& capture) {
  return std::ranges::all_of(capture.used_devices(), &trace::Device::calibrated);
}

Unavailable walk_wall_time(const trace::Capture& capture, const FrameRange& frames, WallTimeVisitor& visitor) {
  const std::optional<FrameTimes> selected = start_of_frames(capture, frames);
  return selected ? WallTimeWalk(capture, *selected, visitor).run() : Unavailable::none;
}

std::optional<FrameTimes> time_of_frames(const trace::Capture& capture, const FrameRange& frames) {
  std::optional<FrameTimes> times = start_of_frames(capture, frames);
  if (!times) return times;
  std::optional<trace::FrameEnd> last;
  const uint64_t wanted = times->frames.last;
  read_blocks(capture, {wanted - std::min<uint64_t>(wanted, 1), wanted}, [&](const trace::WorkBlock& block) {
    for (const trace::FrameEnd& end : block.frame_ends) {
      // The program's exit ends a frame only for want of any other.
      if (times->frames.contains(end.frame) && (end.boundary != trace::Boundary::end || !last)) last = end;
    }
  });
  if (!last) return std::nullopt;
  times->frames.last = last->frame;
  times->extent.end_ns = std::max(times->extent.begin_ns, static_cast<int64_t>(last->host_ns));
  return times;
}

}  // namespace wr::analysis
