#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "documents.hpp"
#include "report/closing.hpp"
#include "report/inspect.hpp"
#include "support/capture_builder.hpp"
#include "trace/writer.hpp"

using namespace wr;
using namespace wr::report;
using namespace wr::test;
using namespace wr::trace;

namespace {

Capture overlapping_frame() {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  builder.frame({clocked("long", 100 * us, 100 * us, "pass"),
                 {.pipeline = "hidden", .scope = "pass", .span_ns = 30 * us, .span_offset_ns = -80'000},
                 clocked("late", 50 * us, 40 * us),
                 {.pipeline = "odd", .ns = 9 * us, .unclocked = Unavailable::shader_not_rewritten},
                 {.ns = 7 * us, .kind = WorkKind::transfer},
                 {.pipeline = "other", .untimed = Unavailable::not_selected}});
  return builder.build();
}

/// The begins and ends of the GPU's slices, by track.
std::map<uint64_t, std::vector<TimeExtent>> gpu_tracks(const Capture& capture) {
  std::map<uint64_t, std::vector<TimeExtent>> tracks;
  timeline_document(capture, {})["traceEvents"].for_each([&](const Value& event) {
    if (event["ph"].text() != "X" || event["pid"].number() == 1) return;
    const int64_t begin = std::llround(*event["ts"].number() * 1000);
    tracks[*event["tid"].get<uint64_t>()].push_back({begin, begin + std::llround(*event["dur"].number() * 1000)});
  });
  return tracks;
}

}  // namespace

TEST_CASE("work has its span, its gap and what timed it, in every format") {
  const Capture capture = overlapping_frame();
  const Report report = work_report(capture, {});
  const Value& work = report.document["work"];
  CHECK(each(work, "duration_ns") == "100000 0 50000 9000 7000 ?not_selected");
  CHECK(each(work, "span_ns") == "100000 30000 40000 ?shader_not_rewritten ?not_applicable ?not_selected");
  CHECK(each(work, "span_start_ns") == "0 20000 110000 ?shader_not_rewritten ?not_applicable ?not_selected");
  CHECK(each(work, "gap_ns") == "0 0 10000 ?shader_not_rewritten ?not_applicable ?not_selected");
  CHECK(each(work, "timed_by") == "'clock' 'clock' 'clock' 'timestamp' 'timestamp' ?not_selected");
  CHECK_THAT(table(report), ContainsSubstring("span") && ContainsSubstring("40.0 µs"));
  CHECK_THAT(render(report, Format::csv), ContainsSubstring("invocations,span_ns,span_start_ns,gap_ns,timed_by") &&
                                              ContainsSubstring(",40000,110000,10000,clock"));
  CHECK(at(detail_report(capture, 1).document, "work.span_ns") == "30000");
  CHECK_THAT(table(detail_report(capture, 1)), ContainsSubstring("30.0 µs") && ContainsSubstring("clock"));
}

TEST_CASE("the summary says what the clock timed, and why it timed no more") {
  const Capture capture = overlapping_frame();
  const Report summary = summary_report(capture);
  CHECK(at(summary.document, "instrumentation.timing") == "'clock'");
  CHECK(at(summary.document, "instrumentation.requested.timing") == "'auto'");
  CHECK(at(summary.document, "instrumentation.clocked") == "3");
  CHECK(at(summary.document, "instrumentation.unclocked.shader_not_rewritten") == "1");
  for (const Report& report : {summary, closing_report(capture)})
    CHECK_THAT(table(report), ContainsSubstring("timed 3 of 5 dispatches; 1 got timestamps (the shader could not"));
}

TEST_CASE("a device without a clock is a warning only if the clock was asked for by name") {
  const TimingMode asked = GENERATE(TimingMode::automatic, TimingMode::clock);
  CaptureBuilder builder({.timing = asked}, {.name = "old", .why_no_clock = "it lacks shaderDeviceClock"});
  builder.writer().add_device({.name = "idle", .why_no_clock = "nobody cares"});
  const Capture capture = builder.frame({{"k", us}}).build();
  const Report summary = summary_report(capture);
  CHECK(at(summary.document, "instrumentation.timing") == "'work'");
  CHECK_THAT(table(summary), ContainsSubstring("'old' is timed by timestamps: it lacks shaderDeviceClock") &&
                                 !ContainsSubstring("nobody"));
  CHECK(summary.warnings.size() == (asked == TimingMode::clock ? 1 : 0));
  CHECK(each(work_report(capture, {}).document["work"], "span_ns") == "?unsupported");
  CHECK_THAT(table(work_report(capture, {})), !ContainsSubstring("span"));
}

TEST_CASE("the timeline draws a hidden dispatch on a track of its own") {
  const Capture capture = overlapping_frame();
  const auto tracks = gpu_tracks(capture);
  REQUIRE(tracks.size() == 2);
  REQUIRE(tracks.rbegin()->second.size() == 1);
  CHECK(tracks.rbegin()->second[0].begin_ns == 20'000);
  CHECK(tracks.rbegin()->second[0].end_ns == 50'000);
  CHECK_THAT(to_json(timeline_document(capture, {})), ContainsSubstring("Queue 0 (family 0), overlap 1"));
}

TEST_CASE("the slices of each track nest, however work overlaps") {
  std::mt19937 random(3);
  const uint64_t reach = GENERATE(40, 100'000);
  std::vector<Work> work;
  for (uint64_t item = 0, latest = 0; item < 200; ++item) {
    const uint64_t ns = random() % 3 == 0 ? 0 : random() % 30;
    latest += ns;
    work.push_back(clocked("k", ns, std::min(random() % reach, latest), std::array{"", "a", "a/b", "c"}[random() % 4]));
  }
  const auto tracks = gpu_tracks(CaptureBuilder::with_clock().frame(work).build());
  CHECK(tracks.size() > 2);
  CHECK(tracks.size() <= 65);
  for (const auto& [thread, slices] : tracks) {
    const auto crosses = [&all = slices](const TimeExtent& a) {
      return std::ranges::any_of(all, [&](const TimeExtent& b) {
        return a.begin_ns < b.begin_ns && b.begin_ns < a.end_ns && a.end_ns < b.end_ns;
      });
    };
    CHECK(std::ranges::none_of(slices, crosses));
  }
}
