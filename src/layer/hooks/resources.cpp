// Buffers, images, views, samplers and acceleration structures.

#include "layer/hooks/hook.hpp"
#include "layer/record/resource_details.hpp"

namespace wr::layer {
namespace {

/// A create info that also lets --dump, --extract and --indirect copy from the resource, where they may want to.
template <class Info>
struct Readable {
  Info info;
  ChainCopies chains;

  Readable(Device& device, const Info& given) : info(given) {
    guarded(device, [&] { add_usage(device.profiler.settings, info); });
  }

  void add_usage(const trace::Settings& settings, VkBufferCreateInfo& buffer) {
    constexpr uint64_t kStorage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    constexpr uint64_t kInputs = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
    const uint64_t wanted = (settings.indirect ? VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT : 0) |
                            (settings.copies_resources() ? kStorage : 0) | (settings.extract.empty() ? 0 : kInputs);
    if ((usage_flags_of(buffer) & wanted) == 0) return;
    if (auto* wide = chains.own<VkBufferUsageFlags2CreateInfoKHR>(
            buffer.pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR)) {
      wide->usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    } else {
      buffer.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    }
  }

  void add_usage(const trace::Settings& settings, VkImageCreateInfo& image) const {
    // Another process or API may depend on the exact usage of an image that it shares.
    const bool shared =
        find_in_chain<void>(image.pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO) != nullptr ||
        find_in_chain<void>(image.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR) != nullptr;
    const uint32_t wanted = (settings.copies_resources() ? VK_IMAGE_USAGE_STORAGE_BIT : 0) |
                            (settings.extract.empty() ? 0 : VK_IMAGE_USAGE_SAMPLED_BIT);
    if ((image.usage & wanted) != 0 && !shared && image.samples == VK_SAMPLE_COUNT_1_BIT)
      image.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  }
};

/// `details` is only called for --dump and --extract.
template <class Handle, class Describe>
void add_described(Device& device, VkObjectType type, Handle handle, const trace::Resource& resource, bool readable,
                   const Describe& details) {
  const bool copies = device.profiler.settings.copies_resources();
  device.add_resource(type, handle_bits(handle), resource, readable);
  if (copies) device.readable.describe(device.objects.resources.find(type, handle_bits(handle)), details());
}

void add(Device& device, const VkBufferCreateInfo& given, const VkBufferCreateInfo& made, VkBuffer handle) {
  add_described(device, VK_OBJECT_TYPE_BUFFER, handle, {.what = trace::Buffer{given.size, usage_flags_of(given)}},
                (usage_flags_of(made) & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) != 0, [&] { return details_of(given); });
}

void add(Device& device, const VkImageCreateInfo& given, const VkImageCreateInfo& made, VkImage handle) {
  const auto* alias =
      find_in_chain<VkImageSwapchainCreateInfoKHR>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
  const trace::Image image{given.imageType,
                           static_cast<uint32_t>(given.format),
                           {given.extent.width, given.extent.height, given.extent.depth},
                           given.mipLevels,
                           given.arrayLayers,
                           given.samples,
                           alias != nullptr && alias->swapchain != VK_NULL_HANDLE};
  add_described(device, VK_OBJECT_TYPE_IMAGE, handle, {.what = image}, true,
                [&] { return details_of(given, made.usage); });
}

struct Create {
  template <class Next, class Info, class Handle>
  VkResult operator()(Device& device, Next next, const Info* info, Allocator allocator, Handle* handle) const {
    const Readable<Info> readable(device, *info);
    if constexpr (std::is_same_v<Handle, VkBuffer>) allocator = device.allocator_for_copied(allocator);
    const VkResult result = next(&readable.info, allocator, handle);
    if (result == VK_SUCCESS) guarded(device, [&] { add(device, *info, readable.info, *handle); });
    return result;
  }
};

/// The answer must be for the resource as it will really be made.
struct Requirements {
  template <class Next, class Query, class... Answer>
  void operator()(Device& device, Next next, const Query* query, Answer... answer) const {
    const Readable readable(device, *query->pCreateInfo);
    Query changed = *query;
    changed.pCreateInfo = &readable.info;
    next(&changed, answer...);
  }
};

void add_image_view(Device& device, const VkImageViewCreateInfo* info, VkImageView handle) {
  const VkImageSubresourceRange& range = info->subresourceRange;
  const trace::ImageView view{info->viewType,   static_cast<uint32_t>(info->format),
                              range.aspectMask, range.baseMipLevel,
                              range.levelCount, range.baseArrayLayer,
                              range.layerCount};
  add_described(device, VK_OBJECT_TYPE_IMAGE_VIEW, handle,
                {.parent = device.objects.resources.of(info->image), .what = view}, true,
                [&] { return details_of(*info); });
}

/// A view must not inherit the usage that the layer added to its image, if an imageless framebuffer could tell.
struct CreateImageView {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkImageViewCreateInfo* given, Allocator allocator,
                      VkImageView* handle) const {
    VkImageViewCreateInfo info = *given;
    VkImageViewUsageCreateInfo usage{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, given->pNext};
    if (device.readable.keeps_view_usage && find_in_chain<void>(given->pNext, usage.sType) == nullptr) {
      guarded(device, [&] {
        if (const auto image = device.readable.find(device.objects.resources.of(given->image)))
          usage.usage = image->details.usage_without_copies;
      });
      if (usage.usage != 0) info.pNext = &usage;
    }
    const VkResult result = next(&info, allocator, handle);
    if (result == VK_SUCCESS) guarded(device, [&] { add_image_view(device, given, *handle); });
    return result;
  }
};

void create_buffer_view(Device& device, const VkBufferViewCreateInfo* info, Allocator, VkBufferView* handle) {
  const trace::BufferView view{static_cast<uint32_t>(info->format), info->offset, info->range};
  device.add_resource(VK_OBJECT_TYPE_BUFFER_VIEW, handle_bits(*handle),
                      {.parent = device.objects.resources.of(info->buffer), .what = view}, true);
}

void create_sampler(Device& device, const VkSamplerCreateInfo* info, Allocator, VkSampler* handle) {
  trace::Sampler sampler{
      info->magFilter, info->minFilter, info->mipmapMode, {info->addressModeU, info->addressModeV, info->addressModeW}};
  if (info->anisotropyEnable != VK_FALSE) sampler.max_anisotropy = info->maxAnisotropy;
  if (info->compareEnable != VK_FALSE) sampler.compare_op = info->compareOp;
  sampler.min_lod = info->minLod;
  sampler.max_lod = info->maxLod;
  sampler.unnormalized = info->unnormalizedCoordinates != VK_FALSE;
  add_described(device, VK_OBJECT_TYPE_SAMPLER, *handle, {.what = sampler}, true, [&] { return details_of(*info); });
}

void create_structure(Device& device, const VkAccelerationStructureCreateInfoKHR* info, Allocator,
                      VkAccelerationStructureKHR* handle) {
  const trace::AccelerationStructure structure{info->type, info->offset, info->size};
  device.add_resource(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, handle_bits(*handle),
                      {.parent = device.objects.resources.of(info->buffer), .what = structure}, false);
}

template <VkObjectType Type, class Handle>
void destroy(Device& device, Handle handle) {
  device.remove_resource(Type, handle_bits(handle));
}

struct DestroyBuffer {
  template <class Next>
  void operator()(Device& device, Next next, VkBuffer handle, Allocator allocator) const {
    bool later = false;
    guarded(device, [&] {
      destroy<VK_OBJECT_TYPE_BUFFER>(device, handle);
      if (!device.profiler.settings.copies_resources()) return;
      later = device.readable.destroy_later(handle);
      device.readable.release(device.driver);
    });
    if (!later) next(handle, device.allocator_for_copied(allocator));
  }
};

struct BufferAddress {
  template <class Next>
  VkDeviceAddress operator()(Device& device, Next next, const VkBufferDeviceAddressInfo* info) const {
    const VkDeviceAddress address = next(info);
    guarded(device, [&] {
      const ObjectId buffer = device.objects.resources.of(info->buffer);
      const trace::Settings& settings = device.profiler.settings;
      if (settings.indirect || settings.copies_resources()) device.readable.set_address(buffer, address);
      if (device.driver.descriptor_buffers) device.profiler.events.post(event::AddressKnown{buffer, address});
    });
    return address;
  }
};

void create_swapchain(Device& device, const VkSwapchainCreateInfoKHR* info, Allocator, VkSwapchainKHR* handle) {
  const trace::Image image{VK_IMAGE_TYPE_2D,
                           static_cast<uint32_t>(info->imageFormat),
                           {info->imageExtent.width, info->imageExtent.height, 1},
                           1,
                           info->imageArrayLayers,
                           1,
                           true};
  auto swapchain = std::make_unique<Swapchain>();
  swapchain->image = image;
  swapchain->readable = (info->imageUsage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) != 0;
  device.objects.swapchains.put(*handle, std::move(swapchain));
  device.profiler.frames.add_window(handle_bits(*handle), handle_bits(info->oldSwapchain));
}

void get_swapchain_images(Device& device, VkSwapchainKHR handle, uint32_t* count, VkImage* images) {
  Swapchain* swapchain = device.objects.swapchains.find(handle);
  if (swapchain == nullptr) return;
  const std::lock_guard lock(swapchain->mutex);
  for (VkImage image : array_of(images, *count)) {
    if (!swapchain->images.insert(image).second) continue;
    add_described(device, VK_OBJECT_TYPE_IMAGE, image, {.what = swapchain->image}, true, [&] {
      return ReadableResources::Details{swapchain->readable ? nullptr : "a swapchain image that can't be copied from"};
    });
  }
}

void destroy_swapchain(Device& device, VkSwapchainKHR handle) {
  device.profiler.frames.remove_window(handle_bits(handle));
  if (const auto swapchain = device.objects.swapchains.take(handle)) {
    for (VkImage image : swapchain->images) device.remove_resource(VK_OBJECT_TYPE_IMAGE, handle_bits(image));
  }
}

}  // namespace

