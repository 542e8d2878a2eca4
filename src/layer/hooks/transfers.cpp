// The transfers whose size is known. Each logs what it writes, and the worker turns that into bytes.
// These hooks come before those of work.cpp, which log the work itself.

#include "layer/hooks/hook.hpp"

namespace wr::layer {
namespace {

using Tracker = CommandBufferTracker;

void log_bytes(Tracker& tracker, uint64_t bytes) { tracker.log().add(op::TransferBytes{bytes}); }

void log_region(Tracker& tracker, VkImage image, const VkImageSubresourceLayers& part, const VkExtent3D& extent) {
  tracker.log().add(op::TransferTexels{handle_bits(image),
                                       part.aspectMask,
                                       {extent.width, extent.height, extent.depth},
                                       part.mipLevel,
                                       1,
                                       part.baseArrayLayer,
                                       part.layerCount});
}

template <class Region>
void copy_buffer(Tracker& tracker, VkBuffer, VkBuffer, uint32_t count, const Region* regions) {
  uint64_t bytes = 0;
  for (const Region& region : array_of(regions, count)) bytes += region.size;
  log_bytes(tracker, bytes);
}

/// The extent of a copy between images counts the source's texels, and a 3D side has one layer for the other's many.
template <class Region>
void copy_image(Tracker& tracker, VkImage from, VkImageLayout, VkImage, VkImageLayout, uint32_t count,
                const Region* regions) {
  for (const Region& region : array_of(regions, count)) {
    VkExtent3D extent = region.extent;
    if (region.srcSubresource.layerCount != 1) extent.depth = 1;
    if (region.dstSubresource.layerCount != 1 && region.dstSubresource.layerCount != VK_REMAINING_ARRAY_LAYERS &&
        region.srcSubresource.layerCount == 1)
      extent.depth = region.dstSubresource.layerCount;
    log_region(tracker, from, region.srcSubresource, extent);
  }
}

template <class Region>
void upload(Tracker& tracker, VkBuffer, VkImage image, VkImageLayout, uint32_t count, const Region* regions) {
  for (const Region& region : array_of(regions, count))
    log_region(tracker, image, region.imageSubresource, region.imageExtent);
}

template <class Region>
void download(Tracker& tracker, VkImage image, VkImageLayout layout, VkBuffer buffer, uint32_t count,
              const Region* regions) {
  upload(tracker, buffer, image, layout, count, regions);
}

template <class Region>
void blit(Tracker& tracker, VkImage, VkImageLayout, VkImage to, VkImageLayout, uint32_t count, const Region* regions) {
  for (const Region& region : array_of(regions, count)) {
    const auto along = [&region](int32_t VkOffset3D::*axis) {
      return static_cast<uint32_t>(std::abs(int64_t{region.dstOffsets[1].*axis} - region.dstOffsets[0].*axis));
    };
    log_region(tracker, to, region.dstSubresource,
               {along(&VkOffset3D::x), along(&VkOffset3D::y), along(&VkOffset3D::z)});
  }
}

template <class Region>
void resolve(Tracker& tracker, VkImage, VkImageLayout, VkImage to, VkImageLayout, uint32_t count,
             const Region* regions) {
  for (const Region& region : array_of(regions, count)) log_region(tracker, to, region.dstSubresource, region.extent);
}

void copy_buffer2(Tracker& tracker, const VkCopyBufferInfo2* info) {
  copy_buffer(tracker, {}, {}, info->regionCount, info->pRegions);
}
void copy_image2(Tracker& tracker, const VkCopyImageInfo2* info) {
  copy_image(tracker, info->srcImage, {}, {}, {}, info->regionCount, info->pRegions);
}
void upload2(Tracker& tracker, const VkCopyBufferToImageInfo2* info) {
  upload(tracker, {}, info->dstImage, {}, info->regionCount, info->pRegions);
}
void download2(Tracker& tracker, const VkCopyImageToBufferInfo2* info) {
  upload(tracker, {}, info->srcImage, {}, info->regionCount, info->pRegions);
}
void blit2(Tracker& tracker, const VkBlitImageInfo2* info) {
  blit(tracker, {}, {}, info->dstImage, {}, info->regionCount, info->pRegions);
}
void resolve2(Tracker& tracker, const VkResolveImageInfo2* info) {
  resolve(tracker, {}, {}, info->dstImage, {}, info->regionCount, info->pRegions);
}

void update(Tracker& tracker, VkBuffer, VkDeviceSize, VkDeviceSize size) { log_bytes(tracker, size); }

void fill(Tracker& tracker, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
  if (size != VK_WHOLE_SIZE) return log_bytes(tracker, size);
  tracker.log().add(op::TransferToEnd{handle_bits(buffer), offset});
}

void copy_queries(Tracker& tracker, VkQueryPool pool, uint32_t, uint32_t count, VkBuffer, VkDeviceSize, VkDeviceSize,
                  VkQueryResultFlags flags) {
  const uint64_t values = std::max<uint64_t>(tracker.device().objects.values_per_query.find(handle_bits(pool)), 1) +
                          ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 ? 1 : 0);
  log_bytes(tracker, count * values * ((flags & VK_QUERY_RESULT_64_BIT) != 0 ? sizeof(uint64_t) : sizeof(uint32_t)));
}

template <class Value>
void clear_image(Tracker& tracker, VkImage image, VkImageLayout, const Value*, uint32_t count,
                 const VkImageSubresourceRange* ranges) {
  for (const VkImageSubresourceRange& range : array_of(ranges, count)) {
    tracker.log().add(op::TransferTexels{handle_bits(image), range.aspectMask, op::TransferTexels::kWholeLevel,
                                         range.baseMipLevel, range.levelCount, range.baseArrayLayer, range.layerCount});
  }
}

}  // namespace

Hooks transfer_hooks() {
  return {
      WR_HOOK(before, CmdCopyBuffer, copy_buffer<VkBufferCopy>),
      WR_HOOK_BOTH(before, CmdCopyBuffer2, KHR, copy_buffer2),
      WR_HOOK(before, CmdCopyImage, copy_image<VkImageCopy>),
      WR_HOOK_BOTH(before, CmdCopyImage2, KHR, copy_image2),
      WR_HOOK(before, CmdCopyBufferToImage, upload<VkBufferImageCopy>),
      WR_HOOK_BOTH(before, CmdCopyBufferToImage2, KHR, upload2),
      WR_HOOK(before, CmdCopyImageToBuffer, download<VkBufferImageCopy>),
      WR_HOOK_BOTH(before, CmdCopyImageToBuffer2, KHR, download2),
      WR_HOOK(before, CmdBlitImage, blit<VkImageBlit>),
      WR_HOOK_BOTH(before, CmdBlitImage2, KHR, blit2),
      WR_HOOK(before, CmdResolveImage, resolve<VkImageResolve>),
      WR_HOOK_BOTH(before, CmdResolveImage2, KHR, resolve2),
      WR_HOOK(before, CmdFillBuffer, fill),
      WR_HOOK(before, CmdUpdateBuffer, update),
      WR_HOOK(before, CmdCopyQueryPoolResults, copy_queries),
      WR_HOOK(before, CmdClearColorImage, clear_image<VkClearColorValue>),
      WR_HOOK(before, CmdClearDepthStencilImage, clear_image<VkClearDepthStencilValue>),
  };
}

}  // namespace wr::layer
