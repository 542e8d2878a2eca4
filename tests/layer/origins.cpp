// A staged VK_KHR_pipeline_binary, with VK_EXT_shader_module_identifier. An identifier, a binary and its key are each
// just a shader module's handle, so the program must keep its modules alive.

#include <array>
#include <cstring>

#include "hook.hpp"

namespace strict {
namespace {

constexpr auto kBinariesNode = static_cast<VkStructureType>(1000483002);

struct Key {
  VkBaseOutStructure head;
  uint32_t size;
  std::array<char, 32> bytes;
};
struct KeysAndData {
  uint32_t count;
  const Key* keys;
};
struct BinarySource {
  VkBaseInStructure head;
  const KeysAndData* keys;
  VkPipeline pipeline;
};
struct Binaries {
  VkBaseInStructure head;
  uint32_t count;
  VkShaderModule* handles;
};
struct OneBinary {
  VkBaseInStructure head;
  VkShaderModule handle;
};

std::map<VkPipeline, VkShaderModule>& modules_of_pipelines() {
  static auto& modules = *new std::map<VkPipeline, VkShaderModule>;
  return modules;
}

VkResult create_binaries(VkDevice, const BinarySource* source, const VkAllocationCallbacks*, Binaries* made) {
  made->count = 1;
  if (source->keys == nullptr) {
    made->handles[0] = modules_of_pipelines().at(source->pipeline);
  } else {
    std::memcpy(made->handles, source->keys->keys[0].bytes.data(), sizeof(uint64_t));
  }
  return VK_SUCCESS;
}

VkResult get_binary_data(VkDevice, const OneBinary* binary, Key* key, size_t* data_bytes, void*) {
  key->size = sizeof(uint64_t);
  std::memcpy(key->bytes.data(), &binary->handle, key->size);
  *data_bytes = 0;
  return VK_SUCCESS;
}

constexpr auto kIdentify = [](auto, VkDevice, VkShaderModule module, VkShaderModuleIdentifierEXT* identifier) {
  identifier->identifierSize = sizeof(uint64_t);
  std::memcpy(identifier->identifier, &module, identifier->identifierSize);
};

constexpr auto kCreateFromOrigin = [](auto call, VkDevice device, VkPipelineCache cache, uint32_t,
                                      const VkComputePipelineCreateInfo* given, const VkAllocationCallbacks* allocator,
                                      VkPipeline* made) {
  VkComputePipelineCreateInfo info = *given;
  if (const auto* binaries = find_in<Binaries>(info.pNext, kBinariesNode)) info.stage.module = binaries->handles[0];
  if (const auto* named = find_in<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
          info.stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT))
    std::memcpy(&info.stage.module, named->pIdentifier, sizeof(uint64_t));
  info.pNext = info.stage.pNext = nullptr;
  const VkResult result = call(device, cache, 1, &info, allocator, made);
  modules_of_pipelines()[*made] = info.stage.module;
  return result;
};

}  // namespace

void add_origin_hooks(Hooks& hooks) {
  HOOK(vkGetShaderModuleIdentifierEXT, kIdentify);
  HOOK(vkCreateComputePipelines, kCreateFromOrigin);
  hooks["vkCreatePipelineBinariesKHR"] = reinterpret_cast<PFN_vkVoidFunction>(create_binaries);
  hooks["vkGetPipelineBinaryDataKHR"] = reinterpret_cast<PFN_vkVoidFunction>(get_binary_data);
}

}  // namespace strict
