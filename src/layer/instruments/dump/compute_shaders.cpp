#include "layer/instruments/dump/compute_shaders.hpp"

#include "layer/base/chain.hpp"
#include "layer/base/handle_map.hpp"

namespace wr::layer {

void ComputeShaders::add(VkShaderModule handle, const VkShaderModuleCreateInfo& info) {
  Charge charge = Charge::lasting(budget_);
  if (!charge.try_add(Need::objects, info.codeSize)) return;
  const size_t words = info.codeSize / sizeof(uint32_t);
  auto module = std::make_shared<const Module>(Module{{info.pCode, info.pCode + words}, std::move(charge)});
  const std::lock_guard lock(mutex_);
  modules_[handle_bits(handle)] = std::move(module);
}

void ComputeShaders::add(VkPipeline handle, const VkComputePipelineCreateInfo& info) {
  std::shared_ptr<const Module> module;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = modules_.find(handle_bits(info.stage.module)); found != modules_.end())
      module = found->second;
  }
  const auto* chained =
      find_in_chain<VkShaderModuleCreateInfo>(info.stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  ComputeShader shader{.pipeline_flags = flags_of(info), .stage_flags = info.stage.flags};
  if (has_binaries(info.pNext)) {
    // Its use of resources stays unknown.
  } else if (module) {
    shader.use = spirv::find_resource_use(module->words, info.stage.pName);
  } else if (chained != nullptr) {
    shader.use = spirv::find_resource_use({chained->pCode, chained->codeSize / sizeof(uint32_t)}, info.stage.pName);
  }
  for (const void* chain : {info.pNext, info.stage.pNext}) {
    if (const auto* own = find_in_chain<VkPipelineRobustnessCreateInfoEXT>(
            chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT))
      shader.robustness = {own->storageBuffers, own->images};
  }
  keep(VK_OBJECT_TYPE_PIPELINE, handle_bits(handle), std::move(shader));
}

void ComputeShaders::add(VkShaderEXT handle, const VkShaderCreateInfoEXT& info) {
  if (info.stage != VK_SHADER_STAGE_COMPUTE_BIT || info.codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT) return;
  // The two bits for subgroups are those of a pipeline's stage, one place higher.
  constexpr uint32_t kSubgroupFlags = VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT |
                                      VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const std::span words(static_cast<const uint32_t*>(info.pCode), info.codeSize / sizeof(uint32_t));
  keep(VK_OBJECT_TYPE_SHADER_EXT, handle_bits(handle),
       {.use = spirv::find_resource_use(words, info.pName), .stage_flags = (info.flags >> 1) & kSubgroupFlags});
}

void ComputeShaders::keep(VkObjectType type, uint64_t handle, ComputeShader shader) {
  constexpr size_t kBytesPerBinding = 160;
  shader.charge = Charge::lasting(budget_);
  if (!shader.charge.try_add(Need::objects, kBytesPerBinding * (2 + (shader.use ? shader.use->bindings.size() : 0))))
    return;
  auto kept = std::make_shared<const ComputeShader>(std::move(shader));
  const std::lock_guard lock(mutex_);
  shaders_[{type, handle}] = std::move(kept);
}

void ComputeShaders::remove(VkObjectType type, uint64_t handle) {
  const std::lock_guard lock(mutex_);
  if (type == VK_OBJECT_TYPE_SHADER_MODULE) modules_.erase(handle);
  shaders_.erase({type, handle});
}

std::shared_ptr<const ComputeShader> ComputeShaders::find(VkObjectType type, uint64_t handle) const {
  const std::lock_guard lock(mutex_);
  const auto found = shaders_.find({type, handle});
  return found != shaders_.end() ? found->second : std::make_shared<const ComputeShader>();
}

}  // namespace wr::layer
