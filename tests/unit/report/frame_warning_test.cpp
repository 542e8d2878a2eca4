#include "report/frame_warning.hpp"

#include "analysis/frame_boundary.hpp"
#include "catch.hpp"
#include "support/capture_builder.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

std::string frame_warning_of(CaptureBuilder& built) { return report::frame_warning(built.build()).value_or("none"); }

TEST_CASE("waits inside a repetition get a boundary that comes once in each, and first") {
  CaptureBuilder built;
  for (int picture = 0; picture < 30; ++picture) {
    built.frame({{"upload", 1}, {"flip", 1}}).frame({{"blur", 1}, {"flip", 1}});
    if (picture % 7 == 0) built.flush();
  }
  const trace::Capture capture = built.build();
  const std::string advice = "for 30 like frames, read this capture with --frame-boundary pipeline:upload";
  const auto warning_under = [&](const char* boundary) {
    return report::frame_warning(*capture.divided_at(analysis::parse_frame_boundary(boundary))).value_or("none");
  };
  CHECK_THAT(report::frame_warning(capture).value_or(""), ContainsSubstring(advice));
  CHECK(warning_under("pipeline:upload") == "none");
  CHECK_THAT(warning_under("pipeline:flip"), ContainsSubstring(advice));
}

TEST_CASE("one repetition that a wait splits is enough for a warning") {
  CaptureBuilder built;
  for (int picture = 0; picture < 30; ++picture) {
    built.submit({{"blur", 1}});
    if (picture == 12) built.end_frame();
    built.frame({{"scale", 1}});
  }
  CHECK_THAT(frame_warning_of(built), ContainsSubstring("30 like frames"));
}

TEST_CASE("the advice gives one frame for each repetition, though its last transfer or its first kernel repeats") {
  CaptureBuilder built;
  const Work copy{.ns = 1, .scope = "copy", .kind = trace::WorkKind::transfer};
  for (int picture = 0; picture < 30; ++picture) {
    built.frame({copy, {"flip", 1}}).frame({{"flip", 1}, {"blur", 1}}).frame({{"scale", 1}, copy});
  }
  CHECK_THAT(frame_warning_of(built), ContainsSubstring("for 30 like frames"));
}

TEST_CASE("a program's own frames are not given up for a pipeline of one scene") {
  CaptureBuilder built;
  for (uint64_t frame = 0; frame < 60; ++frame) {
    built.submit(frame < 30 ? std::vector<Work>{{"a", 1}} : std::vector<Work>{{"b", 1}, {"c", 1}, {"d", 1}});
    built.end_frame();
  }
  built.writer().running_totals().totals().instrumentation.boundaries = {{trace::Boundary::present, 60}};
  CHECK_THAT(frame_warning_of(built), ContainsSubstring("a range of like ones with --frames"));
}

TEST_CASE("the advice prefers a label, opens its number, and is quoted for a shell") {
  CaptureBuilder built;
  for (int step = 0; step < 12; ++step) {
    const std::string label = "it's $step [" + std::to_string(step) + "]";
    built.frame({{"a", 1, label}}).frame({{"b", 1, label + "/inner"}});
  }
  // The builder opens its labels anew in each frame, so only the inner one comes once per repetition.
  CHECK_THAT(frame_warning_of(built),
             ContainsSubstring("12 like frames, read this capture with --frame-boundary pipeline:a"));
  CaptureBuilder unwaited;
  for (int step = 0; step < 12; ++step) {
    const std::string label = "it's $step [" + std::to_string(step) + "]";
    unwaited.submit({{"a", 1, label}}).submit({{"b", 1, label + "/inner"}});
  }
  const std::string warning = frame_warning_of(unwaited.end_frame());
  CHECK_THAT(warning, ContainsSubstring(
                          R"(12 like frames, read this capture with --frame-boundary 'scope:it'\''s $step \[*]')"));
  CHECK_THAT(warning, !ContainsSubstring("--frame-boundary submit"));
}

TEST_CASE("a pipeline whose name could not be pasted is advised by its id") {
  CaptureBuilder built;
  for (int step = 0; step < 12; ++step) built.frame({{"a\n", 1}}).frame({{"b", 1}});
  const trace::Capture capture = built.build();
  CHECK_THAT(report::frame_warning(capture).value_or(""),
             ContainsSubstring("pipeline:" + capture.pipelines()[0].id.hex().substr(0, 12)));
}

TEST_CASE("with no repetition, no boundary is advised") {
  CaptureBuilder built;
  for (int step = 0; step < 20; ++step) built.frame({{"kernel " + std::to_string(step), 1}});
  const std::string warning = frame_warning_of(built);
  CHECK_THAT(warning, ContainsSubstring("--per run"));
  CHECK_THAT(warning, !ContainsSubstring("--frame-boundary"));
}

TEST_CASE("set-up, rare work and a change of phase leave frames regular") {
  CaptureBuilder built;
  built.frame({{"load", 1}}).frame({{"bake", 1}});
  for (int step = 0; step < 60; ++step) {
    built.submit({{step < 40 ? "a" : "c", 1}, {step < 40 ? "b" : "d", 1}});
    if (step % 10 == 5) built.submit({{"rare", 1}});
    built.end_frame();
  }
  CHECK(frame_warning_of(built) == "none");
}

TEST_CASE("launch sizes that take turns make frames irregular, and sizes that grow do not") {
  CaptureBuilder growing;
  CaptureBuilder alternating;
  for (uint32_t step = 0; step < 12; ++step) {
    growing.frame({{"a", 1, "", {step + 1, 1, 1}}});
    alternating.frame({{"a", 1, "step", {2, 1, 1}}}).frame({{"a", 1, "", {3, 1, 1}}});
  }
  CHECK(frame_warning_of(growing) == "none");
  CHECK_THAT(frame_warning_of(alternating),
             ContainsSubstring("12 like frames, read this capture with --frame-boundary scope:step"));
}

TEST_CASE("a scope that may have opened again unseen is never advised, and is warned of when it is chosen") {
  CaptureBuilder built;
  for (int step = 0; step < 12; ++step) built.submit({{"a", 1, "step"}, {"b", 1, "step"}});
  const trace::Capture capture = built.end_frame().build();
  CHECK_THAT(report::frame_warning(capture).value_or(""), ContainsSubstring("--frame-boundary pipeline:a"));
  CHECK_THAT(report::frame_warning(*capture.divided_at({trace::SelectorKind::scope, "step"})).value_or(""),
             ContainsSubstring("may have missed 11 frames"));
}

}  // namespace
}  // namespace wr::test
