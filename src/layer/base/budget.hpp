#pragma once

// Counts the layer's memory against --budget, and says what may still be kept as that fills.
// Any thread may use it. Each Charge owns its bytes.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace wr::layer {

/// What memory is wanted for, from what goes first to what goes last. Each value is the percentage that it may fill.
enum class Need : uint8_t {
  // These pass with the work that they describe. Their percentages are of what the lasting records leave free.
  spare_memory = 10,
  clock_records = 30,
  details = 50,
  work_times = 70,
  work_list = 85,
  totals = 90,
  // These can't be had again once they are lost. Their percentages are of the whole budget.
  descriptor_writes = 97,
  objects = 98,
  shaders = 100,
};

class Budget {
 public:
  explicit Budget(uint64_t limit) : limit_(limit) {}

  bool allows(Need need, uint64_t bytes = 0) const {
    // Leaves room for timing, however many objects the program keeps alive.
    constexpr uint64_t kMostObjectsPercent = 60;
    const uint64_t percent = static_cast<uint8_t>(need);
    const uint64_t held = lasting();
    if (need <= Need::totals) return used() + bytes <= held + (limit_ - std::min(limit_, held)) / 100 * percent;
    if (need == Need::objects && held + bytes > limit_ / 100 * kMostObjectsPercent) return false;
    return used() + bytes <= limit_ / 100 * percent;
  }
  uint64_t limit() const { return limit_; }
  uint64_t used() const { return lasting() + passing_.load(std::memory_order_relaxed); }
  uint64_t lasting() const { return lasting_.load(std::memory_order_relaxed); }

 private:
  friend class Charge;
  uint64_t limit_;
  std::atomic<uint64_t> passing_ = 0;
  std::atomic<uint64_t> lasting_ = 0;
};

/// Bytes that count against the budget for as long as this lives.
class Charge {
 public:
  Charge() = default;
  explicit Charge(Budget& budget, uint64_t bytes = 0) : budget_(&budget), counter_(&budget.passing_) { add(bytes); }
  /// For a record that lives as long as one of the program's objects.
  static Charge lasting(Budget& budget, uint64_t bytes = 0) {
    Charge charge(budget);
    charge.counter_ = &budget.lasting_;
    charge.add(bytes);
    return charge;
  }
  Charge(Charge&& other) noexcept
      : budget_(other.budget_), counter_(other.counter_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(counter_, other.counter_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() { resize(0); }

  void resize(uint64_t bytes) {
    if (bytes != bytes_) counter_->fetch_add(bytes - std::exchange(bytes_, bytes), std::memory_order_relaxed);
  }
  void add(uint64_t bytes) { resize(bytes_ + bytes); }
  bool try_add(Need need, uint64_t bytes) {
    if (!budget_->allows(need, bytes)) return false;
    add(bytes);
    return true;
  }
  uint64_t bytes() const { return bytes_; }
  Budget& budget() const { return *budget_; }

 private:
  Budget* budget_ = nullptr;
  std::atomic<uint64_t>* counter_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace wr::layer
