#pragma once

// Makes, beside each of the program's pipelines and shader objects, a rewritten copy that times itself or counts what
// it runs. The program keeps its own, so its pipeline caches, its errors and the driver's statistics are as without the
// layer. Any thread may use it. It owns the copies and their layouts.

#include <functional>

#include "layer/base/chain.hpp"
#include "layer/record/device_state.hpp"

namespace wr::spirv {
struct CountLayout;
}

namespace wr::layer {

/// The program's layout, with room for a record: a set after its own, or else an address after its push constants.
struct TimedLayout {
  std::shared_ptr<const PipelineLayout> original;
  VkPipelineLayout handle = VK_NULL_HANDLE;
  bool by_address = false;
  uint32_t place = 0;  ///< The set's index, or the address's offset.
  VkShaderStageFlags push_stages = VK_SHADER_STAGE_COMPUTE_BIT;
};

struct StageCode {
  std::span<const uint32_t> words;
  const char* entry_point;
  const TimedLayout& layout;
  bool may_test_early = false;  ///< As far as the pipeline's state goes.
};

struct CopiedStage {
  uint32_t stage = 0;
  Unavailable missing = Unavailable::none;  ///< Why it runs the program's own code.
  std::shared_ptr<const spirv::CountLayout> counts;
};

/// Returns a stage's new code, or else sets `missing`.
using Rewrite = std::function<std::vector<uint32_t>(const StageCode&, CopiedStage&)>;

struct TimedShader {
  Unavailable missing = Unavailable::none;
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkShaderEXT shader = VK_NULL_HANDLE;
  TimedLayout layout;
  std::shared_ptr<const TimedLayout> owner;  ///< Of the layout's handle.
  std::vector<CopiedStage> stages;
};

class TimedShaders {
 public:
  /// Without `rewrite`, it adds the clock to compute shaders. With it, it copies graphics shaders too.
  TimedShaders(DeviceState& device, VkDescriptorSetLayout record_layout, Rewrite rewrite = {});

  /// The device may be gone by now, so what `destroy` did not free is left to the driver.
  ~TimedShaders() { is_left_to_driver_ = true; }

  void add(VkShaderModule handle, const VkShaderModuleCreateInfo& info);
  void add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info);
  void add(VkPipeline handle, const VkComputePipelineCreateInfo& info);
  void add(VkPipeline handle, const VkGraphicsPipelineCreateInfo& info);
  void add(VkShaderEXT handle, const VkShaderCreateInfoEXT& info);
  void remove(VkObjectType type, uint64_t handle);
  void destroy();

  /// Null if the layer does not know the program's.
  const TimedShader* find(VkPipeline handle) const { return pipelines_.find(handle); }
  const TimedShader* find(VkShaderEXT handle) const { return shaders_.find(handle); }

 private:
  static constexpr VkPipelineCreateFlags kFlagsOnlyAboutCreation =
      VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
      VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
      VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;

  struct Code {
    std::vector<uint32_t> words;
    Charge charge;
  };
  /// The lists that a layout with room for a record is made from.
  struct LayoutLists {
    std::vector<VkDescriptorSetLayout> sets;
    std::vector<VkPushConstantRange> ranges;
  };
  using SharedLayout = Measured<std::shared_ptr<const TimedLayout>>;
  struct SharedLayouts {
    SharedLayout compute;
    SharedLayout graphics;
  };

  bool has_room_for_set(const PipelineLayout& layout) const;
  SharedLayout make_layout(const std::shared_ptr<const PipelineLayout>& original, VkShaderStageFlags push_stages,
                           LayoutLists& lists) const;
  Unavailable use_layout(VkPipelineLayout handle, VkPipelineBindPoint point, TimedShader& timed) const;
  Unavailable use_copies(std::vector<VkPipeline>& libraries, TimedShader& timed) const;
  /// These two add the stage to the copy, and return its code. The second also copies the stage's chain.
  Measured<std::vector<uint32_t>> rewrite(uint32_t stage, const StageCode& code, TimedShader& timed) const;
  Measured<std::vector<uint32_t>> rewrite(VkPipelineShaderStageCreateInfo& stage, bool may_test_early,
                                          ChainCopies& copies, TimedShader& timed) const;
  Unavailable make(const VkGraphicsPipelineCreateInfo& info, TimedShader& timed) const;
  Unavailable make(const VkComputePipelineCreateInfo& info, TimedShader& timed) const;
  Unavailable make(const VkShaderCreateInfoEXT& info, TimedShader& timed) const;
  void destroy(const TimedShader* timed) const;

  DeviceState& device_;
  const Driver& driver_;
  VkDescriptorSetLayout record_layout_;
  bool copies_graphics_;
  Rewrite rewrite_;
  bool is_left_to_driver_ = false;
  ObjectMap<VkShaderModule, Code> modules_;
  ObjectMap<VkPipelineLayout, SharedLayouts> layouts_;
  ObjectMap<VkPipeline, TimedShader> pipelines_;
  ObjectMap<VkShaderEXT, TimedShader> shaders_;
};

}  // namespace wr::layer
