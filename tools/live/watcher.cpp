#include "live/watcher.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>

#include "report/text.hpp"

namespace wr::live {

using trace::SaveReason;

std::optional<std::string> Watcher::try_save(const Watched& watched, const FrameRange& frames, const trace::Saved& why,
                                             const std::string& because) {
  try {
    const SavedFile saved = save(running_, watched.source, frames, why);
    tell_(fmt::format("{}: saved frames {} as {}", because, to_string(frames), saved.path), false);
    if (saved.warning) tell_(*saved.warning, true);
    ++saves_;
    return saved.path;
  } catch (const Error& error) {
    tell_(fmt::format("{}, but it was not saved: {}", because, error.what()), true);
    return std::nullopt;
  }
}

void Watcher::save_incident(Watched& watched, const SlowFrames::Incident& incident) {
  if (slow_saves_ == options_.most_saves) return void(++passed_over_);
  // Counted back from the frame before, so that even a very long frame has usual ones to be held against.
  const trace::RingLimits& ring = options_.ring;
  const trace::Length before{ring.ns - std::min(ring.ns, watched.slow_frames.ns_after()),
                             ring.frames == 0 ? 0 : ring.frames - 1 - watched.slow_frames.frames_after()};
  uint64_t first = incident.first_frame;
  if (first > watched.source.first_whole_frame() && before.ns + before.frames > 0)
    first = watched.source.first_frame_of(before, first - 1);
  const std::string because = fmt::format("frame {} took {}", incident.why.slow_frame.value_or(0),
                                          report::format_duration(static_cast<double>(incident.slowest_ns)));
  if (try_save(watched, {first, incident.last_frame}, incident.why, because)) ++slow_saves_;
}

void Watcher::look_for_slow_frames(Watched& watched, bool is_new) {
  const trace::Follower& source = watched.source;
  const auto now = std::chrono::steady_clock::now();
  const uint64_t first = std::max(watched.next_frame, source.first_whole_frame());
  if (const uint64_t end = is_new ? source.settled_end() : 0; first < end) {
    if (first > watched.next_frame && source.totals_before().counts.frames > 0) {
      tell_(fmt::format("frames {}..{} left the ring before --save-when could look at them", watched.next_frame,
                        first - 1),
            true);
    }
    watched.next_frame = end;
    watched.frame_seen = now;
    const trace::ExcerptInMemory frames(source, {{first, end - 1}, trace::Excerpt::Depth::times});
    analysis::for_each_frame(frames.capture(), {}, [&](const analysis::Frame& frame) {
      if (const auto incident = watched.slow_frames.see(frame)) save_incident(watched, *incident);
    });
  }
  // A server may have nothing more to do after its slow frame.
  if (!watched.has_ended && now - watched.frame_seen < std::chrono::seconds(1)) return;
  if (const auto incident = watched.slow_frames.take()) save_incident(watched, *incident);
}

void Watcher::save_last(Watched& watched, SaveReason reason, const std::string& because) {
  const uint64_t work_ids = watched.source.totals().work_ids;
  const std::optional<FrameRange> frames = newest_frames(watched.source, options_.ring, true);
  // Most programs abort once their device is lost, and that needs no second file.
  if (!frames || !options_.saves_by_itself || watched.saved_work_ids == work_ids) return;
  if (last_files_.size() > options_.most_saves && !has_finished_) return void(++passed_over_);
  const std::optional<std::string> path = try_save(watched, *frames, {reason}, because);
  lost_a_last_save_ |= !path;
  if (!path) return;
  last_files_.push_back(*path);
  watched.saved_work_ids = work_ids;
}

void Watcher::look_at(Watched& watched) {
  trace::Follower& source = watched.source;
  const bool is_new = source.read_on();
  if (!source.has_begun()) return;
  if (!options_.slow_frames.empty()) look_for_slow_frames(watched, is_new);
  const size_t losses = source.definitions().device_losses.size();
  if (std::exchange(watched.device_losses, losses) < losses)
    save_last(watched, SaveReason::device_lost, "the device was lost");
  // The program's own status says more, and some programs end well without running their exit handlers.
  const uint32_t pid = source.definitions().program.front().pid;
  if (watched.has_ended && !source.totals().clean_end && pid != running_.page().program_pid)
    save_last(watched, SaveReason::died, fmt::format("process {} died", pid));
  if (watched.has_ended && options_.saves_at_exit && source.totals().clean_end)
    save_last(watched, SaveReason::exit, "the program ended");
  if (!watched.slow_frames.is_waiting()) source.forget_removed();
}

/// The last one to end stays, in case the program turns out to have failed.
void Watcher::remove_ended() {
  const auto has_work = [](const Watched& one) { return one.is_done && one.source.has_begun(); };
  auto with_work = std::ranges::count_if(watched_, has_work);
  watched_.remove_if([&](const Watched& one) {
    if (!one.is_done || (has_work(one) && with_work-- == 1)) return false;
    passed_over_ += one.slow_frames.passed_over();
    std::error_code ignored;
    std::filesystem::remove_all(one.source.path(), ignored);
    return true;
  });
}

void Watcher::look() {
  const uint64_t members = running_.page().members;
  const std::vector<trace::ControlSlot*> slots = running_.slots();
  const auto is_joining = [](const trace::ControlSlot* slot) { return slot->member == trace::ControlSlot::kJoining; };
  if (std::ranges::any_of(slots, is_joining)) return;
  while (members_ < members) {
    ++members_;
    watched_.push_back({members_,
                        {trace::ring_folder(running_.folder(), members_), trace::Follower::Source::ring},
                        SlowFrames(options_)});
  }
  for (Watched& watched : watched_) {
    if (watched.is_done) continue;
    watched.has_ended = std::ranges::none_of(slots, [&](const auto* slot) { return slot->member == watched.member; });
    watched.is_done = watched.has_ended;
    try {
      look_at(watched);
    } catch (const Error& error) {
      tell_(fmt::format("cannot follow the ring, so nothing more is saved unasked: {}", error.what()), true);
      watched.is_done = lost_a_last_save_ = true;
    }
  }
  remove_ended();
}

void Watcher::finish(bool failed) {
  has_finished_ = true;
  look();
  for (Watched& watched : watched_) {
    if (const auto incident = watched.slow_frames.take()) save_incident(watched, *incident);
    if (failed && watched.source.has_begun()) save_last(watched, SaveReason::died, "the program did not end well");
    if (options_.saves_at_exit && watched.source.has_begun()) save_last(watched, SaveReason::exit, "the program ended");
    passed_over_ += watched.slow_frames.passed_over();
  }
  if (passed_over_ > 0) {
    tell_(fmt::format("--save-gap or --max-saves kept {} from being saved",
                      report::counted(passed_over_, "more incident")),
          true);
  }
}

}  // namespace wr::live
