#pragma once

// A launch's compute pipeline.

#include "replay/device_memory.hpp"

namespace wr::replay {

/// Throws Error if the launch is beyond a limit of the device's, or needs a feature that it lacks.
void check_limits(Device& device, const trace::Extract& extract, const Launch& launch);

class Pipeline {
 public:
  /// `spirv` is the launch's, or what a pass made of it. Throws Error if the driver refuses it.
  Pipeline(const Device& device, const trace::Extract& extract, const Launch& launch, std::string_view spirv,
           std::span<const VkDescriptorSetLayout> sets);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// Only its driver statistics are set.
  trace::Pipeline statistics() const;

  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;

 private:
  const Device& device_;
};

}  // namespace wr::replay
