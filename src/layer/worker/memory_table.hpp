#pragma once

// The allocations that are alive at the point that the worker has reached, which it owns. It writes every change, with
// all that a reader needs to keep totals without a table of its own. Only the worker uses it.

#include <map>
#include <unordered_map>

#include "layer/events/events.hpp"
#include "trace/live_memory.hpp"
#include "trace/writer.hpp"

namespace wr::layer {

class MemoryTable {
 public:
  MemoryTable(trace::Writer& writer, Budget& budget, bool in_ring)
      : writer_(writer), charge_(Charge::lasting(budget)), in_ring_(in_ring), live_charge_(Charge::lasting(budget)) {}

  void add_device(DeviceId id, uint32_t index);
  void remove_device(const event::DeviceDestroyed& event);
  void apply(const event::MemoryAllocated& event);
  void apply(const event::MemoryFreed& event);
  void apply(const event::MemoryNamed& event);
  void apply(const event::HeapBudget& event);
  /// Returns the allocation's number, unless it is unknown.
  std::optional<uint64_t> allocation_of(DeviceId device, uint64_t handle) const;
  void bind(uint64_t allocation, const trace::Resource& resource);
  void unbind(uint64_t allocation, ObjectId resource);

  /// For a new segment of a ring: writes all that is alive again.
  void restate();

  uint64_t lost() const { return lost_; }

 private:
  struct Allocation {
    uint64_t number = 0;
    uint64_t bytes = 0;
    uint32_t heap = 0;
    bool is_layers = false;
  };
  struct Device {
    uint32_t index = 0;
    std::unordered_map<uint64_t, Allocation> allocations;
  };

  void release(trace::MemoryEvent::Kind kind, const Device& device, const Allocation& allocation);
  void write(trace::MemoryEvent event);

  trace::Writer& writer_;
  std::map<DeviceId, Device> devices_;
  /// Instruments allocate while their device is being described.
  std::vector<std::variant<event::MemoryAllocated, event::MemoryFreed>> before_device_;
  Charge charge_;
  const bool in_ring_;
  trace::LiveMemory live_;
  Charge live_charge_;
  uint64_t allocations_ = 0;
  uint64_t lost_ = 0;
  uint64_t now_ns_ = 0;
  uint64_t frame_ = 0;
};

}  // namespace wr::layer
