#include <random>

#include "catch.hpp"
#include "layer/instruments/clock/clock_check.hpp"
#include "layer/worker/intervals.hpp"

namespace wr::layer {
namespace {

constexpr uint64_t kHigh = uint64_t{7} << 32;

TEST_CASE("a clock is used only if it is fine, and reads between the timestamps") {
  const auto judge = [](uint64_t first, uint32_t step) {
    const std::vector<ClockReading> readings{{kHigh + 100, first, first + 50, kHigh + 1000, step}};
    return judge_clock(readings, 64, 1);
  };
  CHECK((judge(kHigh + 200, 32).bits == 64 && judge(kHigh + 200, 32).fault.empty()));
  CHECK((judge(200, 32).bits == 32 && judge(200, 32).fault.empty()));
  CHECK(judge(kHigh + 5000, 32).fault == "its shader clock disagrees with its timestamps");
  CHECK(judge(kHigh + 50, 32).fault == "its shader clock disagrees with its timestamps");
  CHECK(judge(kHigh + 200, 1000).fault == "its shader clock is too coarse, with steps of 1000 ns");
  CHECK(judge(kHigh + 200, 0).fault == "its shader clock did not advance");
}

/// The intervals of dispatches that follow each other in one command buffer, on a wide clock.
Intervals chained(const std::vector<TickRange>& spans, const std::optional<TickRange>& earlier = {}) {
  std::vector<uint64_t> words{1};
  std::vector<TimedWork> work;
  for (const TickRange& span : spans) {
    const auto start = static_cast<uint32_t>(words.size());
    words.insert(words.end(), {span.begin, span.end});
    work.push_back({{work.empty() ? start : start - 1, true}, {start + 1, true}, start});
  }
  Intervals found;
  REQUIRE(find_intervals(work, words, Ticks(64), 1, earlier, found));
  return found;
}

std::vector<uint64_t> lengths_of(const Intervals& found) {
  std::vector<uint64_t> lengths;
  for (const trace::Interval& interval : found.list) lengths.push_back(interval.length);
  return lengths;
}

TEST_CASE("a dispatch that is hidden under another has a span and no duration") {
  const Intervals found = chained({{100, 200}, {110, 150}, {230, 260}});
  CHECK(lengths_of(found) == std::vector<uint64_t>{100, 0, 60});
  CHECK((found.list[1].span == 40U && found.list[1].span_offset == -90));
  CHECK((found.list[2].span == 30U && found.list[2].span_offset == 30));
}

TEST_CASE("a dispatch that ran no invocation takes no time, wherever it comes") {
  CHECK(lengths_of(chained({{0, 0}, {100, 130}, {0, 0}, {150, 160}})) == std::vector<uint64_t>{0, 30, 0, 10});
  CHECK(!chained({{0, 0}}).ticks);
}

TEST_CASE("submissions that all run under one long one add only what outlasts it") {
  const Intervals first = chained({{1000, 10'000'000}});
  const Intervals second = chained({{2000, 3000}}, first.ticks);
  const Intervals third = chained({{4000, 10'000'500}}, second.ticks);
  CHECK(lengths_of(second) == std::vector<uint64_t>{0});
  CHECK(lengths_of(third) == std::vector<uint64_t>{500});
}

TEST_CASE("however dispatches and submissions overlap, no time is counted twice") {
  std::mt19937 random(1);
  std::optional<TickRange> earlier;
  uint64_t start = 1000;
  uint64_t latest_end = 0;
  size_t wrong = 0;
  for (int submission = 0; submission < 300; ++submission) {
    std::vector<TickRange> spans(1 + random() % 6);
    const uint64_t end_before = latest_end;
    for (TickRange& span : spans) {
      start += random() % 40;
      span = {start, start + 1 + random() % 100};
      latest_end = std::max(latest_end, span.end);
    }
    const Intervals found = chained(spans, earlier);
    uint64_t sum = 0;
    for (size_t i = 0; i < spans.size(); ++i) {
      sum += found.list[i].length;
      wrong += found.list[i].span == spans[i].end - spans[i].begin ? 0 : 1;
    }
    wrong += sum == latest_end - std::max(end_before, spans[0].begin) ? 0 : 1;
    earlier = found.ticks;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a narrow clock is widened by the timestamps around it, unless it may have wrapped unseen") {
  const std::vector<TimedWork> work{{{1}, {2}, 3}};
  Intervals found;
  REQUIRE(find_intervals(work, std::vector<uint64_t>{1, kHigh - 50, kHigh + 70, UINT32_MAX - 39, 60}, Ticks(64), 1, {},
                         found));
  CHECK((found.list[0].length == 110 && found.list[0].span == 100U));
  REQUIRE(find_intervals(work, std::vector<uint64_t>{1, 100, kHigh + 200, 110, 190}, Ticks(64), 1, {}, found));
  CHECK((found.list[0].length == kHigh + 100 && !found.list[0].span && found.wrapped == 1));
}

}  // namespace
}  // namespace wr::layer
