#include "live/commands.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "cli/claim.hpp"
#include "live/control_report.hpp"
#include "live/controller.hpp"

namespace wr::live {
namespace {

using trace::ControlSlot;

/// A recording should not be made, or stopped, for a file that can't be written.
void check_destination(const Destination& destination) {
  if (!destination.path.empty() && destination.path != "-") const cli::Claim claim(destination.path, destination.force);
}

void refuse_bad_ending(const Running& running, const ControlSlot& slot) {
  if (const auto error = static_cast<int>(slot.write_error); error != 0 && !running.description().ring.is_on())
    throw Error(fmt::format("process {} cannot write its capture: {}", slot.pid.load(), std::strerror(error)));
  if (slot.left_unfinished != 0) {
    throw Error(
        fmt::format("the recording has stopped, but work of process {} has not finished for over a second: "
                    "it may hang; 'wr-control save' keeps what there is",
                    slot.pid.load()));
  }
}

/// Only without a ring, since wr-capture is then about to move the file.
void refuse_early_end(const Running& running, const std::vector<ControlSlot*>& slots, uint64_t wanted) {
  uint64_t recorded = 0;
  for (const ControlSlot* slot : slots)
    recorded = std::max(recorded, slot->end_frame - std::min<uint64_t>(slot->first_frame, slot->end_frame));
  const Description& run = running.description();
  const auto has_device = [](const ControlSlot* slot) { return slot->serves != 0; };
  if (run.ring.is_on() || recorded >= wanted || std::ranges::any_of(running.slots(), has_device)) return;
  throw Error(fmt::format("{} ended after {} of {} frames{}", run.program, recorded, wanted,
                          recorded == 0 ? "" : ", which are in " + run.output));
}

}  // namespace

std::vector<std::pair<const ControlSlot*, SavedFile>> save_all(const Running& running,
                                                               const std::vector<ControlSlot*>& slots,
                                                               const ControlRequest& request, bool only_latest) {
  const auto is_named = [&request](const ControlSlot* slot) {
    return slot->pid == request.pid && slot->end_frame > slot->first_frame;
  };
  const bool names_one = std::ranges::any_of(slots, is_named);
  std::vector<std::pair<const ControlSlot*, SavedFile>> saved;
  for (const ControlSlot* slot : slots) {
    if (names_one && !is_named(slot)) continue;
    Destination destination = request.destination;
    if (!destination.path.empty())
      destination.path = cli::numbered_path(destination.path, static_cast<int>(saved.size()));
    if (auto file = save_newest(running, *slot, only_latest, destination)) saved.emplace_back(slot, std::move(*file));
  }
  if (!saved.empty()) return saved;
  const bool is_paused = !trace::Order::of(running.page().order).records;
  throw Error(fmt::format("there is nothing to save: {}", is_paused
                                                              ? "no work was recorded; run 'wr-control start' first"
                                                              : "the program has submitted no work yet"));
}

report::Report control(Verb verb, const ControlRequest& request) {
  const std::unique_ptr<Running> running = Running::find(request.pid);
  const bool ends_recording = verb == Verb::stop || request.frames > 0;
  if (verb == Verb::start && !ends_recording && !request.destination.path.empty())
    throw Error("-o needs --frames here: else give it to 'wr-control stop'");
  check_destination(request.destination);

  Controller controller(*running);
  if (verb == Verb::status) controller.ping();
  if (verb == Verb::start) controller.start(request.frames);
  if (verb == Verb::stop) controller.stop();
  if (verb == Verb::save) controller.flush();
  const std::vector<ControlSlot*>& slots = controller.slots_seen();
  refuse_early_end(*running, slots, request.frames);
  for (const ControlSlot* slot : slots) {
    if (ends_recording) refuse_bad_ending(*running, *slot);
  }

  std::vector<ProcessState> processes;
  processes.reserve(slots.size());
  for (const ControlSlot* slot : slots) processes.push_back(state_of(*running, *slot));
  if (verb == Verb::save || !request.destination.path.empty()) {
    for (const auto& [slot, file] : save_all(*running, slots, request, ends_recording)) {
      ProcessState& process = processes[static_cast<size_t>(std::ranges::find(slots, slot) - slots.begin())];
      process.file = file.path;
      process.frames = file.frames;
      process.is_saved = true;
      if (file.warning) process.warnings.push_back(*file.warning);
    }
  }
  return control_report(*running, processes);
}

}  // namespace wr::live
