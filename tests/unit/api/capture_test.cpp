#include "catch.hpp"
#include "support/capture_builder.hpp"
#include "support/scratch.hpp"
#include "wayrender/wayrender.hpp"

using namespace wr::test;
using Lines = std::vector<std::string>;

namespace {

std::string text_of(const wayrender::Time& time) {
  return (time.ns ? std::to_string(*time.ns) : "") + std::string(time.unavailable);
}

Lines work_of(const wayrender::Capture& capture, wayrender::Frames frames = {}) {
  Lines lines;
  const auto describe = [&lines](const wayrender::Work& work) {
    std::string line = std::to_string(work.id) + " in " + std::to_string(work.frame);
    for (const std::string_view name : {work.kind, work.scope, work.pipeline}) line.append("|").append(name);
    lines.push_back(line + "|" + text_of(work.duration));
  };
  capture.for_each_work(describe, frames);
  return lines;
}

/// Two whole frames, and a third that never finishes.
wayrender::Capture three_frames(const Scratch& scratch) {
  CaptureBuilder built;
  built.frame({{"blur", 10 * us, "post/blur"}, {.pipeline = "tone", .untimed = wr::Unavailable::not_selected}});
  built.frame({{.ns = 7 * us, .size = {1, 0, 0}, .kind = wr::trace::WorkKind::batch},
               {.pipeline = "blur", .untimed = wr::Unavailable::shared_interval, .in_batch = true}});
  built.submit({{"blur", 30 * us}}, {.lost = wr::Unavailable::unfinished});
  return wayrender::Capture(scratch.write("run.wrtrace", built.bytes(false)));
}

}  // namespace

TEST_CASE("work comes in order, with a time or the reason for none") {
  const Scratch scratch;
  const wayrender::Capture capture = three_frames(scratch);
  CHECK(work_of(capture) == Lines{"0 in 0|dispatch|post/blur|blur|10000", "1 in 0|dispatch||tone|not_selected",
                                  "2 in 1|batch|||7000", "3 in 1|dispatch||blur|shared_interval",
                                  "4 in 2|dispatch||blur|unfinished"});
  CHECK(work_of(capture, {2, 2}) == Lines{"4 in 2|dispatch||blur|unfinished"});
}

TEST_CASE("a capture with no clean end says so, and its last frame has no time") {
  const Scratch scratch;
  const wayrender::Capture capture = three_frames(scratch);
  CHECK_FALSE(capture.complete());
  CHECK_THAT(capture.warnings().at(0), ContainsSubstring("no clean end"));
  Lines frames;
  capture.for_each_frame(
      [&frames](const wayrender::Frame& frame) { frames.push_back((frame.settled ? "" : "?") + text_of(frame.gpu)); });
  CHECK(frames == Lines{"10000", "7000", "?unfinished"});
}

TEST_CASE("the documents are those of the tools") {
  const Scratch scratch;
  const wayrender::Capture capture = three_frames(scratch);
  CHECK_THAT(capture.summary_json(), ContainsSubstring(R"("state": "recovered")"));
  CHECK_THAT(capture.detail_json(0), ContainsSubstring(R"("duration_ns": 10000)"));
  CHECK_THAT(capture.range_json(), ContainsSubstring(R"("median_ns": 8500)"));
  CHECK_THAT(capture.range_json({1, 1}), ContainsSubstring(R"("median_ns": 7000)"));
  CHECK_THAT(capture.range_by_json("shape", {1, 1}), ContainsSubstring(R"("per_call_median_ns": 7000)"));
  CHECK_THAT(capture.pipelines_json(), ContainsSubstring("wayrender.pipelines/1"));
  CHECK_THAT(capture.breakdown_json({1, 1}), ContainsSubstring("wayrender.breakdown/1"));
  CHECK_THAT(capture.memory_json(), ContainsSubstring("wayrender.memory/1"));
  CHECK_THROWS_WITH(capture.lines_json("blur"), ContainsSubstring("has no counts"));
}

TEST_CASE("failures are standard exceptions that name the cause") {
  const Scratch scratch;
  CHECK_THROWS_AS(wayrender::Capture(scratch.write("notes.txt", "no capture at all")), std::runtime_error);
  CHECK_THROWS_WITH(wayrender::Capture(scratch.path("missing")), ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(three_frames(scratch).detail_json(99), ContainsSubstring("the ids are 0..4"));
}

TEST_CASE("a capture can be divided into frames anew") {
  const Scratch scratch;
  const std::string path =
      scratch.write("run.wrtrace", CaptureBuilder().frame({{"a", 1}, {"b", 2}, {"a", 1}, {"b", 2}}).bytes());
  const wayrender::Capture capture(path, "pipeline:a");
  CHECK(work_of(capture, {1, 1}) == Lines{"2 in 1|dispatch||a|1", "3 in 1|dispatch||b|2"});
  CHECK_THAT(capture.range_json(), ContainsSubstring("\"pipeline:a\""));
  CHECK_THROWS_WITH(wayrender::Capture(path, "pipeline:c"), ContainsSubstring("matches no work"));
}

TEST_CASE("work has a span and a gap if the clock timed it") {
  const Scratch scratch;
  CaptureBuilder built = CaptureBuilder::with_clock();
  built.frame({clocked("a", 50, 40), clocked("hidden", 0, 7), {.ns = 5, .kind = wr::trace::WorkKind::draw}});
  Lines lines;
  wayrender::Capture(scratch.write("run.wrtrace", built.bytes())).for_each_work([&](const wayrender::Work& work) {
    lines.push_back(text_of(work.span) + " " + text_of(work.gap) + " " + std::string(work.timed_by));
  });
  CHECK(lines == Lines{"40 10 clock", "7 0 clock", "not_applicable not_applicable timestamp"});
}
