// Shader modules, pipelines and shader objects.

#include "layer/hooks/hook.hpp"
#include "layer/hooks/messages.hpp"
#include "layer/hooks/pipeline_requests.hpp"
#include "layer/record/fixed_function.hpp"
#include "trace/codec.hpp"

namespace wr::layer {
namespace {

using trace::PipelineKind;

constexpr VkFlags kShaderUsesDescriptorHeap = 0x400;  // From VK_EXT_descriptor_heap.

/// Times the driver's part of a call that creates `count` pipelines or shaders. The rest of the hook is the layer's.
class CompileCall {
 public:
  explicit CompileCall(Device& device, uint32_t count = 1)
      : events_(device.capture.events), call_(device.capture, trace::HostCall::compile) {
    record_.thread = this_thread_id();
    record_.frame = device.capture.frames.frame();
    record_.created_together = count;
  }
  CompileCall(const CompileCall&) = delete;
  CompileCall& operator=(const CompileCall&) = delete;
  ~CompileCall() { call_.post(); }

  template <class Forward>
  VkResult run(const Forward& forward) {
    call_.enter_driver();
    record_.begin_ns = events_.now_ns();
    const VkResult result = forward();
    record_.duration_ns = record_.call_ns = events_.now_ns() - record_.begin_ns;
    call_.leave_driver();
    record_.no_duration = record_.created_together == 1 ? Unavailable::none : Unavailable::shared_interval;
    return result;
  }
  const trace::Compile& record() const { return record_; }

 private:
  EventQueue& events_;
  TimedCall call_;
  trace::Compile record_;
};

template <class Info>
trace::Compile with_feedback(trace::Compile compile, const Info& asked) {
  const std::optional<VkPipelineCreationFeedback> feedback = feedback_of(asked);
  if (!feedback) return compile;
  compile.cache_hit = (feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
  if (compile.no_duration != Unavailable::none && feedback->duration <= trace::kMaxIntervalNs) {
    compile.no_duration = Unavailable::none;
    compile.duration_ns = feedback->duration;
  }
  return compile;
}

struct CreateModule {
  template <class Next>
  VkResult operator()(Device& device, Next next, const VkShaderModuleCreateInfo* info, Allocator allocator,
                      VkShaderModule* handle) const {
    CompileCall call(device);
    const VkResult result = call.run([&] { return next(info, allocator, handle); });
    if (result != VK_SUCCESS) return result;
    guarded(device, [&] {
      device.objects.modules.put(*handle,
                                 std::make_unique<ShaderModule>(add_shader(device, info->pCode, info->codeSize)));
      device.tell_created(*handle, *info);
    });
    return result;
  }
};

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

trace::Stage stage_of(Device& device, const VkPipelineShaderStageCreateInfo& info, PipelineInfo& pipeline) {
  trace::Stage stage = stage_without_code(info);
  ShaderModule module;
  if (const ShaderModule* made = device.objects.modules.find(info.module)) {
    module = *made;
  } else if (const auto* code =
                 find_in_chain<VkShaderModuleCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    module = add_shader(device, code->pCode, code->codeSize);
  } else {
    const auto* named = find_in_chain<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    const std::string_view identifier =
        named != nullptr ? std::string_view(reinterpret_cast<const char*>(named->pIdentifier), named->identifierSize)
                         : "";
    const std::optional<ShaderModule> known = identifier.empty() ? std::nullopt : device.origins.module_of(identifier);
    if (!identifier.empty()) module = known.value_or(ShaderModule{content_id(identifier)});
    stage.is_spirv = known.has_value();
  }
  // A stage without a module object has its name here.
  if (const auto* name = find_in_chain<VkDebugUtilsObjectNameInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT)) {
    module.names = std::make_shared<ShaderNames>(module.names ? module.names->source_file : "");
    module.names->rename(name_text(name->pObjectName));
  }
  if (module.names) pipeline.shader_names.push_back(module.names);
  stage.shader = module.id;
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
    pipeline.shader_names.insert(pipeline.shader_names.end(), part.shader_names.begin(), part.shader_names.end());
    if (pipeline.layout == nullptr) pipeline.layout = part.layout;
  }
}

void add_stages(Device& device, const void* chain, std::span<const VkPipelineShaderStageCreateInfo> stages,
                PipelineInfo& pipeline) {
  const bool has_code = !has_binaries(chain);
  for (const auto& stage : stages) {
    pipeline.record.stages.push_back(has_code ? stage_of(device, stage, pipeline) : stage_without_code(stage));
    pipeline.record.stages.back().is_spirv &= has_code;
  }
}

void describe(Device& device, const VkComputePipelineCreateInfo& info, PipelineInfo& pipeline) {
  add_stages(device, info.pNext, {&info.stage, 1}, pipeline);
}

void describe(Device& device, const VkGraphicsPipelineCreateInfo& info, PipelineInfo& pipeline) {
  pipeline.record.kind = PipelineKind::graphics;
  const uint32_t parts = defined_parts(info, !pipeline.runs_alone);
  add_libraries(
      device,
      find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR),
      pipeline);
  if (defines_shaders(info)) add_stages(device, info.pNext, array_of(info.pStages, info.stageCount), pipeline);
  add_fixed_function(info, parts, device.objects.subpass(info.renderPass, info.subpass), pipeline);
}

