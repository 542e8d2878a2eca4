#include "layer/instruments/clock/own_shader.hpp"

namespace wr::layer {

VkDescriptorSetLayout make_buffer_set_layout(const Driver& driver) {
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                             &binding};
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  return driver.CreateDescriptorSetLayout(driver.device, &info, nullptr, &layout) == VK_SUCCESS ? layout
                                                                                                : VK_NULL_HANDLE;
}

BufferSets::BufferSets(const Driver& driver, VkDescriptorSetLayout layout,
                       std::span<const VkDescriptorBufferInfo> ranges)
    : sets(ranges.size()) {
  const auto count = static_cast<uint32_t>(ranges.size());
  const std::vector<VkDescriptorSetLayout> layouts(count, layout);
  std::vector<VkWriteDescriptorSet> writes(count);
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
  const VkDescriptorPoolCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, count, 1, &size};
  VkDescriptorPool made = VK_NULL_HANDLE;
  if (driver.CreateDescriptorPool(driver.device, &info, nullptr, &made) != VK_SUCCESS) return;
  const VkDescriptorSetAllocateInfo wanted{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, made, count,
                                           layouts.data()};
  if (driver.AllocateDescriptorSets(driver.device, &wanted, sets.data()) != VK_SUCCESS) {
    driver.DestroyDescriptorPool(driver.device, made, nullptr);
    return;
  }
  for (uint32_t i = 0; i < count; ++i)
    writes[i] = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, sets[i], 0, 0, 1, size.type, nullptr, &ranges[i]};
  driver.UpdateDescriptorSets(driver.device, count, writes.data(), 0, nullptr);
  pool = made;
}

VkPipeline make_pipeline(const Driver& driver, VkComputePipelineCreateInfo info, std::span<const uint32_t> code) {
  const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                        code.data()};
  if (driver.CreateShaderModule(driver.device, &module, nullptr, &info.stage.module) != VK_SUCCESS)
    return VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
  const VkResult result = driver.CreateComputePipelines(driver.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  driver.DestroyShaderModule(driver.device, info.stage.module, nullptr);
  return result == VK_SUCCESS ? pipeline : VK_NULL_HANDLE;
}

OwnShader::OwnShader(const Driver& driver, VkDescriptorSetLayout set_layout, std::span<const uint32_t> code) {
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
  const VkPipelineLayoutCreateInfo info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &constants};
  VkPipelineLayout made = VK_NULL_HANDLE;
  if (driver.CreatePipelineLayout(driver.device, &info, nullptr, &made) != VK_SUCCESS) return;
  layout = made;
  const VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                              .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                              .pName = "main"};
  pipeline = make_pipeline(
      driver, {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout}, code);
}

void OwnShader::destroy(const Driver& driver) const {
  driver.DestroyPipeline(driver.device, pipeline, nullptr);
  driver.DestroyPipelineLayout(driver.device, layout, nullptr);
}

}  // namespace wr::layer
