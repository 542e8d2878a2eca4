// The part of TimedShaders that copies graphics pipelines and their libraries.

#include "layer/instruments/clock/own_shader.hpp"
#include "layer/instruments/clock/timed_shaders.hpp"
#include "layer/record/fixed_function.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kPartsWithShaders = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                       VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;

/// Copies every node but those that report to the program or stand for compiled code. Returns false at a node of
/// unknown size.
bool copy_graphics_chain(const void*& chain, ChainCopies& copies) {
  for (const auto* node = static_cast<const VkBaseInStructure*>(std::exchange(chain, nullptr)); node != nullptr;
       node = node->pNext) {
    const bool is_left_out =
        node->sType == VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO || node->sType == kBinariesNode;
    if (!is_left_out && copies.prepend_copy(chain, *node) == nullptr) return false;
  }
  return true;
}

/// Of a whole pipeline. Alpha to coverage decides, after the fragment shader, which depths are written. In a
/// feedback loop the shader may read the depth that is about to be replaced.
bool state_allows_early_tests(const VkGraphicsPipelineCreateInfo& info) {
  const VkPipelineDynamicStateCreateInfo* dynamic = info.pDynamicState;
  const auto is_dynamic_state = [dynamic](VkDynamicState state) {
    return dynamic != nullptr &&
           std::ranges::count(array_of(dynamic->pDynamicStates, dynamic->dynamicStateCount), state) > 0;
  };
  if (is_dynamic_state(VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) ||
      is_dynamic_state(VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT) ||
      (flags_of(info) & VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT) != 0)
    return false;
  // With rasterizer discard, the pointer to the multisample state may hold anything.
  return info.pRasterizationState != nullptr && info.pRasterizationState->rasterizerDiscardEnable == VK_FALSE &&
         info.pMultisampleState != nullptr && info.pMultisampleState->alphaToCoverageEnable == VK_FALSE;
}

/// The modules of a copy, which are needed only until it is made.
struct OwnModules {
  explicit OwnModules(const Driver& beneath) : driver(beneath) {}
  OwnModules(const OwnModules&) = delete;
  OwnModules& operator=(const OwnModules&) = delete;
  ~OwnModules() {
    for (VkShaderModule module : modules) driver.DestroyShaderModule(driver.device, module, nullptr);
  }

  const Driver& driver;
  std::vector<VkShaderModule> modules;
};

}  // namespace

/// A library that has no shaders serves the copy as it is.
Unavailable TimedShaders::use_copies(std::vector<VkPipeline>& libraries, TimedShader& timed) const {
  for (VkPipeline& library : libraries) {
    const TimedShader* copy = pipelines_.find(library);
    if (copy == nullptr) return Unavailable::untracked;
    if (copy->missing != Unavailable::none) return copy->missing;
    if (copy->pipeline == VK_NULL_HANDLE) continue;
    library = copy->pipeline;
    timed.stages.insert(timed.stages.end(), copy->stages.begin(), copy->stages.end());
    timed.owner = copy->owner;
    timed.layout = copy->layout;
  }
  return Unavailable::none;
}

Unavailable TimedShaders::make(const VkGraphicsPipelineCreateInfo& given, TimedShader& timed) const {
  const uint32_t parts = defined_parts(given, (flags_of(given) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0);
  const bool has_shaders = (parts & kPartsWithShaders) != 0;
  VkGraphicsPipelineCreateInfo info = given;
  ChainCopies copies;
  if (has_binaries(info.pNext)) return Unavailable::no_spirv;
  if (!copy_graphics_chain(info.pNext, copies)) return Unavailable::untracked;
  std::vector<VkPipeline> libraries;
  if (auto* linked =
          copies.own<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)) {
    std::ranges::copy(array_of(linked->pLibraries, linked->libraryCount), std::back_inserter(libraries));
    if (const Unavailable why = use_copies(libraries, timed); why != Unavailable::none) return why;
    linked->pLibraries = libraries.data();
  }
  if (!has_shaders && !timed.owner) return Unavailable::none;
  if (const Unavailable why =
          has_shaders ? use_layout(given.layout, VK_PIPELINE_BIND_POINT_GRAPHICS, timed) : Unavailable::none;
      why != Unavailable::none)
    return why;

  const bool may_test_early = parts == UINT32_MAX && state_allows_early_tests(given);
  OwnModules own(driver_);
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (VkPipelineShaderStageCreateInfo stage : array_of(given.pStages, has_shaders ? given.stageCount : 0)) {
    const Measured<std::vector<uint32_t>> code = rewrite(stage, may_test_early, copies, timed);
    if (const auto* why = std::get_if<Unavailable>(&code)) return *why;
    stage.module = own.modules.emplace_back(make_module(driver_, std::get<0>(code)));
    if (stage.module == VK_NULL_HANDLE) return Unavailable::rewrite_refused;
    stages.push_back(stage);
  }
  info.stageCount = static_cast<uint32_t>(stages.size());
  info.pStages = stages.data();
  info.layout = timed.layout.handle;
  info.basePipelineHandle = VK_NULL_HANDLE;
  info.flags &= ~kFlagsOnlyAboutCreation;
  if (auto* wide = copies.own<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    wide->flags &= ~uint64_t{kFlagsOnlyAboutCreation};
  VkPipeline made = VK_NULL_HANDLE;
  if (driver_.CreateGraphicsPipelines(driver_.device, VK_NULL_HANDLE, 1, &info, nullptr, &made) != VK_SUCCESS)
    return Unavailable::rewrite_refused;
  timed.pipeline = made;
  return Unavailable::none;
}

void TimedShaders::add(VkPipeline handle, const VkGraphicsPipelineCreateInfo& info) {
  const OwnCalls own;
  auto timed = std::make_unique<TimedShader>();
  timed->missing = make(info, *timed);
  pipelines_.put(handle, std::move(timed));
}

}  // namespace wr::layer
