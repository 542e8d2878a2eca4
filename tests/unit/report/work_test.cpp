#include <algorithm>
#include <random>

#include "documents.hpp"
#include "report/inspect.hpp"
#include "support/capture_builder.hpp"
#include "trace/writer.hpp"

using namespace wr;
using namespace wr::report;
using namespace wr::test;
using namespace wr::trace;

namespace {

std::string listed(const Capture& capture, const WorkOptions& options, std::string_view path = "id") {
  return each(work_report(capture, options).document["work"], path);
}

std::vector<Work> batch_of_two() {
  return {{.ns = 5 * us, .size = {2}, .kind = WorkKind::batch},
          {.pipeline = "a", .untimed = Unavailable::shared_interval, .in_batch = true},
          {.pipeline = "b", .untimed = Unavailable::shared_interval, .in_batch = true}};
}

}  // namespace

TEST_CASE("work is selected by frame, scope, pipeline and kind") {
  CaptureBuilder builder;
  for (int frame = 0; frame < 2; ++frame) {
    builder.frame(
        {{"shade", us, "scene"}, {"blur", us, "post/blur"}, {.ns = us, .scope = "post", .kind = WorkKind::transfer}});
  }
  const Capture capture = builder.build();
  CHECK(listed(capture, {.frames = {.last = 1}}) == "3 4 5");
  CHECK(listed(capture, {.scopes = {"post"}}) == "1 2 4 5");
  CHECK(listed(capture, {.scopes = {"p*/blur"}, .pipelines = {"sh*"}}) == "0 1 3 4");
  CHECK(listed(capture, {.scopes = {"post"}, .kinds = {WorkKind::transfer}}, "pipeline") ==
        "?not_applicable ?not_applicable");
  CHECK_THROWS_WITH(listed(capture, {.scopes = {"Blur"}}), ContainsSubstring("nearest: 'blur'"));
  CHECK_THROWS_WITH(listed(capture, {.pipelines = {"shad"}}), ContainsSubstring("nearest: 'shade'"));
  CHECK_THROWS_WITH(listed(capture, {.frames = {{5, 9}}}), ContainsSubstring("has frames 0..1"));
}

TEST_CASE("the longest work is what sorting all of it gives") {
  std::mt19937 random(2);
  CaptureBuilder builder;
  std::vector<std::pair<int64_t, uint64_t>> all;
  for (uint64_t id = 0; id < 400; ++id) {
    const uint64_t ns = random() % 50;
    const bool timed = random() % 4 != 0;
    builder.frame({{.pipeline = "p" + std::to_string(ns),
                    .ns = ns,
                    .untimed = timed ? Unavailable::none : Unavailable::not_selected}});
    if (timed) all.emplace_back(-static_cast<int64_t>(ns), id);
    if (id % 37 == 0) builder.flush();
  }
  std::sort(all.begin(), all.end());
  const Capture capture = builder.build();
  for (const size_t top : {1, 25, 1000}) {
    const Value rows = held(work_report(capture, {.top = top}).document["work"]);
    REQUIRE(rows.get<List>()->size() == std::min(top, all.size()));
    size_t rank = 0;
    rows.for_each([&](const Value& row) {
      REQUIRE(at(row, "id") == std::to_string(all[rank].second));
      REQUIRE(row["pipeline.name"].text() == "p" + std::to_string(-all[rank++].first));
    });
  }
}

TEST_CASE("a batch's members have no duration, and name their batch") {
  const Capture capture = CaptureBuilder().frame(batch_of_two()).frame(batch_of_two()).build();
  CHECK(listed(capture, {}, "batch") == "null 0 0 null 3 3");
  CHECK(listed(capture, {.pipelines = {"b"}}, "batch") == "0 3");
  CHECK(listed(capture, {.frames = {{0, 0}}}, "duration_ns") == "5000 ?shared_interval ?shared_interval");
  CHECK(each(detail_report(capture, 3).document["batch.members"], "id") == "4 5");
}

TEST_CASE("indirect sizes are unknown unless they were read back") {
  const bool asked = GENERATE(false, true);
  CaptureBuilder builder({.indirect = asked});
  const Work dispatch{.pipeline = "a", .ns = us, .indirect = true};
  builder.frame({dispatch, dispatch, {.pipeline = "d", .ns = us, .kind = WorkKind::draw, .indirect = true}});
  builder.submit({dispatch}, {.lost = Unavailable::unfinished});
  if (asked) {
    builder.writer().add_readback(
        {.work = 0, .no_arguments = Unavailable::none, .argument_words = 3, .arguments = {4, 5, 6}});
    builder.writer().add_readback({.work = 1, .no_arguments = Unavailable::budget});
    builder.writer().add_readback(
        {.work = 2, .no_arguments = Unavailable::none, .argument_words = 4, .arguments = {3, 2, 0, 0, 6, 2, 9, 1}});
  }
  const Capture capture = builder.build();
  CHECK(listed(capture, {.pipelines = {"a"}}, "groups") ==
        (asked ? "[4,5,6] ?budget ?unfinished" : "?indirect ?indirect ?indirect"));
  CHECK(listed(capture, {.pipelines = {"d"}}, "vertices") == (asked ? "9" : "?indirect"));
  CHECK(listed(capture, {.pipelines = {"d"}}, "draws") == (asked ? "2" : "?indirect"));
  CHECK(each(detail_report(capture, 2).document["graphics.indirect.arguments"], "first_vertex") ==
        (asked ? "0 9" : ""));
}

