// Opening, the banner, the frames, and the tables of groups and of a comparison.

#include <QAbstractButton>
#include <QLineEdit>
#include <QSettings>
#include <QTreeView>
#include <algorithm>

#include "desk.hpp"
#include "report/text.hpp"
#include "viewer/frames_panel.hpp"
#include "viewer/histogram.hpp"

namespace wr::test {
namespace {

using viewer::FrameChart;

/// Frame N takes 100 + N µs in `draw`, and 25 µs in `post`.
std::string twenty_frames(const Desk& desk, const std::string& name, uint64_t blur_us = 20, uint32_t tone_groups = 1) {
  CaptureBuilder builder;
  for (uint64_t frame = 0; frame < 20; ++frame) {
    builder.frame({{"draw", (100 + frame) * us, "scene"},
                   {"blur", blur_us * us, "post/blur"},
                   {"tone", 5 * us, "post", {tone_groups, 1, 1}}});
  }
  return desk.save(name, builder);
}

QPointF bar(const FrameChart& chart, int frame) { return {chart.x_of(frame + 0.5), 30}; }

std::string selected(const Desk& desk) { return desk.find<QLineEdit>("frames", "range").text().toStdString(); }

void check_groups(const Desk& desk, const QJsonObject& range) {
  CHECK(desk.document("groups") == range);
  QJsonArray rows = range["groups"].toArray();
  rows.append(range["total"]);
  for (const auto& [heading, field] : {std::pair{"median", "median_ns"}, {"p95", "p95_ns"}}) {
    Texts expected;
    for (const QJsonValue row : rows) expected.push_back(duration_of(row[field]));
    CHECK(desk.column("groups", heading) == expected);
  }
}

TEST_CASE_METHOD(Desk, "a capture opens through the dialog, and each panel copies what its command prints") {
  const std::string path = twenty_frames(*this, "it's a $run.wrtrace");
  menu("open");
  answer_file_dialog(path);
  CHECK_THAT(window->windowTitle().toStdString(), ContainsSubstring("it's a $run.wrtrace"));
  CHECK(column("groups", "pipeline") == Texts{"draw", "blur", "tone", "total"});
  for (const auto& [panel, kind] : {std::pair{"banner", "summary"},
                                    {"frames", "frames"},
                                    {"timeline", "work"},
                                    {"groups", "range"},
                                    {"state", "detail"}}) {
    CHECK(text_of(document(panel)["schema"]) == std::string("wayrender.") + kind + "/1");
  }
  for (const auto& [panel, kind] : {std::pair{"summary", "summary"}, {"messages", "messages"}, {"findings", "lint"}}) {
    turn_to(panel);
    CHECK(text_of(document(panel)["schema"]) == std::string("wayrender.") + kind + "/1");
  }
}

TEST_CASE_METHOD(Desk, "a frame boundary reaches every panel, its command line and the base, and outlasts a reload") {
  CaptureBuilder builder;
  for (int step = 0; step < 12; ++step) builder.frame({{"it's a", 10 * us}}).frame({{"b", 30 * us}});
  const std::string path = save("halves.wrtrace", builder);
  open({.path = path,
        .base = path,
        .frames = {11, 11},
        .frame_boundary = trace::Selector{trace::SelectorKind::pipeline, "it's a"}});
  menu("reload");
  CHECK(document("banner")["counts"].toObject()["frames"].toInt() == 12);
  CHECK(document("frames")["frames"].toArray().size() == 12);
  CHECK(document("timeline")["work"].toArray().size() == 2);
  CHECK(inspected() == 22);
  CHECK(document("state")["work"].toObject()["frame"].toInt() == 11);
  turn_to("comparison");
  CHECK_THAT(copied("comparison"), ContainsSubstring("40000"));
  turn_to("groups");
  CHECK(document("groups")["total"].toObject()["median_ns"].toInt() == 40000);
}

TEST_CASE_METHOD(Desk, "a bad file gets the tools' own message, and the last capture stays") {
  open({twenty_frames(*this, "good.wrtrace")});
  for (const std::string& path : {scratch.write("<b>text", "This is no capture, though it is long enough to be one."),
                                  scratch.write("empty", ""), scratch.path("missing")}) {
    drop({path});
    const std::string said = dismiss_dialog();
    CHECK(output("wr-inspect '" + path + "' 2>&1; true") == "wr-inspect: error: " + said + "\n");
    CHECK(column("groups", "pipeline").size() == 4);
  }
}

TEST_CASE_METHOD(Desk, "the banner tells how the capture was made, and all that is wrong with it") {
  CaptureBuilder builder({.selectors = {{trace::SelectorKind::pipeline, "blurr"}}});
  builder.frame({{"blur", 10 * us}}).submit({{"blur", 10 * us}}, {.lost = Unavailable::budget}).end_frame();
  builder.submit({{"blur", 10 * us}}, {.lost = Unavailable::unfinished});
  const std::string path = save("cut.wrtrace", builder, false);
  open({path});
  const std::string banner = text("banner");
  for (const char* words : {"Recovered", "timing by work", "'blurr' matched no work", "were lost (budget)"}) {
    CHECK_THAT(banner, ContainsSubstring(words));
  }
  for (const QJsonValue warning : json("wr-inspect " + path)["warnings"].toArray()) {
    CHECK_THAT(banner, ContainsSubstring(text_of(warning)));
  }

  const auto& chart = find<FrameChart>("frames");
  CHECK(chart.describe(bar(chart, 0)) == "Frame 0: " + duration_of(10'000));
  CHECK(chart.describe(bar(chart, 1)) == "Frame 1: no time (budget), incomplete");
  CHECK_THAT(chart.describe(bar(chart, 2)), ContainsSubstring("unsettled"));
  CHECK_THAT(text("frames"), ContainsSubstring("incomplete") && ContainsSubstring("unsettled"));
}

TEST_CASE_METHOD(Desk, "dragging over the frames selects them for every panel") {
  const std::string path = twenty_frames(*this, "run.wrtrace");
  open({path});
  auto& chart = find<FrameChart>("frames");
  const QJsonArray frames = json("wr-inspect frames " + path)["frames"].toArray();
  for (int frame = 0; frame < 20; ++frame) {
    CHECK(chart.describe(bar(chart, frame)) ==
          "Frame " + std::to_string(frame) + ": " + duration_of(frames[frame]["gpu_ns"]));
  }
  check_groups(*this, json("wr-range " + path + " --by pipeline"));

  drag(*chart.viewport(), bar(chart, 14), bar(chart, 10));
  CHECK(selected(*this) == "10..14");
  CHECK(column("groups", "median").front() == duration_of(112'000));
  check_groups(*this, json("wr-range " + path + " --by pipeline --frames 10..14"));
  CHECK(document("timeline") == json("wr-inspect work " + path + " --frames 10..14"));

  choose("groups", "by", "scope");
  CHECK(column("groups", "scope") == Texts{"scene", "post", "  blur", "total"});
  check_groups(*this, json("wr-range " + path + " --by scope --frames 10..14"));
}

TEST_CASE_METHOD(Desk, "frames are selected by key and by text") {
  open({twenty_frames(*this, "run.wrtrace")});
  auto& chart = find<FrameChart>("frames");
  press(chart, Qt::Key_End);
  press(chart, Qt::Key_Left);
  press(chart, Qt::Key_Left, Qt::ShiftModifier);
  CHECK(selected(*this) == "17..18");
  press(chart, Qt::Key_Escape);
  CHECK(selected(*this).empty());

  enter("frames", "range", "3");
  CHECK(column("groups", "median").front() == duration_of(103'000));
  press(chart, Qt::Key_Right);
  CHECK(selected(*this) == "4");
  enter("frames", "range", "soon");
  CHECK_THAT(dismiss_dialog(), ContainsSubstring("soon"));
  enter("frames", "range", "50..");
  CHECK_THAT(text("groups"), ContainsSubstring("0..19"));
  CHECK_THAT(text("timeline"), ContainsSubstring("No work"));
  click(find("frames", "all"));
  CHECK(column("groups", "frames").front() == "20");
}

TEST_CASE_METHOD(Desk, "among more frames than bars, the longest and each mark still show") {
  CaptureBuilder builder;
  for (uint64_t frame = 0; frame < viewer::FrameBars::kMost + 100; ++frame) {
    builder.submit({{"step", frame == 20'001 ? 900 * us : us}},
                   {.lost = frame == 5 ? Unavailable::budget : Unavailable::none});
    builder.end_frame();
  }
  open({save("long.wrtrace", builder)});
  const auto& chart = find<FrameChart>("frames");
  CHECK_THAT(chart.describe(bar(chart, 10'000)), ContainsSubstring(duration_of(900'000) + " in the longest, 20001"));
  CHECK_THAT(chart.describe(bar(chart, 2)), ContainsSubstring("some incomplete"));
}

TEST_CASE_METHOD(Desk, "groups sort by value, with what is unavailable and the total last") {
  CaptureBuilder builder;
  builder.frame(
      {{"a", 900}, {"b", 2000 * us}, {"c", 30 * us}, {.pipeline = "d", .untimed = Unavailable::not_selected}});
  open({save("run.wrtrace", builder)});
  click_heading("groups", "median");
  CHECK(column("groups", "pipeline") == Texts{"a", "c", "b", "d", "total"});
  CHECK(column("groups", "median")[3] == "(not_selected)");
  click_heading("groups", "median");
  CHECK(column("groups", "pipeline") == Texts{"b", "c", "a", "d", "total"});
}

TEST_CASE_METHOD(Desk, "a group has its histogram, and leads to its longest work") {
  const std::string path = twenty_frames(*this, "run.wrtrace");
  open({path});
  auto& table = find<QTreeView>("groups");
  const QJsonArray groups = json("wr-range " + path)["groups"].toArray();
  for (const int row : {1, 0}) {
    click(*table.viewport(), table.visualRect(table.model()->index(row, 0)).center());
    const QJsonValue histogram = groups[row]["histogram"];
    const QStringList bins = find<viewer::Histogram>("groups").accessibleDescription().split('\n');
    REQUIRE(bins.size() == histogram["counts"].toArray().size());
    for (int bin = 0; bin < bins.size(); ++bin) {
      const double from_ns = histogram["from_ns"].toDouble() + bin * histogram["bin_ns"].toDouble();
      CHECK_THAT(bins[bin].toStdString(), ContainsSubstring(report::counted(histogram["counts"][bin].toInt(), "frame") +
                                                            " from " + duration_of(from_ns)));
    }
  }
  press(table, Qt::Key_Return);
  CHECK(inspected() == 19 * 3);
}

TEST_CASE_METHOD(Desk, "a comparison shows each row's match, changes, delta and interval") {
  const std::string base = twenty_frames(*this, "base.wrtrace");
  const std::string head = twenty_frames(*this, "head.wrtrace", 60, 2);
  open({head});
  menu("compare");
  answer_file_dialog(base);
  const QJsonObject compared = json("wr-compare " + base + " " + head);
  CHECK(document("comparison") == compared);
  const auto cell = [&](const char* name, const char* heading) {
    const Texts names = column("comparison", "name");
    return column("comparison", heading).at(std::find(names.begin(), names.end(), name) - names.begin());
  };
  REQUIRE(compared["rows"].toArray().size() == 3);
  for (const QJsonValue row : compared["rows"].toArray()) {
    const std::string name = text_of(row["name"]);
    CHECK(cell(name.c_str(), "match") == text_of(row["match"]));
    CHECK(cell(name.c_str(), "base") == duration_of(row["base"]["estimate_ns"]));
    CHECK(cell(name.c_str(), "head") == duration_of(row["head"]["estimate_ns"]));
    CHECK(cell(name.c_str(), "changes") == text_of(row["changes"][0]));
    if (row["interval_pct"].isNull()) continue;
    const report::List interval{row["interval_pct"][0].toDouble(), row["interval_pct"][1].toDouble()};
    CHECK(cell(name.c_str(), "95% interval") == report::format_cell(interval, report::Unit::percent));
  }
  CHECK(cell("blur", "delta") == "+" + duration_of(40'000));
  CHECK(cell("blur", "verdict") == "slower");
  CHECK(cell("tone", "match") == "changed");
  CHECK(cell("tone", "delta") == "–");

  click(find("comparison", "allow_changed"));
  choose("comparison", "metric", "p95");
  choose("comparison", "by", "scope");
  enter("frames", "range", "5..");
  CHECK(document("comparison") ==
        json("wr-compare " + base + " " + head + " --allow-changed --metric p95 --by scope --frames 5.."));
}

TEST_CASE_METHOD(Desk, "a base may be dropped, may be a range document, and gets a dialog if it is bad") {
  const std::string head = twenty_frames(*this, "head.wrtrace");
  drop({head, scratch.write("base.json", output("wr-range --by scope " + head))});
  CHECK(text_of(document("comparison")["selection"].toObject()["by"]) == "scope");
  drop({scratch.write("bad.json", "{}")}, find("comparison", "base").mapTo(window.get(), QPointF(5, 5)));
  CHECK_THAT(dismiss_dialog(), ContainsSubstring("bad.json"));
  CHECK_THAT(window->windowTitle().toStdString(), ContainsSubstring("head.wrtrace"));
}

TEST_CASE_METHOD(Desk, "names from the capture stay plain text") {
  const std::string name = "=<b>bold</b><img src=x>&amp;";
  CaptureBuilder builder;
  builder.frame({{name, us}});
  open({save("run.wrtrace", builder)});
  CHECK(column("groups", "pipeline").front() == name);
  CHECK_THAT(text("state"), ContainsSubstring(name));
  auto& table = find<QTreeView>("groups");
  CHECK_THAT(table.model()->index(0, 0).data(Qt::ToolTipRole).toString().toStdString(),
             ContainsSubstring("&lt;b&gt;bold"));
  press(table, Qt::Key_C, Qt::ControlModifier);
  CHECK_THAT(clipboard(), ContainsSubstring("'" + name + "\t" + duration_of(1000) + "\t"));
}

TEST_CASE_METHOD(Desk, "the theme changes what is drawn, and is remembered") {
  open({twenty_frames(*this, "run.wrtrace")});
  const auto lightness = [&] { return find<FrameChart>("frames").grab().toImage().pixelColor(4, 4).lightness(); };
  menu("dark");
  CHECK(lightness() < 64);
  QSettings settings(viewer::qt(scratch.path("settings.ini")), QSettings::IniFormat);
  window->remember(settings);
  menu("light");
  CHECK(lightness() > 192);
  window->restore(settings);
  menu("find");
  CHECK(lightness() < 64);
}

}  // namespace
}  // namespace wr::test
