#include "layer/gpu/queue.hpp"

#include <algorithm>

namespace wr::layer {

VkFence Queue::take_fence() {
  VkFence fence = VK_NULL_HANDLE;
  if (free_fences_.empty()) {
    const VkFenceCreateInfo info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return driver_.CreateFence(driver_.device, &info, nullptr, &fence) == VK_SUCCESS ? fences_.emplace_back(fence)
                                                                                     : VK_NULL_HANDLE;
  }
  fence = free_fences_.back();
  free_fences_.pop_back();
  return driver_.ResetFences(driver_.device, 1, &fence) == VK_SUCCESS ? fence : VK_NULL_HANDLE;
}

uint64_t Queue::launch(InFlightSubmission flight, bool has_work) {
  const std::lock_guard lock(mutex_);
  flight.serial = launched_ + 1;
  flights_.push_back(std::move(flight));
  ++launched_;
  if (has_work) last_work_ = launched_.load();
  return launched_;
}

void Queue::confirm_launch() {
  const std::lock_guard lock(mutex_);
  if (flights_.back().own_fence != VK_NULL_HANDLE) unpolled_.push_back(last_own_fence_ = launched_);
}

void Queue::cancel_launch() {
  ++counters_.lost_readbacks;
  const std::lock_guard lock(mutex_);
  InFlightSubmission& flight = flights_.back();
  if (flight.results) flight.results->abandon(Unavailable::submit_failed);
  reclaim(flight);
  flight = {.serial = flight.serial};
  last_work_ = std::min(last_work_.load(), flight.serial - 1);
}

void Queue::submit_fence() {
  VkFence fence = take_fence();
  if (fence == VK_NULL_HANDLE) return;
  launch({.own_fence = fence}, false);
  driver_.QueueSubmit(handle, 0, nullptr, fence) == VK_SUCCESS ? confirm_launch() : cancel_launch();
}

void Queue::end_run(uint64_t now_ns) {
  postponed.admits(true, now_ns);
  submit_postponed();
}

void Queue::submit_postponed() {
  if (postponed.commands().empty()) return;
  const OwnCalls own;
  InjectedCommandBuffer buffer = commands.take(postponed.commands(), true);
  VkCommandBuffer readback = buffer.handle;
  if (readback == nullptr) return give_up_postponed(Unavailable::allocation_failed);
  InFlightSubmission flight;
  flight.own_commands.push_back(std::move(buffer));
  // No fence of the program's may ever follow.
  VkFence fence = flight.own_fence = take_fence();
  const uint64_t serial = launch(std::move(flight), false);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &readback};
  if (driver_.QueueSubmit(handle, 1, &info, fence) == VK_SUCCESS) {
    confirm_launch();
    if (fence != VK_NULL_HANDLE) last_postponed_ = serial;
    return carry_postponed(serial);
  }
  cancel_launch();
  give_up_postponed(Unavailable::submit_failed);
}

void Queue::carry_postponed(uint64_t serial) {
  const std::lock_guard lock(mutex_);
  for (const uint64_t earlier : postponed.take()) {
    if (earlier >= flights_.front().serial) flights_[earlier - flights_.front().serial].readback_serial = serial;
  }
}

void Queue::give_up_postponed(Unavailable why) {
  ++counters_.lost_readbacks;
  const std::lock_guard lock(mutex_);
  for (const uint64_t earlier : postponed.take()) {
    if (earlier >= flights_.front().serial) flights_[earlier - flights_.front().serial].results->abandon(why);
  }
}

void Queue::read_on_host() {
  const std::lock_guard lock(mutex_);
  read_on_host_locked();
}

void Queue::read_on_host_locked() {
  if (!is_read_by_host) return;
  read_by_host_ = std::max(read_by_host_, harvested_);
  while (read_by_host_ < launched_ && flights_[read_by_host_ + 1 - flights_.front().serial].host_readback.read(driver_))
    ++read_by_host_;
}

