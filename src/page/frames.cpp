#include "page/frames.hpp"

#include <fmt/core.h>
#include <cmath>
#include <map>

#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/text.hpp"

namespace wr::page {
namespace {

using report::List;
using report::Object;
using report::Value;

constexpr uint64_t kMostFramePoints = 1000;
constexpr size_t kMostTimelineItems = 4000;
constexpr size_t kMostTimelineRows = 24;
constexpr size_t kWidestRowName = 48;

struct ChosenFrame {
  uint64_t index = 0;
  std::optional<double> gpu_ns;
};

/// Of each step of frames it keeps the slowest, so that no hitch is averaged away.
struct FrameSeries {
  std::map<uint64_t, List> points;  ///< By step: the frame, its GPU time and its wall time.
  std::optional<ChosenFrame> typical;
  std::optional<ChosenFrame> slowest;
  std::optional<uint64_t> saved_for;  ///< By --save-when. It counts as the slowest, whatever its GPU time.
  uint64_t step = 1;

  void add(const Value& row, std::optional<double> median_ns) {
    const bool is_whole = row["settled"].is_true() && !row["incomplete"].is_true() && !row["sampled_out"].is_true();
    const Value gpu_ns = is_whole ? row["gpu_ns"] : Value();
    const ChosenFrame frame{*row["index"].get<uint64_t>(), gpu_ns.number()};
    if (!frame.gpu_ns && frame.index != saved_for) return;
    List& point = points[frame.index / step];
    const auto longer = [](const Value& gpu, const Value& wall) { return std::max(gpu.number(), wall.number()); };
    if (point.empty() || longer(gpu_ns, row["wall_ns"]) > longer(point[1], point[2]))
      point = {frame.index, gpu_ns, row["wall_ns"]};
    if (!slowest || frame.index == saved_for || (slowest->index != saved_for && frame.gpu_ns > slowest->gpu_ns))
      slowest = frame;
    const auto distance = [&](const ChosenFrame& one) {
      return std::abs(one.gpu_ns.value_or(0) - median_ns.value_or(0));
    };
    if (median_ns && frame.gpu_ns && (!typical || distance(frame) <= distance(*typical))) typical = frame;
  }
};

void show_timeline(Html& html, const trace::Capture& capture, const char* which, const ChosenFrame& frame) {
  std::vector<std::string> names;
  List items;
  uint64_t left_out = 0;
  const report::Report work = report::work_report(capture, {.frames = {{frame.index, frame.index}}});
  work.document["work"].for_each([&](const Value& item) {
    const bool has_span = !item["span_ns"].is_null() && !item["span_start_ns"].is_null();
    const Value& start = item[has_span ? "span_start_ns" : "start_ns"];
    const Value& length = item[has_span ? "span_ns" : "duration_ns"];
    if (start.is_null() || length.is_null()) return;
    if (items.size() == kMostTimelineItems) return void(++left_out);
    const Value own = report::work_name(item);
    std::string name = report::shorten(html.harmless(own.is_null() ? "shared interval" : own.text()), kWidestRowName);
    if (names.size() >= kMostTimelineRows && std::ranges::count(names, name) == 0) name = "all others";
    const auto row = static_cast<uint64_t>(std::ranges::find(names, name) - names.begin());
    if (row == names.size()) names.push_back(name);
    items.emplace_back(List{row, start, length, item["id"]});
  });
  html.begin_block(
      fmt::format("{} frame: {}{}", which, frame.index,
                  frame.gpu_ns ? ", with " + report::format_duration(*frame.gpu_ns) + " of GPU time" : ""));
  if (items.empty()) return html.note({"None of its work has a start time."});
  html.chart("timeline",
             "Each bar is one work item. Zoom with + and − or Ctrl and the wheel, and move with the arrow keys or by "
             "dragging.",
             Object().set("rows", names).set("items", std::move(items)));
  if (left_out > 0)
    html.leave_out(fmt::format("The timeline of frame {} lacks its last {}.", frame.index,
                               report::counted(left_out, "work item")));
}

}  // namespace

void show_frames(Html& html, const trace::Capture& capture, const analysis::FrameSelection& frames,
                 std::optional<double> median_ns) {
  const FrameRange selected = frames.resolve(capture);
  const FrameRange recorded = analysis::recorded_frames(capture).value_or(FrameRange{0, 0});
  FrameSeries series;
  if (capture.saved() != nullptr && capture.division() == nullptr) series.saved_for = capture.saved()->slow_frame;
  series.step += (std::min(selected.last, recorded.last) - std::max(selected.first, recorded.first)) / kMostFramePoints;
  const report::Report all = report::frames_report(capture, frames);
  all.document["frames"].for_each([&](const Value& row) { series.add(row, median_ns); });
  if (!series.slowest) return html.note({"No frame has all of its times."});

  html.chart("frames",
             series.step == 1
                 ? "The GPU time and the wall time of each frame."
                 : fmt::format("The GPU time and the wall time of the slowest frame in each {}.", series.step),
             report::list_of(series.points, [](const auto& point) { return point.second; }));
  if (series.step > 1)
    html.leave_out(fmt::format("The chart of frames shows only the slowest in each {}.", series.step));
  if (series.typical) show_timeline(html, capture, "A typical", *series.typical);
  if (!series.typical || series.typical->index != series.slowest->index)
    show_timeline(html, capture, "The slowest", *series.slowest);
}

}  // namespace wr::page
