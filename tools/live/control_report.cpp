#include "live/control_report.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "report/text.hpp"

namespace wr::live {
namespace {

using report::Missing;
using report::Object;
using report::Unit;
using report::Value;

Object process_row(const ProcessState& process, bool has_ring) {
  const Missing none{"nothing_recorded"};
  const bool has_frames = process.frames.has_value();
  return Object()
      .set("pid", process.pid == 0 ? Value(Missing{"not_applicable"}) : Value(process.pid))
      .set("state", process.state)
      .set("frame", process.frame)
      .set("first_frame", has_frames ? Value(process.frames->first) : Value(none))
      .set("last_frame", has_frames ? Value(process.frames->last) : Value(none))
      .set("file", !process.file.empty() ? Value(process.file) : Value(has_ring ? Missing{"not_applicable"} : none))
      .set("saved", process.is_saved);
}

std::string sentence(const Description& run, const ProcessState& process) {
  const std::string frames = process.frames ? "frames " + to_string(*process.frames) : "";
  if (process.is_saved) return fmt::format("Saved {} of {} as {}.", frames, run.program, process.file);
  std::string text = process.state == "ended"
                         ? run.program + " has ended."
                         : fmt::format("{} is {}, at frame {}.", run.program, process.state, process.frame);
  if (run.ring.is_on()) {
    const std::string length = run.ring.frames > 0 ? report::counted(run.ring.frames, "frame")
                                                   : report::format_duration(static_cast<double>(run.ring.ns));
    return text + fmt::format(" The last {} can be saved.", length);
  }
  if (process.frames && !process.file.empty())
    text += fmt::format(" The latest recording is {} of {}.", frames, process.file);
  return text;
}

}  // namespace

ProcessState state_of(const Running& running, const trace::ControlSlot& slot) {
  constexpr std::array kStates{"recording", "stopping", "paused"};
  const bool has_ring = running.description().ring.is_on();
  ProcessState process{slot.pid, kStates.at(static_cast<size_t>(slot.state.load())), slot.frame};
  const std::vector<trace::ControlSlot*> alive = running.slots();
  if (std::ranges::count(alive, &slot) == 0) {
    process.state = "ended";
  } else if (slot.serves == 0) {
    process.state = trace::Order::of(running.page().order).records ? "recording" : "paused";
  }
  if (const uint64_t first = slot.first_frame, end = slot.end_frame; first < end) process.frames = {first, end - 1};
  if (!has_ring) process.file = running.file_of(process.pid);
  if (const auto error = static_cast<int>(slot.write_error); error != 0) {
    process.warnings.push_back(fmt::format("process {} cannot write its {}: {}", process.pid,
                                           has_ring ? "ring" : "capture", std::strerror(error)));
  }
  return process;
}

report::Report control_report(const Running& running, const std::vector<ProcessState>& processes) {
  const Description& run = running.description();
  ProcessState main{.state = trace::Order::of(running.page().order).records ? "recording" : "paused"};
  const auto rank = [](const ProcessState& one) { return std::tuple(one.is_saved, !one.file.empty(), one.frame > 0); };
  if (!processes.empty()) main = *std::ranges::max_element(processes, {}, rank);

  const auto limit = [](uint64_t value) { return value > 0 ? Value(value) : Value(Missing{"not_applicable"}); };
  const auto row = [&run](const ProcessState& one) { return process_row(one, run.ring.is_on()); };
  Object document = report::document("control").set("program", run.program).set("capture_pid", run.capture_pid);
  document.merge(row(main))
      .set("keep_last_ns", limit(run.ring.ns))
      .set("keep_last_frames", limit(run.ring.frames))
      .set("processes", report::list_of(processes, row));

  report::Report result{
      .document = std::move(document), .headlines = {{sentence(run, main), report::Tone::plain}}, .list = "processes"};
  result.sections.push_back({.field = "processes",
                             .columns = {{"process", "pid", Unit::id},
                                         {"state", "state"},
                                         {"at frame", "frame", Unit::id},
                                         {"first", "first_frame", Unit::id},
                                         {"last", "last_frame", Unit::id},
                                         {"file", "file"}},
                             .if_empty = "It has not started Vulkan yet."});
  for (const ProcessState& process : processes)
    result.warnings.insert(result.warnings.end(), process.warnings.begin(), process.warnings.end());
  return result;
}

}  // namespace wr::live
