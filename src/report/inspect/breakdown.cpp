#include "report/inspect/breakdown.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using analysis::Bound;
using analysis::Cause;
using analysis::CauseTimes;
using analysis::Period;
using trace::Capture;
using trace::HostCall;

/// By Cause. From `compiling` on, each completes "The GPU is idle while".
constexpr std::array kCauseMeanings{"the GPU runs work",
                                    "barriers and launches, inside submissions",
                                    "work with no time of its own may be running",
                                    "the driver compiles pipelines",
                                    "the program allocates, maps or frees memory",
                                    "the program records commands",
                                    "submitted work is on its way to it",
                                    "the host wakes from waiting for it",
                                    "the program waits for the display",
                                    "the program runs its own code",
                                    "Wayrender does its own work"};
static_assert(kCauseMeanings.size() == analysis::kCauseNames.size());

const char* meaning_of(Cause cause) { return kCauseMeanings[static_cast<size_t>(cause)]; }

std::string percent_of(int64_t ns, int64_t wall_ns) {
  return fmt::format("{:.0f}%", 100 * static_cast<double>(ns) / static_cast<double>(wall_ns));
}

std::string idle_clause(const Capture& capture, const CauseTimes& times) {
  const Cause cause = times.main_idle_cause();
  if (cause == Cause::host && analysis::why_unknown(capture, Cause::recording))
    return "for causes that this capture can't tell apart";
  const bool is_most = 2 * times[cause] > times.idle_ns() - times[Cause::profiler];
  return fmt::format("{} while {}", is_most ? "mostly" : "above all", meaning_of(cause));
}

Value culprit_of(const analysis::Stall& stall) {
  if (stall.cause == Cause::compiling) return stall.pipeline.empty() ? Value("shader modules") : Value(stall.pipeline);
  if (!stall.call) return Unavailable::not_applicable;
  switch (*stall.call) {
    case HostCall::allocate: return "vkAllocateMemory of " + format_bytes(static_cast<double>(stall.bytes));
    case HostCall::free: return "vkFreeMemory";
    case HostCall::map: return "mapping memory";
    case HostCall::bind: return "binding memory";
    case HostCall::present: return "vkQueuePresentKHR";
    case HostCall::acquire: return "vkAcquireNextImageKHR";
    case HostCall::present_wait: return "vkWaitForPresentKHR";
    case HostCall::poll: return "polling";
    default: return Unavailable::not_applicable;
  }
}

Object stall_object(const Capture& capture, const analysis::Stall& stall) {
  const std::string next =
      stall.next_pipeline != trace::kNone ? capture.pipelines()[stall.next_pipeline].name() : stall.next_command;
  Object object = Object()
                      .set("frame", stall.frame)
                      .set("duration_ns", stall.duration_ns)
                      .set("cause", name_of(stall.cause))
                      .set("name", culprit_of(stall))
                      .set("start_ns", stall.extent.begin_ns)
                      .set("thread", stall.call ? Value(stall.thread) : Value(Unavailable::not_applicable))
                      .set("next_work", next.empty() ? Value(Unavailable::not_applicable) : Value(next));
  if (stall.cause == Cause::compiling) object.set("pipelines", stall.pipelines);
  return object;
}

/// The largest first, and the profiler's own after the program's.
List parts_of(const Capture& capture, const Period& period) {
  std::vector<Cause> causes;
  for (size_t index = 0; index < kCauseMeanings.size(); ++index) causes.push_back(static_cast<Cause>(index));
  std::ranges::stable_sort(causes, std::greater{}, [&](Cause cause) {
    return analysis::why_unknown(capture, cause) ? -2 : cause == Cause::profiler ? -1 : period.times[cause];
  });
  const int64_t wall_ns = period.times.wall_ns();
  return list_of(causes, [&](Cause cause) {
    const int64_t ns = period.times[cause];
    Object part = Object().set("cause", name_of(cause)).set("total_ns", ns);
    part.set("share", wall_ns > 0 ? Value(rounded(static_cast<double>(ns) / static_cast<double>(wall_ns), 6))
                                  : Value(Unavailable::undefined_result));
    part.set("per_frame_ns",
             period.frames > 0 ? Value(ns / static_cast<int64_t>(period.frames)) : Value(Unavailable::not_applicable));
    if (const auto why = analysis::why_unknown(capture, cause)) {
      for (const char* key : {"total_ns", "share", "per_frame_ns"}) part.set(key, Missing{std::string(*why)});
    }
    return part;
  });
}

