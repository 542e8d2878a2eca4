#include "report/range/range_report.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "report/instrumentation.hpp"
#include "report/range/inputs.hpp"
#include "report/range/measure_document.hpp"
#include "report/range/range_document.hpp"
#include "report/range/range_table.hpp"
#include "report/range/runs.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using analysis::Group;
using analysis::Range;

trace::Capture open_run(const std::string& file, const RangeRequest& request) {
  const std::function<void(double)> progress = request.progress ? request.progress(file) : nullptr;
  trace::Capture capture(file);
  capture.on_progress(progress);
  const analysis::FrameBoundary& boundary = request.frame_boundary;
  // The layer saw each opening of a scope, which a reader can only infer.
  const trace::Settings& settings = capture.settings();
  const bool as_captured =
      !boundary || (boundary->kind == trace::SelectorKind::scope && settings.boundary == trace::Boundary::scope &&
                    settings.boundary_scope == boundary->pattern);
  return as_captured ? std::move(capture) : analysis::open_capture(file, boundary, progress);
}

void warn_about(const Range& range, Runs& runs) {
  if (range.frames.incomplete > 0) {
    runs.warn(fmt::format("times were lost in {}; each is left out of the groups that lost some",
                          counted(range.frames.incomplete, "frame")));
  }
  if (range.fixed_period) {
    runs.warn("release 0.1.0 sampled every Nth frame, and so may have missed periodic work; capture the program again");
  }
  const auto once = std::count_if(range.groups.begin(), range.groups.end(),
                                  [](const Group& group) { return group.content.frames == 1; });
  const uint64_t frames = range.frames.counted();
  if (frames >= analysis::Noise::kMinFrames && static_cast<uint64_t>(once) >= frames &&
      once * 2 > std::ssize(range.groups)) {
    runs.warn(fmt::format("{} run in one frame only. If their names hold a number, fold them with --rename '\\d+=N'",
                          counted(once, "group")));
  }
}

std::string headline_of(const Range& range, const RangeOrigin& origin) {
  const std::string_view path = origin.program["path"].text();
  std::string text = fmt::format("{}: GPU time per frame, over {} ({})", path.substr(path.rfind('/') + 1),
                                 counted(range.frames.counted(), "frame"), to_string(range.frames.span));
  if (range.runs.size() > 1) text += " of " + counted(range.runs.size(), "run");
  if (!origin.devices.empty()) text += fmt::format(" on {}", origin.devices.front()["name"].text());
  return text;
}

std::vector<Note> notes_of(const Range& range, const RangeOrigin& origin) {
  std::vector<Note> notes = notes_on_figures(range);
  if (range.steady_frame) {
    notes.push_back({fmt::format("The frames before {0} look like warm-up. Leave them out with --frames {0}..",
                                 *range.steady_frame),
                     Tone::warning});
  }
  if (range.frames.counted() < range.frames.selected) {
    notes.push_back({fmt::format("Left out: {} and {} sampled out.", counted(range.frames.unsettled, "unsettled frame"),
                                 range.frames.sampled_out)});
  }
  for (const auto& [reason, calls] : range.total.untimed) {
    notes.push_back({fmt::format("Not in the total: {} ({}).", counted(calls, "untimed call"), name_of(reason))});
  }
  const auto* busy = std::get_if<int64_t>(&range.busy_ns);
  if (busy != nullptr && range.total.statistics && *busy < range.total.statistics->total_ns) {
    notes.push_back({fmt::format("Queues overlap: their {} of work kept the GPU busy for {}.",
                                 format_duration(static_cast<double>(range.total.statistics->total_ns)),
                                 format_duration(static_cast<double>(*busy)))});
  }
  notes.push_back({fmt::format("{} with {}.", range.runs.size() > 1 ? "The first run was captured" : "Captured",
                               describe_instrumentation(origin.instrumentation))});
  return notes;
}

/// The runs that were captured with --count, or those without.
struct RunsOfOneKind {
  RunsOfOneKind(const RangeRequest& request, bool counted)
      : builder(request.selection, request.points),
        runs(request.allow_other_arguments),
        measures(request.selection, request.measures, counted) {}

  void add(const trace::Capture& capture) {
    runs.add(capture);
    builder.add_run(capture);
    measures.add_run(capture);
  }
  bool empty() const { return runs.origin().complete.empty(); }

  analysis::RangeBuilder builder;
  Runs runs;
  analysis::MeasureReader measures;
};

void add_counts(RunsOfOneKind& counted, const RangeOrigin& timed, std::vector<analysis::MeasureValues>& measures) {
  const std::string_view program = counted.runs.origin().program["path"].text();
  if (program != timed.program["path"].text()) {
    throw Error(fmt::format("the runs with --count are of {}, and the others of {}: give the runs of one program",
                            program, timed.program["path"].text()));
  }
  for (analysis::MeasureValues& values : counted.measures.finish()) {
    if (analysis::find_measure(values.name)->is_counted) measures.push_back(std::move(values));
  }
}

void show_measures(Report& report, const std::vector<std::string>& names) {
  const auto times = static_cast<size_t>(std::ranges::count(names, analysis::kGpuMeasure));
  if (names.size() == times) return;
  Section section = measures_section(report.document["measures"], names);
  if (times == 0) {
    report.headlines.clear();
    report.sections.clear();
    report.notes.erase(report.notes.begin(), report.notes.end() - 1);  // The last says how it was captured.
    report.list = section.field;
    report.lines = section.rows;
  }
  report.sections.push_back(std::move(section));
}

}  // namespace

Report range_report(const std::vector<std::string>& paths, const RangeRequest& request) {
  RunsOfOneKind plain(request, false);
  RunsOfOneKind with_counts(request, true);
  for (const std::string& path : paths) {
    const Input input = open_input(path);
    if (input.document) {
      throw Error(input.name + (input.document->empty() ? " is empty" : " is no capture") +
                  ": give a file that wr-capture wrote. A range document goes to wr-compare");
    }
    for (const std::string& file : input.captures) {
      const trace::Capture capture = open_run(file, request);
      (capture.settings().count ? with_counts : plain).add(capture);
    }
  }
  RunsOfOneKind& timed = plain.empty() ? with_counts : plain;
  Runs& runs = timed.runs;
  std::vector<analysis::MeasureValues> measures = timed.measures.finish();
  if (!plain.empty() && !with_counts.empty()) add_counts(with_counts, runs.origin(), measures);
  const auto range = std::make_shared<Range>(timed.builder.finish());
  range->frame_boundary = request.frame_boundary;
  for (const std::string& warning : request.warnings) runs.warn(warning);
  warn_about(*range, runs);

  const RangeOrigin& origin = runs.origin();
  Report report{.document = range_document(range, origin).set("measures", measures_object(measures)),
                .headlines = {{headline_of(*range, origin), Tone::strong}},
                .sections = {range_section(range)},
                .notes = notes_of(*range, origin),
                .warnings = origin.warnings,
                .list = "groups"};
  const Value& whole = report.document;
  report.line_context.set("program", whole["program.path"])
      .set("device", whole["devices.0.name"])
      .set("driver", whole["devices.0.driver_info"])
      .set("timing", whole["instrumentation.timing"])
      .set("tags", origin.tags);
  show_measures(report, request.shown_measures);
  return report;
}

}  // namespace wr::report
