#pragma once

// The allocations that are alive after some memory events. A capture that begins late opens with these.

#include <functional>
#include <map>
#include <optional>

#include "trace/host_records.hpp"

namespace wr::trace {

class LiveMemory {
 public:
  void apply(const MemoryEvent& event);
  /// The fewest events that give the same state, in the order of their times.
  void restate(const std::function<void(const MemoryEvent&)>& visit) const;

  /// What the program holds, without the layer's own.
  uint64_t program_bytes() const { return program_bytes_; }
  /// About what this table takes.
  uint64_t own_bytes() const { return events_ * (sizeof(MemoryEvent) + 96); }

 private:
  struct Allocation {
    MemoryEvent allocated;
    std::map<uint64_t, MemoryEvent> bound;  ///< By object.
  };

  std::map<uint64_t, Allocation> allocations_;
  std::map<std::pair<uint32_t, uint32_t>, MemoryEvent> budgets_;  ///< By device and heap.
  uint64_t program_bytes_ = 0;
  uint64_t events_ = 0;
  uint64_t last_ns_ = 0;
  uint64_t last_frame_ = 0;
};

}  // namespace wr::trace
