#include "live/save.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>
#include <filesystem>

#include "cli/claim.hpp"

namespace wr::live {
namespace {

using trace::Follower;

constexpr uint64_t kStuckAfterNs = 1'000'000'000;

std::unique_ptr<cli::Claim> claim_destination(const Running& running, const Destination& destination) {
  if (!destination.path.empty()) return std::make_unique<cli::Claim>(destination.path, destination.force);
  const Description& run = running.description();
  // --force replaces the file of an earlier run, and never one that this run has saved.
  const bool may_replace = run.force && run.ring.is_on() && running.page().saves++ == 0;
  for (int number = run.ring.is_on() ? 0 : 1;; ++number) {
    const std::string path = cli::numbered_path(run.output, number);
    const bool force = may_replace && number == 0;
    if (std::error_code ignored; !force && std::filesystem::exists(path, ignored)) continue;
    try {
      return std::make_unique<cli::Claim>(path, force);
    } catch (const cli::NameTaken&) {
      continue;
    }
  }
}

}  // namespace

std::optional<Follower> follow(const Running& running, const trace::ControlSlot& slot) {
  if (!running.description().ring.is_on()) {
    const std::string path = running.file_of(slot.pid);
    return path.empty() ? std::nullopt : std::optional(Follower(path, Follower::Source::file));
  }
  const std::string folder = trace::ring_folder(running.folder(), slot.member);
  return access(folder.c_str(), F_OK) != 0 ? std::nullopt : std::optional(Follower(folder, Follower::Source::ring));
}

std::optional<FrameRange> newest_frames(const Follower& source, const trace::RingLimits& ring, bool has_ended) {
  if (std::ranges::none_of(source.groups(), [](const Follower::Group& group) { return group.work.has_value(); }))
    return std::nullopt;
  const uint64_t settled_end = source.settled_end();
  const uint64_t first_held =
      std::max(source.first_whole_frame(), ring.is_on() ? 0 : source.totals().recording_first_frame);
  const bool is_stuck = source.totals().host_ns >= source.last_work_ns() + kStuckAfterNs;
  const uint64_t last =
      (has_ended || is_stuck || settled_end <= first_held ? source.totals().next_frame : settled_end) - 1;
  const uint64_t first = ring.is_on() ? source.first_frame_of({ring.ns, ring.frames}, last) : first_held;
  return first <= last ? std::optional(FrameRange{first, last}) : std::nullopt;
}

SavedFile save(const Running& running, const Follower& source, const FrameRange& frames, const trace::Saved& why,
               const Destination& destination) {
  if (destination.path == "-") throw Error("cannot write -: the report goes there; choose another path with -o");
  const std::unique_ptr<cli::Claim> claim = claim_destination(running, destination);
  const PartialNote note(running, claim->partial_path().empty() ? claim->path() : claim->partial_path());
  const File stream(claim->is_stream() ? open(claim->path().c_str(), O_WRONLY | O_CLOEXEC) : -1);
  trace::write_excerpt(source, {.frames = frames, .saved = why}, [&](const std::string& bytes) {
    if (!(claim->is_stream() ? stream : claim->file()).write_all(bytes))
      throw Error(
          fmt::format("cannot write {}: {}; make room, or choose another path", claim->path(), strerror(errno)));
  });
  SavedFile saved{claim->commit().path, frames};
  if (running.description().ring.is_on() && frames.first <= source.first_whole_frame() &&
      source.totals_before().counts.frames > 0) {
    saved.warning = fmt::format("{} begins only at frame {}: the ring had reached --keep-size, or its disk was full",
                                saved.path, frames.first);
  }
  return saved;
}

std::optional<SavedFile> save_newest(const Running& running, const trace::ControlSlot& slot, bool only_latest_recording,
                                     const Destination& destination) {
  const trace::RingLimits& ring = running.description().ring;
  std::optional<Follower> source = follow(running, slot);
  if (!source) return std::nullopt;
  source->read_on([&] {
    if (!ring.is_on()) source->forget_before(source->totals().recording_first_frame, true);
  });
  std::optional<FrameRange> frames = newest_frames(*source, ring, slot.state == trace::RecordingState::paused);
  const uint64_t started = source->totals().recording_first_frame;
  if (frames && only_latest_recording) frames->first = std::max(source->first_whole_frame(), started);
  if (!frames || frames->first > frames->last) return std::nullopt;
  SavedFile saved = save(running, *source, *frames, {trace::SaveReason::asked}, destination);
  if (only_latest_recording && frames->first == started) saved.warning.reset();
  if (only_latest_recording && frames->first > started) {
    saved.warning = fmt::format("{} lacks frames {} of the recording, which the ring no longer held: see --keep-last",
                                saved.path, to_string(FrameRange{started, frames->first - 1}));
  }
  return saved;
}

}  // namespace wr::live
