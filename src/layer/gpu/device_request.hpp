#pragma once

#include "layer/base/chain.hpp"
#include "layer/base/instance.hpp"

namespace wr::layer {

/// The program's device, with the extensions and features that the layer wants beside the program's own.
class DeviceRequest {
 public:
  DeviceRequest(const InstanceLink& instance, VkPhysicalDevice physical, const VkDeviceCreateInfo& given,
                bool with_additions);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  bool changed() const { return changed_; }

  VkDeviceCreateInfo info;
  Driver driver;
  trace::Device record;
  std::vector<std::string_view> hidden_commands;

 private:
  bool offers(std::string_view extension) const;
  bool enables(std::string_view extension) const;
  bool enable(const char* extension, std::initializer_list<std::string_view> commands);
  template <class Features>
  bool enable_feature(const char* extension, Features& own, VkBool32 Features::*feature,
                      std::initializer_list<std::string_view> commands);
  bool enable_statistics();
  bool can_calibrate() const;
  void describe();
  void add_wishes(const trace::Settings& settings);

  const InstanceLink& instance_;
  VkPhysicalDevice physical_;
  bool changed_ = false;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  ChainCopies chains_;
  VkPhysicalDeviceFeatures features_{};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
  VkPhysicalDeviceFaultFeaturesEXT faults_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT};
};

}  // namespace wr::layer
