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

std::string warnings_of(CaptureBuilder& builder) { return warnings(summary_report(builder.build())); }

}  // namespace

TEST_CASE("a clean capture has its counts and no warning") {
  CaptureBuilder builder({.tags = {{"commit", "abc"}}});
  for (int frame = 0; frame < 20; ++frame) builder.frame({{"blur", us}, {.ns = us, .kind = WorkKind::transfer}});
  const Capture capture = builder.build();
  const Report summary = summary_report(capture);
  CHECK(at(summary.document, "state") == "'complete'");
  CHECK(at(summary.document, "tags") == "{'commit':'abc'}");
  CHECK(at(summary.document, "counts") ==
        "{'frames':20,'settled_frames':20,'submissions':20,'dispatches':20,'draws':0,'traces':0,'transfers':20,"
        "'others':0,'passes':0,'batches':0,'presents':0,'pipelines':1,'timed':40,'dropped':0}");
  CHECK(at(summary.document, "instrumentation.frame_boundary") == "'wait'");
  CHECK(at(summary.document, "instrumentation.requested.frame_boundary") == "'auto'");
  CHECK(at(summary.document, "messages") == "?not_requested");
  CHECK(at(summary.document, "unfinished") == "[]");
  CHECK(warnings(summary).empty());
}

TEST_CASE("an unmatched pattern is a warning with the nearest names, also after a crash") {
  CaptureBuilder builder(
      {.selectors = {{SelectorKind::scope, "blru"}, {SelectorKind::pipeline, "tone"}}, .dump = {"tnoe"}});
  builder.frame({{.pipeline = "a", .scope = "post/blur", .untimed = Unavailable::not_selected}, {"tone", us}});
  builder.writer().running_totals().totals().instrumentation.selector_matches = {0, 1};
  const Capture capture = builder.build(false);
  const Report summary = summary_report(capture);
  CHECK(at(summary.document, "state") == "'recovered'");
  CHECK(each(summary.document["instrumentation.selectors"], "nearest.0") == "'blur' null");
  CHECK(at(summary.document, "instrumentation.untimed") == "{'not_selected':1}");
  CHECK_THAT(warnings(summary), ContainsSubstring("--scope 'blru' matched no work; nearest: 'blur'"));
  CHECK_THAT(warnings(summary), ContainsSubstring("--dump 'tnoe' matched no dispatch; nearest: 'tone'"));
  CHECK_THAT(warnings(summary), !ContainsSubstring("--pipeline 'tone'"));
}

TEST_CASE("every loss is a warning") {
  for (uint64_t Losses::*loss : {&Losses::details, &Losses::work, &Losses::submissions, &Losses::shaders,
                                 &Losses::messages, &Losses::objects, &Losses::host_spans, &Losses::internal_errors}) {
    CaptureBuilder builder;
    builder.frame({{"a", us}}).writer().running_totals().totals().losses.*loss = 7777;
    CHECK_THAT(warnings_of(builder), ContainsSubstring("7,777"));
  }
  CaptureBuilder builder;
  builder.submit({{"a", us}}, {.lost = Unavailable::allocation_failed, .unlisted = 2}).end_frame();
  const Capture capture = builder.build();
  CHECK(at(summary_report(capture).document, "counts.dropped") == "3");
  CHECK_THAT(warnings(summary_report(capture)),
             ContainsSubstring("times of 1 work item were lost (allocation_failed)"));
}

TEST_CASE("what the device or the program kept from being measured is said") {
  CaptureBuilder builder({.statistics = true, .indirect = true, .validate = {"gpu"}},
                         {.name = "gpu",
                          .untracked_extensions = {"VK_NV_x"},
                          .statistics = Unavailable::unsupported,
                          .validation_gaps = {"no GPU checks"}});
  builder.frame({{.pipeline = "a", .untimed = Unavailable::scope_known_late}});
  Checkpoint& totals = builder.writer().running_totals().totals();
  totals.labels = {.leaked = 2, .leaked_names = {"token"}};
  totals.instrumentation.reusable_stamped = 5;
  const Capture capture = builder.build();
  const Report summary = summary_report(capture);
  CHECK(at(summary.document, "instrumentation.statistics") == "false");
  for (const char* text : {"VK_NV_x", "no GPU checks", "--statistics is unavailable on 'gpu'", "(scope_known_late)",
                           "leaked 2 labels ('token')", "5 timestamps", "disturbed by --validate, --indirect"}) {
    CHECK_THAT(warnings(summary), ContainsSubstring(text));
  }
}

TEST_CASE("irregular frames are named with their cure") {
  SECTION("unequal work") {
    CaptureBuilder builder;
    for (size_t frame = 0; frame < 30; ++frame) builder.frame(std::vector<Work>(frame % 2 == 0 ? 1 : 9, {"a", us}));
    CHECK_THAT(warnings_of(builder), ContainsSubstring("1 to 9 work items each"));
  }
  SECTION("one long frame") {
    CaptureBuilder builder;
    for (int submission = 0; submission < 12; ++submission) builder.submit({{"a", us}});
    CHECK_THAT(warnings_of(builder.end_frame()), ContainsSubstring("--frame-boundary submit"));
  }
  SECTION("waits before the first present") {
    CaptureBuilder builder;
    builder.frame({{"a", us}}).submit({{"a", us}}).writer().end_frame({1, Boundary::present, us, 2 * us});
    CHECK_THAT(warnings_of(builder), ContainsSubstring("--frames 1.., or capture with --frame-boundary present"));
    CHECK(at(summary_report(builder.build()).document, "instrumentation.frame_boundary") == "'present'");
  }
  SECTION("a scope that never came") {
    CaptureBuilder builder({.boundary = Boundary::scope, .boundary_scope = "Frame"});
    CHECK_THAT(warnings_of(builder.frame({{"a", us, "frame"}})), ContainsSubstring("one frame; nearest: 'frame'"));
  }
}

