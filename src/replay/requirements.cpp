#include "replay/requirements.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "shader/module.hpp"
#include "shader/spirv.hpp"

namespace wr::replay {

/// One way to have a capability or an extension: a version or an extension of Vulkan, and perhaps a feature.
struct RequirementWay {
  uint32_t minor = 0;
  const char* extension = "";
  const char* feature = nullptr;
  uint32_t type = 0;
  uint32_t flags = 0;
  uint32_t place = 0;
  uint64_t robust = 0;
};

namespace {

struct CapabilityRow {
  uint32_t capability;
  const char* name;
  RequirementWay way;
};
struct ExtensionRow {
  std::string_view name;
  RequirementWay way;
};
struct DependencyRow {
  std::string_view extension;
  const char* needs;
};

#include "replay/requirements.inc"

constexpr size_t kHeadWords = sizeof(VkBaseOutStructure) / sizeof(uint64_t);

constexpr uint64_t bit_of(size_t /*flags*/, size_t place) { return uint64_t{1} << place; }

bool is_core(uint32_t type) {
  constexpr uint32_t kFirstOfExtensions = 1'000'000'000;
  return type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 || type < kFirstOfExtensions;
}

}  // namespace

bool ShaderNeeds::add(std::string_view spirv) {
  const size_t before = capabilities.size() + extensions.size();
  spirv::walk(shader::words_of(spirv), [this](const spirv::Instruction& in) {
    if (in.op == spv::OpCapability) capabilities.insert(in.word(1));
    if (in.op == spv::OpExtension) extensions.emplace(in.string_at(1));
  });
  return capabilities.size() + extensions.size() > before;
}

FeatureSet::FeatureSet(VkPhysicalDevice physical, uint32_t api_minor) : physical_(physical), api_minor_(api_minor) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
  for (const VkExtensionProperties& extension : offered) offered_.emplace(extension.extensionName);

  using V11 = VkPhysicalDeviceVulkan11Features;
  using V12 = VkPhysicalDeviceVulkan12Features;
  using V13 = VkPhysicalDeviceVulkan13Features;
  const auto flags_of = [](size_t flags, size_t /*place*/) { return flags; };
  enable_all(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, flags_of(WR_FEATURE(VkPhysicalDeviceFeatures2, features)),
             bit_of(WR_FEATURE(VkPhysicalDeviceFeatures2, features.robustBufferAccess)));
  enable_all(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, flags_of(WR_FEATURE(V11, multiview)),
             bit_of(WR_FEATURE(V11, protectedMemory)));
  enable_all(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, flags_of(WR_FEATURE(V12, shaderInt8)),
             bit_of(WR_FEATURE(V12, bufferDeviceAddressCaptureReplay)) |
                 bit_of(WR_FEATURE(V12, bufferDeviceAddressMultiDevice)));
  if (api_minor >= 3) {
    enable_all(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, flags_of(WR_FEATURE(V13, maintenance4)),
               bit_of(WR_FEATURE(V13, robustImageAccess)));
  }
  enable("VK_KHR_portability_subset");
}

FeatureSet::Structure& FeatureSet::structure(VkStructureType type, size_t flags) {
  Structure& known = structures_[type];
  if (!known.node.empty()) return known;
  known.node.resize(kHeadWords + (flags + 1) / 2);
  auto* head = reinterpret_cast<VkPhysicalDeviceFeatures2*>(known.node.data());
  head->sType = type;
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, head};
  vkGetPhysicalDeviceFeatures2(physical_, type == all.sType ? head : &all);
  known.supported.resize((known.node.size() - kHeadWords) * 2);
  known.enabled.resize(known.supported.size());
  std::memcpy(known.supported.data(), &known.node[kHeadWords], known.supported.size() * sizeof(VkBool32));
  return known;
}

void FeatureSet::enable_all(VkStructureType type, size_t flags, uint64_t except) {
  Structure& known = structure(type, flags);
  for (size_t place = 0; place < flags; ++place) {
    if (place >= 64 || (except >> place) % 2 == 0) known.enabled[place] = known.supported[place];
  }
}

bool FeatureSet::enable(const std::string& extension) {
  if (!offers(extension)) return false;
  if (!extensions_.insert(extension).second) return true;
  for (const DependencyRow& row : kDependencyRows) {
    if (row.extension == extension) enable(std::string(row.needs));
  }
  return true;
}

bool FeatureSet::enable(VkStructureType type, size_t flags, size_t place) {
  Structure& known = structure(type, flags);
  return (known.enabled[place] = known.supported[place]) != VK_FALSE;
}

bool FeatureSet::enable(const RequirementWay& way) {
  const std::string extension = way.extension;
  if (extension.empty() ? api_minor_ < way.minor : !offers(extension)) return false;
  const auto type = static_cast<VkStructureType>(way.type);
  if (way.feature != nullptr && !enable(type, way.flags, way.place)) return false;
  // Its neighbours allow more of the same instructions, which no capability tells apart.
  if (way.feature != nullptr && !is_core(way.type) && !extension.empty()) enable_all(type, way.flags, way.robust);
  return extension.empty() || enable(extension);
}

std::string FeatureSet::enable(const ShaderNeeds& needs) {
  std::string lacking;
  const auto lack = [&lacking](const RequirementWay* way, std::string_view asked) {
    if (way == nullptr || !lacking.empty()) return;
    const std::string needed = way->feature != nullptr   ? way->feature
                               : *way->extension != '\0' ? way->extension
                                                         : fmt::format("Vulkan 1.{}", way->minor);
    lacking = fmt::format("{}, which the shader needs for {}", needed, asked);
  };
  for (const uint32_t capability : needs.capabilities) {
    const CapabilityRow* first = nullptr;
    bool has_it = false;
    for (const CapabilityRow& row : kCapabilityRows) {
      if (row.capability != capability) continue;
      // A structure may not be given beside the core one that it became a part of.
      const bool is_replaced = first != nullptr && is_core(first->way.type) && first->way.feature != nullptr &&
                               api_minor_ >= first->way.minor && !is_core(row.way.type);
      if (first == nullptr) first = &row;
      if (!is_replaced && (!has_it || first->way.minor == 0)) has_it |= enable(row.way);
    }
    if (!has_it && first != nullptr) lack(&first->way, first->name);
  }
  for (const std::string& extension : needs.extensions) {
    const RequirementWay* missing = nullptr;
    for (const ExtensionRow& row : kExtensionRows) {
      if (row.name != extension) continue;
      missing = enable(row.way) ? nullptr : &row.way;
      if (missing == nullptr) break;
    }
    lack(missing, extension);
  }
  return lacking;
}

VkDeviceCreateInfo FeatureSet::create_info() {
  void* chain = nullptr;
  for (auto& [type, known] : structures_) {
    if (std::ranges::count(known.enabled, VK_TRUE) == 0) continue;
    std::memcpy(&known.node[kHeadWords], known.enabled.data(), known.enabled.size() * sizeof(VkBool32));
    std::memcpy(&known.node[1], &chain, sizeof chain);
    chain = known.node.data();
  }
  names_.clear();
  for (const std::string& extension : extensions_) names_.push_back(extension.c_str());
  return {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
          .pNext = chain,
          .enabledExtensionCount = static_cast<uint32_t>(names_.size()),
          .ppEnabledExtensionNames = names_.data()};
}

}  // namespace wr::replay
