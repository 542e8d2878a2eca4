#include "layer/hooks/descriptor_buffer_hooks.hpp"

namespace wr::layer {
namespace {

// VK_KHR_map_memory2 is later than Debian 12's headers. An unmap has only the fields up to `memory`.
struct MapInfo {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkDeviceMemory memory;
  VkDeviceSize offset;
  VkDeviceSize size;
};
using MapWithInfo = VkResult (*)(VkDevice, const MapInfo*, void**);
using UnmapWithInfo = VkResult (*)(VkDevice, const MapInfo*);

DescriptorBuffers* tables_of(DeviceState& device) {
  return device.driver.descriptor_buffers ? &device.descriptor_buffers : nullptr;
}

Descriptor descriptor_of(Device& device, const VkDescriptorGetInfoEXT& info) {
  const Descriptor null{Unavailable::null_descriptor, static_cast<uint32_t>(info.type)};
  const auto of_image = [&](const VkDescriptorImageInfo& image) {
    return read_descriptor(info.type, reinterpret_cast<const std::byte*>(&image), device.objects.resources);
  };
  const auto of_buffer = [&](const VkDescriptorAddressInfoEXT* range) {
    if (range == nullptr || range->address == 0) return null;
    return Descriptor{Unavailable::none, null.type,   0, 0, static_cast<uint32_t>(range->format),
                      range->address,    range->range};
  };
  const VkDescriptorDataEXT& data = info.data;
  switch (info.type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return of_image({*data.pSampler});
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return data.pSampledImage == nullptr ? null : of_image(*data.pSampledImage);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return of_buffer(data.pStorageBuffer);
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      if (data.accelerationStructure == 0) return null;
      return {Unavailable::none, null.type, device.descriptor_buffers.structure_at(data.accelerationStructure)};
    default: return {Unavailable::untracked, null.type};
  }
}

struct GetDescriptor {
  template <class Next>
  void operator()(Device& device, Next next, const VkDescriptorGetInfoEXT* info, size_t size, void* bytes) const {
    // The program's own memory is often uncached, and so very slow to read back.
    alignas(64) std::array<char, 1024> own;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    char* const place =
        size <= own.size() ? static_cast<char*>(std::memset(own.data(), 0, size)) : static_cast<char*>(bytes);
    next(info, size, place);
    if (place != bytes) std::memcpy(bytes, place, size);
    guarded(device, [&] { device.descriptor_buffers.add_descriptor({place, size}, descriptor_of(device, *info)); });
  }
};

struct GetAddress {
  template <class Next, class Info>
  VkDeviceAddress operator()(Device& device, Next next, const Info* info) const {
    const VkDeviceAddress address = next(info);
    if (DescriptorBuffers* tables = tables_of(device)) {
      guarded(device, [&] {
        if constexpr (std::is_same_v<Info, VkBufferDeviceAddressInfo>) {
          tables->set_address(info->buffer, address);
        } else {
          tables->add_structure(address, device.objects.resources.of(info->accelerationStructure));
        }
      });
    }
    return address;
  }
};

void add_addressable(Device& device, const VkBufferCreateInfo* info, Allocator, VkBuffer* handle) {
  if (DescriptorBuffers* tables = tables_of(device))
    tables->add_buffer(*handle, device.objects.resources.of(*handle), info->size, usage_flags_of(*info));
}

void remove_addressable(Device& device, VkBuffer handle) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->remove_buffer(handle);
}

void bind_addressable(Device& device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->bind_buffer(buffer, memory, offset);
}

void bind_addressables(Device& device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const auto& info : array_of(infos, count)) bind_addressable(device, info.buffer, info.memory, info.memoryOffset);
}

void add_mappable(Device& device, const VkMemoryAllocateInfo* info, Allocator, VkDeviceMemory* handle) {
  DescriptorBuffers* tables = tables_of(device);
  const VkMemoryPropertyFlags flags = device.driver.memory.memoryTypes[info->memoryTypeIndex].propertyFlags;
  if (tables != nullptr && (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0)
    tables->add_memory(*handle, info->allocationSize, (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0);
}

void remove_mappable(Device& device, VkDeviceMemory handle) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->remove_memory(handle);
}

void map_range(Device& device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size, VkFlags, void** mapped) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->map_memory(memory, offset, size, *mapped);
}

void unmap_range(Device& device, VkDeviceMemory memory) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->map_memory(memory, 0, 0, nullptr);
}

void map_range2(Device& device, const MapInfo* info, void** mapped) {
  map_range(device, info->memory, info->offset, info->size, 0, mapped);
}
void unmap_range2(Device& device, const MapInfo* info) { unmap_range(device, info->memory); }

void write_to(CommandBufferTracker& tracker, VkBuffer target) {
  if (DescriptorBuffers* tables = tables_of(tracker.device())) tables->mark_written_by_device(target);
}
void copy_to(CommandBufferTracker& tracker, VkBuffer, VkBuffer target) { write_to(tracker, target); }
void copy_to2(CommandBufferTracker& tracker, const VkCopyBufferInfo2* info) { write_to(tracker, info->dstBuffer); }
void copy_image_to(CommandBufferTracker& tracker, VkImage, VkImageLayout, VkBuffer target) {
  write_to(tracker, target);
}
void copy_image_to2(CommandBufferTracker& tracker, const VkCopyImageToBufferInfo2* info) {
  write_to(tracker, info->dstBuffer);
}

