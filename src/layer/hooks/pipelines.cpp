// Shader modules, pipelines and shader objects.

#include "layer/hooks/hook.hpp"
#include "layer/record/fixed_function.hpp"
#include "trace/codec.hpp"

namespace wr::layer {
namespace {

using trace::PipelineKind;

constexpr VkFlags kShaderUsesDescriptorHeap = 0x400;  // From VK_EXT_descriptor_heap.

ContentId add_shader(Device& device, const void* code, size_t size) {
  Profiler& profiler = device.profiler;
  const std::string_view bytes(static_cast<const char*>(code), size);
  const ContentId id = content_id(bytes);
  Charge charge(profiler.budget);
  if (size <= trace::kMaxChunkBytes && charge.try_add(Need::shaders, size)) {
    profiler.events.post(event::ShaderCreated{id, std::string(bytes), std::move(charge)});
  } else {
    ++profiler.counters.lost_shaders;
  }
  return id;
}

void create_module(Device& device, const VkShaderModuleCreateInfo* info, Allocator, VkShaderModule* handle) {
  device.objects.modules.put(*handle, std::make_unique<ContentId>(add_shader(device, info->pCode, info->codeSize)));
  device.tell_created(*handle, *info);
}

void destroy_module(Device& device, VkShaderModule handle) {
  device.objects.modules.take(handle);
  device.tell_destroyed(VK_OBJECT_TYPE_SHADER_MODULE, handle);
}

template <class Info>
trace::Stage stage_without_code(const Info& info) {
  const auto* subgroup = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  return {info.stage,
          {},
          std::string(name_text(info.pName)),
          specialization_of(info.pSpecializationInfo),
          subgroup == nullptr ? 0 : subgroup->requiredSubgroupSize};
}

trace::Stage stage_of(Device& device, const VkPipelineShaderStageCreateInfo& info) {
  trace::Stage stage = stage_without_code(info);
  if (const ContentId* module = device.objects.modules.find(info.module)) {
    stage.shader = *module;
  } else if (const auto* code =
                 find_in_chain<VkShaderModuleCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    stage.shader = add_shader(device, code->pCode, code->codeSize);
  } else {
    const auto* named = find_in_chain<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (named != nullptr)
      stage.shader = content_id({reinterpret_cast<const char*>(named->pIdentifier), named->identifierSize});
    stage.is_spirv = false;
  }
  return stage;
}

void add_libraries(Device& device, const VkPipelineLibraryCreateInfoKHR* libraries, PipelineInfo& pipeline) {
  if (libraries == nullptr) return;
  for (VkPipeline handle : array_of(libraries->pLibraries, libraries->libraryCount)) {
    const PipelineObject* library = device.objects.pipelines.find(handle);
    if (library == nullptr) throw std::invalid_argument("a library is unknown");
    const PipelineInfo& part = *library->info;
    pipeline.record.stages.insert(pipeline.record.stages.end(), part.record.stages.begin(), part.record.stages.end());
    pipeline.graphics.insert(pipeline.graphics.end(), part.graphics.begin(), part.graphics.end());
    if (pipeline.layout == nullptr) pipeline.layout = part.layout;
  }
}

void add_stages(Device& device, const VkPipelineShaderStageCreateInfo* stages, uint32_t count, PipelineInfo& pipeline) {
  for (const auto& stage : array_of(stages, count)) pipeline.record.stages.push_back(stage_of(device, stage));
}

void describe(Device& device, const VkComputePipelineCreateInfo& info, PipelineInfo& pipeline) {
  add_stages(device, &info.stage, 1, pipeline);
}

void describe(Device& device, const VkGraphicsPipelineCreateInfo& info, PipelineInfo& pipeline) {
  constexpr uint32_t kShaderParts = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
  pipeline.record.kind = PipelineKind::graphics;
  const uint32_t parts = defined_parts(info, !pipeline.runs_alone);
  add_libraries(
      device,
      find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR),
      pipeline);
  if ((parts & kShaderParts) != 0) add_stages(device, info.pStages, info.stageCount, pipeline);
  add_fixed_function(info, parts, device.objects.subpass(info.renderPass, info.subpass), pipeline);
}

template <class RayTracingInfo>
void describe(Device& device, const RayTracingInfo& info, PipelineInfo& pipeline) {
  pipeline.record.kind = PipelineKind::ray_tracing;
  add_stages(device, info.pStages, info.stageCount, pipeline);
  if constexpr (std::is_same_v<RayTracingInfo, VkRayTracingPipelineCreateInfoKHR>)
    add_libraries(device, info.pLibraryInfo, pipeline);
}

void add_driver_statistics(const Driver& driver, VkPipeline handle, trace::Pipeline& pipeline) {
  const VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, handle};
  uint32_t count = 0;
  if (driver.GetPipelineExecutablePropertiesKHR(driver.device, &info, &count, nullptr) != VK_SUCCESS) return;
  std::vector<VkPipelineExecutablePropertiesKHR> executables(count,
                                                             {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
  if (driver.GetPipelineExecutablePropertiesKHR(driver.device, &info, &count, executables.data()) != VK_SUCCESS) return;
  for (uint32_t index = 0; index < executables.size(); ++index) {
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, handle,
                                                 index};
    if (driver.GetPipelineExecutableStatisticsKHR(driver.device, &executable, &count, nullptr) != VK_SUCCESS) continue;
    std::vector<VkPipelineExecutableStatisticKHR> statistics(count,
                                                             {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
    if (driver.GetPipelineExecutableStatisticsKHR(driver.device, &executable, &count, statistics.data()) != VK_SUCCESS)
      continue;
    for (const VkPipelineExecutableStatisticKHR& one : statistics) {
      const bool is_bool = one.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR;
      pipeline.driver_statistics.push_back({executables[index].name, one.name, one.description,
                                            static_cast<trace::StatisticType>(one.format),
                                            is_bool ? one.value.b32 : one.value.u64});
      pipeline.no_driver_statistics = Unavailable::none;
    }
  }
}

template <class Handle>
void keep(Device& device, ObjectMap<Handle, PipelineObject>& objects, Handle handle, PipelineInfo pipeline) {
  Profiler& profiler = device.profiler;
  identify(pipeline.record);
  if (!profiler.settings.driver_statistics) pipeline.record.no_driver_statistics = Unavailable::not_requested;
  pipeline.charge = Charge::lasting(profiler.budget);
  const size_t bytes = 2 * (sizeof pipeline + trace::encode(pipeline.record).size()) + 64 * pipeline.graphics.size();
  if (!pipeline.charge.try_add(Need::shaders, bytes)) {
    ++profiler.counters.lost_objects;
    return;
  }
  auto object =
      std::make_unique<PipelineObject>(std::make_shared<const PipelineInfo>(std::move(pipeline)), profiler.matcher);
  constexpr VkObjectType kType =
      std::is_same_v<Handle, VkPipeline> ? VK_OBJECT_TYPE_PIPELINE : VK_OBJECT_TYPE_SHADER_EXT;
  profiler.events.post(event::PipelineCreated{device.handle(kType, handle_bits(handle)), object->id, object->info});
  objects.put(handle, std::move(object));
}

template <class Info>
void add_pipelines(Device& device, std::span<const Info> infos, const VkPipeline* handles) {
  for (const Info& info : infos) {
    VkPipeline handle = *handles++;
    if (handle == VK_NULL_HANDLE) {
      // The handles after an early return are not written on every driver.
      if ((flags_of(info) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) return;
      continue;
    }
    guarded(device, [&] {
      PipelineInfo pipeline{.layout = device.objects.layout(info.layout),
                            .runs_alone = (flags_of(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) == 0};
      if (info.layout == VK_NULL_HANDLE) pipeline.no_layout = Unavailable::untracked;  // As with descriptor heaps.
      describe(device, info, pipeline);
      const bool captured = (flags_of(info) & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR) != 0;
      if (device.driver.executable_statistics && captured && pipeline.runs_alone)
        add_driver_statistics(device.driver, handle, pipeline.record);
      keep(device, device.objects.pipelines, handle, std::move(pipeline));
      if constexpr (std::is_same_v<Info, VkComputePipelineCreateInfo>) device.tell_created(handle, info);
    });
  }
}

/// Copies of create infos that also ask for the driver's statistics.
template <class Info>
struct WithStatistics {
  std::vector<Info> infos;
  ChainCopies chains;

  explicit WithStatistics(std::span<const Info> given) : infos(given.begin(), given.end()) {
    for (Info& info : infos) {
      // The flag may miss the program's cache, and it must be the same in a pipeline and its libraries.
      constexpr uint64_t kMustStay =
          VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
      const bool links = find_in_chain<void>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) != nullptr;
      if ((flags_of(info) & kMustStay) != 0 || links) continue;
      info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
      if (auto* wide = chains.own<VkPipelineCreateFlags2CreateInfoKHR>(
              info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR)) {
        wide->flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
      }
    }
  }
};

struct CreatePipelines {
  template <class Next, class Info>
  VkResult operator()(Device& device, Next next, VkPipelineCache cache, uint32_t count, const Info* infos,
                      Allocator allocator, VkPipeline* handles) const {
    std::optional<WithStatistics<Info>> changed;
    if (device.driver.executable_statistics)
      guarded(device, [&] { infos = changed.emplace(array_of(infos, count)).infos.data(); });
    const VkResult result = next(cache, count, infos, allocator, handles);
    // Even a call that fails may have made some.
    add_pipelines(device, array_of(infos, count), handles);
    return result;
  }

  template <class Next>
  VkResult operator()(Device& device, Next next, VkDeferredOperationKHR operation, VkPipelineCache cache,
                      uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos, Allocator allocator,
                      VkPipeline* handles) const {
    const VkResult result = next(operation, cache, count, infos, allocator, handles);
    // The program must keep these arguments alive until a deferred operation has ended.
    const auto add = [&device, infos, count, handles] { add_pipelines(device, array_of(infos, count), handles); };
    if (result == VK_OPERATION_DEFERRED_KHR) {
      guarded(device, [&] { device.deferred.put(operation, std::make_unique<std::function<void()>>(add)); });
    } else {
      add();
    }
    return result;
  }
};

/// A join that succeeds, or any result but VK_NOT_READY, says that the operation has ended.
template <bool Joins>
struct DeferredOperation {
  template <class Next>
  VkResult operator()(Device& device, Next next, VkDeferredOperationKHR operation) const {
    const VkResult result = next(operation);
    if (Joins ? result != VK_SUCCESS : result == VK_NOT_READY) return result;
    guarded(device, [&] {
      if (const auto add = device.deferred.take(operation)) (*add)();
    });
    return result;
  }
};

void destroy_operation(Device& device, VkDeferredOperationKHR operation) { device.deferred.take(operation); }

struct CreateShaders {
  template <class Next>
  VkResult operator()(Device& device, Next next, uint32_t count, const VkShaderCreateInfoEXT* infos,
                      Allocator allocator, VkShaderEXT* handles) const {
    const VkResult result = next(count, infos, allocator, handles);
    for (uint32_t i = 0; i < count; ++i) {
      if (handles[i] != VK_NULL_HANDLE) guarded(device, [&] { add(device, infos[i], handles[i]); });
    }
    return result;
  }

  static void add(Device& device, const VkShaderCreateInfoEXT& info, VkShaderEXT handle) {
    trace::Stage stage = stage_without_code(info);
    stage.is_spirv = info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    stage.shader = stage.is_spirv ? add_shader(device, info.pCode, info.codeSize)
                                  : content_id({static_cast<const char*>(info.pCode), info.codeSize});
    const bool compute = info.stage == VK_SHADER_STAGE_COMPUTE_BIT;
    PipelineInfo shader{.record = {.kind = compute ? PipelineKind::compute : PipelineKind::graphics,
                                   .shader_objects = true,
                                   .stages = {stage}},
                        .runs_alone = compute};
    if ((info.flags & kShaderUsesDescriptorHeap) != 0) {
      shader.no_layout = Unavailable::untracked;
    } else {
      shader.layout = device.layout_of(array_of(info.pSetLayouts, info.setLayoutCount),
                                       array_of(info.pPushConstantRanges, info.pushConstantRangeCount), false);
    }
    keep(device, device.objects.shaders, handle, std::move(shader));
    device.tell_created(handle, info);
  }
};

void forget(Device& device, const std::unique_ptr<PipelineObject>& pipeline) {
  if (pipeline) device.profiler.events.post(event::Destroyed{pipeline->id});
}

void destroy_pipeline(Device& device, VkPipeline handle) {
  device.tell_destroyed(VK_OBJECT_TYPE_PIPELINE, handle);
  forget(device, device.objects.pipelines.take(handle));
}
void destroy_shader(Device& device, VkShaderEXT handle) {
  device.tell_destroyed(VK_OBJECT_TYPE_SHADER_EXT, handle);
  forget(device, device.objects.shaders.take(handle));
}

}  // namespace

Hooks pipeline_hooks() {
  return {
      WR_HOOK(after, CreateShaderModule, create_module),
      WR_HOOK(before, DestroyShaderModule, destroy_module),
      WR_HOOK(around, CreateComputePipelines, CreatePipelines{}),
      WR_HOOK(around, CreateGraphicsPipelines, CreatePipelines{}),
      WR_HOOK(around, CreateRayTracingPipelinesKHR, CreatePipelines{}),
      WR_HOOK(around, CreateRayTracingPipelinesNV, CreatePipelines{}),
      WR_HOOK(around, DeferredOperationJoinKHR, DeferredOperation<true>{}),
      WR_HOOK(around, GetDeferredOperationResultKHR, DeferredOperation<false>{}),
      WR_HOOK(before, DestroyDeferredOperationKHR, destroy_operation),
      WR_HOOK(before, DestroyPipeline, destroy_pipeline),
      WR_HOOK(around, CreateShadersEXT, CreateShaders{}),
      WR_HOOK(before, DestroyShaderEXT, destroy_shader),
  };
}

}  // namespace wr::layer
