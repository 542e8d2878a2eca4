// Shader code, module identifiers and pipeline binaries.

#include "layer/hooks/shader_origins.hpp"

#include "layer/hooks/hook.hpp"
#include "layer/hooks/pipeline_requests.hpp"
#include "spirv/source_name.hpp"

namespace wr::layer {
namespace {

constexpr uint64_t kBytesPerOrigin = 128;

// VK_KHR_pipeline_binary is newer than Debian 12's headers. Its handles are 64-bit words here.
struct BinaryKey {
  VkStructureType type = static_cast<VkStructureType>(1000483003);
  void* next = nullptr;
  uint32_t size = 0;
  std::array<char, 32> bytes{};
};
struct BinaryCreateInfo {
  VkStructureType type;
  const void* next;
  const void* keys_and_data;
  VkPipeline pipeline;
};
/// Both VkPipelineBinaryInfoKHR and VkPipelineBinaryHandlesInfoKHR.
struct BinaryList {
  VkStructureType type;
  const void* next;
  uint32_t count;
  const uint64_t* handles;
};
struct BinaryDataInfo {
  VkStructureType type = static_cast<VkStructureType>(1000483006);
  void* next = nullptr;
  uint64_t binary = 0;
};
using CreateBinaries = VkResult (*)(VkDevice, const BinaryCreateInfo*, Allocator, BinaryList*);
using DestroyBinary = void (*)(VkDevice, uint64_t, Allocator);
using GetBinaryData = VkResult (*)(VkDevice, const BinaryDataInfo*, BinaryKey*, size_t*, void*);

ContentId hash_of_keys(std::span<const ContentId> keys) {
  return content_id({reinterpret_cast<const char*>(keys.data()), keys.size_bytes()});
}

std::string_view bytes_of_identifier(const VkShaderModuleIdentifierEXT& identifier) {
  return {reinterpret_cast<const char*>(identifier.identifier),
          std::min(identifier.identifierSize, VK_MAX_SHADER_MODULE_IDENTIFIER_SIZE_EXT)};
}

void identify_module(Device& device, VkShaderModule handle, VkShaderModuleIdentifierEXT* identifier) {
  if (const ShaderModule* module = device.objects.modules.find(handle))
    device.origins.add_identifier(bytes_of_identifier(*identifier), *module);
}

void identify_code(Device& device, const VkShaderModuleCreateInfo* info, VkShaderModuleIdentifierEXT* identifier) {
  device.origins.add_identifier(bytes_of_identifier(*identifier), add_shader(device, info->pCode, info->codeSize));
}

void create_binaries(Device& device, const BinaryCreateInfo* info, Allocator, BinaryList* made) {
  const OwnCalls own;
  VkDevice handle = device.driver.device;
  const auto get_data = reinterpret_cast<GetBinaryData>(link_of(handle).get(handle, "vkGetPipelineBinaryDataKHR"));
  const std::span<const uint64_t> binaries = array_of(made->handles, made->count);
  std::vector<ContentId> keys;
  for (const uint64_t binary : binaries) {
    const BinaryDataInfo asked{.binary = binary};
    BinaryKey key;
    size_t data_bytes = 0;
    if (binary == 0 || get_data(handle, &asked, &key, &data_bytes, nullptr) < VK_SUCCESS) return;
    keys.push_back(content_id({key.bytes.data(), std::min<size_t>(key.size, key.bytes.size())}));
  }
  const PipelineObject* source = device.objects.pipelines.find(info->pipeline);
  if (!keys.empty()) device.origins.add_binaries(binaries, keys, source != nullptr ? source->info : nullptr);
}

void destroy_binary(Device& device, uint64_t handle) { device.origins.remove_binary(handle); }

}  // namespace

ShaderModule add_shader(Device& device, const void* code, size_t size) {
  Profiler& profiler = device.profiler;
  const std::string_view bytes(static_cast<const char*>(code), size);
  const ContentId id = content_id(bytes);
  Charge charge(profiler.budget);
  if (size <= trace::kMaxChunkBytes && charge.try_add(Need::shaders, size)) {
    profiler.events.post(event::ShaderCreated{id, std::string(bytes), std::move(charge)});
  } else {
    ++profiler.counters.lost_shaders;
  }
  const std::string_view file = spirv::source_file_name({static_cast<const uint32_t*>(code), size / sizeof(uint32_t)});
  return {id, std::make_shared<ShaderNames>(file.substr(0, trace::kMaxNameBytes))};
}

void ShaderOrigins::add_identifier(std::string_view identifier, const ShaderModule& module) {
  const std::lock_guard lock(mutex_);
  const ContentId id = content_id(identifier);
  if (modules_.contains(id) || charge_.try_add(Need::objects, 2 * kBytesPerOrigin)) modules_[id] = module;
}

std::optional<ShaderModule> ShaderOrigins::module_of(std::string_view identifier) const {
  const std::lock_guard lock(mutex_);
  const auto found = modules_.find(content_id(identifier));
  return found == modules_.end() ? std::nullopt : std::optional(found->second);
}

void ShaderOrigins::add_binaries(std::span<const uint64_t> handles, std::span<const ContentId> keys,
                                 std::shared_ptr<const PipelineInfo> source) {
  const std::lock_guard lock(mutex_);
  for (size_t index = 0; index < handles.size(); ++index) {
    if (keys_.insert_or_assign(handles[index], keys[index]).second) charge_.add(kBytesPerOrigin);
  }
  const ContentId all = hash_of_keys(keys);
  if (source && !sources_.contains(all) && charge_.try_add(Need::objects, kBytesPerOrigin))
    sources_[all] = std::move(source);
}

void ShaderOrigins::remove_binary(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  charge_.resize(charge_.bytes() - keys_.erase(handle) * kBytesPerOrigin);
}

void ShaderOrigins::identify_stages(const void* chain, PipelineInfo& pipeline) const {
  const auto* binaries = find_in_chain<BinaryList>(chain, kBinariesNode);
  const auto has_code = [](const trace::Stage& stage) { return stage.is_spirv; };
  if (binaries == nullptr || binaries->count == 0 || std::ranges::all_of(pipeline.record.stages, has_code)) return;
  const std::lock_guard lock(mutex_);
  std::vector<ContentId> keys;
  for (const uint64_t handle : array_of(binaries->handles, binaries->count)) {
    const auto key = keys_.find(handle);
    keys.push_back(key != keys_.end() ? key->second : ContentId{});
  }
  const ContentId all = hash_of_keys(keys);
  if (const auto source = sources_.find(all); source != sources_.end()) {
    pipeline.record.stages = source->second->record.stages;
    pipeline.shader_names = source->second->shader_names;
    return;
  }
  for (trace::Stage& stage : pipeline.record.stages) {
    if (!stage.shader) stage.shader = all;
  }
}

Hooks shader_origin_hooks() {
  return {
      WR_HOOK(after, GetShaderModuleIdentifierEXT, identify_module),
      WR_HOOK(after, GetShaderModuleCreateInfoIdentifierEXT, identify_code),
      WR_HOOK_AS(after, CreatePipelineBinariesKHR, CreateBinaries, create_binaries),
      WR_HOOK_AS(before, DestroyPipelineBinaryKHR, DestroyBinary, destroy_binary),
  };
}

}  // namespace wr::layer
