// The timeline and the inspector.

#include <QPlainTextEdit>

#include "desk.hpp"
#include "viewer/timeline_view.hpp"

namespace wr::test {
namespace {

using trace::WorkKind;
using viewer::TimelineView;
using viewer::WorkWindow;

QPointF middle_of(const TimelineView& view, uint64_t work) {
  const viewer::Slice* slice = view.work_window()->find(work);
  REQUIRE(slice != nullptr);
  return view.place_of(*slice).center();
}

/// Work 0 to 2 on one queue and work 3 beside them on another, and so on for three frames.
std::string two_queues(const Desk& desk) {
  CaptureBuilder builder;
  for (uint64_t frame = 0; frame < 3; ++frame) {
    builder.submit({{"draw", 50 * us, "scene"}, {"blur", 30 * us, "post/soft"}, {"tone", 20 * us, "post"}});
    builder.submit({{"physics", 40 * us}}, {.queue = 1, .start_ns = (frame * 100 + 10) * us}).end_frame();
  }
  return desk.save("run.wrtrace", builder);
}

TEST_CASE_METHOD(Desk, "a dispatch that is hidden under another is drawn below it, over its span") {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  builder.frame({clocked("long", 100 * us, 100 * us),
                 {.pipeline = "hidden", .span_ns = 30 * us, .span_offset_ns = -80'000},
                 clocked("late", 50 * us, 40 * us)});
  open({save("run.wrtrace", builder)});
  auto& view = find<TimelineView>("timeline");
  CHECK(middle_of(view, 1).y() > middle_of(view, 0).y());
  CHECK(middle_of(view, 2).y() == middle_of(view, 0).y());
  const QPointF hidden(view.x_of(35'000), middle_of(view, 1).y());
  CHECK_THAT(view.describe(hidden), ContainsSubstring("hidden\nspan 30.0 µs, duration 0 ns, gap 0 ns\nwork 1,"));
  CHECK(view.describe({view.x_of(70'000), hidden.y()}).empty());
  CHECK(view.describe({view.x_of(105'000), middle_of(view, 0).y()}).empty());
  click(*view.viewport(), hidden);
  CHECK_THAT(text("state"), ContainsSubstring("span\n30.0 µs"));
}

TEST_CASE_METHOD(Desk, "each slice lies where its work ran, and a click inspects it") {
  const std::string path = two_queues(*this);
  open({path});
  auto& view = find<TimelineView>("timeline");
  const QJsonArray work = json("wr-inspect work " + path)["work"].toArray();
  REQUIRE(work.size() == 12);
  for (const QJsonValue item : work) {
    const uint64_t id = item["id"].toInteger();
    const QPointF place(view.x_of(item["start_ns"].toDouble() + item["duration_ns"].toDouble() - 2000),
                        middle_of(view, id).y());
    CHECK_THAT(view.describe(place),
               ContainsSubstring(text_of(item["pipeline"]["name"]) + "\n" + duration_of(item["duration_ns"]) +
                                 "\nwork " + std::to_string(id) + ","));
    click(*view.viewport(), place);
    CHECK(document("state") == json("wr-inspect detail " + path + " " + std::to_string(id)));
    CHECK_THAT(text("state"), ContainsSubstring("duration\n" + duration_of(item["duration_ns"])));
  }

  const QPointF row(0, view.place_of(*view.work_window()->find(5)).height() + 2);
  CHECK(view.describe(middle_of(view, 5) - row) == "Scope post/soft\nframe 1");
  CHECK(view.describe(middle_of(view, 6) - row).empty());
  CHECK(view.describe(middle_of(view, 6) - 2 * row) == "Scope post\nframe 1");
  CHECK(middle_of(view, 7).y() > middle_of(view, 6).y());
}

TEST_CASE_METHOD(Desk, "the timeline zooms about the pointer, pans, and follows the keys") {
  open({two_queues(*this)});
  auto& view = find<TimelineView>("timeline");
  const viewer::Span all = view.view();
  const QPointF place = middle_of(view, 5);
  wheel(*view.viewport(), place, 4);
  CHECK(view.view().width() < all.width() / 3);
  CHECK(std::abs(middle_of(view, 5).x() - place.x()) <= 4);
  const QPointF before = middle_of(view, 5);
  drag(*view.viewport(), before, before - QPointF(100, 0));
  CHECK(std::abs(middle_of(view, 5).x() - (before.x() - 100)) <= 2);
  CHECK(inspected() == 0);

  for (const uint64_t expected : {1, 2, 4}) {
    press(view, Qt::Key_Right);
    CHECK(inspected() == expected);
  }
  press(view, Qt::Key_Down);
  CHECK(inspected() == 7);
  press(view, Qt::Key_C, Qt::ControlModifier);
  CHECK_THAT(clipboard(), ContainsSubstring("physics\n" + duration_of(40'000)));
  press(view, Qt::Key_F);
  CHECK(view.view().width() == Approx(44'000));
  press(view, Qt::Key_0);
  CHECK(view.view().width() == all.width());
}

TEST_CASE_METHOD(Desk, "a search goes from match to match, and starts over") {
  open({two_queues(*this)});
  for (const uint64_t expected : {1, 5, 9, 1}) {
    enter("timeline", "search", "SOFT");
    CHECK(inspected() == expected);
  }
  enter("timeline", "search", "nothing");
  CHECK_THAT(text("timeline"), ContainsSubstring("No work in these frames mentions 'nothing'"));
  enter("timeline", "search", "#11");
  CHECK(inspected() == 11);
  enter("timeline", "search", "#12");
  CHECK_THAT(text("state"), ContainsSubstring("12") && ContainsSubstring("11"));
}

TEST_CASE_METHOD(Desk, "shared and untimed work look different from timed work, and say why") {
  const Work member{.pipeline = "same", .untimed = Unavailable::shared_interval, .in_batch = true};
  CaptureBuilder builder;
  builder.frame({{"first", 10 * us},
                 {"same", 10 * us},
                 {.ns = 10 * us, .size = {2}, .kind = WorkKind::batch},
                 member,
                 member,
                 {.pipeline = "same", .untimed = Unavailable::not_selected}});
  open({save("run.wrtrace", builder)});
  auto& view = find<TimelineView>("timeline");
  CHECK_THAT(view.describe(middle_of(view, 2)), ContainsSubstring("batch of 2\n" + duration_of(10'000)));
  CHECK_THAT(view.describe(middle_of(view, 3)), ContainsSubstring("shares the interval of batch 2"));
  CHECK_THAT(view.describe(middle_of(view, 5)), ContainsSubstring("not_selected"));
  const QImage drawn = view.viewport()->grab().toImage();
  std::vector<QImage> looks;
  for (const uint64_t work : {1, 2, 3, 5}) {
    const QImage look = drawn.copy(QRect(middle_of(view, work).toPoint() - QPoint(6, 6), QSize(12, 12)));
    CHECK(std::count(looks.begin(), looks.end(), look) == 0);
    looks.push_back(look);
  }
  click(*view.viewport(), middle_of(view, 5));
  CHECK_THAT(text("state"), ContainsSubstring("duration\n(not_selected)"));
}

TEST_CASE_METHOD(Desk, "a long capture is held a window at a time") {
  constexpr uint64_t kCount = WorkWindow::kMost * 3;
  CaptureBuilder builder;
  for (uint64_t id = 0; id < kCount; id += 1000) builder.submit(std::vector<Work>(1000, {"step", us}));
  open({save("long.wrtrace", builder.frame({{"needle", us}}))});
  auto& view = find<TimelineView>("timeline");
  const auto first = [&] { return view.work_window()->work.front().work; };
  CHECK(view.work_window()->work.size() == WorkWindow::kMost);

  click(find("timeline", "later"));
  CHECK(first() == WorkWindow::kMost);
  click(find("timeline", "earlier"));
  CHECK(first() == 0);
  wheel(*view.viewport(), {400, 30}, 3);
  for (int page = 0; page < 20; ++page) {
    const double before = view.view().from;
    press(view, Qt::Key_PageDown);
    CHECK(view.view().from >= before);
    CHECK(view.work_window()->work.size() <= WorkWindow::kMost);
  }
  CHECK(view.work_window()->work.back().work == kCount);

  enter("timeline", "search", "#3");
  CHECK(first() == 0);
  enter("timeline", "search", "needle");
  CHECK_THAT(view.describe(middle_of(view, kCount)), ContainsSubstring("needle"));
}

TEST_CASE_METHOD(Desk, "the timeline is exported as wr-inspect writes it") {
  const std::string path = two_queues(*this);
  open({.path = path, .frames = {1, 1}});
  menu("export_trace");
  answer_file_dialog(scratch.path("trace.json"));
  CHECK(output("cat " + scratch.path("trace.json")) == output("wr-inspect timeline --frames 1 " + path));
}

TEST_CASE_METHOD(Desk, "a dispatch of the demo shows its state, shader, findings and dumps") {
  const std::string path =
      capture("demo.wrtrace", "--dump tonemap -- wr-demo --frames 2 --size 32x16 --local-size 2x2");
  open({path});
  const std::string id = std::to_string(inspected());
  const QJsonValue compute = json("wr-inspect detail " + path + " " + id).value("compute");
  const std::string state = text("state");
  REQUIRE_FALSE(compute["push_constants"]["members"].toArray().empty());
  for (const QJsonValue member : compute["push_constants"]["members"].toArray()) {
    std::string row = text_of(member["name"]) + "\n" + text_of(member["type"]) + "\n";
    if (member["type"] == "uint32") row += std::to_string(member["value"].toInteger()) + "\n";
    CHECK_THAT(state, ContainsSubstring(row));
  }
  REQUIRE_FALSE(compute["bindings"].toArray().empty());
  for (const QJsonValue binding : compute["bindings"].toArray()) {
    CHECK_THAT(state, ContainsSubstring(text_of(binding[binding["image"].isObject() ? "image" : "buffer"]["name"])));
  }

  turn_to("shader");
  for (const std::string language : {"glsl", "asm"}) {
    choose("shader", "language", language);
    const std::string printed = output("wr-inspect shader " + path + " fractal --as " + language);
    CHECK(copied("shader") == printed);
    CHECK(find<QPlainTextEdit>("shader").toPlainText().trimmed() == QString::fromStdString(printed).trimmed());
  }
  click(find("shader", "export"));
  answer_file_dialog(scratch.path("fractal.spv"));
  CHECK(output("cat " + scratch.path("fractal.spv")) == output("wr-inspect shader " + path + " fractal"));

  turn_to("work-findings");
  const QJsonArray findings = document("work-findings")["findings"].toArray();
  CHECK_THAT(text("work-findings"), ContainsSubstring("workgroup-small"));
  for (const QJsonValue finding : findings)
    CHECK_THAT(text("work-findings"), ContainsSubstring(text_of(finding["message"])));

  turn_to("dumps");
  CHECK_THAT(text("dumps"), ContainsSubstring("not dumped"));
  enter("timeline", "search", "tonemap");
  for (const QJsonValue dump : json("wr-inspect dump " + path)["dumps"].toArray()) {
    const std::string slot = "0." + std::to_string(dump["binding"].toInt());
    choose("dumps", "binding", slot);
    CHECK(document("dumps") ==
          json("wr-inspect dump " + path + " " + std::to_string(inspected()) + " --binding " + slot));
  }
  const std::string png = scratch.path("dump.png");
  output("wr-inspect dump " + path + " " + std::to_string(inspected()) + " -o " + png + " --binding 0." +
         std::to_string(document("dumps")["binding"].toInt()));
  const QImage written(QString::fromStdString(png));
  const QImage shown = find("dumps", "picture").grab().toImage();
  const double scale = std::min(shown.width() / double(written.width()), shown.height() / double(written.height()));
  for (const QPoint texel : {QPoint(2, 2), QPoint(10, 7), QPoint(20, 12)}) {
    const QPointF offset = (texel + QPointF(0.5, 0.5) - QRectF(written.rect()).center()) * scale;
    CHECK(shown.pixel((QRectF(shown.rect()).center() + offset).toPoint()) == written.pixel(texel));
  }
}

TEST_CASE_METHOD(Desk, "with counts, the shader panel shows what each line executed") {
  const std::string path = capture("counted.wrtrace", "--count -- wr-demo --frames 2 --size 32x16");
  open({path});
  enter("timeline", "search", "blur");
  turn_to("shader");
  const std::string command = "wr-inspect lines " + path + " --pipeline blur";
  CHECK(document("shader") == json(command));
  CHECK(find<QPlainTextEdit>("shader").toPlainText().toStdString() == output(command + " --format table"));
  choose("shader", "language", "asm");
  CHECK(copied("shader") == output("wr-inspect shader " + path + " blur --as asm"));
}

}  // namespace
}  // namespace wr::test
