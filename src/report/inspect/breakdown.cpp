#include "report/inspect/breakdown.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/host/slow_frame.hpp"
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

Cause cause_named(std::string_view name) {
  return static_cast<Cause>(std::ranges::find(analysis::kCauseNames, name) - analysis::kCauseNames.begin());
}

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
  const auto if_frames = [&](const Value& value) {
    return period.frames > 0 ? value : Value(Unavailable::not_applicable);
  };
  return Object()
      .set("wall_ns", period.times.wall_ns())
      .set("frames", period.frames)
      .set("first_frame", if_frames(period.span.first))
      .set("last_frame", if_frames(period.span.last))
      .set("per_frame_ns",
           if_frames(period.times.wall_ns() / std::max(static_cast<int64_t>(period.frames), int64_t{1})))
      .set("parts", parts_of(capture, period))
      .set("stalls",
           list_of(period.stalls, [&](const analysis::Stall& stall) { return stall_object(capture, stall); }));
}

Column cause_meaning_column() {
  const auto meaning = [](const Value& row) -> Value {
    const Cause cause = cause_named(row["cause"].text());
    return (cause >= Cause::compiling ? "idle while " : "") + std::string(meaning_of(cause));
  };
  return {.title = "meaning", .value = meaning, .tone = [](const Value&) { return Tone::dim; }};
}

Section parts_section(std::string title, const char* field, const Value& parts, bool per_frame) {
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
                      cause_meaning_column()},
          .rows = std::move(rows)};
}

Value culprits_of_row(const Value& stall) {
  const double others = stall["pipelines"].number().value_or(0) - 1;
  return others > 0 ? Value(fmt::format("{} and {} more", stall["name"].text(), format_count(others))) : stall["name"];
}

