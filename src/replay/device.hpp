#pragma once

// A Vulkan device with one queue, for one kernel. It lives in a child process that ends with it, so the objects that
// last as long as it does are never destroyed.

#include <functional>
#include <optional>
#include <string>

#include "replay/requirements.hpp"
#include "trace/definitions.hpp"
#include "trace/error.hpp"
#include "trace/extract.hpp"

namespace wr::replay {

/// After it the device can't be used.
struct DeviceLost : Error {
  using Error::Error;
};

/// Throws Error unless the call succeeded.
void check(VkResult result, const char* call);

struct DeviceBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  char* mapped = nullptr;
  uint64_t address = 0;
};

class Device {
 public:
  /// `choice` is a device's number or a part of its name. Without one it is the device called `captured`, or else the
  /// first of the most capable kind. It enables what it can of `needs`, and the bounds checks of the extract's program.
  Device(const std::string& choice, const std::string& captured, const trace::Extract& extract,
         const ShaderNeeds& needs);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// What it lacks for a module, or nothing.
  std::string lacks(std::string_view spirv);
  DeviceBuffer make_buffer(uint64_t size, VkBufferUsageFlags usage, bool mapped) const;
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, bool mapped, bool has_address) const;
  /// Records commands, submits them and waits for them. All that they write is then visible to the host.
  void run(const std::function<void(VkCommandBuffer)>& record) const;
  static void barrier(VkCommandBuffer commands);

  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              const std::type_identity_t<Info>& info, const char* what) const {
    Handle made = VK_NULL_HANDLE;
    check(create(handle, &info, nullptr, &made), what);
    return made;
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceVulkan13Properties subgroups{};  ///< Zero before Vulkan 1.3.
  trace::Device record;  ///< `uses_clock` says whether its shader clock can be read and is proven.
  uint32_t api_minor = 0;
  uint32_t timestamp_bits = 0;
  bool has_statistics = false;
  bool has_partial_binding = false;
  bool has_null_descriptors = false;
  bool has_addresses = false;
  bool has_pipeline_robustness = false;
  bool checks_buffer_bounds = false;
  std::vector<std::string> warnings;

 private:
  void choose(const std::string& choice, const std::string& captured);
  void describe();
  void enable_robustness(const trace::Extract& extract);
  void enable_tools(const trace::Extract& extract);
  void create();

  std::optional<FeatureSet> features_;
  VkDriverId driver_{};
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
};

}  // namespace wr::replay
