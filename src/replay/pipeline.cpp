#include "replay/pipeline.hpp"

#include <fmt/core.h>

#include "trace/driver_statistics.hpp"

namespace wr::replay {
namespace {

template <class Command>
Command command_of(const Device& device, const char* name) {
  return reinterpret_cast<Command>(vkGetDeviceProcAddr(device.handle, name));
}

void check_subgroups(const Device& device, const trace::Extract& extract, const Launch& launch, uint64_t invocations) {
  const VkPhysicalDeviceVulkan13Properties& sizes = device.subgroups;
  const uint32_t required = launch.stage.required_subgroup_size;
  if (required != 0 && (required < sizes.minSubgroupSize || required > sizes.maxSubgroupSize)) {
    throw Error(fmt::format("the kernel requires subgroups of {}, and {} has {}: --any-subgroup-size tries it anyway",
                            required, device.record.name, device.record.subgroup_size));
  }
  if (required != 0 && invocations > uint64_t{required} * sizes.maxComputeWorkgroupSubgroups)
    throw Error(fmt::format("a workgroup may have {} subgroups at most", sizes.maxComputeWorkgroupSubgroups));
  const bool varies = (extract.stage_flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT) != 0;
  const uint32_t size = required != 0 ? required : varies ? sizes.maxSubgroupSize : device.record.subgroup_size;
  if ((extract.stage_flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0 && size != 0 &&
      launch.local_size[0] % size != 0) {
    throw Error(fmt::format("the pipeline requires full subgroups, and its local width of {} is no multiple of {}",
                            launch.local_size[0], size));
  }
}

}  // namespace

void check_limits(Device& device, const trace::Extract& extract, const Launch& launch) {
  if (const std::string lacking = device.lacks(launch.spirv); !lacking.empty())
    throw Error(fmt::format("{} lacks {}", device.record.name, lacking));
  const VkPhysicalDeviceLimits& limits = device.limits;
  const auto at_most = [&device](uint64_t value, uint64_t most, const std::string& what) {
    if (value > most) throw Error(fmt::format("it has {} {}, and {} allows {}", value, what, device.record.name, most));
  };
  uint64_t invocations = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    at_most(launch.local_size[axis], limits.maxComputeWorkGroupSize[axis],
            fmt::format("invocations along {} in a workgroup", name));
    at_most(uint64_t{extract.base[axis]} + launch.groups[axis], limits.maxComputeWorkGroupCount[axis],
            fmt::format("groups along {}", name));
    invocations *= launch.local_size[axis];
  }
  at_most(invocations, limits.maxComputeWorkGroupInvocations, "invocations in a workgroup");
  at_most(launch.shared_bytes, limits.maxComputeSharedMemorySize, "bytes of shared memory");
  at_most(launch.push_constants.size(), limits.maxPushConstantsSize, "bytes of push constants");
  check_subgroups(device, extract, launch, invocations);
}

Pipeline::Pipeline(const Device& device, const trace::Extract& extract, const Launch& launch, std::string_view spirv,
                   std::span<const VkDescriptorSetLayout> sets)
    : device_(device) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, static_cast<uint32_t>(launch.push_constants.size())};
  layout = device.make(vkCreatePipelineLayout,
                       {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, static_cast<uint32_t>(sets.size()),
                        sets.data(), pushed.size > 0 ? 1U : 0U, &pushed},
                       "a pipeline layout");
  const std::vector<uint32_t> words = shader::words_of(spirv);
  VkShaderModule module =
      device.make(vkCreateShaderModule,
                  {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, spirv.size(), words.data()}, "the shader");

  std::string values;
  std::vector<VkSpecializationMapEntry> entries;
  for (const trace::SpecializationValue& value : launch.stage.specialization) {
    entries.push_back({value.id, static_cast<uint32_t>(values.size()), value.bytes.size()});
    values += value.bytes;
  }
  const VkSpecializationInfo constants{static_cast<uint32_t>(entries.size()), entries.data(), values.size(),
                                       values.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      launch.stage.required_subgroup_size};
  const bool can_require = (device.subgroups.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  const auto buffers = static_cast<VkPipelineRobustnessBufferBehaviorEXT>(extract.robustness[0]);
  const VkPipelineRobustnessCreateInfoEXT robustness{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      .storageBuffers = buffers,
      .uniformBuffers = buffers,
      .images = static_cast<VkPipelineRobustnessImageBehaviorEXT>(extract.robustness[1])};
  // The other flags are about how the program made and bound the pipeline, and not about its code.
  constexpr uint64_t kKeptFlags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT | VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .pNext = device.has_pipeline_robustness ? &robustness : nullptr,
      .flags = static_cast<VkFlags>(extract.pipeline_flags & kKeptFlags) |
               (extract.base != shader::Extent{} ? VK_PIPELINE_CREATE_DISPATCH_BASE_BIT : 0) |
               (device.has_statistics ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR : 0),
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                subgroup.requiredSubgroupSize != 0 && can_require ? &subgroup : nullptr,
                device.api_minor >= 3 ? extract.stage_flags : 0, VK_SHADER_STAGE_COMPUTE_BIT, module,
                launch.stage.entry_point.c_str(), entries.empty() ? nullptr : &constants},
      .layout = layout};
  const VkResult result = vkCreateComputePipelines(device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &handle);
  vkDestroyShaderModule(device.handle, module, nullptr);
  if (result != VK_SUCCESS) vkDestroyPipelineLayout(device.handle, layout, nullptr);
  check(result, "to compile the shader");
}

Pipeline::~Pipeline() {
  vkDestroyPipeline(device_.handle, handle, nullptr);
  vkDestroyPipelineLayout(device_.handle, layout, nullptr);
}

trace::Pipeline Pipeline::statistics() const {
  if (!device_.has_statistics) return {};
  trace::Pipeline pipeline;
  trace::read_driver_statistics(
      device_.handle, handle,
      command_of<PFN_vkGetPipelineExecutablePropertiesKHR>(device_, "vkGetPipelineExecutablePropertiesKHR"),
      command_of<PFN_vkGetPipelineExecutableStatisticsKHR>(device_, "vkGetPipelineExecutableStatisticsKHR"), pipeline);
  return pipeline;
}

}  // namespace wr::replay
