#pragma once

// Saves a part of a running capture as a file of its own.

#include <optional>
#include <string>

#include "live/registry.hpp"
#include "trace/excerpt.hpp"

namespace wr::live {

struct Destination {
  std::string path;  ///< Empty for the next free name after the capture's own output.
  bool force = false;
};

struct SavedFile {
  std::string path;
  FrameRange frames;
  /// Set if the ring no longer had all that was asked for.
  std::optional<std::string> warning;
};

/// What a process writes. Nothing, if it has not submitted any work.
std::optional<trace::Follower> follow(const Running& running, const trace::ControlSlot& slot);

/// The newest frames that fill the ring's length, or nothing if none was recorded. Those that are still running are
/// left out, unless the program has ended or the GPU is stuck on them.
std::optional<FrameRange> newest_frames(const trace::Follower& source, const trace::RingLimits& ring, bool has_ended);

/// Throws Error if it can't, and then leaves no file.
SavedFile save(const Running& running, const trace::Follower& source, const FrameRange& frames, const trace::Saved& why,
               const Destination& destination = {});

/// For `wr-control save`: the ring, or else the latest recording. Nothing, if this process has recorded nothing.
std::optional<SavedFile> save_newest(const Running& running, const trace::ControlSlot& slot, bool only_latest_recording,
                                     const Destination& destination);

}  // namespace wr::live
