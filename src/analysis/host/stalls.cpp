#include "analysis/host/stalls.hpp"

#include <algorithm>
#include <utility>

#include "analysis/host/compiles.hpp"

namespace wr::analysis {
namespace {

bool is_longer_stall(const Stall& a, const Stall& b) {
  return std::pair(a.duration_ns, b.extent.begin_ns) > std::pair(b.duration_ns, a.extent.begin_ns);
}

class IdleSlicer : public WallTimeVisitor {
 public:
  explicit IdleSlicer(const std::function<void(const IdleSlice&)>& visit) : visit_(visit) {}

  void busy(const BusyParts&) override { flush(); }
  void idle(const IdleTime& time) override {
    if (open_ && open_->cause != time.cause) flush();
    if (!open_) open_ = {time.extent, time.cause};
    open_->extent.end_ns = time.extent.end_ns;
  }
  void begin_frames() override { flush(); }
  void end_frame(const FrameMark&) override { flush(); }

 private:
  void flush() {
    constexpr int64_t kShortestNs = 1000;
    if (open_ && open_->extent.end_ns - open_->extent.begin_ns >= kShortestNs) visit_(*open_);
    open_.reset();
  }

  const std::function<void(const IdleSlice&)>& visit_;
  std::optional<IdleSlice> open_;
};

}  // namespace

void IdleSpell::add(const IdleTime& time) {
  if (time.cause == Cause::profiler) return;
  is_open_ = true;
  const auto index = static_cast<size_t>(time.cause);
  const int64_t length = time.extent.end_ns - time.extent.begin_ns;
  Stall& stall = stalls_[index];
  if (stall.duration_ns == 0) {
    stall = {.cause = time.cause, .extent = time.extent};
    longest_ns_[index] = 0;
    if (time.next != nullptr) {
      stall.next_pipeline = time.next->first_pipeline;
      stall.next_command = time.next->first_command;
    }
  }
  stall.duration_ns += length;
  stall.extent.end_ns = time.extent.end_ns;
  if (length <= longest_ns_[index]) return;
  longest_ns_[index] = length;
  stall.call = time.call != nullptr ? std::optional(time.call->call) : std::nullopt;
  stall.thread = time.call != nullptr ? time.call->thread : 0;
  stall.bytes = time.call != nullptr ? time.call->bytes : 0;
}

void IdleSpell::end(const std::function<void(Stall&&)>& visit) {
  if (!std::exchange(is_open_, false)) return;
  for (Stall& stall : stalls_) {
    if (stall.duration_ns > 0) visit(std::exchange(stall, {}));
  }
}

void LongestStalls::add(Stall stall) {
  if (heap_.size() == most_ && (most_ == 0 || !is_longer_stall(stall, heap_.front()))) return;
  heap_.push_back(std::move(stall));
  std::ranges::push_heap(heap_, is_longer_stall);
  if (heap_.size() <= most_) return;
  std::ranges::pop_heap(heap_, is_longer_stall);
  heap_.pop_back();
}

void LongestStalls::add_frame(LongestStalls& of_frame, uint64_t frame) {
  for (Stall& stall : of_frame.heap_) {
    stall.frame = frame;
    add(std::move(stall));
  }
  of_frame.heap_.clear();
}

std::vector<Stall> LongestStalls::take() {
  std::ranges::sort(heap_, is_longer_stall);
  return std::exchange(heap_, {});
}

void name_compiles(const trace::Capture& capture, std::span<Stall> stalls) {
  std::vector<std::pair<Stall*, int64_t>> compiling;  // With the longest share so far.
  for (Stall& stall : stalls) {
    if (stall.cause == Cause::compiling) compiling.emplace_back(&stall, -1);
  }
  if (compiling.empty()) return;
  for_each_compile(capture, [&](const trace::Compile& compile) {
    const TimeExtent call = extent_of(compile);
    for (auto& [stall, longest] : compiling) {
      const int64_t overlap =
          std::min(call.end_ns, stall->extent.end_ns) - std::max(call.begin_ns, stall->extent.begin_ns);
      if (overlap <= 0) continue;
      ++stall->pipelines;
      const int64_t share = std::min(overlap, share_of_call(compile));
      if (share <= longest) continue;
      longest = share;
      stall->pipeline = name_of(capture, compile);
    }
  });
}

void for_each_idle_slice(const trace::Capture& capture, const FrameRange& frames,
                         const std::function<void(const IdleSlice&)>& visit) {
  IdleSlicer slicer(visit);
  walk_wall_time(capture, frames, slicer);
}

}  // namespace wr::analysis
