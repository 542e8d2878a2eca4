#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace wr::layer {

/// What memory is wanted for. Each may fill the budget up to this percentage, so details go first and totals last.
enum class Need : uint8_t { details = 50, work_times = 70, work_list = 85, totals = 100 };

class Budget {
 public:
  explicit Budget(uint64_t limit) : limit_(limit) {}

  bool allows(Need need, uint64_t bytes = 0) const {
    return used() + bytes <= limit_ / 100 * static_cast<uint8_t>(need);
  }
  uint64_t used() const { return used_.load(std::memory_order_relaxed); }

 private:
  friend class Charge;

  uint64_t limit_;
  std::atomic<uint64_t> used_ = 0;
};

/// Bytes that count against the budget for as long as this lives.
class Charge {
 public:
  Charge() = default;
  explicit Charge(Budget& budget, uint64_t bytes = 0) : budget_(&budget) { add(bytes); }
  Charge(Charge&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() {
    if (bytes_ != 0) budget_->used_.fetch_sub(bytes_, std::memory_order_relaxed);
  }

  void add(uint64_t bytes) {
    if (bytes == 0) return;
    bytes_ += bytes;
    budget_->used_.fetch_add(bytes, std::memory_order_relaxed);
  }
  bool try_add(Need need, uint64_t bytes) {
    if (!budget_->allows(need, bytes)) return false;
    add(bytes);
    return true;
  }
  uint64_t bytes() const { return bytes_; }
  Budget& budget() const { return *budget_; }

 private:
  Budget* budget_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace wr::layer