Object period_object(const Capture& capture, const Period& period) {
  const auto if_frames = [&](Value value) { return period.frames > 0 ? value : Value(Unavailable::not_applicable); };
  return Object()
      .set("wall_ns", period.times.wall_ns())
      .set("frames", period.frames)
      .set("first_frame", if_frames(period.span.first))
      .set("last_frame", if_frames(period.span.last))
      .set("per_frame_ns", if_frames(period.times.wall_ns() / std::max<int64_t>(period.frames, 1)))
      .set("parts", parts_of(capture, period))
      .set("stalls",
           list_of(period.stalls, [&](const analysis::Stall& stall) { return stall_object(capture, stall); }));
}

Section parts_section(std::string title, const char* field, const Value& parts, bool per_frame) {
  const auto meaning = [](const Value& row) -> Value {
    const auto index = std::ranges::find(analysis::kCauseNames, row["cause"].text()) - analysis::kCauseNames.begin();
    const auto cause = static_cast<Cause>(index);
    return (cause >= Cause::compiling ? "idle while " : "") + std::string(meaning_of(cause));
  };
  const auto if_known = [](const char* key) {
    return [key](const Value& row) { return row[key].is_null() ? Value() : row[key]; };
  };
  List rows;
  parts.for_each([&rows](const Value& part) {
    if (part["total_ns"].number() != 0) rows.push_back(part);
  });
  return {.title = std::move(title),
          .field = field,
          .columns = {{"cause", "cause"},
                      {"time", "total_ns", Unit::duration},
                      {"per frame", "per_frame_ns", Unit::duration, per_frame ? Shown::everywhere : Shown::csv_only,
                       if_known("per_frame_ns")},
                      {"share", "share", Unit::share, Shown::everywhere, if_known("share")},
                      {.title = "meaning", .value = meaning, .tone = [](const Value&) { return Tone::dim; }}},
          .rows = std::move(rows)};
}

Section stalls_section(std::string title, const char* field) {
  const auto culprit = [](const Value& row) -> Value {
    const double others = row["pipelines"].number().value_or(0) - 1;
    return others > 0 ? Value(fmt::format("{} and {} more", row["name"].text(), format_count(others))) : row["name"];
  };
  return {.title = std::move(title),
          .field = field,
          .columns = {{"frame", "frame", Unit::id},
                      {"idle", "duration_ns", Unit::duration},
                      {"cause", "cause"},
                      {.title = "culprit", .field = "name", .value = culprit},
                      {"before", "next_work"},
                      {"at", "start_ns", Unit::duration}}};
}

std::vector<Note> breakdown_notes(const Capture& capture, const analysis::Breakdown& breakdown) {
  std::vector<Note> notes;
  const CauseTimes& times = breakdown.steady.times;
  if (breakdown.frames_left_out > 0) {
    notes.push_back(
        {fmt::format("Left out: {} that {} sampled out, unfinished or lost.",
                     counted(breakdown.frames_left_out, "frame"), breakdown.frames_left_out == 1 ? "was" : "were")});
  }
  if (times[Cause::untimed_work] > 0) {
    notes.push_back({fmt::format("Some work has no time ({}), so for untimed_work the GPU may have been busy or idle.",
                                 name_of(breakdown.why_untimed))});
  }
  if (!analysis::clocks_aligned(capture)) {
    notes.push_back({"The device has no calibrated timestamps, so all idle time counts as host."});
  } else if (!capture.program().has_host_records) {
    notes.push_back(
        {"An earlier release made this capture, so compiles, allocations, recording, polls and waits for "
         "an image count as host."});
  }
  if (times[Cause::profiler] > times.wall_ns() / 10) {
    notes.push_back({fmt::format("Wayrender's own work takes {} of this time, and plays no part in the verdict.",
                                 percent_of(times[Cause::profiler], times.wall_ns()))});
  }
  return notes;
}

}  // namespace

