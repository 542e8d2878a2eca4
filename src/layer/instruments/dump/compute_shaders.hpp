#pragma once

// What each compute pipeline and shader object can reach, found as it is created, since its module may not outlive that
// and its name may come later. Any thread may use it, and it owns its records.

#include <map>
#include <memory>
#include <mutex>

#include "layer/base/budget.hpp"
#include "layer/base/vulkan_compat.hpp"
#include "spirv/resource_use.hpp"

namespace wr::layer {

struct ComputeShader {
  std::optional<spirv::ResourceUse> use;  ///< Nothing if its SPIR-V is unknown or unreadable.
  uint64_t pipeline_flags = 0;
  uint32_t stage_flags = 0;
  std::array<uint32_t, 2> robustness{};
  Charge charge;
};

class ComputeShaders {
 public:
  explicit ComputeShaders(Budget& budget) : budget_(budget) {}

  void add(VkShaderModule handle, const VkShaderModuleCreateInfo& info);
  void add(VkPipeline handle, const VkComputePipelineCreateInfo& info);
  void add(VkShaderEXT handle, const VkShaderCreateInfoEXT& info);
  void remove(VkObjectType type, uint64_t handle);
  /// Never null.
  std::shared_ptr<const ComputeShader> find(VkObjectType type, uint64_t handle) const;

 private:
  struct Module {
    std::vector<uint32_t> words;
    Charge charge;
  };

  void keep(VkObjectType type, uint64_t handle, ComputeShader shader);

  Budget& budget_;
  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<const Module>> modules_;
  std::map<std::pair<VkObjectType, uint64_t>, std::shared_ptr<const ComputeShader>> shaders_;
};

}  // namespace wr::layer
