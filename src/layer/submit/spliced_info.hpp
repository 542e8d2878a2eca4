#pragma once

// Puts the layer's command buffers into copies of the program's submit infos, in both of their forms.
// Each lives on the submitting thread for one call, and owns the arrays that its copy points to.

#include "layer/base/chain.hpp"
#include "layer/submit/submission_builder.hpp"

namespace wr::layer {

using Insertions = std::span<const Insertion>;

template <class T, class Make>
void splice(std::span<const T> given, Insertions insertions, const Make& make, std::pmr::vector<T>& all) {
  all.reserve(given.size() + insertions.size());
  all.assign(given.begin(), given.end());
  size_t added = 0;
  for (const Insertion& insertion : insertions)
    all.insert(all.begin() + static_cast<ptrdiff_t>(insertion.position + added++), make(insertion.commands));
}

/// One VkSubmitInfo or VkSubmitInfo2 of the program's, with the memory for its changed copy.
template <class Info>
class SplicedInfo;

template <>
class SplicedInfo<VkSubmitInfo> {
 public:
  SplicedInfo(const VkSubmitInfo& given, std::pmr::memory_resource* memory)
      : info_(given), all_(memory), masks_(memory) {
    // This one counts command buffers too.
    constexpr auto kGroup = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    const auto* protection = find_in_chain<VkProtectedSubmitInfo>(info_.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    if (find_in_chain<void>(info_.pNext, kGroup) != nullptr) {
      group_ = chains_.own<VkDeviceGroupSubmitInfo>(info_.pNext, kGroup);
      if (group_ == nullptr) room = Room::only_before;
    }
    if (protection != nullptr && protection->protectedSubmit != VK_FALSE) room = Room::nowhere;
  }

  std::span<const VkCommandBuffer> buffers() const { return array_of(info_.pCommandBuffers, info_.commandBufferCount); }
  bool waits() const { return info_.waitSemaphoreCount > 0; }
  bool signals() const { return info_.signalSemaphoreCount > 0; }

  template <class Visit>
  void for_each_timeline_signal(const Visit& visit) const {
    const auto* values =
        find_in_chain<VkTimelineSemaphoreSubmitInfo>(info_.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (values == nullptr || values->pSignalSemaphoreValues == nullptr) return;
    for (uint32_t i = 0; i < std::min(values->signalSemaphoreValueCount, info_.signalSemaphoreCount); ++i) {
      visit(info_.pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
    }
  }

  void add_to(std::pmr::vector<VkSubmitInfo>& infos, Insertions insertions) {
    VkSubmitInfo changed = info_;
    if (room == Room::only_before) {
      for (const Insertion& insertion : insertions) all_.push_back(insertion.commands);
      infos.push_back({.sType = info_.sType,
                       .commandBufferCount = static_cast<uint32_t>(all_.size()),
                       .pCommandBuffers = all_.data()});
    } else if (!insertions.empty()) {
      splice(
          buffers(), insertions, [](VkCommandBuffer commands) { return commands; }, all_);
      changed.commandBufferCount = static_cast<uint32_t>(all_.size());
      changed.pCommandBuffers = all_.data();
      if (group_ != nullptr && group_->commandBufferCount == info_.commandBufferCount) {
        splice(
            array_of(group_->pCommandBufferDeviceMasks, group_->commandBufferCount), insertions,
            [](VkCommandBuffer) { return 1U; }, masks_);
        group_->commandBufferCount = changed.commandBufferCount;
        group_->pCommandBufferDeviceMasks = masks_.data();
      }
    }
    infos.push_back(changed);
  }

  Room room = Room::anywhere;

 private:
  VkSubmitInfo info_;
  ChainCopies chains_;
  VkDeviceGroupSubmitInfo* group_ = nullptr;
  std::pmr::vector<VkCommandBuffer> all_;
  std::pmr::vector<uint32_t> masks_;
};

template <>
class SplicedInfo<VkSubmitInfo2> {
 public:
  SplicedInfo(const VkSubmitInfo2& given, std::pmr::memory_resource* memory)
      : room((given.flags & VK_SUBMIT_PROTECTED_BIT) != 0 ? Room::nowhere : Room::anywhere),
        info_(given),
        buffers_(memory),
        all_(memory),
        signals_(memory) {
    for (const VkCommandBufferSubmitInfo& entry : entries()) buffers_.push_back(entry.commandBuffer);
  }

  std::span<const VkCommandBuffer> buffers() const { return buffers_; }
  bool waits() const { return info_.waitSemaphoreInfoCount > 0; }
  bool signals() const { return info_.signalSemaphoreInfoCount > 0; }

  template <class Visit>
  void for_each_timeline_signal(const Visit& visit) const {
    for (const auto& signal : array_of(info_.pSignalSemaphoreInfos, info_.signalSemaphoreInfoCount)) {
      if (signal.value != 0) visit(signal.semaphore, signal.value);
    }
  }

  void add_to(std::pmr::vector<VkSubmitInfo2>& infos, Insertions insertions) {
    splice(
        entries(), insertions,
        [](VkCommandBuffer commands) {
          return VkCommandBufferSubmitInfo{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
        },
        all_);
    infos.push_back(info_);
    infos.back().commandBufferInfoCount = static_cast<uint32_t>(all_.size());
    infos.back().pCommandBufferInfos = all_.data();
    if (insertions.empty() || !insertions.back().precedes_signals) return;
    const auto given = array_of(info_.pSignalSemaphoreInfos, info_.signalSemaphoreInfoCount);
    signals_.assign(given.begin(), given.end());
    for (VkSemaphoreSubmitInfo& signal : signals_) signal.stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    infos.back().pSignalSemaphoreInfos = signals_.data();
  }

  Room room;

 private:
  std::span<const VkCommandBufferSubmitInfo> entries() const {
    return array_of(info_.pCommandBufferInfos, info_.commandBufferInfoCount);
  }

  VkSubmitInfo2 info_;
  std::pmr::vector<VkCommandBuffer> buffers_;
  std::pmr::vector<VkCommandBufferSubmitInfo> all_;
  std::pmr::vector<VkSemaphoreSubmitInfo> signals_;
};

}  // namespace wr::layer
