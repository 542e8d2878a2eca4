// The rules of the breakdown, on captures whose every nanosecond is known.

#include <map>
#include <random>
#include <set>
#include <utility>

#include "analysis/host/breakdown.hpp"
#include "catch.hpp"
#include "report/inspect/breakdown.hpp"
#include "support/scratch.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

using analysis::Cause;
using trace::Awaits;
using trace::HostCall;
using Times = std::map<std::string, int64_t>;

struct Run {
  uint64_t begin = 0;
  uint64_t end = 0;  ///< 0 for work that has no time.
};

class Story {
 public:
  explicit Story(bool calibrated = true) {
    writer_.add_device({.calibrated = calibrated});
    writer_.add_queue({});
    writer_.add_queue({.index = 1});
  }

  Story& submit(uint64_t at, const std::vector<Run>& runs, Awaits awaits = Awaits::nothing, uint32_t queue = 0) {
    const uint64_t part = writer_.begin_part({submissions_++, queue, frame_, at, 0, 0, awaits});
    std::vector<trace::Interval> intervals;
    uint64_t now = at;
    for (const Run& run : runs) {
      writer_.add_item({.command = writer_.string("vkCmdDispatch"),
                        .untimed = run.end == 0 ? Unavailable::not_selected : Unavailable::none},
                       0);
      if (run.end > 0) intervals.push_back({run.begin - std::exchange(now, run.end), run.end - run.begin});
    }
    writer_.add_result(part, Unavailable::none, at, intervals);
    if (submissions_ == 1) frame_start_ = at;
    return *this;
  }
  Story& call(HostCall call, uint64_t begin, uint64_t end, trace::HostSpan more = {}) {
    more.call = call;
    more.frame = frame_;
    more.begin_ns = begin;
    more.duration_ns = end - begin;
    writer_.add_host_span(more);
    return *this;
  }
  Story& end_frame(uint64_t at, bool work_finished = false) {
    writer_.end_frame({frame_++, trace::Boundary::wait, at - std::exchange(frame_start_, at), at, work_finished});
    return *this;
  }
  Story& flush() {
    writer_.flush(frame_start_);
    return *this;
  }
  trace::Capture capture() {
    writer_.close(frame_start_);
    return trace::Capture(Scratch().write("story.wrtrace", bytes_));
  }

 private:
  std::string bytes_;
  trace::Writer writer_{[this](const std::string& more) { bytes_ += more; }, {.has_host_records = true}};
  uint64_t submissions_ = 0;
  uint64_t frame_ = 0;
  uint64_t frame_start_ = 0;
};

Times times_of(const analysis::Period& period) {
  Times times;
  for (size_t cause = 0; cause < period.times.ns.size(); ++cause) {
    if (period.times.ns[cause] != 0) times[analysis::kCauseNames[cause]] = period.times.ns[cause];
  }
  return times;
}

Times times_of(Story& story) { return times_of(analysis::break_down(story.capture(), FrameRange{}, 0).steady); }

std::string verdict_of(Story& story) {
  const trace::Capture capture = story.capture();
  return report::describe_bound(capture, analysis::break_down(capture, FrameRange{}, 0));
}

TEST_CASE("each moment has one cause, and the layer's time is not the program's") {
  Story story;
  story.submit(0, {{0, 10}}).end_frame(10);
  story.call(HostCall::compile, 30, 60, {.layer_after_ns = 20})
      .call(HostCall::allocate, 62, 65)
      .call(HostCall::record, 20, 70)
      .call(HostCall::submit, 70, 80, {.layer_before_ns = 4, .layer_after_ns = 2})
      .submit(72, {{90, 100}, {105, 120}})
      .call(HostCall::wait, 82, 127, {.awaits = Awaits::work})
      .end_frame(127);
  CHECK(times_of(story) == Times{{"gpu_work", 35},
                                 {"gpu_gaps", 5},
                                 {"host", 10},
                                 {"recording", 17},
                                 {"compiling", 10},
                                 {"allocating", 3},
                                 {"profiler", 24},
                                 {"submitting", 16},
                                 {"waking", 7}});
}

TEST_CASE("work on two queues at once counts once") {
  Story story;
  story.submit(0, {{0, 30}, {50, 60}}).submit(0, {{20, 40}, {55, 100}}, Awaits::nothing, 1).end_frame(100);
  CHECK(times_of(story) == Times{{"gpu_work", 90}, {"gpu_gaps", 10}});
}

TEST_CASE("submitted work that has not begun is blamed on what it waits for") {
  const auto waiting_for = [](Awaits awaits) {
    Story story;
    story.submit(0, {{100, 110}}, awaits).call(HostCall::signal, 70, 71);
    return times_of(story.call(HostCall::wait, 72, 110, {.awaits = Awaits::work}).end_frame(110));
  };
  CHECK(waiting_for(Awaits::nothing) == Times{{"gpu_work", 10}, {"submitting", 100}});
  CHECK(waiting_for(Awaits::display) == Times{{"gpu_work", 10}, {"display", 100}});
  CHECK(waiting_for(Awaits::work) == Times{{"gpu_work", 10}, {"host", 70}, {"submitting", 30}});
  CHECK(waiting_for(Awaits::outside) == Times{{"gpu_work", 10}, {"host", 100}});
}