/// The layer does not see the signals of a semaphore that is shared outside Vulkan.
void add_timeline(Device& device, const VkSemaphoreCreateInfo* info, Allocator, VkSemaphore* handle) {
  const auto* type =
      find_in_chain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  if (tables_of(device) != nullptr && type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE &&
      find_in_chain<void>(info->pNext, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO) == nullptr)
    device.descriptor_buffers.waits.add(*handle, type->initialValue);
}

void remove_timeline(Device& device, VkSemaphore handle) { device.descriptor_buffers.waits.remove(handle); }
void import_timeline(Device& device, const VkImportSemaphoreFdInfoKHR* info) {
  remove_timeline(device, info->semaphore);
}

void signal_timeline(Device& device, const VkSemaphoreSignalInfo* info) {
  if (DescriptorBuffers* tables = tables_of(device)) tables->waits.signal(info->semaphore, info->value);
}

template <class Info>
void note_timelines(TimelineWaits& waits, const Info& info) {
  const auto* values =
      find_in_chain<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  if (values == nullptr) return;
  for (uint32_t i = 0; i < std::min(info.waitSemaphoreCount, values->waitSemaphoreValueCount); ++i)
    waits.wait(info.pWaitSemaphores[i], values->pWaitSemaphoreValues[i]);
  for (uint32_t i = 0; i < std::min(info.signalSemaphoreCount, values->signalSemaphoreValueCount); ++i)
    waits.signal(info.pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
}

void note_timelines(TimelineWaits& waits, const VkSubmitInfo2& info) {
  for (const auto& one : array_of(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    waits.wait(one.semaphore, one.value);
  for (const auto& one : array_of(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    waits.signal(one.semaphore, one.value);
}

/// It comes before the hook that reads the submission's descriptor buffers.
template <class Info>
void submit_timelines(Device& device, uint32_t count, const Info* infos) {
  if (DescriptorBuffers* tables = tables_of(device)) {
    for (const Info& info : array_of(infos, count)) note_timelines(tables->waits, info);
  }
}

}  // namespace

void add_buffer_offsets(const Device& device, VkDescriptorSetLayout handle, SetLayout& layout) {
  if ((layout.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) == 0 ||
      (layout.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) != 0)
    return;
  const Driver& driver = device.driver;
  driver.GetDescriptorSetLayoutSizeEXT(driver.device, handle, &layout.buffer_bytes);
  for (const trace::Binding& binding : layout.record.bindings) {
    uint64_t& offset = layout.buffer_offsets.emplace_back();
    if (binding.count > 0)
      driver.GetDescriptorSetLayoutBindingOffsetEXT(driver.device, handle, binding.binding, &offset);
  }
}

Hooks descriptor_buffer_hooks() {
  return {
      WR_HOOK(around, GetDescriptorEXT, GetDescriptor{}),
      WR_HOOK_BOTH(around, GetBufferDeviceAddress, KHR, GetAddress{}),
      WR_HOOK(around, GetAccelerationStructureDeviceAddressKHR, GetAddress{}),
      WR_HOOK(after, CreateBuffer, add_addressable),
      WR_HOOK(before, DestroyBuffer, remove_addressable),
      WR_HOOK(after, BindBufferMemory, bind_addressable),
      WR_HOOK_BOTH(after, BindBufferMemory2, KHR, bind_addressables),
      WR_HOOK(after, AllocateMemory, add_mappable),
      WR_HOOK(before, FreeMemory, remove_mappable),
      WR_HOOK(after, MapMemory, map_range),
      WR_HOOK(before, UnmapMemory, unmap_range),
      WR_HOOK_AS(after, MapMemory2, MapWithInfo, map_range2),
      WR_HOOK_AS(after, MapMemory2KHR, MapWithInfo, map_range2),
      WR_HOOK_AS(before, UnmapMemory2, UnmapWithInfo, unmap_range2),
      WR_HOOK_AS(before, UnmapMemory2KHR, UnmapWithInfo, unmap_range2),
      WR_HOOK(before, CmdCopyBuffer, copy_to),
      WR_HOOK_BOTH(before, CmdCopyBuffer2, KHR, copy_to2),
      WR_HOOK(before, CmdUpdateBuffer, write_to),
      WR_HOOK(before, CmdFillBuffer, write_to),
      WR_HOOK(before, CmdCopyImageToBuffer, copy_image_to),
      WR_HOOK_BOTH(before, CmdCopyImageToBuffer2, KHR, copy_image_to2),
      WR_HOOK(after, CreateSemaphore, add_timeline),
      WR_HOOK(before, DestroySemaphore, remove_timeline),
      WR_HOOK(after, ImportSemaphoreFdKHR, import_timeline),
      WR_HOOK_BOTH(before, SignalSemaphore, KHR, signal_timeline),
      WR_HOOK(before, QueueSubmit, submit_timelines<VkSubmitInfo>),
      WR_HOOK_BOTH(before, QueueSubmit2, KHR, submit_timelines<VkSubmitInfo2>),
      WR_HOOK(before, QueueBindSparse, submit_timelines<VkBindSparseInfo>),
  };
}

}  // namespace wr::layer
