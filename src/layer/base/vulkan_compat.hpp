#pragma once

// What the layer needs from Vulkan headers later than Debian 12's 1.3.239. Under current headers this adds nothing.

#include <vulkan/vulkan_core.h>

#define WR_STRUCTURE_TYPE(name, value) \
  inline constexpr auto VK_STRUCTURE_TYPE_##name = static_cast<VkStructureType>(value)

#ifndef VK_EXT_attachment_feedback_loop_dynamic_state
inline constexpr auto VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT = static_cast<VkDynamicState>(1000524000);
#endif

#ifndef VK_EXT_image_sliced_view_of_3d
WR_STRUCTURE_TYPE(IMAGE_VIEW_SLICED_CREATE_INFO_EXT, 1000418001);
#endif

#ifndef VK_EXT_shader_object
WR_STRUCTURE_TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, 1000482000);
WR_STRUCTURE_TYPE(SHADER_CREATE_INFO_EXT, 1000482002);
inline constexpr auto VK_OBJECT_TYPE_SHADER_EXT = static_cast<VkObjectType>(1000482000);
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
enum VkShaderCodeTypeEXT : uint32_t { VK_SHADER_CODE_TYPE_BINARY_EXT, VK_SHADER_CODE_TYPE_SPIRV_EXT };
struct VkPhysicalDeviceShaderObjectFeaturesEXT {
  VkStructureType sType;
  void* pNext;
  VkBool32 shaderObject;
};
struct VkShaderCreateInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags nextStage;
  VkShaderCodeTypeEXT codeType;
  size_t codeSize;
  const void* pCode;
  const char* pName;
  uint32_t setLayoutCount;
  const VkDescriptorSetLayout* pSetLayouts;
  uint32_t pushConstantRangeCount;
  const VkPushConstantRange* pPushConstantRanges;
  const VkSpecializationInfo* pSpecializationInfo;
};
using PFN_vkCreateShadersEXT = VkResult (*)(VkDevice, uint32_t, const VkShaderCreateInfoEXT*,
                                            const VkAllocationCallbacks*, VkShaderEXT*);
using PFN_vkDestroyShaderEXT = void (*)(VkDevice, VkShaderEXT, const VkAllocationCallbacks*);
using PFN_vkCmdBindShadersEXT = void (*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*, const VkShaderEXT*);
#endif

#ifndef VK_EXT_frame_boundary
WR_STRUCTURE_TYPE(PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, 1000375000);
WR_STRUCTURE_TYPE(FRAME_BOUNDARY_EXT, 1000375001);
inline constexpr VkFlags VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT = 1;
struct VkPhysicalDeviceFrameBoundaryFeaturesEXT {
  VkStructureType sType;
  void* pNext;
  VkBool32 frameBoundary;
};
struct VkFrameBoundaryEXT {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  uint64_t frameID;
  uint32_t imageCount;
  const VkImage* pImages;
  uint32_t bufferCount;
  const VkBuffer* pBuffers;
  uint64_t tagName;
  size_t tagSize;
  const void* pTag;
};
#endif

#ifndef VK_KHR_maintenance5
WR_STRUCTURE_TYPE(PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, 1000470000);
WR_STRUCTURE_TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, 1000470005);
WR_STRUCTURE_TYPE(BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR, 1000470006);
struct VkPhysicalDeviceMaintenance5FeaturesKHR {
  VkStructureType sType;
  void* pNext;
  VkBool32 maintenance5;
};
struct VkPipelineCreateFlags2CreateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkFlags64 flags;
};
struct VkBufferUsageFlags2CreateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkFlags64 usage;
};
#endif

#ifndef VK_KHR_maintenance6
WR_STRUCTURE_TYPE(PHYSICAL_DEVICE_MAINTENANCE_6_FEATURES_KHR, 1000545000);
WR_STRUCTURE_TYPE(BIND_DESCRIPTOR_SETS_INFO_KHR, 1000545003);
WR_STRUCTURE_TYPE(PUSH_CONSTANTS_INFO_KHR, 1000545004);
WR_STRUCTURE_TYPE(PUSH_DESCRIPTOR_SET_INFO_KHR, 1000545005);
WR_STRUCTURE_TYPE(PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO_KHR, 1000545006);
WR_STRUCTURE_TYPE(SET_DESCRIPTOR_BUFFER_OFFSETS_INFO_EXT, 1000545007);
struct VkPhysicalDeviceMaintenance6FeaturesKHR {
  VkStructureType sType;
  void* pNext;
  VkBool32 maintenance6;
};
struct VkBindDescriptorSetsInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet;
  uint32_t descriptorSetCount;
  const VkDescriptorSet* pDescriptorSets;
  uint32_t dynamicOffsetCount;
  const uint32_t* pDynamicOffsets;
};
struct VkPushConstantsInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkPipelineLayout layout;
  VkShaderStageFlags stageFlags;
  uint32_t offset;
  uint32_t size;
  const void* pValues;
};
struct VkPushDescriptorSetInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set;
  uint32_t descriptorWriteCount;
  const VkWriteDescriptorSet* pDescriptorWrites;
};
struct VkPushDescriptorSetWithTemplateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkDescriptorUpdateTemplate descriptorUpdateTemplate;
  VkPipelineLayout layout;
  uint32_t set;
  const void* pData;
};
struct VkSetDescriptorBufferOffsetsInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet;
  uint32_t setCount;
  const uint32_t* pBufferIndices;
  const VkDeviceSize* pOffsets;
};
struct VkBindDescriptorBufferEmbeddedSamplersInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set;
};
using PFN_vkCmdBindDescriptorSets2KHR = void (*)(VkCommandBuffer, const VkBindDescriptorSetsInfoKHR*);
using PFN_vkCmdPushConstants2KHR = void (*)(VkCommandBuffer, const VkPushConstantsInfoKHR*);
using PFN_vkCmdPushDescriptorSet2KHR = void (*)(VkCommandBuffer, const VkPushDescriptorSetInfoKHR*);
using PFN_vkCmdPushDescriptorSetWithTemplate2KHR = void (*)(VkCommandBuffer,
                                                            const VkPushDescriptorSetWithTemplateInfoKHR*);
using PFN_vkCmdSetDescriptorBufferOffsets2EXT = void (*)(VkCommandBuffer, const VkSetDescriptorBufferOffsetsInfoEXT*);
using PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT =
    void (*)(VkCommandBuffer, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT*);
#endif

#undef WR_STRUCTURE_TYPE
