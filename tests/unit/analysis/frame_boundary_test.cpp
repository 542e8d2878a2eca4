#include "analysis/frame_boundary.hpp"

#include <random>

#include "analysis/frames.hpp"
#include "catch.hpp"
#include "fixtures.hpp"
#include "support/scratch.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

using Times = std::vector<int64_t>;
using trace::Capture;

Capture divided(const Capture& capture, const std::string& boundary) {
  return capture.divided_at(analysis::parse_frame_boundary(boundary)).value();
}

/// -1 for a frame with no time.
Times times_of(const Capture& capture, FrameRange frames = {},
               Measured<int64_t> analysis::Frame::*which = &analysis::Frame::gpu_ns) {
  Times times;
  analysis::for_each_frame(capture, frames, [&](const analysis::Frame& frame) {
    const auto* ns = std::get_if<int64_t>(&(frame.*which));
    times.push_back(ns != nullptr ? *ns : -1);
  });
  return times;
}

Work copy_of(uint64_t ns) { return {.ns = ns, .kind = trace::WorkKind::transfer}; }

TEST_CASE("a frame begins at each call of the boundary's pipeline") {
  CaptureBuilder built;
  built.frame({copy_of(1), {"a", 10}}).frame({{"b", 20}, {"a", 100}}).flush().frame({{"b", 200}, {"a", 1000}});
  const Capture captured = built.build();
  const Capture capture = divided(captured, "pipeline:a");
  CHECK(times_of(capture) == Times{31, 300, 1000});
  CHECK(times_of(capture, {1, 1}) == Times{300});
  CHECK(times_of(divided(capture, "pipeline:b")) == Times{131, 1200});
  CHECK(times_of(captured) == Times{11, 120, 1200});
  CHECK(capture.totals().counts.frames == 3);
  CHECK(capture.totals().counts.settled_frames == 3);
  CHECK(capture.totals().counts.submissions == 3);
  CHECK(capture.boundary_name(trace::Boundary::scope) == "pipeline");
}

TEST_CASE("a division agrees with a plain count, wherever submissions, frames and blocks end") {
  std::mt19937 random(13);
  for (int round = 0; round < 40; ++round) {
    CaptureBuilder built({.frames = {.first = random() % 3}});
    Times expected{0};
    std::vector<Work> work;
    for (uint64_t item = 1; item <= 60; ++item) {
      const bool mark = item == 1 || random() % 5 == 0;
      if (mark && item > 1) expected.push_back(0);
      expected.back() += static_cast<int64_t>(item);
      work.push_back({mark ? "mark" : "other", item});
      if (random() % 3 != 0) continue;
      built.submit(std::exchange(work, {}), {.queue = static_cast<uint32_t>(random() % 2)});
      if (random() % 2 == 0) built.end_frame();
      if (random() % 3 == 0) built.flush();
    }
    const Capture capture = divided(built.frame(work).build(), "pipeline:mark");
    REQUIRE(times_of(capture) == expected);
    for (uint64_t frame = 0; frame < expected.size(); ++frame) {
      REQUIRE(times_of(capture, {frame, frame}) == Times{expected[frame]});
    }
  }
}

TEST_CASE("a frame begins where the outermost matching scope opens") {
  CaptureBuilder built;
  built.submit({{"a", 1, "step 1/in"}, {"b", 2, "step 1/out"}}).submit({{"c", 50}}, {.queue = 1});
  built.submit({{"b", 4, "step 1"}, {"a", 8, "step 2/in"}}).flush().frame({{"b", 16, "step 2"}});
  built.frame({{"a", 32, "step 2"}});  // This label opened in its own frame, so it is another one.
  const Capture capture = divided(built.build(), "scope:step *");
  CHECK(times_of(capture) == Times{57, 24, 32});
  CHECK(capture.division()->possible_reopenings == 0);
}

TEST_CASE("a scope that may have opened again unseen is counted") {
  CaptureBuilder built;
  for (int submission = 0; submission < 4; ++submission) built.submit({{"a", 1, "step"}, {"b", 1, "step"}});
  CHECK(divided(built.end_frame().build(), "scope:step").division()->possible_reopenings == 3);
}

TEST_CASE("a new frame has a wall time only from one submission's start to another's") {
  CaptureBuilder built;
  built.submit({{"a", 1}}, {.start_ns = 100})
      .submit({{"b", 1}}, {.start_ns = 150})
      .submit({{"a", 1}}, {.start_ns = 300});
  built.submit({{"b", 1}, {"a", 1}}, {.start_ns = 400}).submit({{"a", 7}}, {.start_ns = 500}).end_frame();
  CHECK(times_of(divided(built.build(), "pipeline:a"), {}, &analysis::Frame::wall_ns) == Times{200, -1, -1, 7});
}

