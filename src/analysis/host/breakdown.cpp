#include "analysis/host/breakdown.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/frames.hpp"

namespace wr::analysis {
namespace {

class PeriodSums : public WallTimeVisitor {
 public:
  /// Start-up takes at most `startup_frames`, and none if that is 0.
  PeriodSums(uint64_t startup_frames, size_t most_stalls)
      : startup_frames_(startup_frames),
        open_stalls_(most_stalls),
        before_(most_stalls),
        early_(most_stalls),
        steady_(most_stalls),
        last_resort_(most_stalls) {}

  void busy(const BusyParts& parts) override {
    end_spell();
    open_[Cause::gpu_work] += parts.work_ns;
    open_[Cause::gpu_gaps] += parts.gap_ns;
    open_[Cause::untimed_work] += parts.untimed_ns;
  }
  void idle(const IdleTime& time) override {
    open_[time.cause] += time.extent.end_ns - time.extent.begin_ns;
    spell_.add(time);
  }
  void begin_frames() override { close(before_, std::nullopt); }

  void end_frame(const FrameMark& mark) override {
    const bool is_early = mark.frame < startup_frames_ && steady_.period.frames == 0 &&
                          (mark.frame == 0 || (mark.frame == early_.period.frames && open_[Cause::compiling] > 0));
    if (is_early) return close(early_, mark.frame);
    left_out_ += mark.is_whole || mark.is_shutdown ? 0 : 1;
    close(mark.is_whole && !mark.is_shutdown ? steady_ : last_resort_, mark.frame);
  }

  Breakdown finish(const trace::Capture& capture) {
    // A short program has no steady state, and its first frames are all that there is to explain.
    const bool early_leads = steady_.period.frames == 0 && early_.period.frames > 0;
    Sums& main = steady_.period.frames > 0 ? steady_ : early_leads ? early_ : last_resort_;
    Breakdown breakdown{.steady = main.take(capture), .frames_left_out = &main == &last_resort_ ? 0 : left_out_};
    if (startup_frames_ == 0) return breakdown;
    if (!early_leads) {
      before_.period.times.add(early_.period.times);
      before_.period.frames = early_.period.frames;
      before_.period.span = early_.period.span;
      for (Stall& stall : early_.stalls.take()) before_.stalls.add(std::move(stall));
    }
    breakdown.startup = before_.take(capture);
    return breakdown;
  }

 private:
  struct Sums {
    explicit Sums(size_t most_stalls) : stalls(most_stalls) {}

    Period take(const trace::Capture& capture) {
      period.stalls = stalls.take();
      name_compiles(capture, period.stalls);
      return std::move(period);
    }

    Period period;
    LongestStalls stalls;
  };

  void end_spell() {
    spell_.end([this](Stall&& stall) { open_stalls_.add(std::move(stall)); });
  }

  void close(Sums& sums, std::optional<uint64_t> frame) {
    end_spell();
    sums.period.times.add(std::exchange(open_, {}));
    sums.stalls.add_frame(open_stalls_, frame.value_or(0));
    if (frame) sums.period.span = {sums.period.frames++ == 0 ? *frame : sums.period.span.first, *frame};
  }

  uint64_t startup_frames_;
  CauseTimes open_;
  IdleSpell spell_;
  LongestStalls open_stalls_;
  Sums before_;
  Sums early_;
  Sums steady_;
  Sums last_resort_;
  uint64_t left_out_ = 0;
};

/// A GPU that often waits for the display is held back by it, however busy it is otherwise.
Bound bound_if(int64_t gpu_ns, int64_t host_ns, int64_t display_ns) {
  const int64_t all_ns = gpu_ns + host_ns + display_ns;
  if (display_ns >= host_ns && display_ns > all_ns / 5) return Bound::display;
  return gpu_ns >= host_ns + display_ns ? Bound::gpu : Bound::host;
}

}  // namespace

void CauseTimes::add(const CauseTimes& other) {
  for (size_t index = 0; index < ns.size(); ++index) ns[index] += other.ns[index];
}

int64_t CauseTimes::sum_from(Cause first) const {
  return std::accumulate(ns.begin() + static_cast<ptrdiff_t>(first), ns.end(), int64_t{0});
}

Cause CauseTimes::main_idle_cause() const {
  const auto at = [this](Cause cause) { return ns.begin() + static_cast<ptrdiff_t>(cause); };
  return static_cast<Cause>(std::max_element(at(Cause::compiling), at(Cause::profiler)) - ns.begin());
}

Breakdown break_down(const trace::Capture& capture, const std::optional<FrameRange>& frames, size_t most_stalls) {
  const std::optional<FrameRange> recorded = recorded_frames(capture);
  // A program that compiles in every frame has a steady state too.
  const uint64_t startup_frames = frames || !recorded || recorded->first > 0 ? 0 : recorded->last / 10 + 1;
  PeriodSums sums(startup_frames, most_stalls);
  const Unavailable why_untimed = walk_wall_time(capture, frames.value_or(FrameRange{}), sums);
  Breakdown breakdown = sums.finish(capture);
  breakdown.why_untimed = why_untimed;
  return breakdown;
}

std::optional<std::string_view> why_unknown(const trace::Capture& capture, Cause cause) {
  if (cause < Cause::compiling || cause == Cause::host) return std::nullopt;
  if (!clocks_aligned(capture)) return name_of(Unavailable::clocks_not_aligned);
  const bool was_always_recorded = cause >= Cause::submitting && cause <= Cause::display;
  return capture.program().has_host_records || was_always_recorded ? std::nullopt
                                                                   : std::optional<std::string_view>(kOlderCapture);
}

std::variant<Bound, std::string_view> bound_of(const trace::Capture& capture, const Breakdown& breakdown) {
  const CauseTimes& times = breakdown.steady.times;
  if (times.wall_ns() == 0) return name_of(Unavailable::no_timed_work);
  const int64_t gpu = times[Cause::gpu_work] + times[Cause::gpu_gaps];
  const int64_t display = times[Cause::display];
  const int64_t host = times.idle_ns() - display - times[Cause::profiler];
  const int64_t untimed = times[Cause::untimed_work];
  const Bound bound = bound_if(gpu + untimed, host, display);
  const bool presents = capture.totals().counts.presents > 0;
  if (bound != bound_if(gpu, host + untimed, display) || (presents && bound != bound_if(gpu, host, display + untimed)))
    return name_of(breakdown.why_untimed);
  // Waits for the display may hide in `host`.
  if (const auto why = why_unknown(capture, Cause::recording); why && presents && bound == Bound::host) return *why;
  return bound;
}

}  // namespace wr::analysis
