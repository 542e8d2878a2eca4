#pragma once

// Copies of the program's pipeline create infos that ask the driver for more. They live on the creating thread for one
// call, and own all that the copies point to beyond the program's structures.

#include <optional>

#include "layer/base/chain.hpp"
#include "layer/record/fixed_function.hpp"

namespace wr::layer {

inline constexpr auto kFeedbackNode = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO;

inline bool defines_shaders(const VkGraphicsPipelineCreateInfo& info) {
  return (defined_parts(info, (flags_of(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0) &
          (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)) != 0;
}

template <class Info>
class PipelineRequests {
 public:
  explicit PipelineRequests(std::span<const Info> given) : infos(given.begin(), given.end()) {}

  /// Feedback changes neither what is compiled nor its key in a cache.
  void ask_for_feedback() {
    for (Info& info : infos) {
      if (find_in_chain<void>(info.pNext, kFeedbackNode) != nullptr) continue;
      uint32_t stages = 1;
      if constexpr (!std::is_same_v<Info, VkComputePipelineCreateInfo>) stages = info.stageCount;
      // Drivers read a stage for each entry, and without shaders the stages may be garbage.
      if constexpr (std::is_same_v<Info, VkGraphicsPipelineCreateInfo>) {
        if (!defines_shaders(info)) continue;
      }
      if (stages > kMostStages) continue;
      give_room(*chains_.prepend<VkPipelineCreationFeedbackCreateInfo>(info.pNext, kFeedbackNode), stages);
    }
  }

  /// Returns whether the driver will keep statistics for this one.
  bool ask_for_statistics(Info& info) {
    // A program that forbids a compile needs the call to be quick. The flag must be the same in a pipeline and its
    // libraries, or its binaries.
    constexpr uint64_t kMustStay =
        VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    const bool links = find_in_chain<void>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) != nullptr;
    if ((flags_of(info) & kMustStay) != 0 || links || find_in_chain<void>(info.pNext, kBinariesNode) != nullptr)
      return false;
    change_flags(info, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR, 0);
    return (flags_of(info) & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR) != 0;
  }

  /// Makes the info fit for a call of the layer's own, which names no other pipeline and writes nothing of the
  /// program's. Returns whether it could.
  bool detach(Info& info) {
    change_flags(info, 0, VK_PIPELINE_CREATE_DERIVATIVE_BIT);
    info.basePipelineHandle = VK_NULL_HANDLE;
    info.basePipelineIndex = -1;
    if (find_in_chain<void>(info.pNext, kFeedbackNode) == nullptr) return true;
    auto* feedback = chains_.own<VkPipelineCreationFeedbackCreateInfo>(info.pNext, kFeedbackNode);
    if (feedback != nullptr) give_room(*feedback, feedback->pipelineStageCreationFeedbackCount);
    return feedback != nullptr;
  }

  std::vector<Info> infos;

 private:
  static constexpr uint32_t kMostStages = 1 << 16;

  void give_room(VkPipelineCreationFeedbackCreateInfo& node, uint32_t stages) {
    VkPipelineCreationFeedback* room = feedback_.emplace_back(size_t{stages} + 1).data();
    node.pPipelineCreationFeedback = room;
    node.pipelineStageCreationFeedbackCount = stages;
    node.pPipelineStageCreationFeedbacks = room + 1;
  }

  void change_flags(Info& info, uint32_t added, uint32_t removed) {
    info.flags = (info.flags | added) & ~removed;
    if (auto* wide = chains_.own<VkPipelineCreateFlags2CreateInfoKHR>(
            info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
      wide->flags = (wide->flags | added) & ~uint64_t{removed};
  }

  ChainCopies chains_;
  std::vector<std::vector<VkPipelineCreationFeedback>> feedback_;
};

/// What the driver said of a pipeline that it has just created from `info`.
template <class Info>
std::optional<VkPipelineCreationFeedback> feedback_of(const Info& info) {
  const auto* node = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(info.pNext, kFeedbackNode);
  if (node == nullptr || (node->pPipelineCreationFeedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT) == 0)
    return std::nullopt;
  return *node->pPipelineCreationFeedback;
}

}  // namespace wr::layer