void Queue::finish_locked(uint64_t serial, Proof proof) {
  read_on_host_locked();
  finished_ = std::max(finished_.load(), serial);
  if (proof == Proof::fence) retirable_ = std::max(retirable_.load(), serial);
  // Copying now keeps the results safe from a later loss of the device.
  for (; harvested_ < finished_; ++harvested_) {
    const InFlightSubmission& flight = flights_[harvested_ + 1 - flights_.front().serial];
    if (flight.results && !flight.results->finish()) break;
  }
  // Those behind a copy that is still running have finished too, and the program may exit before the next call.
  for (told_finished_ = std::max(told_finished_, harvested_); told_finished_ < finished_; ++told_finished_) {
    const InFlightSubmission& flight = flights_[told_finished_ + 1 - flights_.front().serial];
    if (flight.results) flight.results->finish();
  }
}

void Queue::finish_through(uint64_t serial, Proof proof) {
  const std::lock_guard lock(mutex_);
  awaited_ = std::max(awaited_.load(), serial);
  finish_locked(serial, proof);
}

/// Validation would take the poll for the program's own wait, and miss a hazard against the work before the fence.
bool Queue::poll_hides_hazards(uint64_t serial) const {
  constexpr uint64_t kSubmissionsWatched = 256;
  return driver_.sync_validation && serial > finished_ && launched_ - serial < kSubmissionsWatched;
}

void Queue::poll_own_fences() {
  read_on_host_locked();
  for (; !unpolled_.empty(); unpolled_.pop_front()) {
    const InFlightSubmission& flight = flights_[unpolled_.front() - flights_.front().serial];
    if (poll_hides_hazards(flight.serial)) break;
    // The marker is cheaper to ask than the driver.
    if (flight.results && flight.results->has_marker() && !flight.results->poll()) break;
    if (driver_.GetFenceStatus(driver_.device, flight.own_fence) != VK_SUCCESS) break;
    finish_locked(flight.serial, Proof::fence);
  }
}

bool Queue::work_finished() {
  if (finished_ >= last_work_) return true;
  const std::lock_guard lock(mutex_);
  poll_own_fences();
  if (finished_ >= last_work_) return true;
  const InFlightSubmission& last = flights_[last_work_ - flights_.front().serial];
  return driver_.sync_validation && last.results && last.results->poll().has_value();
}

void Queue::reclaim(InFlightSubmission& flight) {
  for (InjectedCommandBuffer& buffer : flight.own_commands) commands.give_back(std::move(buffer));
  flight.own_commands.clear();
  if (flight.own_fence != VK_NULL_HANDLE) free_fences_.push_back(std::exchange(flight.own_fence, VK_NULL_HANDLE));
}

void Queue::recycle() {
  const std::lock_guard lock(mutex_);
  poll_own_fences();
  finish_locked(finished_, Proof::semaphore);
  const uint64_t done =
      std::min({retirable_.load(), harvested_, unpolled_.empty() ? UINT64_MAX : unpolled_.front() - 1});
  for (; !flights_.empty() && std::max(flights_.front().serial, flights_.front().readback_serial) <= done;
       flights_.pop_front()) {
    reclaim(flights_.front());
    recycled_ = flights_.front().serial;
  }
}

void Queue::abandon(Unavailable why) {
  last_postponed_ = 0;
  const std::lock_guard lock(mutex_);
  for (const InFlightSubmission& flight : flights_) {
    if (flight.results) flight.results->abandon(why);
  }
}

bool Queue::drain() {
  recycle();
  int steps_left = Results::kStepsAtEnd;
  for (const InFlightSubmission& flight : flights_) {
    if (flight.results) flight.results->let_copy_finish(steps_left);
  }
  // A readback that trails the program's last work is the layer's own to wait for.
  const auto is_trailing = [this] {
    return last_postponed_ > retirable_ && (finished_ >= last_work_ || last_postponed_ == launched_);
  };
  for (recycle(); steps_left-- > 0 && is_trailing(); recycle()) std::this_thread::sleep_for(Results::kStep);
  // Destroying a device asserts that it is idle, and only a marker that is not yet set can prove otherwise.
  finish_through(launched_, Proof::fence);
  abandon(Unavailable::unfinished);
  return harvested_ == launched_;
}

void Queue::destroy() {
  commands.destroy();
  for (VkFence fence : fences_) driver_.DestroyFence(driver_.device, fence, nullptr);
  readback->destroy();
}

}  // namespace wr::layer
