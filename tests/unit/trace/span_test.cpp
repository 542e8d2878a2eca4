#include <algorithm>
#include <random>

#include "catch.hpp"
#include "support/capture_builder.hpp"
#include "support/scratch.hpp"
#include "trace/chunk_file.hpp"
#include "trace/gaps.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

using namespace trace;

std::string time_text(const Measured<int64_t>& time) {
  return time.index() == 0 ? std::to_string(std::get<0>(time)) : std::string(name_of(std::get<1>(time)));
}

/// Each item as SPAN/GAP.
std::string spans_and_gaps(const Capture& capture) {
  std::string text;
  Gaps gaps(capture);
  capture.for_each_block({}, [&](const WorkBlock& block) {
    for (size_t item = 0; item < block.site_of.size(); ++item)
      text += (text.empty() ? "" : " ") + time_text(block.span(item)) + "/" + time_text(gaps.before(block, item));
  });
  return text;
}

/// A dispatch and a transfer, with these varints in place of their spans.
std::string with_span_column(const std::vector<uint64_t>& column, uint32_t unclaimed_bytes = 0) {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  builder.submit({clocked("a", 100, 90), {.ns = 5, .kind = WorkKind::transfer}}, {.start_ns = 1000}).end_frame();
  const Scratch scratch;
  ChunkFile file(scratch.write("whole.wrtrace", builder.bytes()));
  std::string bytes;
  ChunkWriter writer([&](const std::string& more) { bytes += more; });
  for (const Chunk& chunk : file.chunks()) {
    std::string payload = file.with_payload(chunk, [](std::string_view raw) { return std::string(raw); });
    if (chunk.kind == ChunkKind::times) {
      auto times = decode<TimesChunk>(payload);
      times.span_column.clear();
      for (const uint64_t value : column) put_varint(times.span_column, value);
      times.results.at(0).span_bytes = static_cast<uint32_t>(times.span_column.size()) - unclaimed_bytes;
      payload = encode(times);
    }
    writer.write(chunk.kind, payload, chunk.keys, chunk.frames);
  }
  writer.finish();
  return spans_and_gaps(Capture(scratch.write("edited.wrtrace", bytes)));
}

}  // namespace

TEST_CASE("each item has a span and a gap, or the reason for none") {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  builder.frame({clocked("first", 100, 100),
                 {.pipeline = "hidden", .ns = 0, .span_ns = 30, .span_offset_ns = -80},
                 clocked("late", 50, 40),
                 clocked("empty", 0, 0),
                 {.ns = 7, .kind = WorkKind::transfer},
                 {.pipeline = "odd", .ns = 9, .unclocked = Unavailable::dispatch_base},
                 {.pipeline = "long", .ns = 9, .unclocked = Unavailable::none},
                 {.pipeline = "next_buffer", .ns = 20, .span_ns = 20, .idle_ns = 6},
                 {.pipeline = "other", .untimed = Unavailable::not_selected},
                 clocked("after_untimed", 50, 40)});
  builder.flush().frame({{"plain", 3}}).submit({clocked("lost", 1, 1)}, {.lost = Unavailable::budget});
  CHECK(spans_and_gaps(builder.build()) ==
        "100/0 30/0 40/10 0/0 not_applicable/not_applicable dispatch_base/dispatch_base clock_wrapped/clock_wrapped "
        "20/6 not_selected/not_selected 40/not_selected not_requested/not_requested budget/budget");
}