Hooks resource_hooks() {
  return {
      WR_HOOK(around, CreateBuffer, Create{}),
      WR_HOOK(around, CreateImage, Create{}),
      WR_HOOK_BOTH(around, GetDeviceBufferMemoryRequirements, KHR, Requirements{}),
      WR_HOOK_BOTH(around, GetDeviceImageMemoryRequirements, KHR, Requirements{}),
      WR_HOOK_BOTH(around, GetDeviceImageSparseMemoryRequirements, KHR, Requirements{}),
      WR_HOOK_BOTH(around, GetBufferDeviceAddress, KHR, BufferAddress{}),
      WR_HOOK(around, GetBufferDeviceAddressEXT, BufferAddress{}),
      WR_HOOK(around, CreateImageView, CreateImageView{}),
      WR_HOOK(after, CreateBufferView, create_buffer_view),
      WR_HOOK(after, CreateSampler, create_sampler),
      WR_HOOK(after, CreateAccelerationStructureKHR, create_structure),
      WR_HOOK(around, DestroyBuffer, DestroyBuffer{}),
      WR_HOOK(before, DestroyImage, destroy<VK_OBJECT_TYPE_IMAGE, VkImage>),
      WR_HOOK(before, DestroyImageView, destroy<VK_OBJECT_TYPE_IMAGE_VIEW, VkImageView>),
      WR_HOOK(before, DestroyBufferView, destroy<VK_OBJECT_TYPE_BUFFER_VIEW, VkBufferView>),
      WR_HOOK(before, DestroySampler, destroy<VK_OBJECT_TYPE_SAMPLER, VkSampler>),
      WR_HOOK(before, DestroyAccelerationStructureKHR,
              destroy<VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, VkAccelerationStructureKHR>),
      WR_HOOK(after, CreateSwapchainKHR, create_swapchain),
      WR_HOOK(after, GetSwapchainImagesKHR, get_swapchain_images),
      WR_HOOK(before, DestroySwapchainKHR, destroy_swapchain),
  };
}

}  // namespace wr::layer