template <class RayTracingInfo>
void describe(Device& device, const RayTracingInfo& info, PipelineInfo& pipeline) {
  pipeline.record.kind = PipelineKind::ray_tracing;
  add_stages(device, info.pNext, array_of(info.pStages, info.stageCount), pipeline);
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
void keep(Device& device, ObjectMap<Handle, PipelineObject>& objects, Handle handle, PipelineInfo pipeline,
          const trace::Compile& compile) {
  Profiler& profiler = device.profiler;
  identify(pipeline.record);
  if (!profiler.settings.driver_statistics) pipeline.record.no_driver_statistics = Unavailable::not_requested;
  pipeline.charge = Charge::lasting(profiler.budget);
  const size_t bytes =
      2 * (sizeof pipeline + sizeof compile + trace::encode(pipeline.record).size()) + 64 * pipeline.graphics.size();
  if (!pipeline.charge.try_add(Need::shaders, bytes)) {
    ++profiler.counters.lost_objects;
    return;
  }
  auto object =
      std::make_unique<PipelineObject>(std::make_shared<const PipelineInfo>(std::move(pipeline)), profiler.matcher);
  constexpr VkObjectType kType =
      std::is_same_v<Handle, VkPipeline> ? VK_OBJECT_TYPE_PIPELINE : VK_OBJECT_TYPE_SHADER_EXT;
  profiler.events.post(event::PipelineCreated{device.handle(kType, handle_bits(handle)), object->id, object->info,
                                              std::make_unique<trace::Compile>(compile)});
  objects.put(handle, std::move(object));
}

/// `asked` is what the driver got in place of `given`. `add_statistics` has the info of a pipeline that keeps none.
template <class Info, class AddStatistics>
void add_pipelines(Device& device, std::span<const Info> given, const Info* asked, const VkPipeline* handles,
                   const trace::Compile& compile, const AddStatistics& add_statistics) {
  for (size_t index = 0; index < given.size(); ++index) {
    const Info& info = given[index];
    VkPipeline handle = handles[index];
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
      device.origins.identify_stages(info.pNext, pipeline);
      const bool captured = (flags_of(asked[index]) & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR) != 0;
      if (device.driver.executable_statistics && pipeline.runs_alone)
        captured ? add_driver_statistics(device.driver, handle, pipeline.record)
                 : add_statistics(info, pipeline.record);
      keep(device, device.objects.pipelines, handle, std::move(pipeline), with_feedback(compile, asked[index]));
      if constexpr (std::is_same_v<Info, VkComputePipelineCreateInfo> ||
                    std::is_same_v<Info, VkGraphicsPipelineCreateInfo>)
        device.tell_created(handle, info);
    });
  }
}

