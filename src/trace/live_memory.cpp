#include "trace/live_memory.hpp"

#include <utility>

namespace wr::trace {

void LiveMemory::apply(const MemoryEvent& event) {
  using Kind = MemoryEvent::Kind;
  last_ns_ = event.host_ns;
  last_frame_ = event.frame;
  if (event.kind == Kind::budget) budgets_[{event.device, event.heap}] = event;
  if (event.kind == Kind::allocated && allocations_.try_emplace(event.allocation, Allocation{event}).second) {
    program_bytes_ += event.is_layers ? 0 : event.bytes;
    ++events_;
  }
  const auto found = allocations_.find(event.allocation);
  if (found == allocations_.end()) return;
  Allocation& allocation = found->second;
  switch (event.kind) {
    case Kind::freed:
    case Kind::leaked:
      program_bytes_ -= allocation.allocated.is_layers ? 0 : allocation.allocated.bytes;
      events_ -= 1 + allocation.bound.size();
      allocations_.erase(found);
      break;
    case Kind::named: allocation.allocated.name = event.name; break;
    case Kind::bound: events_ += allocation.bound.insert_or_assign(event.object, event).second ? 1 : 0; break;
    case Kind::unbound: events_ -= allocation.bound.erase(event.object); break;
    default: break;
  }
}

void LiveMemory::restate(const std::function<void(const MemoryEvent&)>& visit) const {
  const auto visit_at = [&visit](MemoryEvent event, uint64_t host_ns, uint64_t frame) {
    event.host_ns = host_ns;
    event.frame = frame;
    visit(event);
  };
  for (const auto& [number, allocation] : allocations_) {
    MemoryEvent first = allocation.allocated;
    const MemoryEvent named{
        .kind = MemoryEvent::Kind::named, .allocation = number, .name = std::exchange(first.name, {})};
    visit(first);
    if (!named.name.empty()) visit_at(named, first.host_ns, first.frame);
    for (const auto& [object, bound] : allocation.bound) visit_at(bound, first.host_ns, first.frame);
  }
  for (const auto& [heap, budget] : budgets_) visit_at(budget, last_ns_, last_frame_);
}

}  // namespace wr::trace
