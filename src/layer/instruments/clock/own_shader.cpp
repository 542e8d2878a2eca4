#include "layer/instruments/clock/own_shader.hpp"

namespace wr::layer {

VkDescriptorSetLayout make_buffer_set_layout(const Driver& driver, VkShaderStageFlags stages) {
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stages};
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                             &binding};
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  return driver.CreateDescriptorSetLayout(driver.device, &info, nullptr, &layout) == VK_SUCCESS ? layout
                                                                                                : VK_NULL_HANDLE;
}

DeviceBuffer::DeviceBuffer(const Driver& driver, VkDeviceSize bytes) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = bytes,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (driver.buffer_addresses) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  DeviceBuffer made;
  if (driver.CreateBuffer(driver.device, &info, nullptr, &made.handle) != VK_SUCCESS) return;
  VkMemoryRequirements needs{};
  driver.GetBufferMemoryRequirements(driver.device, made.handle, &needs);
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo wanted{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, driver.buffer_addresses ? &flags : nullptr, needs.size,
      driver.memory_type(needs.memoryTypeBits, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT).value_or(0)};
  if (driver.AllocateMemory(driver.device, &wanted, nullptr, &made.memory) != VK_SUCCESS) made.memory = VK_NULL_HANDLE;
  if (made.memory == VK_NULL_HANDLE ||
      driver.BindBufferMemory(driver.device, made.handle, made.memory, 0) != VK_SUCCESS) {
    made.destroy(driver);
    return;
  }
  const auto address_of =
      driver.GetBufferDeviceAddress != nullptr ? driver.GetBufferDeviceAddress : driver.GetBufferDeviceAddressKHR;
  const VkBufferDeviceAddressInfo named{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, made.handle};
  if (driver.buffer_addresses) made.address = address_of(driver.device, &named);
  *this = made;
}

void DeviceBuffer::destroy(const Driver& driver) const {
  driver.DestroyBuffer(driver.device, handle, nullptr);
  driver.FreeMemory(driver.device, memory, nullptr);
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

VkShaderModule make_module(const Driver& driver, std::span<const uint32_t> code) {
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                      code.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  return driver.CreateShaderModule(driver.device, &info, nullptr, &module) == VK_SUCCESS ? module : VK_NULL_HANDLE;
}

VkPipeline make_pipeline(const Driver& driver, VkComputePipelineCreateInfo info, std::span<const uint32_t> code) {
  info.stage.module = make_module(driver, code);
  if (info.stage.module == VK_NULL_HANDLE) return VK_NULL_HANDLE;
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