Section stalls_section(std::string title, const char* field) {
  return {.title = std::move(title),
          .field = field,
          .columns = {{"frame", "frame", Unit::id},
                      {"idle", "duration_ns", Unit::duration},
                      {"cause", "cause"},
                      {.title = "culprit", .field = "name", .value = culprits_of_row},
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

/// The frame for which --save-when saved this capture.
Measured<uint64_t> saved_slow_frame(const Capture& capture) {
  const trace::Saved* saved = capture.saved();
  if (saved == nullptr || !saved->slow_frame) return Unavailable::not_applicable;
  // Frames that are divided anew have other numbers.
  const std::optional<FrameRange> recorded = analysis::recorded_frames(capture);
  if (capture.division() != nullptr || !recorded || !recorded->contains(*saved->slow_frame))
    return Unavailable::not_selected;
  return *saved->slow_frame;
}

Object slow_frame_object(const Capture& capture, uint64_t frame, size_t most_rows) {
  const analysis::SlowFrame slow = analysis::compare_with_usual(capture, frame, most_rows);
  const auto usual = [&slow](const Value& value) {
    return slow.usual_frames > 0 ? value : Value(Missing{"no_other_frame"});
  };
  const auto excess_ns = [&slow](Cause cause) { return slow.own.times[cause] - slow.usual[cause]; };
  std::vector<Cause> grown;
  for (size_t index = 0; index < kCauseMeanings.size(); ++index) {
    if (excess_ns(static_cast<Cause>(index)) > 0) grown.push_back(static_cast<Cause>(index));
  }
  std::ranges::stable_sort(grown, std::greater{}, excess_ns);
  const auto cause_row = [&](Cause cause) {
    return Object()
        .set("cause", name_of(cause))
        .set("total_ns", slow.own.times[cause])
        .set("usual_ns", usual(slow.usual[cause]));
  };
  const auto work_row = [](const analysis::SlowerWork& work) {
    return Object()
        .set("name", work.name)
        .set("total_ns", work.ns)
        .set("usual_ns", work.usual_ns)
        .set("calls", work.calls)
        .set("usual_calls", rounded(work.usual_calls, 2));
  };

  const auto stall = std::ranges::find(slow.own.stalls, slow.cause, &analysis::Stall::cause);
  Value name = stall != slow.own.stalls.end() ? culprit_of(*stall) : Value(Unavailable::not_applicable);
  if (slow.cause == Cause::gpu_work && !slow.work.empty()) name = slow.work.front().name;
  // Such a capture counts other causes as `host`.
  const auto why_no_cause = slow.cause == Cause::host ? analysis::why_unknown(capture, Cause::recording) : std::nullopt;
  return Object()
      .set("frame", frame)
      .set("limit_ns", capture.saved()->limit_ns)
      .set("cause", why_no_cause ? Value(Missing{std::string(*why_no_cause)}) : Value(name_of(slow.cause)))
      .set("name", std::move(name))
      .set("wall_ns", slow.own.frames > 0 ? Value(slow.own.times.wall_ns()) : Value(Unavailable::no_timed_work))
      .set("usual_wall_ns", usual(slow.usual_wall_ns))
      .set("gpu_ns", slow.gpu_ns)
      .set("usual_gpu_ns", usual(slow.usual_gpu_ns))
      .set("usual_frames", slow.usual_frames)
      .set("causes", list_of(grown, cause_row))
      .set("work", list_of(slow.work, work_row))
      .set("stalls", list_of(slow.own.stalls, [&](const analysis::Stall& one) { return stall_object(capture, one); }));
}

std::string time_against_usual(const Value& time, const Value& usual, std::string_view where = "") {
  const std::string own = format_cell(time, Unit::duration) + std::string(where);
  return usual.number() > 0 ? fmt::format("{} instead of the usual {}", own, format_cell(usual, Unit::duration)) : own;
}

std::string describe_slow_frame(const Value& slow) {
  const std::string frame = "Frame " + format_cell(slow["frame"], Unit::id);
  const std::string_view cause = slow["cause"].text();
  if (cause == name_of(Cause::gpu_work) && !slow["gpu_ns"].is_null()) {
    const std::string took =
        fmt::format("{} took {}", frame, time_against_usual(slow["gpu_ns"], slow["usual_gpu_ns"], " on the GPU"));
    const Value& work = slow["work.0"];
    if (work.is_null()) return took + ".";
    if (work["usual_calls"].number() == 0) {
      return fmt::format("{}: '{}', which most frames don't run, took {}.", took, work["name"].text(),
                         format_cell(work["total_ns"], Unit::duration));
    }
    const std::string calls = format_cell(work["calls"], Unit::count);
    const std::string usual_calls = format_cell(work["usual_calls"], Unit::count);
    return fmt::format(
        "{}: '{}' took {}{}.", took, work["name"].text(), time_against_usual(work["total_ns"], work["usual_ns"]),
        calls == usual_calls ? "" : fmt::format(", and its calls went from {} to {}", usual_calls, calls));
  }
  const auto grown_ns = [&slow](std::string_view name) {
    double ns = 0;
    slow["causes"].for_each([&](const Value& row) {
      if (row["cause"].text() == name) ns = row["total_ns"].number().value_or(0);
    });
    return ns;
  };
  const double ns = grown_ns(cause.empty() ? name_of(Cause::host) : cause);
  if (slow["wall_ns"].is_null() || ns == 0) return frame + " was saved as slow, but no cause of that shows.";
  const std::string took = fmt::format("{} took {}", frame, time_against_usual(slow["wall_ns"], slow["usual_wall_ns"]));
  const std::string time = format_duration(ns);
  if (cause.empty())
    return fmt::format("{}: the GPU is idle for {}, for causes that this capture can't tell apart.", took, time);
  const Cause known = cause_named(cause);
  if (known < Cause::compiling) return fmt::format("{}: {} go to {} ({}).", took, time, cause, meaning_of(known));
  const Value culprit = slow["stalls.0.cause"].text() == cause ? culprits_of_row(slow["stalls.0"]) : slow["name"];
  const double own_ns = known == Cause::profiler ? 0 : grown_ns(name_of(Cause::profiler));
  return fmt::format(
      "{}: the GPU is idle for {} while {}{}{}.", took, time, meaning_of(known),
      culprit.is_null() ? "" : fmt::format(" ({})", culprit.text()),
      own_ns > ns / 10 ? fmt::format(", and Wayrender's own work adds {}", format_duration(own_ns)) : "");
}

void lead_with_slow_frame(Report& report) {
  const Value& slow = report.document["slow_frame"];
  const std::string frame = format_cell(slow["frame"], Unit::id);
  const Column time{"time", "total_ns", Unit::duration};
  const Column usual{"usual", "usual_ns", Unit::duration};
  const Section causes{.title = fmt::format("What grew in frame {}, against the median of {}", frame,
                                            counted(*slow["usual_frames"].get<uint64_t>(), "other frame")),
                       .field = "slow_frame.causes",
                       .columns = {{"cause", "cause"}, time, usual, cause_meaning_column()}};
  const Section work{
      .title = "Work that took longer in frame " + frame,
      .field = "slow_frame.work",
      .columns = {
          {"name", "name"}, time, usual, {"calls", "calls", Unit::count}, {"usual calls", "usual_calls", Unit::count}}};
  // Only a frame that was slow on the GPU leads with its work.
  const bool is_gpu = slow["cause"].text() == name_of(Cause::gpu_work);
  report.sections.insert(report.sections.begin(),
                         {is_gpu ? work : causes,
                          is_gpu ? causes : stalls_section("Longest stalls of frame " + frame, "slow_frame.stalls")});
  Note& bound = report.headlines.front();
  bound = {"Over all frames: " + bound.text, Tone::plain};
  report.headlines.insert(report.headlines.begin(), {std::string(report.document["verdict"].text()), Tone::strong});
}

std::string describe_steady_state(const Capture& capture, const analysis::Breakdown& breakdown) {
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
    return fmt::format("GPU-bound: the GPU runs work {} of the time, and another {} goes to gaps between that work.",
                       percent_of(times[Cause::gpu_work], wall_ns), percent_of(times[Cause::gpu_gaps], wall_ns));
  }
  if (times.idle_ns() - times[Cause::profiler] > wall_ns / 5) {
    return fmt::format("GPU-bound: the GPU is busy {} of the time, and idle {}, {}.", busy, idle,
                       idle_clause(capture, times));
  }
  return fmt::format("GPU-bound: the GPU is busy {} of the time.", busy);
}

}  // namespace

std::string describe_bound(const Capture& capture, const analysis::Breakdown& breakdown) {
  constexpr int64_t kNoticeableNs = 500'000'000;
  std::string sentence = describe_steady_state(capture, breakdown);
  if (!breakdown.startup) return sentence;
  const CauseTimes& times = breakdown.startup->times;
  const int64_t idle_ns = times.idle_ns() - times[Cause::profiler];
  if (idle_ns < std::max(breakdown.steady.times.wall_ns(), kNoticeableNs)) return sentence;
  return fmt::format("{} But start-up takes longer than the frames: the GPU is idle for {}, {}.", sentence,
                     format_duration(static_cast<double>(idle_ns)), idle_clause(capture, times));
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
  const Measured<uint64_t> slow_frame = saved_slow_frame(capture);
  const Value slow = slow_frame.index() != 0 ? Value(std::get<1>(slow_frame))
                     : selection             ? Value(Unavailable::not_selected)
                                             : Value(slow_frame_object(capture, std::get<0>(slow_frame), stalls));
  Object whole = document("breakdown")
                     .set("verdict", slow.is_null() ? sentence : describe_slow_frame(slow))
                     .set("slow_frame", slow);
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
  if (!slow.is_null()) lead_with_slow_frame(report);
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
