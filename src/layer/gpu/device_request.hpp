#pragma once

// The program's request for a device, with the extensions and features that the layer wants beside the program's own.
// It lives on the thread that creates the device, and owns the copies that `info` points to.

#include "layer/base/chain.hpp"
#include "layer/base/driver.hpp"
#include "layer/base/instance.hpp"
#include "trace/definitions.hpp"

namespace wr::layer {

class DeviceRequest {
 public:
  DeviceRequest(const InstanceLink& instance, VkPhysicalDevice physical, const VkDeviceCreateInfo& given,
                const trace::Settings& settings, bool with_additions);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  bool changed() const { return changed_; }

  bool offers(std::string_view extension) const;
  bool enables(std::string_view extension) const;
  // These return `none`, or why the device will not have it. `commands` stay hidden from a program that did not ask.
  Unavailable enable(const char* extension, std::initializer_list<std::string_view> commands = {});
  Unavailable enable(VkBool32 VkPhysicalDeviceFeatures::*feature);
  template <class Features>
  Unavailable enable(const char* extension, VkStructureType type, VkBool32 Features::*feature,
                     std::initializer_list<std::string_view> commands = {}) {
    if (!may_add_ || !offers(extension) || instance_.features2 == nullptr) return Unavailable::unsupported;
    Features supported{type};
    VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &supported};
    instance_.features2(physical_, &all);
    if (supported.*feature == VK_FALSE) return Unavailable::unsupported;

    const auto* given = find_in_chain<Features>(info.pNext, type);
    if (given == nullptr || given->*feature == VK_FALSE) {
      Features* changed =
          given == nullptr ? chains_.prepend<Features>(info.pNext, type) : chains_.own<Features>(info.pNext, type);
      if (changed == nullptr) return Unavailable::untracked;
      changed->*feature = VK_TRUE;
      changed_ = true;
    }
    return enable(extension, commands);
  }

  VkDeviceCreateInfo info;
  Driver driver;
  trace::Device record;
  std::vector<std::string_view> hidden_commands;

 private:
  bool can_calibrate() const;
  void describe();
  void add_for_every_capture(const trace::Settings& settings);

  const InstanceLink& instance_;
  VkPhysicalDevice physical_;
  bool may_add_;
  bool changed_ = false;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  ChainCopies chains_;
  VkPhysicalDeviceFeatures features_{};
};

}  // namespace wr::layer
