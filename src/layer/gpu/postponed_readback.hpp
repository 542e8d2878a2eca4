#pragma once

// Gathers the readback of a run of submissions into the one that the program will wait for. Each readback stalls the
// GPU, and a program that submits a dozen times a frame would pay that a dozen times. It belongs to one Queue, and owns
// the commands that are still to be submitted.

#include <algorithm>
#include <utility>

#include "layer/gpu/injected_commands.hpp"

namespace wr::layer {

/// A run is some submissions that signal nothing, and then one that does. The results of an open run are not saved if
/// the program dies, so readback is postponed only while the queue's recent runs have all ended quickly.
class PostponedReadback {
 public:
  /// Call it for each submission. Returns whether its readback may wait for a later one.
  bool admits(bool signals, uint64_t now_ns) {
    constexpr uint64_t kQuickRunNs = 20'000'000;
    constexpr uint32_t kQuickRunsNeeded = 8;
    constexpr size_t kMostSubmissions = 64;
    if (run_start_ns_ == 0) run_start_ns_ = now_ns;
    if (now_ns - run_start_ns_ > kQuickRunNs) quick_runs_ = 0;
    if (!signals) return quick_runs_ == kQuickRunsNeeded && serials_.size() < kMostSubmissions;
    // A submission that is a run by itself says nothing of how soon a longer run ends.
    if (std::exchange(run_start_ns_, 0) != now_ns && quick_runs_ < kQuickRunsNeeded) ++quick_runs_;
    return false;
  }

  /// Call it for each submission that signals. A program that has long waited for each such submission before the next
  /// leaves the GPU idle after it. Readback costs nothing there, so it may trail the signal.
  bool may_trail(uint64_t serial, uint64_t awaited_serial) {
    constexpr uint32_t kMostCredit = 16;
    const bool waited = awaited_serial >= std::exchange(last_signal_, serial);
    // A wait counts twice, since a program may also signal once on the way.
    credit_ = waited ? std::min(credit_ + 2, kMostCredit) : credit_ - std::min(credit_, 1U);
    return credit_ + 2 >= kMostCredit;
  }

  void add(uint64_t serial, const InjectedCommands& readback) {
    serials_.push_back(serial);
    commands_.append(readback);
  }
  const InjectedCommands& commands() const { return commands_; }
  /// Returns the serials of the submissions whose readback it held.
  std::vector<uint64_t> take() {
    commands_ = {};
    return std::exchange(serials_, {});
  }

 private:
  InjectedCommands commands_;
  std::vector<uint64_t> serials_;
  uint64_t run_start_ns_ = 0;
  uint32_t quick_runs_ = 0;
  uint64_t last_signal_ = 0;  ///< Its serial.
  uint32_t credit_ = 0;
};

}  // namespace wr::layer
