#pragma once

// Where a submission's results arrive. The program's threads and the worker both poll it, and neither calls Vulkan
// to do so. It owns the host's copy of the results.

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "layer/base/budget.hpp"
#include "trace/measured.hpp"

namespace wr::layer {

class Results {
 public:
  enum class Fate : uint8_t { submitting, accepted, refused };
  /// What a stamp reads if a copy that did not wait found it missing.
  static constexpr uint64_t kUnwritten = 0xdead'dead'dead'dead;
  static constexpr auto kStep = std::chrono::milliseconds(1);
  static constexpr int kStepsAtEnd = 1000;

  /// The first word is the marker, which the GPU sets once the others are there.
  void expect(std::span<uint64_t> mapped) {
    mapped_ = mapped;
    __atomic_store_n(mapped.data(), 0, __ATOMIC_RELAXED);
  }
  void watch_breadcrumb(const uint64_t* word) {
    crumb_words_.push_back(word);
    crumbs_.push_back(0);
  }
  bool has_marker() const { return !mapped_.empty(); }

  /// `none` once the words are there, or another reason once they never will be.
  std::optional<Unavailable> poll() {
    const std::lock_guard lock(mutex_);
    if (!outcome_ && has_marker() && __atomic_load_n(mapped_.data(), __ATOMIC_ACQUIRE) != 0) {
      words_.assign(mapped_.begin(), mapped_.end());
      outcome_ = Unavailable::none;
    }
    return outcome_;
  }
  /// Its work is known to have finished. Returns whether its results are final too.
  bool finish() {
    work_finished_ = true;
    if (!has_marker()) abandon(Unavailable::none);
    return poll().has_value();
  }
  /// For the end of the device or the process. A fence or a semaphore may have told the program that its work is done,
  /// moments before the copy is. `steps_left` is shared by all who wait for that end.
  void let_copy_finish(int& steps_left) {
    for (; steps_left > 0 && work_finished_ && !poll(); --steps_left) std::this_thread::sleep_for(kStep);
  }
  /// Mapped memory is not read again.
  void abandon(Unavailable why) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return;
    read_breadcrumbs();
    outcome_ = why;
  }

  /// Only after an outcome of `none`.
  std::span<const uint64_t> words() const { return words_; }
  std::vector<uint32_t> breadcrumbs() {
    const std::lock_guard lock(mutex_);
    if (!outcome_) read_breadcrumbs();
    return crumbs_;
  }

  std::atomic<Fate> fate = Fate::submitting;
  Charge charge;

 private:
  void read_breadcrumbs() {
    for (size_t i = 0; i < crumbs_.size(); ++i) {
      crumbs_[i] = static_cast<uint32_t>(__atomic_load_n(crumb_words_[i], __ATOMIC_RELAXED));
    }
  }

  std::atomic<bool> work_finished_ = false;
  std::mutex mutex_;
  std::span<uint64_t> mapped_;
  std::optional<Unavailable> outcome_;
  std::vector<uint64_t> words_;
  std::vector<const uint64_t*> crumb_words_;
  std::vector<uint32_t> crumbs_;
};

}  // namespace wr::layer