TEST_CASE("statistics follow their flags, and untimed work has none") {
  CaptureBuilder builder({.statistics = true}, {.statistics = Unavailable::none});
  builder.frame({{"a", us}, {.pipeline = "a", .untimed = Unavailable::not_selected}});
  builder.writer().add_readback({.no_statistics = Unavailable::none, .statistic_flags = 0x404, .statistics = {0, 640}});
  CHECK(listed(builder.build(), {}, "statistics") ==
        "{'vertex_shader_invocations':0,'compute_shader_invocations':640} ?not_selected");
}

TEST_CASE("each frame has its times, or the reason why not") {
  CaptureBuilder builder;
  builder.submit({{"a", 10 * us}}).submit({{"b", 10 * us}}, {.queue = 1, .start_ns = 5 * us}).end_frame();
  builder.frame({{.pipeline = "a", .untimed = Unavailable::sampled_out}});
  builder.submit({{"a", us}}, {.unlisted = 4}).end_frame();
  builder.submit({{"a", us}}, {.lost = Unavailable::unfinished}).end_frame();
  builder.writer().running_totals().add_gap({4, 900}, 897, {897});
  const Capture capture = builder.build();
  const Value frames = held(frames_report(capture).document["frames"]);
  CHECK(each(frames, "gpu_ns") == "20000 ?sampled_out ?budget ?unfinished ?budget");
  CHECK(at(frames, "0.busy_ns") == "15000");
  CHECK(each(frames, "settled") == "true true true false false");
  CHECK(each(frames, "work") == "2 1 5 1 ?budget");
  CHECK(at(frames, "2.incomplete") == "true");
  CHECK(at(frames, "4.last_index") == "900");
}

TEST_CASE("driver statistics that a double can't hold are strings") {
  CaptureBuilder builder;
  builder.pipeline("a", "code", {},
                   {{"cs", "Registers", "", StatisticType::unsigned_integer, 40},
                    {"cs", "Huge", "", StatisticType::unsigned_integer, ~uint64_t{0}},
                    {"cs", "Signed", "", StatisticType::signed_integer, ~uint64_t{0}}});
  const Capture capture = builder.frame({{"b", us}}).build();
  const Value pipelines = held(pipelines_report(capture).document["pipelines"]);
  CHECK(each(pipelines["0.driver_statistics"], "value") == "40 '18446744073709551615' -1");
  CHECK(at(pipelines, "1.driver_statistics") == "?unsupported");
}

TEST_CASE("a timeline nests work in its scopes, queue by queue") {
  CaptureBuilder builder({}, {.name = "gpu", .calibrated = false});
  builder.submit({{"h", 2 * us, "post/blur"}, {"v", 3 * us, "post/blur"}, {"t", 1500, "post/tone"}});
  builder.submit(batch_of_two(), {.queue = 1, .start_ns = 0}).end_frame().frame({{"t", us, "post"}});
  builder.writer().add_host_span({HostCall::wait, 77, 0, 1000, 2000});
  const Capture capture = builder.build();
  const auto slices = [&](const analysis::FrameSelection& frames) {
    std::vector<std::string> texts;
    timeline_document(capture, frames)["traceEvents"].for_each([&](const Value& event) {
      if (event["ph"].text() == "X") texts.push_back(at(event, "name") + at(event, "ts") + "+" + at(event, "dur"));
    });
    return join(texts, " ");
  };
  CHECK(slices({{0, 0}}) ==
        "'h'0+2 'blur'0+5 'v'2+3 'Frame 0'0+6.5 'post'0+6.5 'tone'5+1.5 't'5+1.5 'a + b'0+5 'wait'1+2");
  CHECK(slices({{1, 1}}) == "'Frame 1'6.5+1 'post'6.5+1 't'6.5+1");
  CHECK_THAT(slices({}), ContainsSubstring("'post'0+6.5"));
  CHECK_THAT(join(timeline_warnings(capture), " "), ContainsSubstring("not aligned"));
}
