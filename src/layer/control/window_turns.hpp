#pragma once

// Decides which presents end a frame in a program with several windows. Its owner serializes the calls.

#include <cstdint>
#include <set>
#include <span>

namespace wr::layer {

/// Windows that present in turn share one frame, so only the presents of one leading window end frames. The lead goes
/// to the window that completes the first round, and later to any that presents twice without the leader.
class WindowTurns {
 public:
  using Swapchain = uint64_t;

  /// `replaced` is the swapchain that this one takes over from, or 0.
  void add(Swapchain swapchain, Swapchain replaced);
  void remove(Swapchain swapchain);
  /// Returns whether this present ends a frame.
  bool present(std::span<const Swapchain> swapchains);

 private:
  std::set<Swapchain> alive_;
  std::set<Swapchain> presented_;  ///< In this frame.
  Swapchain leader_ = 0;
};

}  // namespace wr::layer