TEST_CASE("a batch is never cut") {
  CaptureBuilder built;
  built.frame({batch(2, 5), member("a"), member("b"), {"c", 1}, batch(3, 7), member("a"), member("b"), member("a")});
  const Capture capture = built.build();
  CHECK(times_of(divided(capture, "pipeline:b")) == Times{6, 7});
  CHECK_THROWS_WITH(divided(capture, "pipeline:a"), ContainsSubstring("more than once in work 4"));
}

TEST_CASE("what was lost or unfinished stays so in the new frames") {
  CaptureBuilder built;
  built.frame({{"a", 1}}).frame({{"a", 2}});
  SECTION("a lost submission may belong to either frame beside it") {
    built.writer().running_totals().add_gap({2, 2}, 1, {});
    built.frame({{"a", 3}}).frame({{"a", 4}});
    CHECK(times_of(divided(built.build(), "pipeline:a")) == Times{1, -1, -1, 4});
  }
  SECTION("unlisted work may belong to any frame of its submission") {
    built.submit({{"b", 3}, {"a", 3}}, {.unlisted = 1}).frame({{"a", 4}});
    CHECK(times_of(divided(built.build(), "pipeline:a")) == Times{1, -1, -1, 4});
  }
  SECTION("a capture with no clean end leaves its last frame open") {
    built.submit({{"a", 3}}, {.lost = Unavailable::unfinished}).frame({{"a", 4}});
    const Capture capture = divided(built.build(false), "pipeline:a");
    CHECK(times_of(capture) == Times{1, 2, -1, -1});
    CHECK(capture.totals().counts.settled_frames == 2);
    CHECK(capture.totals().first_unfinished_frame == 2);
  }
}

TEST_CASE("host calls and messages move to the new frames") {
  CaptureBuilder built;
  for (uint64_t frame = 0; frame < 6; ++frame) {
    built.submit({{frame % 2 == 0 ? "a" : "b", 1}}, {.start_ns = 100 * frame + 10});
    built.writer().add_host_span({trace::HostCall::submit, 1, frame, 100 * frame, 20});
    built.end_frame().flush();
  }
  built.writer().add_message({.serial = 0, .frame = 3, .work = 3});
  built.writer().add_message({.serial = 1, .frame = 4});
  const Capture capture = divided(built.build(), "pipeline:a");
  for (uint64_t frame = 0; frame < 3; ++frame) {
    std::vector<uint64_t> begins;
    capture.for_each_host_span({frame, frame}, [&](const trace::HostSpan& span) { begins.push_back(span.begin_ns); });
    CHECK(begins == std::vector{200 * frame, 200 * frame + 100});
  }
  CHECK(capture.messages().at(0).frame == 1);
  CHECK(capture.messages().at(1).frame == 2);
}

TEST_CASE("a wrong boundary gets one message with the cure") {
  CHECK_THROWS_WITH(analysis::parse_frame_boundary("wait"), ContainsSubstring("only when capturing"));
  CHECK_THROWS_WITH(analysis::parse_frame_boundary("scope:"), ContainsSubstring("write scope:PATTERN or"));
  const Scratch scratch;
  const std::string path = scratch.write("a.wrtrace", CaptureBuilder().frame({{"blur", 1, "post"}}).bytes());
  const auto open = [&](const char* text) { analysis::open_capture(path, analysis::parse_frame_boundary(text)); };
  CHECK_THROWS_WITH(open("pipeline:blurr"), ContainsSubstring("nearest: 'blur'"));
  CHECK_THROWS_WITH(open("scope:pots"), ContainsSubstring("nearest: 'post'"));
}

TEST_CASE("a pipeline is selected by any name or id that a table prints") {
  const std::string id = "adbcdb130123456789abcdef01234567";
  for (const std::string name : {"bump", "bump@adbcdb13"}) {
    for (const std::string pattern :
         {"bump", "bump@adbcdb13", "bu*", "adbcdb13", "adbcdb130123", "adbc*", id.c_str()}) {
      CHECK(matches_pipeline(pattern, name, id));
    }
    for (const std::string pattern : {"bum", "bump@adbcdb14", "other@adbcdb13", "adb", "a*", "*7", "bump@", ""}) {
      CHECK_FALSE(matches_pipeline(pattern, name, id));
    }
  }
  CHECK(matches("mul_…_f32", "mul_mat_vec_f32"));
  CHECK_FALSE(matches("mul_…_f32", "mul_f32"));
  CHECK(matches_command("vkCmdCopy*", "vkCmdCopyBuffer"));
  CHECK_FALSE(matches_command("*", "vkCmdCopyBuffer"));
}

TEST_CASE("a row of a command can be selected by its name") {
  const Capture capture = CaptureBuilder().frame({{"a", 5}, copy_of(7)}).build();
  CHECK(median(range_of(capture, {.named = {pipeline("vkCmdCopyBuffer")}}).total) == 7);
  CHECK(median(range_of(capture, {.named = {pipeline("*")}}).total) == 5);
  CHECK_THROWS_WITH(range_of(capture, {.named = {pipeline("vkCmdCopyBufer")}}), ContainsSubstring("'vkCmdCopyBuffer'"));
}

}  // namespace
}  // namespace wr::test