TEST_CASE("the gaps of a submission add up to the time in which no span ran") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Work> work;
    std::vector<bool> busy(2000);
    int64_t latest = 0;
    for (int item = 0; item < 20; ++item) {
      const int64_t begin = item == 0 ? 0 : std::max<int64_t>(latest - 40 + static_cast<int64_t>(random() % 80), 0);
      const int64_t end = begin + static_cast<int64_t>(random() % 30);
      std::fill(busy.begin() + begin, busy.begin() + end, true);
      work.push_back({.pipeline = "k",
                      .ns = static_cast<uint64_t>(std::max(end, latest) - latest),
                      .span_ns = end - begin,
                      .span_offset_ns = begin - latest});
      latest = std::max(latest, end);
    }
    const Capture capture = CaptureBuilder::with_clock().frame(work).build();
    int64_t sum = 0;
    Gaps gaps(capture);
    capture.for_each_block({}, [&](const WorkBlock& block) {
      for (size_t item = 0; item < work.size(); ++item) sum += std::get<int64_t>(gaps.before(block, item));
    });
    REQUIRE(sum == std::count(busy.begin(), busy.begin() + latest, false));
  }
}

TEST_CASE("a gap is found where a submission goes on in another block") {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  Writer& writer = builder.writer();
  for (const uint64_t origin_ns : {1000, 1130}) {
    const uint64_t part = writer.begin_part({.submission = 0});
    writer.add_item({.command = writer.string("vkCmdDispatch"), .unclocked = Unavailable::none}, 0);
    const Interval interval{0, 100, 100, 0};
    writer.add_result(part, Unavailable::none, origin_ns, {&interval, 1});
    builder.flush();
  }
  CHECK(spans_and_gaps(builder.build()) == "100/0 100/30");
}

TEST_CASE("new frames keep the spans, and the gaps inside a submission") {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  builder.frame({clocked("a", 9, 9), clocked("b", 0, 4), clocked("a", 12, 7), clocked("b", 0, 5)});
  const std::optional<Capture> divided = builder.build().divided_at({SelectorKind::pipeline, "a"});
  REQUIRE(divided->totals().counts.frames == 2);
  CHECK(spans_and_gaps(*divided) == "9/0 4/0 7/5 5/0");
}

TEST_CASE("rounding ticks to nanoseconds never makes neighbours overlap") {
  CaptureBuilder builder({}, {.timestamp_period = 0.5});
  builder.frame(std::vector(3, clocked("k", 2, 1))).build().for_each_block({}, [](const WorkBlock& block) {
    for (size_t item = 0; item < 3; ++item) CHECK(block.extent(item).end_ns == static_cast<int64_t>(item) + 1);
  });
}

TEST_CASE("a damaged column of spans is refused") {
  CHECK(with_span_column({71, zigzag(30), 0}) == "70/30 not_applicable/not_applicable");
  CHECK_THROWS_WITH(with_span_column({71, zigzag(30)}), ContainsSubstring("edited.wrtrace"));
  CHECK_THROWS_WITH(with_span_column({71, 0, 0, 0}), ContainsSubstring("more spans than work"));
  CHECK_THROWS_WITH(with_span_column({71, 0, 0, 0}, 1), ContainsSubstring("spans of no submission"));
  CHECK_THROWS_WITH(with_span_column({71, 0, 3, 0}), ContainsSubstring("the clock did not time"));
  CHECK_THROWS_WITH(with_span_column({71, zigzag(0 - uint64_t{1001}), 0}), ContainsSubstring("before the capture"));
  for (const uint64_t huge : {uint64_t{1} << 50, uint64_t{1} << 63, UINT64_MAX}) {
    CHECK_THROWS_WITH(with_span_column({huge, 0, 0}), ContainsSubstring("past its limit"));
    CHECK_THROWS_WITH(with_span_column({71, huge, 0}), ContainsSubstring("past its limit"));
  }
}

TEST_CASE("a capture ran by the clock only if a device that had work uses it") {
  const auto ran = [](TimingMode asked, bool uses_clock) {
    CaptureBuilder builder({.timing = asked}, {.uses_clock = uses_clock});
    builder.writer().add_device({.name = "never used", .uses_clock = true});
    return builder.frame({{"k", us}}).build().timing();
  };
  for (const TimingMode asked : {TimingMode::clock, TimingMode::automatic}) {
    CHECK(ran(asked, true) == TimingMode::clock);
    CHECK(ran(asked, false) == TimingMode::work);
  }
  CHECK(ran(TimingMode::submit, false) == TimingMode::submit);
}

}  // namespace wr::test