TEST_CASE("unfinished work is named, and breadcrumbs narrow it") {
  const bool breadcrumbs = GENERATE(false, true);
  CaptureBuilder builder({.breadcrumbs = breadcrumbs},
                         {.name = "gpu", .breadcrumbs = breadcrumbs ? Unavailable::none : Unavailable::not_requested});
  builder.frame({{"early", us}}).flush();
  builder.submit({{"clear", us, "setup"}, {"hang", us, "solve", {9, 2, 1}}, {"hang", us, "solve", {9, 2, 1}}},
                 {.lost = Unavailable::device_lost});
  DeviceLoss loss{.command = "vkWaitForFences",
                  .no_fault = Unavailable::none,
                  .fault = "page fault",
                  .addresses = {{2, 0xffff00000000f000, 4096}}};
  if (breadcrumbs) builder.writer().running_totals().totals().progress = {{1, 2}};
  builder.writer().add_device_loss(loss);
  const Capture capture = builder.build();
  const Report closing = closing_report(capture);
  const Value& submission = closing.document["unfinished.0"];
  CHECK(at(closing.document, "last_finished_submission") == "0");
  CHECK(at(closing.document, "device_losses.0.fault.addresses.0.address") == "'0xffff00000000f000'");
  CHECK(at(submission, "reason") == "'device_lost'");
  CHECK(at(submission, "finished_work") == (breadcrumbs ? "1" : "?not_requested"));
  CHECK(at(submission, "scopes") == (breadcrumbs ? "['solve']" : "['setup','solve']"));
  CHECK(each(submission["pipelines"], "name") == (breadcrumbs ? "'hang'" : "'clear' 'hang'"));
  CHECK(each(submission["work"], "count") == (breadcrumbs ? "2" : "1 2"));
  for (const char* text : {"page fault", "write_invalid", "9×2×1", "last finished submission is 0"}) {
    CHECK_THAT(table(closing), ContainsSubstring(text));
  }
  CHECK((table(closing).find("capture with --breadcrumbs") == std::string::npos) == breadcrumbs);
}

TEST_CASE("the closing report ranks the costliest pipelines") {
  std::vector<Work> work;
  for (uint64_t cost = 1; cost <= 10; ++cost) work.push_back({"p" + std::to_string(cost), cost * us});
  const std::string text = table(closing_report(CaptureBuilder().frame(work).frame(work).build()));
  CHECK(text.find("p10 ") < text.find("p3 "));
  CHECK_THAT(text, ContainsSubstring("p3 ") && !ContainsSubstring("p2 "));
  CHECK_THAT(text, ContainsSubstring("total, with 2 more   55.0 µs"));
  CHECK_THAT(table(closing_report(CaptureBuilder().submit(work).build(false))),
             ContainsSubstring("no times per frame"));
}

TEST_CASE("a long backlog keeps the oldest submissions of each queue") {
  CaptureBuilder builder;
  for (int submission = 0; submission < 100; ++submission)
    builder.submit({{"a", us}}, {.lost = Unavailable::unfinished});
  const Capture capture = builder.submit({{"b", us}}, {.queue = 1, .lost = Unavailable::unfinished}).build(false);
  const Value summary = summary_report(capture).document;
  CHECK(at(summary, "unfinished.32.submission") == "100");
  CHECK(at(summary, "unfinished_omitted") == "68");
  CHECK(at(summary, "instrumentation.untimed") == "{'unfinished':101}");
  CHECK(at(summary, "last_finished_submission") == "?none_finished");
}

TEST_CASE("the message gate passes only a run that was wholly checked") {
  const auto verdict = [](CaptureBuilder& builder, Severity fail_on, bool clean_end = true) {
    return at(messages_report(builder.frame({{"a", us}}).build(clean_end), fail_on).document, "gate.verdict");
  };
  CaptureBuilder checked({.validate = {"core"}});
  SECTION("clean") { CHECK(verdict(checked, Severity::info) == "'pass'"); }
  SECTION("no clean end") { CHECK(verdict(checked, Severity::error, false) == "'inconclusive'"); }
  SECTION("lost messages") {
    checked.writer().running_totals().totals().losses.messages = 1;
    CHECK(verdict(checked, Severity::error) == "'inconclusive'");
  }
  SECTION("not asked for, or not done") {
    CaptureBuilder unchecked({.printf = true});
    CaptureBuilder partly({.validate = {"gpu"}}, {.validation_gaps = {"no GPU checks"}});
    CHECK(verdict(unchecked, Severity::error) == "'inconclusive'");
    CHECK(verdict(partly, Severity::error) == "'inconclusive'");
  }
  SECTION("by severity") {
    checked.frame({{"blur", us, "post"}});
    checked.writer().add_message({.severity = Severity::warning, .id = "W", .text = "odd", .count = 3, .work = 0});
    const Capture capture = checked.build();
    CHECK(at(messages_report(capture, Severity::error).document, "gate.verdict") == "'pass'");
    const Value messages = messages_report(capture, Severity::warning).document;
    CHECK(at(messages, "gate.verdict") == "'fail'");
    CHECK(at(messages, "counts.warning") == "3");
    CHECK(at(messages, "messages.0.scope") == "['post']");
    CHECK(at(messages, "messages.0.pipeline.name") == "'blur'");
  }
}
