#include "report/top.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/range/range.hpp"
#include "analysis/utilization.hpp"
#include "report/inspect.hpp"
#include "report/instrumentation.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

constexpr std::array kTopFigures{"first_frame", "last_frame", "frames", "wall_median_ns",
                                 "wall_max_ns", "busy",       "total",  "stalls"};

Object top_row(const analysis::Range& range, const analysis::Group& group) {
  const Object all = group_object(range, group);
  Object row;
  for (const char* field : {"kind", "name", "id", "frames", "calls_per_frame", "median_ns", "p95_ns", "max_ns",
                            "total_ns", "share", "span_median_ns"})
    row.set(field, all[field]);
  return row;
}

void add_frame_times(const trace::Capture& capture, Object& figures) {
  std::vector<int64_t> walls;
  double busy_ns = 0;
  double known_ns = 0;
  uint64_t frames = 0;
  Unavailable no_wall = Unavailable::not_applicable;
  Unavailable no_busy = Unavailable::not_applicable;
  const auto see = [&](const analysis::Frame& frame, Measured<double> share) {
    ++frames;
    if (const auto* why = std::get_if<Unavailable>(&share)) no_busy = *why;
    if (const auto* why = std::get_if<Unavailable>(&frame.wall_ns)) return void(no_wall = *why);
    walls.push_back(std::get<int64_t>(frame.wall_ns));
    if (share.index() != 0) return;
    busy_ns += std::get<double>(share) * static_cast<double>(walls.back());
    known_ns += static_cast<double>(walls.back());
  };
  analysis::for_each_frame_with_utilization(capture, {}, see, [](const FrameRange&) {});
  std::ranges::sort(walls);
  const FrameRange span = analysis::recorded_frames(capture).value_or(FrameRange{0, 0});
  const auto median = [&walls] { return (walls[(walls.size() - 1) / 2] + walls[walls.size() / 2]) / 2; };
  figures.set("first_frame", span.first)
      .set("last_frame", span.last)
      .set("frames", frames)
      .set("wall_median_ns", walls.empty() ? Value(no_wall) : Value(median()))
      .set("wall_max_ns", walls.empty() ? Value(no_wall) : Value(walls.back()))
      .set("busy", known_ns > 0 ? Value(rounded(busy_ns / known_ns, 4)) : Value(no_busy));
}

Value top_stalls(const trace::Capture& frames) {
  constexpr uint64_t kStalls = 5;
  return breakdown_report(frames, analysis::FrameSelection{}, kStalls).document["stalls"];
}

List sorted_rows(const Value& groups, std::string_view order) {
  List rows;
  groups.for_each([&rows](const Value& row) { rows.push_back(row); });
  const std::string field = order == "calls" ? "calls_per_frame" : std::string(order) + (order == "share" ? "" : "_ns");
  std::stable_sort(rows.begin(), rows.end(), [&](const Value& a, const Value& b) {
    return order == "name" ? a["name"].text() < b["name"].text() : a[field].number() > b[field].number();
  });
  return rows;
}

std::vector<Note> top_headlines(const TopContext& context, const Value& top, size_t width) {
  const auto time = [&top](const char* field) { return format_cell(top[field], Unit::duration); };
  std::string first = context.program + (context.pid ? fmt::format(" ({})", *context.pid) : "") + ", " + context.state;
  if (top["first_frame"].is_null()) return {{first + ": no frame has finished yet", Tone::strong}};
  first += fmt::format(": frames {}..{}", format_cell(top["first_frame"], Unit::id),
                       format_cell(top["last_frame"], Unit::id));
  if (const uint64_t seconds = context.unchanged_ns / 1'000'000'000; seconds >= 2 && context.state != "ended")
    first += fmt::format(", none since for {} s", seconds);

  std::string times = fmt::format("Frame {}, slowest {} ", time("wall_median_ns"), time("wall_max_ns"));
  const size_t room = width == 0 ? SIZE_MAX : width - std::min(width, display_width(times));
  const auto points = static_cast<ptrdiff_t>(std::min(room, context.course_ns.size()));
  times += format_cell(List(context.course_ns.end() - points, context.course_ns.end()), Unit::sparkline);
  const std::optional<double> busy = top["busy"].number();
  std::vector<Note> lines{
      {first, Tone::strong},
      {times, Tone::plain},
      {fmt::format("GPU {} a frame, busy {}   Memory {}", time("total.median_ns"),
                   busy ? fmt::format("{:.0f}%", *busy * 100) : format_cell(top["busy"], Unit::text),
                   format_cell(top["memory_bytes"], Unit::bytes)),
       Tone::plain}};
  const Value& stall = top["stalls.0"];
  const std::string culprit = stall["name"].is_null() ? "" : fmt::format(" ({})", stall["name"].text());
  lines.push_back(stall.is_null()
                      ? Note{"No stall"}
                      : Note{fmt::format("Longest stall {} in frame {}: {}{}", time("stalls.0.duration_ns"),
                                         format_cell(stall["frame"], Unit::id), stall["cause"].text(), culprit),
                             Tone::plain});
  top["warnings"].for_each([&lines](const Value& text) { lines.push_back({std::string(text.text()), Tone::warning}); });
  // Each keeps to one line, so that the rows below stay in place.
  for (Note& line : lines) line.text = width == 0 ? line.text : shorten(printable(line.text), width);
  return lines;
}

}  // namespace