TEST_CASE("a wait for work that comes later, a timeout and a command buffer that stays open explain nothing") {
  Story story;
  story.submit(0, {{0, 10}}).call(HostCall::wait, 20, 40, {.awaits = Awaits::nothing}).submit(100, {{100, 110}});
  story.call(HostCall::wait, 5, 112, {.thread = 2, .awaits = Awaits::work});
  story.call(HostCall::record, 0, 112, {.frames_ended = 2}).end_frame(112);
  CHECK(times_of(story) == Times{{"gpu_work", 20}, {"host", 90}, {"waking", 2}});
}

TEST_CASE("a compile on another thread is to blame unless the submitting thread is held up itself") {
  Story story;
  story.submit(0, {{0, 10}})
      .call(HostCall::submit, 0, 0)
      .call(HostCall::acquire, 10, 40)
      .call(HostCall::record, 40, 90);
  story.call(HostCall::compile, 0, 80, {.thread = 2}).submit(90, {{90, 100}}).end_frame(100);
  CHECK(times_of(story) == Times{{"gpu_work", 20}, {"display", 30}, {"compiling", 40}, {"recording", 10}});
}

TEST_CASE("work without a time is never called idle, and leaves the verdict open only where it could turn it") {
  const auto untimed_until = [](Story& story, uint64_t ns) -> Story& {
    return story.submit(0, {{0, 10}, {}}).end_frame(ns, true).submit(990, {{990, 1000}}).end_frame(1000);
  };
  Story some;
  CHECK(times_of(untimed_until(some, 100)) == Times{{"gpu_work", 20}, {"untimed_work", 90}, {"host", 890}});
  Story little;
  CHECK(verdict_of(untimed_until(little, 100)) ==
        "Host-bound: the GPU is idle 89% of the time, mostly while the program runs its own code.");
  Story much;
  CHECK(verdict_of(untimed_until(much, 700))
            .starts_with("The capture can't tell what limits the program (not_selected)"));
}

TEST_CASE("the verdict names the GPU, the display, or no cause without calibration") {
  Story busy;
  CHECK(verdict_of(busy.submit(0, {{0, 90}}).end_frame(100)) == "GPU-bound: the GPU is busy 90% of the time.");
  Story paced;
  CHECK(verdict_of(paced.submit(0, {{0, 60}}).call(HostCall::acquire, 60, 98).end_frame(100))
            .starts_with("Display-bound: the GPU is idle 38%"));
  Story unaligned(false);
  CHECK(times_of(unaligned.submit(0, {{0, 60}}).call(HostCall::compile, 60, 98).end_frame(100)) ==
        Times{{"gpu_work", 60}, {"host", 40}});
}

TEST_CASE("start-up takes the first frames that compile, and a later compile is a stall") {
  Story story;
  for (uint64_t frame = 0, now = 100; frame < 100; ++frame, now += 100) {
    if (frame <= 2 || frame == 5) story.call(HostCall::compile, now, now + 60);
    story.submit(now + 60, {{now + 60, now + 100}}).end_frame(now + 100);
  }
  const analysis::Breakdown found = analysis::break_down(story.capture(), {}, 3);
  CHECK(times_of(found.startup.value()) == Times{{"gpu_work", 120}, {"compiling", 180}, {"host", 100}});
  CHECK(found.steady.span == FrameRange{3, 99});
  REQUIRE(found.steady.stalls.size() == 3);
  CHECK(found.steady.stalls[2].frame == 5);
  CHECK(found.steady.stalls[2].cause == Cause::compiling);
}

TEST_CASE("any capture adds up, equals a count of its moments, and is the sum of its frames") {
  constexpr uint64_t kStep = 50'000;  // Long enough that blocks end while work is under way.
  constexpr uint64_t kFrames = 12;
  for (uint32_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto up_to = [&random](uint64_t steps) { return random() % (steps + 1) * kStep; };
    Story story;
    story.call(HostCall::submit, 0, 0).call(HostCall::submit, 0, 0, {.thread = 1});
    std::set<uint64_t> working;
    std::array<uint64_t, 2> free_from{};
    uint64_t now = 0;
    for (uint64_t frame = 0; frame < kFrames; ++frame) {
      for (int left = 3; left > 0; --left) {
        const uint32_t queue = random() % 2;
        std::vector<Run> runs(1 + random() % 3);
        for (Run& run : runs) {
          run.begin = std::max(now, free_from[queue]) + up_to(2);
          free_from[queue] = run.end = run.begin + kStep + up_to(5);
          for (uint64_t ns = run.begin; ns < run.end; ns += kStep) working.insert(ns);
        }
        story.submit(now, runs, Awaits::nothing, queue);
        for (uint64_t calls = seed % 5 == 0 ? 100 : 2; calls > 0; --calls) {
          const uint64_t begin = now + up_to(3);
          story.call(static_cast<HostCall>(random() % 14), begin, begin + up_to(9), {.thread = queue});
        }
        now += up_to(20);
        if (random() % 3 == 0) story.flush();
      }
      story.end_frame(now);
    }
    const trace::Capture capture = story.capture();
    const analysis::CauseTimes whole = analysis::break_down(capture, FrameRange{}, 0).steady.times;
    CHECK(whole.wall_ns() == static_cast<int64_t>(now));
    CHECK(whole[Cause::gpu_work] == std::distance(working.begin(), working.lower_bound(now)) * int64_t{kStep});
    analysis::CauseTimes sum;
    for (uint64_t frame = 0; frame < kFrames; ++frame)
      sum.add(analysis::break_down(capture, FrameRange{frame, frame}, 0).steady.times);
    CHECK(sum.ns == whole.ns);
  }
}

}  // namespace
}  // namespace wr::test