/// The flag that asks for statistics can slow a compile and miss the program's cache, so a copy of the pipeline gets
/// it.
template <class Next, class Info>
void add_statistics_of_copy(const Driver& driver, Next next, const Info& given, trace::Pipeline& record) {
  const OwnCalls own;
  const RepeatedCalls repeated;
  PipelineRequests<Info> copy({&given, 1});
  if (!copy.ask_for_statistics(copy.infos[0]) || !copy.detach(copy.infos[0])) {
    record.no_driver_statistics = Unavailable::program_could_tell;
    return;
  }
  VkPipeline handle = VK_NULL_HANDLE;
  if (next(VK_NULL_HANDLE, 1, copy.infos.data(), nullptr, &handle) != VK_SUCCESS) return;
  add_driver_statistics(driver, handle, record);
  driver.DestroyPipeline(driver.device, handle, nullptr);
}

struct CreatePipelines {
  template <class Next, class Info>
  VkResult operator()(Device& device, Next next, VkPipelineCache cache, uint32_t count, const Info* infos,
                      Allocator allocator, VkPipeline* handles) const {
    CompileCall call(device, count);
    std::optional<PipelineRequests<Info>> changed;
    const Info* asked = infos;
    guarded(device, [&] {
      changed.emplace(array_of(infos, count));
      if (device.driver.creation_feedback) changed->ask_for_feedback();
      asked = changed->infos.data();
    });
    const VkResult result = call.run([&] { return next(cache, count, asked, allocator, handles); });
    // Even a call that fails may have made some.
    add_pipelines(
        device, array_of(infos, count), asked, handles, call.record(),
        [&](const Info& info, trace::Pipeline& record) { add_statistics_of_copy(device.driver, next, info, record); });
    return result;
  }

  template <class Next>
  VkResult operator()(Device& device, Next next, VkDeferredOperationKHR operation, VkPipelineCache cache,
                      uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos, Allocator allocator,
                      VkPipeline* handles) const {
    CompileCall call(device, count);
    const VkResult result = call.run([&] { return next(operation, cache, count, infos, allocator, handles); });
    trace::Compile compile = call.record();
    if (result == VK_OPERATION_DEFERRED_KHR) compile.no_duration = Unavailable::untracked;
    // The program must keep these arguments alive until a deferred operation has ended.
    const auto add = [&device, infos, count, handles, compile] {
      add_pipelines(device, array_of(infos, count), infos, handles, compile, [](const auto&, auto&) {});
    };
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
    std::optional<CompileCall> call;
    if (Joins && device.deferred.find(operation) != nullptr) call.emplace(device);
    const VkResult result = call ? call->run([&] { return next(operation); }) : next(operation);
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
    CompileCall call(device, count);
    const VkResult result = call.run([&] { return next(count, infos, allocator, handles); });
    for (uint32_t i = 0; i < count; ++i) {
      if (handles[i] != VK_NULL_HANDLE) guarded(device, [&] { add(device, infos[i], handles[i], call.record()); });
    }
    return result;
  }

  static void add(Device& device, const VkShaderCreateInfoEXT& info, VkShaderEXT handle,
                  const trace::Compile& compile) {
    trace::Stage stage = stage_without_code(info);
    stage.is_spirv = info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    const ShaderModule code = stage.is_spirv
                                  ? add_shader(device, info.pCode, info.codeSize)
                                  : ShaderModule{content_id({static_cast<const char*>(info.pCode), info.codeSize})};
    stage.shader = code.id;
    const bool compute = info.stage == VK_SHADER_STAGE_COMPUTE_BIT;
    PipelineInfo shader{.record = {.kind = compute ? PipelineKind::compute : PipelineKind::graphics,
                                   .shader_objects = true,
                                   .stages = {stage}},
                        .runs_alone = compute};
    if (code.names) shader.shader_names = {code.names};
    if ((info.flags & kShaderUsesDescriptorHeap) != 0) {
      shader.no_layout = Unavailable::untracked;
    } else {
      shader.layout = device.layout_of(array_of(info.pSetLayouts, info.setLayoutCount),
                                       array_of(info.pPushConstantRanges, info.pushConstantRangeCount), false);
    }
    keep(device, device.objects.shaders, handle, std::move(shader), compile);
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
      WR_HOOK(around, CreateShaderModule, CreateModule{}),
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
