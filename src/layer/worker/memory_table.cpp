#include "layer/worker/memory_table.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

using MemoryChange = trace::MemoryEvent::Kind;

/// A node of the table, and its bucket.
constexpr uint64_t kBytesPerAllocation = 72;

}  // namespace

void MemoryTable::write(trace::MemoryEvent event) {
  // Threads read the clock before they post, so their events can be a little out of order.
  event.host_ns = now_ns_ = std::max(now_ns_, event.host_ns);
  event.frame = frame_ = std::max(frame_, event.frame);
  writer_.add_record(event, event.host_ns);
  if (!in_ring_) return;
  live_.apply(event);
  live_charge_.resize(live_.own_bytes());
}

void MemoryTable::restate() {
  live_.restate([this](const trace::MemoryEvent& event) {
    writer_.add_record(event, event.host_ns);
    if (writer_.full()) writer_.flush_records();
  });
}

void MemoryTable::add_device(DeviceId id, uint32_t index) {
  devices_[id].index = index;
  for (const auto& early : std::exchange(before_device_, {}))
    std::visit([this](const auto& event) { this->apply(event); }, early);
}

void MemoryTable::release(MemoryChange kind, const Device& device, const Allocation& allocation) {
  write({.kind = kind,
         .allocation = allocation.number,
         .device = device.index,
         .heap = allocation.heap,
         .bytes = allocation.bytes,
         .is_layers = allocation.is_layers});
  charge_.resize(charge_.bytes() - kBytesPerAllocation);
}

void MemoryTable::remove_device(const event::DeviceDestroyed& event) {
  const auto device = devices_.extract(event.id);
  if (!device) return;
  now_ns_ = std::max(now_ns_, event.host_ns);
  for (const auto& [handle, allocation] : device.mapped().allocations)
    release(MemoryChange::leaked, device.mapped(), allocation);
}

void MemoryTable::apply(const event::MemoryAllocated& event) {
  const auto device = devices_.find(event.device);
  if (device == devices_.end()) return before_device_.push_back(event);
  const bool refused = event.handle == 0;
  if (!refused && !charge_.try_add(Need::objects, kBytesPerAllocation)) {
    ++lost_;
    return;
  }
  write({.kind = refused ? MemoryChange::refused : MemoryChange::allocated,
         .host_ns = event.host_ns,
         .frame = event.frame,
         .allocation = refused ? 0 : allocations_,
         .device = device->second.index,
         .heap = event.heap,
         .bytes = event.bytes,
         .is_layers = event.is_layers,
         .imported = event.imported,
         .memory_type = event.memory_type});
  if (!refused) device->second.allocations[event.handle] = {allocations_++, event.bytes, event.heap, event.is_layers};
}

void MemoryTable::apply(const event::MemoryFreed& event) {
  const auto device = devices_.find(event.device);
  if (device == devices_.end()) return before_device_.push_back(event);
  now_ns_ = std::max(now_ns_, event.host_ns);
  frame_ = std::max(frame_, event.frame);
  if (const auto freed = device->second.allocations.extract(event.handle))
    release(MemoryChange::freed, device->second, freed.mapped());
}

std::optional<uint64_t> MemoryTable::allocation_of(DeviceId device, uint64_t handle) const {
  const auto& allocations = devices_.at(device).allocations;
  const auto found = allocations.find(handle);
  return found == allocations.end() ? std::nullopt : std::optional(found->second.number);
}

void MemoryTable::apply(const event::MemoryNamed& event) {
  if (const auto allocation = allocation_of(event.device, event.handle))
    write({.kind = MemoryChange::named, .allocation = *allocation, .name = event.name});
}

void MemoryTable::apply(const event::HeapBudget& event) {
  write({.kind = MemoryChange::budget,
         .host_ns = event.host_ns,
         .device = devices_.at(event.device).index,
         .heap = event.heap,
         .bytes = event.used_bytes,
         .budget_bytes = event.budget_bytes});
}

void MemoryTable::bind(uint64_t allocation, const trace::Resource& resource) {
  const auto* buffer = std::get_if<trace::Buffer>(&resource.what);
  write({.kind = MemoryChange::bound,
         .allocation = allocation,
         .bytes = buffer != nullptr ? buffer->size : 0,
         .object = resource.object,
         .is_image = buffer == nullptr,
         .name = resource.name});
}

void MemoryTable::unbind(uint64_t allocation, ObjectId resource) {
  write({.kind = MemoryChange::unbound, .allocation = allocation, .object = resource});
}

}  // namespace wr::layer
