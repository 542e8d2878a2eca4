#pragma once

// A program may destroy a pipeline layout while a command buffer that used it is still being recorded. The layer binds
// the program's sets again through that handle, so it keeps the layout until then. Any thread may use this. It owns the
// layouts that it keeps.

#include <mutex>
#include <vector>

#include "layer/base/driver.hpp"
#include "layer/events/layouts.hpp"

namespace wr::layer {

class KeptLayouts {
 public:
  /// Also destroys those that no recording needs any more.
  void keep(const Driver& driver, VkPipelineLayout handle, std::shared_ptr<const PipelineLayout> layout) {
    const std::lock_guard lock(mutex_);
    if (kept_.size() >= next_release_at_) {
      std::erase_if(kept_, [&driver](const auto& kept) {
        if (kept.second->open_recordings() > 0) return false;
        driver.DestroyPipelineLayout(driver.device, kept.first, nullptr);
        return true;
      });
      next_release_at_ = 2 * kept_.size();
    }
    kept_.emplace_back(handle, std::move(layout));
  }

  /// The device is about to go.
  void destroy(const Driver& driver) {
    for (const auto& kept : std::exchange(kept_, {})) driver.DestroyPipelineLayout(driver.device, kept.first, nullptr);
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<VkPipelineLayout, std::shared_ptr<const PipelineLayout>>> kept_;
  size_t next_release_at_ = 0;
};

}  // namespace wr::layer
