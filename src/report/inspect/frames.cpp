#include "analysis/utilization.hpp"
#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

Object frame_row(const trace::Capture& capture, const analysis::Frame& frame, Measured<double> utilization) {
  const Unavailable no_boundary = frame.settled ? Unavailable::budget : Unavailable::frame_not_closed;
  return Object()
      .set("index", frame.index)
      .set("settled", frame.settled)
      .set("incomplete", frame.incomplete)
      .set("sampled_out", frame.sampled_out)
      .set("gpu_ns", frame.gpu_ns)
      .set("busy_ns", frame.busy_ns)
      .set("wall_ns", frame.wall_ns)
      .set("utilization", utilization)
      .set("work", frame.work)
      .set("boundary", frame.boundary ? Value(capture.boundary_name(*frame.boundary)) : Value(no_boundary));
}

/// One row for the whole run, since nothing tells its frames apart.
Object lost_row(const trace::Capture& capture, const FrameRange& lost) {
  constexpr Unavailable kLost = Unavailable::budget;
  return frame_row(capture,
                   {.index = lost.first, .incomplete = true, .gpu_ns = kLost, .busy_ns = kLost, .wall_ns = kLost},
                   kLost)
      .set("work", kLost)
      .set("boundary", kLost)
      .set("last_index", lost.last);
}

Value status(const Value& row) {
  if (!row["last_index"].is_null()) return "lost, through frame " + format_cell(row["last_index"], Unit::id);
  std::vector<std::string> words;
  if (!row["settled"].is_true()) words.emplace_back("unsettled");
  if (row["incomplete"].is_true()) words.emplace_back("incomplete");
  if (row["sampled_out"].is_true()) words.emplace_back("left out");
  return join(words, ", ");
}

}  // namespace

Report frames_report(const trace::Capture& capture, const analysis::FrameSelection& selection) {
  const Stream frames{[&capture, range = existing_frames(capture, selection)](const Emit& emit) {
    analysis::for_each_frame_with_utilization(
        capture, range,
        [&](const analysis::Frame& frame, Measured<double> share) { emit(frame_row(capture, frame, share)); },
        [&](const FrameRange& lost) { emit(lost_row(capture, lost)); });
  }};
  const std::vector<Column> columns{
      {"frame", "index", Unit::id},
      csv_column("settled"),
      csv_column("incomplete"),
      csv_column("sampled_out"),
      {"work", "work", Unit::count},
      {"GPU", "gpu_ns", Unit::duration},
      {"busy", "busy_ns", Unit::duration},
      {"wall", "wall_ns", Unit::duration},
      {"ended by", "boundary"},
      csv_column("last_index"),
      {"utilization", "utilization", Unit::share},
      {.title = "status", .value = status, .tone = [](const Value&) { return Tone::warning; }}};
  return {.document = document("frames").set("frames", frames),
          .sections = {{.field = "frames", .columns = columns, .if_empty = "The capture has no frames."}},
          .warnings = capture_warnings(capture),
          .list = "frames"};
}

}  // namespace wr::report
