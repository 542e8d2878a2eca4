#include "layer/gpu/injected_command_buffers.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

constexpr size_t kRemembered = 64;

}  // namespace

VkCommandBuffer InjectedCommandBuffers::allocate() {
  if (pool_ == VK_NULL_HANDLE) {
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family_};
    VkCommandPool pool = VK_NULL_HANDLE;
    if (driver_.CreateCommandPool(driver_.device, &info, nullptr, &pool) != VK_SUCCESS) return nullptr;
    pool_ = pool;
  }
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer made = nullptr;
  if (driver_.AllocateCommandBuffers(driver_.device, &info, &made) != VK_SUCCESS) return nullptr;
  driver_.set_loader_data(driver_.device, made);
  return made;
}

VkCommandBuffer InjectedCommandBuffers::take_any() {
  const bool worth_keeping = !free_.empty() && !free_.front().steps.empty() && free_.size() < kRemembered;
  VkCommandBuffer handle = free_.empty() || worth_keeping ? allocate() : nullptr;
  if (handle != nullptr || free_.empty()) return handle;
  handle = free_.front().handle;
  free_.pop_front();
  return handle;
}

InjectedCommandBuffer InjectedCommandBuffers::take(InjectedCommands steps, bool lasting) {
  const auto oldest = free_.rbegin() + static_cast<ptrdiff_t>(std::min(free_.size(), kRemembered));
  const uint64_t digest = steps.digest();
  const auto found = std::find_if(free_.rbegin(), oldest, [&](const InjectedCommandBuffer& kept) {
    return kept.digest == digest && kept.steps == steps;
  });
  if (lasting && found != oldest) {
    InjectedCommandBuffer recorded = std::move(*found);
    free_.erase(std::next(found).base());
    return recorded;
  }

  VkCommandBuffer handle = take_any();
  if (handle == nullptr) return {};
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  if (driver_.BeginCommandBuffer(handle, &begin) == VK_SUCCESS) {
    steps.record(driver_, handle);
    if (driver_.EndCommandBuffer(handle) == VK_SUCCESS)
      return {handle, lasting ? std::move(steps) : InjectedCommands{}, digest};
  }
  // After a failure, layers and drivers disagree about its state.
  driver_.FreeCommandBuffers(driver_.device, pool_, 1, &handle);
  return {};
}

bool InjectedCommandBuffers::can_record() {
  const OwnCalls own;
  InjectedCommandBuffer trial = take({}, false);
  if (trial.handle == nullptr) return false;
  free_.push_front(std::move(trial));
  return true;
}

void InjectedCommandBuffers::destroy() {
  if (pool_ != VK_NULL_HANDLE) driver_.DestroyCommandPool(driver_.device, pool_, nullptr);
}

}  // namespace wr::layer
