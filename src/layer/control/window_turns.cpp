#include "layer/control/window_turns.hpp"

#include <algorithm>

namespace wr::layer {

void WindowTurns::add(Swapchain swapchain, Swapchain replaced) {
  if (replaced != 0 && leader_ == replaced) leader_ = swapchain;
  if (presented_.erase(replaced) > 0) presented_.insert(swapchain);
  alive_.erase(replaced);
  alive_.insert(swapchain);
}

void WindowTurns::remove(Swapchain swapchain) {
  alive_.erase(swapchain);
  presented_.erase(swapchain);
  if (leader_ == swapchain) leader_ = 0;
}

bool WindowTurns::present(std::span<const Swapchain> swapchains) {
  if (std::ranges::find(swapchains, leader_) == swapchains.end()) {
    Swapchain successor = 0;
    for (const Swapchain swapchain : swapchains) {
      const bool is_again = !presented_.insert(swapchain).second;
      if (is_again || (leader_ == 0 && std::ranges::includes(presented_, alive_))) successor = swapchain;
    }
    if (successor == 0) return false;
    leader_ = successor;
  }
  presented_.clear();
  return true;
}

}  // namespace wr::layer