std::string describe_bound(const Capture& capture, const analysis::Breakdown& breakdown) {
  const CauseTimes& times = breakdown.steady.times;
  const int64_t wall_ns = times.wall_ns();
  if (wall_ns == 0) return "No frame has a time, so nothing shows what limits the program.";
  const auto bound = analysis::bound_of(capture, breakdown);
  const std::string busy = percent_of(times[Cause::gpu_work] + times[Cause::gpu_gaps], wall_ns);
  const std::string idle = percent_of(times.idle_ns(), wall_ns);
  if (const auto* why = std::get_if<std::string_view>(&bound)) {
    return fmt::format(
        "The capture can't tell what limits the program ({}): the GPU is known to be busy {} of the "
        "time, and idle {}.",
        *why, busy, idle);
  }
  switch (std::get<Bound>(bound)) {
    case Bound::display:
      return fmt::format("Display-bound: the GPU is idle {} of the time while the program waits for the display.",
                         percent_of(times[Cause::display], wall_ns));
    case Bound::host:
      return fmt::format("Host-bound: the GPU is idle {} of the time, {}.", idle, idle_clause(capture, times));
    default: break;
  }
  if (times[Cause::gpu_gaps] > wall_ns / 5) {
    return fmt::format("GPU-bound: the GPU is busy {} of the time, and {} of the time goes to gaps between its work.",
                       busy, percent_of(times[Cause::gpu_gaps], wall_ns));
  }
  if (times.idle_ns() - times[Cause::profiler] > wall_ns / 5) {
    return fmt::format("GPU-bound: the GPU is busy {} of the time, and idle {}, {}.", busy, idle,
                       idle_clause(capture, times));
  }
  return fmt::format("GPU-bound: the GPU is busy {} of the time.", busy);
}

Report breakdown_report(const Capture& capture, const std::optional<analysis::FrameSelection>& selection,
                        uint64_t stalls) {
  constexpr uint64_t kMostStalls = 10'000;
  constexpr size_t kStartupStallsShown = 3;
  if (stalls > kMostStalls) throw Error(fmt::format("--top is limited to {}", kMostStalls));
  const analysis::Breakdown breakdown = analysis::break_down(
      capture, selection ? std::optional(existing_frames(capture, *selection)) : std::nullopt, stalls);
  const auto bound = analysis::bound_of(capture, breakdown);
  const std::string sentence = describe_bound(capture, breakdown);
  Object whole = document("breakdown").set("verdict", sentence);
  whole.set("bound", bound.index() == 0 ? Value(name_of(std::get<Bound>(bound)))
                                        : Value(Missing{std::string(std::get<std::string_view>(bound))}));
  whole.merge(period_object(capture, breakdown.steady)).set("frames_left_out", breakdown.frames_left_out);
  whole.set("startup",
            breakdown.startup ? Value(period_object(capture, *breakdown.startup)) : Value(Unavailable::not_selected));

  const Period& steady = breakdown.steady;
  const std::string title =
      steady.frames == 0 ? "No frames"
                         : fmt::format("{} of wall time in {} ({}), {} each",
                                       format_cell(whole["wall_ns"], Unit::duration), counted(steady.frames, "frame"),
                                       to_string(steady.span), format_cell(whole["per_frame_ns"], Unit::duration));
  Report report{.document = std::move(whole),
                .headlines = {{sentence, Tone::strong}},
                .notes = breakdown_notes(capture, breakdown),
                .warnings = capture_warnings(capture),
                .list = "parts"};
  report.sections = {parts_section(title, "parts", report.document["parts"], true),
                     stalls_section("Longest stalls", "stalls")};
  if (!breakdown.startup) return report;
  const Period& startup = *breakdown.startup;
  report.sections.push_back(
      parts_section(fmt::format("Start-up: {}, {}", format_duration(static_cast<double>(startup.times.wall_ns())),
                                startup.frames == 0 ? "before the first submission"
                                                    : fmt::format("through frame {}", startup.span.last)),
                    "startup.parts", report.document["startup.parts"], false));
  List longest = *report.document["startup.stalls"].get<List>();
  longest.resize(std::min(longest.size(), kStartupStallsShown));
  report.sections.emplace_back(stalls_section("Longest stalls of start-up", "startup.stalls")).rows =
      std::move(longest);
  return report;
}

}  // namespace wr::report