Object top_figures(const trace::Capture& frames, analysis::GroupBy by) {
  Object figures;
  add_frame_times(frames, figures);
  const std::string disturbed = frames.settings().count ? disturbance_warning(frames) : "";
  figures.set("warnings", disturbed.empty() ? List() : List{disturbed});
  const Value no_work = Unavailable::no_timed_work;
  figures.set("total", no_work).set("stalls", top_stalls(frames)).set("groups", List());
  try {
    analysis::RangeBuilder builder({.by = by});
    builder.add_run(frames);
    const analysis::Range range = builder.finish();
    figures.set("total", top_row(range, range.total))
        .set("groups", list_of(range.groups, [&range](const analysis::Group& group) { return top_row(range, group); }));
  } catch (const Error&) {
    return figures;  // A range refuses frames of which none has a time, as under --sample. The next ones may.
  }
  return figures;
}

Object no_top_figures() {
  Object figures;
  for (const char* field : kTopFigures) figures.set(field, Missing{"nothing_recorded"});
  return figures.set("groups", List()).set("warnings", List());
}

Report top_report(const TopContext& context, const Object& figures, std::string_view order, size_t width) {
  Object top = document("top")
                   .set("program", context.program)
                   .set("pid", context.pid ? Value(*context.pid) : Value(Missing{"nothing_recorded"}))
                   .set("state", context.state)
                   .set("by", name_of(context.by))
                   .set("unchanged_ns", context.unchanged_ns)
                   .set("memory_bytes", context.memory_bytes)
                   .set("course_ns", List(context.course_ns.begin(), context.course_ns.end()));
  top.merge(figures).set("groups", sorted_rows(figures["groups"], order));
  List warnings = *figures["warnings"].get<List>();
  warnings.insert(warnings.end(), context.warnings.begin(), context.warnings.end());
  top.set("warnings", std::move(warnings));
  if (context.is_stale) top.set("busy", Unavailable::frame_not_closed);

  Report report{.document = std::move(top), .list = "groups"};
  report.headlines = top_headlines(context, report.document, width);
  const auto title = [order](const std::string& text, std::string_view name) {
    return name == order ? text + "*" : text;
  };
  report.sections.push_back({.field = "groups",
                             .columns = {csv_column("kind"),
                                         {title(std::string(name_of(context.by)), "name"), "name"},
                                         csv_column("id"),
                                         {title("median", "median"), "median_ns", Unit::duration},
                                         {title("p95", "p95"), "p95_ns", Unit::duration},
                                         {title("calls", "calls"), "calls_per_frame", Unit::count},
                                         {title("share", "share"), "share", Unit::share},
                                         csv_column("total_ns")}});
  const auto overlaps = [](const Value& row) { return row["span_median_ns"].number() > row["median_ns"].number(); };
  if (std::ranges::any_of(*report.document["groups"].get<List>(), overlaps)) {
    std::vector<Column>& columns = report.sections.back().columns;
    columns.insert(columns.begin() + 4, {"span", "span_median_ns", Unit::duration});
  }
  return report;
}

}  // namespace wr::report
