#include <fmt/core.h>
#include <algorithm>
#include <ctime>

#include "analysis/range/range.hpp"
#include "report/closing.hpp"
#include "report/inspect.hpp"
#include "report/inspect/breakdown.hpp"
#include "report/inspect/messages.hpp"
#include "report/inspect/unfinished.hpp"
#include "report/instrumentation.hpp"
#include "report/range/range_document.hpp"
#include "report/range/range_table.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"
#include "trace/error.hpp"
#include "trace/version.hpp"

namespace wr::report {
namespace {

using trace::Capture;

constexpr size_t kUnfinishedRowsInSummary = 40;
constexpr size_t kUnfinishedRowsAtClose = 12;
constexpr size_t kCostliestRows = 8;

std::string utc_time(uint64_t unix_ns) {
  const auto seconds = static_cast<time_t>(unix_ns / 1'000'000'000);
  tm parts{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &parts));
  return text.data();
}

Object program_of(const Capture& capture) {
  const trace::Program& program = capture.program();
  return Object()
      .set("path", program.path)
      .set("arguments", program.arguments)
      .set("pid", program.pid)
      .set("started", utc_time(program.started_unix_ns))
      .set("duration_ns", capture.totals().host_ns);
}

Object queue_of(const trace::Queue& queue) {
  return Object()
      .set("name", name_or_unnamed(queue.name))
      .set("device", queue.device)
      .set("family", queue.family)
      .set("index", queue.index)
      .set("flags", vulkan_flags(Vulkan::queue_flag, queue.flags))
      .set("timestamp_valid_bits", queue.timestamp_valid_bits);
}

Object counts_of(const Capture& capture) {
  const trace::Counts& counts = capture.totals().counts;
  const trace::Losses& losses = capture.totals().losses;
  return Object()
      .set("frames", counts.frames)
      .set("settled_frames", counts.settled_frames)
      .set("submissions", counts.submissions)
      .set("dispatches", counts.dispatches)
      .set("draws", counts.draws)
      .set("traces", counts.traces)
      .set("transfers", counts.transfers)
      .set("others", counts.others)
      .set("passes", counts.passes)
      .set("batches", counts.batches)
      .set("presents", counts.presents)
      .set("pipelines", capture.pipelines().size())
      .set("timed", counts.timed)
      .set("dropped", losses.work + losses.times);
}

Object losses_of(const trace::Checkpoint& totals) {
  const trace::Losses& losses = totals.losses;
  return Object()
      .set("submissions", losses.submissions)
      .set("work", losses.work)
      .set("times", losses.times)
      .set("details", losses.details)
      .set("shaders", losses.shaders)
      .set("messages", losses.messages)
      .set("objects", losses.objects)
      .set("host_spans", losses.host_spans)
      .set("allocations", losses.allocations)
      .set("internal_errors", losses.internal_errors)
      .set("failed_submissions", totals.instrumentation.failed_submissions)
      .set("frames", list_of(totals.gaps, [](const FrameRange& gap) { return to_string(gap); }));
}

Report bare_summary(const Capture& capture) {
  const trace::Labels& labels = capture.totals().labels;
  std::vector<std::string> warnings = capture_warnings(capture);
  Object summary = document("summary");
  summary.set("state", capture.complete() ? "complete" : "recovered")
      .set("format", Object()
                         .set("container", trace::kContainerVersion)
                         .set("events", trace::kEventVersion)
                         .set("layer", capture.program().layer_version))
      .set("file_bytes", capture.file_bytes())
      .set("program", program_of(capture))
      .set("devices", list_of(capture.devices(), device_of))
      .set("queues", list_of(capture.queues(), queue_of))
      .set("tags", tags_of(capture.settings()))
      .set("instrumentation", instrumentation_of(capture))
      .set("counts", counts_of(capture))
      .set("losses", losses_of(capture.totals()))
      .set("labels", Object()
                         .set("leaked", labels.leaked)
                         .set("leaked_names", labels.leaked_names)
                         .set("unmatched_ends", labels.unmatched_ends))
      .set("messages", capture.settings().validates() ? Value(count_messages(findings_of(capture)))
                                                      : Value(Unavailable::not_requested));
  set_unfinished(summary, capture);
  summary.set("warnings", warnings);
  return {.document = std::move(summary), .warnings = std::move(warnings)};
}

/// Arguments may carry tokens, and the table and the Markdown get pasted where others read them.
std::string command_line(const trace::Program& program) {
  if (program.arguments.empty()) return program.path;
  return program.path + ", with " + counted(program.arguments.size(), "argument") + " that only the JSON lists";
}

std::string describe_devices(const Capture& capture) {
  std::vector<std::string> names;
  for (const trace::Device& device : capture.devices()) {
    std::string name = device.name + (device.driver_info.empty() ? "" : ", driver " + device.driver_info);
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(std::move(name));
  }
  return join(names, "; ");
}

std::string describe_counts(const trace::Counts& counts) {
  std::vector<std::string> parts{counted(counts.frames, "frame"), counted(counts.submissions, "submission")};
  if (counts.settled_frames != counts.frames)
    parts.front() += " (" + counted(counts.settled_frames, "settled", "settled") + ")";
  const auto add = [&](uint64_t count, const char* noun, const char* plural = "") {
    if (count > 0) parts.push_back(counted(count, noun, plural));
  };
  add(counts.dispatches, "dispatch", "dispatches");
  add(counts.draws, "draw");
  add(counts.traces, "ray trace");
  add(counts.transfers, "transfer");
  add(counts.passes, "pass load or store", "pass loads and stores");
  add(counts.others, "other command");
  add(counts.presents, "present");
  return join(parts, ", ");
}

std::string describe_timed(const Capture& capture, const Value& summary) {
  const trace::Counts& counts = capture.totals().counts;
  std::string text = counted(counts.timed, counts.batches > 0 ? "interval" : "work item");
  std::vector<std::string> reasons;
  for (const Member& reason : summary["instrumentation.untimed"].get<Object>()->members()) {
    reasons.push_back(format_cell(reason.value, Unit::count) + " " + reason.key);
  }
  return reasons.empty() ? text : text + "; with no time of their own: " + join(reasons, ", ");
}

std::string why_unclocked(Unavailable reason) {
  switch (reason) {
    case Unavailable::shader_not_rewritten: return "the shader could not be rewritten";
    case Unavailable::rewrite_refused: return "the driver refused the rewritten shader";
    case Unavailable::no_free_binding: return "the layout has no free binding";
    case Unavailable::dispatch_base: return "the groups don't count from zero";
    case Unavailable::clock_wrapped: return "the clock wrapped around";
    case Unavailable::no_spirv: return "the program gave no SPIR-V";
    case Unavailable::simultaneous_use: return "the command buffer can run twice at once";
    default: return std::string(name_of(reason));
  }
}

std::string describe_clock(const Capture& capture) {
  const trace::Instrumentation& done = capture.totals().instrumentation;
  const uint64_t dispatches = capture.totals().counts.dispatches;
  std::vector<std::string> parts;
  if (capture.timing() == trace::TimingMode::clock && dispatches > 0) {
    parts.push_back(fmt::format("timed {} of {}", format_cell(done.clocked, Unit::count),
                                counted(dispatches, "dispatch", "dispatches")));
  }
  for (const trace::ReasonCount& entry : done.unclocked) {
    parts.push_back(
        fmt::format("{} got timestamps ({})", format_cell(entry.count, Unit::count), why_unclocked(entry.reason)));
  }
  for (std::string& why : why_no_clock(capture)) parts.push_back(std::move(why));
  return join(parts, "; ");
}

std::string describe_dumps(const Value& summary) {
  std::vector<std::string> parts;
  summary["instrumentation.dumps"].for_each([&](const Value& dump) {
    if (dump["matched"].number() > 0) parts.push_back("'" + std::string(dump["pattern"].text()) + "'");
  });
  return parts.empty() ? "" : join(parts, ", ") + "; see wr-inspect dump";
}

Column line(std::string title, std::string text, Tone tone = Tone::plain) {
  return {.title = std::move(title),
          .value = [text = std::move(text)](const Value&) { return text; },
          .tone = [tone](const Value&) { return tone; }};
}

Section overview(const Capture& capture, const Value& summary) {
  const Value& messages = summary["messages"];
  const std::string file =
      fmt::format("{} ({}{})", capture.path(), format_bytes(static_cast<double>(capture.file_bytes())),
                  capture.complete() ? "" : ", recovered");
  return {
      .layout = Layout::fields,
      .columns = {line("Capture", file, capture.complete() ? Tone::strong : Tone::warning),
                  line("Device", describe_devices(capture)), line("Recorded", describe_counts(capture.totals().counts)),
                  line("Instrumented", describe_instrumentation(summary["instrumentation"])),
                  line("Timed", describe_timed(capture, summary)), line("Clock", describe_clock(capture)),
                  line("Dumped", describe_dumps(summary)),
                  line("Messages", messages.is_null() ? "" : describe_messages(capture, messages),
                       messages["error"].number() > 0 ? Tone::bad : Tone::plain)}};
}

void show_costliest(Report& report, const Capture& capture) {
  analysis::RangeBuilder builder({});
  builder.add_run(capture);
  const analysis::Range range = builder.finish();
  List rows;
  size_t unshown = 0;
  for (const analysis::Group* group : groups_for_people(range)) {
    if (!group->statistics) continue;
    if (rows.size() == kCostliestRows) {
      ++unshown;
    } else {
      rows.emplace_back(group_object(range, *group).set("traits", traits_of_unnamed(range, *group)));
    }
  }
  if (rows.empty()) return;
  rows.emplace_back(group_object(range, range.total)
                        .set("name", unshown > 0 ? fmt::format("total, with {} more", unshown) : "total")
                        .set("share", nullptr)
                        .set("median_share", nullptr));
  const auto tone = [](const Value& row) { return row["kind"].text() == "total" ? Tone::strong : Tone::plain; };
  const auto span = [](const Value& row) { return row["span_median_ns"].is_null() ? Value() : row["span_median_ns"]; };
  const auto frames = [all = range.frames.counted()](const Value& row) {
    return row["frames"].number() == static_cast<double>(all) ? Value() : row["frames"];
  };
  report.sections.push_back({.title = "GPU time per frame, over " + counted(range.frames.counted(), "frame"),
                             .columns = {{.title = "pipeline or command", .field = "name", .tone = tone},
                                         traits_column(),
                                         leading_time_column(range),
                                         {.title = "span", .unit = Unit::duration, .value = span},
                                         {"calls", "calls_per_frame", Unit::count},
                                         {.title = "in frames", .unit = Unit::count, .value = frames},
                                         leading_share_column(range)},
                             .rows = std::move(rows)});
  for (Note& note : notes_on_figures(range)) report.notes.push_back(std::move(note));
}

}  // namespace

Report summary_report(const Capture& capture) {
  Report report = bare_summary(capture);
  Section section = overview(capture, report.document);
  const std::string ran = fmt::format("{}, for {}", report.document["program.started"].text(),
                                      format_cell(report.document["program.duration_ns"], Unit::duration));
  section.columns.insert(section.columns.begin() + 1,
                         {line("Program", command_line(capture.program())), line("Ran", ran), {"Tags", "tags"}});
  report.sections.push_back(std::move(section));
  show_unfinished(report, kUnfinishedRowsInSummary);
  return report;
}

Report closing_report(const Capture& capture) {
  Report report = bare_summary(capture);
  report.sections.push_back(overview(capture, report.document));
  try {
    if (capture.totals().counts.timed > 0) {
      show_costliest(report, capture);
      report.notes.insert(report.notes.begin(),
                          {describe_bound(capture, analysis::break_down(capture, {}, 0)), Tone::strong});
    }
  } catch (const Error& error) {
    // What follows matters most when there is no frame to sum up.
    report.notes.push_back({std::string("There are no times per frame: ") + error.what()});
  }
  show_unfinished(report, kUnfinishedRowsAtClose);
  return report;
}

Report export_report(const std::string& path, uint64_t bytes) {
  return {.document = document("export").set("path", path).set("bytes", bytes),
          .headlines = {{fmt::format("Wrote {} ({})", path, format_bytes(static_cast<double>(bytes))), Tone::plain}}};
}

}  // namespace wr::report
