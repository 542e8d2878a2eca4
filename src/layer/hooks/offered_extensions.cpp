#include "layer/hooks/offered_extensions.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "layer/base/chain.hpp"

namespace wr::layer {

VkResult list_device_extensions(const InstanceLink& instance, VkPhysicalDevice physical, const char* layer,
                                uint32_t* count, VkExtensionProperties* listed) noexcept try {
  if (layer != nullptr && *layer != 0) return instance.extensions(physical, layer, count, listed);
  uint32_t size = 0;
  if (const VkResult result = instance.extensions(physical, layer, &size, nullptr); result < VK_SUCCESS) return result;
  std::vector<VkExtensionProperties> all(size);
  if (const VkResult result = instance.extensions(physical, layer, &size, all.data()); result < VK_SUCCESS)
    return result;
  all.resize(size);

  constexpr VkExtensionProperties kOffered{"VK_EXT_frame_boundary", 1};
  const auto is_offered = [&](const auto& one) {
    return std::string_view(one.extensionName) == kOffered.extensionName;
  };
  if (std::ranges::none_of(all, is_offered)) all.push_back(kOffered);
  *count = static_cast<uint32_t>(listed == nullptr ? all.size() : std::min<size_t>(*count, all.size()));
  if (listed != nullptr) std::copy_n(all.begin(), *count, listed);
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void get_device_features(const InstanceLink& instance, VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
  instance.features2(physical, features);
  if (const auto* asked = find_in_chain<VkPhysicalDeviceFrameBoundaryFeaturesEXT>(
          features->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT)) {
    const_cast<VkPhysicalDeviceFrameBoundaryFeaturesEXT*>(asked)->frameBoundary = VK_TRUE;
  }
}

}  // namespace wr::layer
