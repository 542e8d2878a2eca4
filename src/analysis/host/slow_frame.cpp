#include "analysis/host/slow_frame.hpp"

#include <algorithm>

#include "analysis/range/range.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

/// On each side. Enough for a steady median, and it bounds the memory.
constexpr uint64_t kNearFrames = 500;

class OtherFrames : public WallTimeVisitor {
 public:
  explicit OtherFrames(uint64_t except) : except_(except) {}

  void busy(const BusyParts& parts) override {
    open_[Cause::gpu_work] += parts.work_ns;
    open_[Cause::gpu_gaps] += parts.gap_ns;
    open_[Cause::untimed_work] += parts.untimed_ns;
  }
  void idle(const IdleTime& time) override { open_[time.cause] += time.extent.end_ns - time.extent.begin_ns; }
  void begin_frames() override { open_ = {}; }
  void end_frame(const FrameMark& mark) override {
    if (mark.is_whole && !mark.is_shutdown && mark.frame != except_) frames.push_back(open_);
    open_ = {};
  }

  template <class Figure>
  int64_t median(const Figure& figure) {
    if (frames.empty()) return 0;
    const auto middle = frames.begin() + std::ssize(frames) / 2;
    std::nth_element(frames.begin(), middle, frames.end(),
                     [&figure](const CauseTimes& a, const CauseTimes& b) { return figure(a) < figure(b); });
    return figure(*middle);
  }

  std::vector<CauseTimes> frames;

 private:
  uint64_t except_;
  CauseTimes open_;
};

/// Nothing, if none of these frames has times.
std::optional<Range> range_over(const trace::Capture& capture, const FrameRange& frames) {
  try {
    RangeBuilder builder({.frames = FrameSelection{frames}});
    builder.add_run(capture);
    Range range = builder.finish();
    return range.total.statistics ? std::optional(std::move(range)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void compare_work(const Range& own, const Range& near, size_t most_rows, SlowFrame& slow) {
  std::map<std::string_view, const Group*> usual;
  for (const Group& group : near.groups) {
    if (group.statistics && 2 * group.frames > near.frames.counted()) usual[group.id] = &group;
  }
  for (const Group& group : own.groups) {
    if (!group.statistics) continue;
    SlowerWork work{.name = group.name, .ns = group.statistics->total_ns, .calls = group.calls_per_frame.value_or(0)};
    if (const auto found = usual.find(group.id); found != usual.end()) {
      work.usual_ns = found->second->statistics->metrics[Metric::median];
      // The mean holds the slow frame's own calls.
      const auto frames = static_cast<double>(found->second->frames);
      work.usual_calls = (found->second->calls_per_frame.value_or(0) * frames - work.calls) / std::max(frames - 1, 1.0);
    }
    if (work.ns > work.usual_ns) slow.work.push_back(std::move(work));
  }
  std::ranges::stable_sort(slow.work, std::greater{}, [](const SlowerWork& work) { return work.ns - work.usual_ns; });
  slow.work.resize(std::min(slow.work.size(), most_rows));
}

}  // namespace

SlowFrame compare_with_usual(const trace::Capture& capture, uint64_t frame, size_t most_rows) {
  const FrameRange near{frame - std::min(frame, kNearFrames), frame + kNearFrames};
  SlowFrame slow{.own = break_down(capture, FrameRange{frame, frame}, most_rows).steady};
  OtherFrames others(frame);
  walk_wall_time(capture, near, others);
  slow.usual_frames = others.frames.size();
  slow.usual_wall_ns = others.median([](const CauseTimes& times) { return times.wall_ns(); });
  const auto excess_ns = [&slow](Cause cause) { return slow.own.times[cause] - slow.usual[cause]; };
  for (size_t index = 0; index < kCauseNames.size(); ++index) {
    const auto cause = static_cast<Cause>(index);
    slow.usual[cause] = others.median([cause](const CauseTimes& times) { return times[cause]; });
    if (index == 0 || (cause != Cause::profiler && excess_ns(cause) > excess_ns(slow.cause))) slow.cause = cause;
  }
  // The layer's work grows with the program's, above all its compiles, so it is the cause only if little else grew.
  if (excess_ns(Cause::profiler) / 10 > excess_ns(slow.cause)) slow.cause = Cause::profiler;

  const std::optional<Range> own = range_over(capture, {frame, frame});
  if (own) slow.gpu_ns = own->total.statistics->total_ns;
  // A stall of the host in the same frame, however long, did not break a limit on GPU time.
  if (own && capture.saved() != nullptr && capture.saved()->on_gpu) slow.cause = Cause::gpu_work;
  const std::optional<Range> around = own && slow.usual_frames > 0 ? range_over(capture, near) : std::nullopt;
  if (!around) return slow;
  const int64_t usual_gpu_ns = around->total.statistics->metrics[Metric::median];
  slow.usual_gpu_ns = usual_gpu_ns;
  compare_work(*own, *around, most_rows, slow);
  // A frame's work may run while the host is in later frames, so its wall time need not show it.
  if (own->total.statistics->total_ns - usual_gpu_ns > excess_ns(slow.cause)) slow.cause = Cause::gpu_work;
  return slow;
}

}  // namespace wr::analysis
