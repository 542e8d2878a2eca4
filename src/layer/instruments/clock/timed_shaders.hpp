#pragma once

// Makes, beside each of the program's compute pipelines and shader objects, a copy that times itself. The program keeps
// its own, so its pipeline caches, its errors and the driver's statistics are as without the layer. Any thread may use
// it. It owns the copies and their layouts.

#include "layer/record/device_state.hpp"

namespace wr::layer {

/// The program's layout, with room for a record: a set after its own, or else an address after its push constants.
struct TimedLayout {
  std::shared_ptr<const PipelineLayout> original;
  VkPipelineLayout handle = VK_NULL_HANDLE;
  bool by_address = false;
  uint32_t place = 0;  ///< The set's index, or the address's offset.
};

struct TimedShader {
  Unavailable missing = Unavailable::none;
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkShaderEXT shader = VK_NULL_HANDLE;
  TimedLayout layout;
  std::shared_ptr<const TimedLayout> owner;  ///< Of the layout's handle.
};

class TimedShaders {
 public:
  TimedShaders(DeviceState& device, VkDescriptorSetLayout record_layout)
      : device_(device), driver_(device.driver), record_layout_(record_layout) {}

  /// The device may be gone by now, so what `destroy` did not free is left to the driver.
  ~TimedShaders() { is_left_to_driver_ = true; }

  void add(VkShaderModule handle, const VkShaderModuleCreateInfo& info);
  void add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info);
  void add(VkPipeline handle, const VkComputePipelineCreateInfo& info);
  void add(VkShaderEXT handle, const VkShaderCreateInfoEXT& info);
  void remove(VkObjectType type, uint64_t handle);
  void destroy();

  /// Null if the layer does not know the program's.
  const TimedShader* find(VkPipeline handle) const { return pipelines_.find(handle); }
  const TimedShader* find(VkShaderEXT handle) const { return shaders_.find(handle); }

 private:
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

  bool has_room_for_set(const PipelineLayout& layout) const;
  SharedLayout make_layout(const std::shared_ptr<const PipelineLayout>& original, LayoutLists& lists) const;
  Unavailable make(const VkComputePipelineCreateInfo& info, TimedShader& timed) const;
  Unavailable make(const VkShaderCreateInfoEXT& info, TimedShader& timed) const;
  void destroy(const TimedShader* timed) const;

  DeviceState& device_;
  const Driver& driver_;
  VkDescriptorSetLayout record_layout_;
  bool is_left_to_driver_ = false;
  ObjectMap<VkShaderModule, Code> modules_;
  ObjectMap<VkPipelineLayout, SharedLayout> layouts_;
  ObjectMap<VkPipeline, TimedShader> pipelines_;
  ObjectMap<VkShaderEXT, TimedShader> shaders_;
};

}  // namespace wr::layer
