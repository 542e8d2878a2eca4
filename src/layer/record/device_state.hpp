#pragma once

// What recording needs of one VkDevice. Any thread may use each member. It owns the tables of the program's objects,
// the instruments, and the layer's query pools and scratch memory.

#include "layer/control/capture_state.hpp"
#include "layer/gpu/host_memory.hpp"
#include "layer/gpu/queue.hpp"
#include "layer/record/descriptor_buffers.hpp"
#include "layer/record/generated_layout.hpp"
#include "layer/record/instrument.hpp"
#include "layer/record/objects.hpp"
#include "layer/record/readable_resources.hpp"

namespace wr::layer {

struct DeviceState {
  DeviceState(CaptureState& owner, Driver beneath, Instruments chosen)
      : capture(owner), driver(std::move(beneath)), instruments(std::move(chosen)) {}

  event::Handle handle(VkObjectType type, uint64_t bits) const { return {id, type, bits}; }

  /// The barrier that replaces slow waits could hide one of the program's hazards from validation.
  bool has_slow_query_waits(uint32_t family) const {
    return driver.families[family].slow_query_waits && !capture.settings.validates();
  }

  /// A copy may keep a buffer or its memory for longer than the program's allocator lives, so neither uses that.
  const VkAllocationCallbacks* allocator_for_copied(const VkAllocationCallbacks* given) const {
    return capture.settings.copies_resources() ? nullptr : given;
  }

  template <class Handle, class Info>
  void tell_created(Handle handle, const Info& info) const {
    for (const auto& instrument : instruments) instrument->on_created(handle, info);
  }
  template <class Handle>
  void tell_destroyed(VkObjectType type, Handle handle) const {
    for (const auto& instrument : instruments) instrument->on_destroyed(type, handle_bits(handle));
  }

  CaptureState& capture;
  const DeviceId id = static_cast<DeviceId>(new_object_id());
  DescriptorLog::Source descriptor_source{id};
  /// The driver refuses the layer's own command buffers, so a timestamp that is recorded now could not be reset.
  std::atomic<bool> short_of_commands = false;
  /// The program has asked for a command that runs compute shaders and that the layer does not hook.
  std::atomic<bool> has_unseen_dispatches = false;
  const Driver driver;
  Objects objects;
  ReadableResources readable;
  DescriptorBuffers descriptor_buffers{capture.budget};
  ObjectMap<void*, GeneratedLayout> generated_layouts;
  TransferQueues transfer_queues;
  const std::shared_ptr<QueryPools> query_pools = std::make_shared<QueryPools>(driver, capture.budget);
  const std::shared_ptr<HostMemory> host_memory = std::make_shared<HostMemory>(driver);
  const Instruments instruments;
};

}  // namespace wr::layer
