#pragma once

// What a device must enable for some shaders to be valid on it.

#include <vulkan/vulkan_core.h>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace wr::replay {

struct RequirementWay;

/// What modules declare.
struct ShaderNeeds {
  std::set<uint32_t> capabilities;
  std::set<std::string> extensions;

  /// Returns whether the module needs anything more.
  bool add(std::string_view spirv);
};

/// The extensions and features that a device is to be created with. It starts with every core feature that does not
/// change how shaders run.
class FeatureSet {
 public:
  FeatureSet(VkPhysicalDevice physical, uint32_t api_minor);

  /// Each returns whether the device has it.
  bool enable(const std::string& extension);
  /// `place` counts the `flags` VkBool32 members of the structure.
  bool enable(VkStructureType type, size_t flags, size_t place);
  /// Enables what it can, and returns the first thing that the device lacks, or nothing.
  std::string enable(const ShaderNeeds& needs);
  bool offers(const std::string& extension) const { return offered_.contains(extension); }

  /// Valid until the next change.
  VkDeviceCreateInfo create_info();

 private:
  struct Structure {
    std::vector<VkBool32> supported;
    std::vector<VkBool32> enabled;
    std::vector<uint64_t> node;
  };

  Structure& structure(VkStructureType type, size_t flags);
  void enable_all(VkStructureType type, size_t flags, uint64_t except);
  bool enable(const RequirementWay& way);

  VkPhysicalDevice physical_;
  uint32_t api_minor_;
  std::set<std::string> offered_;
  std::set<std::string> extensions_;
  std::map<VkStructureType, Structure> structures_;
  std::vector<const char*> names_;
};

/// Two arguments: how many VkBool32 members a feature structure has room for, and the place of this one among them.
#define WR_FEATURE(Structure, member)                                  \
  (sizeof(Structure) - sizeof(VkBaseOutStructure)) / sizeof(VkBool32), \
      (offsetof(Structure, member) - sizeof(VkBaseOutStructure)) / sizeof(VkBool32)

}  // namespace wr::replay
