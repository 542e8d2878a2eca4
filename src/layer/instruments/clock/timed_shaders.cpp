#include "layer/instruments/clock/timed_shaders.hpp"

#include <spirv/unified1/spirv.hpp>

#include "layer/instruments/clock/own_shader.hpp"
#include "spirv/clock.hpp"
#include "spirv/walker.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kAddressBytes = sizeof(VkDeviceAddress);

bool has_instruction(std::span<const uint32_t> words, uint32_t op, size_t operand, uint32_t value) {
  bool found = false;
  spirv::walk(words, [&](const spirv::Instruction& in) { found |= in.op == op && in.word(operand) == value; });
  return found;
}

std::span<const uint32_t> words_of(const void* code, size_t bytes) {
  return {static_cast<const uint32_t*>(code), bytes / sizeof(uint32_t)};
}

std::vector<uint32_t> with_clock(const StageCode& code, CopiedStage& copied) {
  const uint32_t place = code.layout.place;
  auto result = code.layout.by_address ? spirv::add_clock(code.words, code.entry_point, spirv::ClockAddress{place})
                                       : spirv::add_clock(code.words, code.entry_point, spirv::ClockBinding{place});
  if (result.index() == 0) return std::get<0>(std::move(result));
  copied.missing = Unavailable::shader_not_rewritten;
  return {};
}

/// Copies the nodes that say how a shader runs, and leaves out those that report to the program or hold its code.
/// Returns false at any other, since the copy might then run differently.
bool copy_chain(const void*& chain, ChainCopies& copies) {
  for (const auto* node = static_cast<const VkBaseInStructure*>(std::exchange(chain, nullptr)); node != nullptr;
       node = node->pNext) {
    switch (static_cast<int32_t>(node->sType)) {
      case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
      case VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD: copies.prepend_copy(chain, *node); break;
      case VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR:
      case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
      case VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
      case VK_STRUCTURE_TYPE_SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT:
      case VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT: break;
      default: return false;
    }
  }
  return true;
}

Unavailable use(const Measured<std::shared_ptr<const TimedLayout>>& layout, TimedShader& timed) {
  if (const auto* why = std::get_if<Unavailable>(&layout)) return *why;
  timed.owner = std::get<0>(layout);
  timed.layout = *timed.owner;
  return Unavailable::none;
}

}  // namespace

TimedShaders::TimedShaders(DeviceState& device, VkDescriptorSetLayout record_layout, Rewrite rewrite)
    : device_(device),
      driver_(device.driver),
      record_layout_(record_layout),
      copies_graphics_(rewrite != nullptr),
      rewrite_(rewrite ? std::move(rewrite) : with_clock) {}

void TimedShaders::add(VkShaderModule handle, const VkShaderModuleCreateInfo& info) {
  const std::span<const uint32_t> words = words_of(info.pCode, info.codeSize);
  auto code = std::make_unique<Code>(Code{{}, Charge::lasting(device_.capture.budget)});
  if (copies_graphics_ || has_instruction(words, spv::OpEntryPoint, 1, spv::ExecutionModelGLCompute)) {
    if (!code->charge.try_add(Need::objects, info.codeSize)) return;
    code->words.assign(words.begin(), words.end());
  }
  modules_.put(handle, std::move(code));
}

bool TimedShaders::has_room_for_set(const PipelineLayout& layout) const {
  // Binding an ordinary set may undo what a program with descriptor buffers has bound.
  if (driver_.descriptor_buffers && layout.sets.empty()) return false;
  uint64_t storage_buffers = 0;
  uint64_t all = 0;
  for (const auto& set : layout.sets) {
    // Such sets can't share a layout with an ordinary one.
    if ((set->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) != 0) return false;
    for (const trace::Binding& binding : set->record.bindings) {
      const bool is_storage = binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                              binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
                              binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
      storage_buffers += is_storage ? binding.count : 0;
    }
    all += set->descriptors;
  }
  const VkPhysicalDeviceLimits& limits = driver_.limits;
  return layout.sets.size() < limits.maxBoundDescriptorSets && all < limits.maxPerStageResources &&
         storage_buffers < std::min(limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers);
}

TimedShaders::SharedLayout TimedShaders::make_layout(const std::shared_ptr<const PipelineLayout>& original,
                                                     VkShaderStageFlags push_stages, LayoutLists& lists) const {
  if (!original) return Unavailable::budget;
  if (original->independent_sets || std::ranges::count(original->sets, nullptr) > 0)
    return Unavailable::no_free_binding;
  auto layout = std::make_unique<TimedLayout>(TimedLayout{.original = original, .push_stages = push_stages});
  if (has_room_for_set(*original)) {
    layout->place = static_cast<uint32_t>(lists.sets.size());
    lists.sets.push_back(record_layout_);
  } else if (driver_.buffer_addresses && original->push_bytes + kAddressBytes <= driver_.limits.maxPushConstantsSize) {
    layout->by_address = true;
    layout->place = original->push_bytes;
    lists.ranges = {{push_stages, 0, layout->place + kAddressBytes}};
  } else {
    return Unavailable::no_free_binding;
  }
  const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        nullptr,
                                        0,
                                        static_cast<uint32_t>(lists.sets.size()),
                                        lists.sets.data(),
                                        static_cast<uint32_t>(lists.ranges.size()),
                                        lists.ranges.data()};
  if (driver_.CreatePipelineLayout(driver_.device, &info, nullptr, &layout->handle) != VK_SUCCESS)
    return Unavailable::rewrite_refused;
  return std::shared_ptr<const TimedLayout>(layout.release(), [this](const TimedLayout* unused) {
    if (!is_left_to_driver_) driver_.DestroyPipelineLayout(driver_.device, unused->handle, nullptr);
    delete unused;
  });
}

/// Its set layouts may be gone by the time that a pipeline uses it, so this can't wait until then.
void TimedShaders::add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info) {
  const OwnCalls own;
  const auto made_for = [&](VkShaderStageFlags stages) {
    LayoutLists lists{{info.pSetLayouts, info.pSetLayouts + info.setLayoutCount},
                      {info.pPushConstantRanges, info.pPushConstantRanges + info.pushConstantRangeCount}};
    return make_layout(device_.objects.layout(handle), stages, lists);
  };
  layouts_.put(handle, std::make_unique<SharedLayouts>(SharedLayouts{
                           made_for(VK_SHADER_STAGE_COMPUTE_BIT),
                           copies_graphics_ ? made_for(VK_SHADER_STAGE_ALL) : Unavailable::not_requested}));
}

Unavailable TimedShaders::use_layout(VkPipelineLayout handle, VkPipelineBindPoint point, TimedShader& timed) const {
  const SharedLayouts* layouts = layouts_.find(handle);
  if (layouts == nullptr) return Unavailable::untracked;
  return use(point == VK_PIPELINE_BIND_POINT_COMPUTE ? layouts->compute : layouts->graphics, timed);
}

/// A graphics stage that can't be rewritten keeps its code, so that the others still can be.
Measured<std::vector<uint32_t>> TimedShaders::rewrite(uint32_t stage, const StageCode& code, TimedShader& timed) const {
  // No other shader may be bound while transform feedback is active.
  if (stage != VK_SHADER_STAGE_COMPUTE_BIT &&
      has_instruction(code.words, spv::OpExecutionMode, 2, spv::ExecutionModeXfb))
    return Unavailable::shader_not_rewritten;
  CopiedStage& copied = timed.stages.emplace_back(CopiedStage{stage});
  std::vector<uint32_t> words = rewrite_(code, copied);
  if (copied.missing == Unavailable::none) return words;
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) return copied.missing;
  return std::vector(code.words.begin(), code.words.end());
}

Measured<std::vector<uint32_t>> TimedShaders::rewrite(VkPipelineShaderStageCreateInfo& stage, bool may_test_early,
                                                      ChainCopies& copies, TimedShader& timed) const {
  const Code* module = modules_.find(stage.module);
  const auto* chained =
      find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (module == nullptr && stage.module != VK_NULL_HANDLE) return Unavailable::budget;
  if (module == nullptr && chained == nullptr) return Unavailable::no_spirv;
  if (!copy_chain(stage.pNext, copies)) return Unavailable::untracked;
  const std::span<const uint32_t> words =
      module != nullptr ? std::span(module->words) : words_of(chained->pCode, chained->codeSize);
  return rewrite(stage.stage, {words, stage.pName, timed.layout, may_test_early}, timed);
}

Unavailable TimedShaders::make(const VkComputePipelineCreateInfo& given, TimedShader& timed) const {
  constexpr uint64_t kKept = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT | VK_PIPELINE_CREATE_DISPATCH_BASE_BIT |
                             VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT |
                             VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  VkComputePipelineCreateInfo info = given;
  ChainCopies copies;
  if ((flags_of(given) & ~(kKept | kFlagsOnlyAboutCreation)) != 0 || !copy_chain(info.pNext, copies))
    return Unavailable::untracked;
  if (const Unavailable why = use_layout(given.layout, VK_PIPELINE_BIND_POINT_COMPUTE, timed); why != Unavailable::none)
    return why;
  const Measured<std::vector<uint32_t>> code = rewrite(info.stage, false, copies, timed);
  if (const auto* why = std::get_if<Unavailable>(&code)) return *why;

  info.flags = static_cast<VkPipelineCreateFlags>(flags_of(given) & kKept);
  info.layout = timed.layout.handle;
  info.basePipelineHandle = VK_NULL_HANDLE;
  timed.pipeline = make_pipeline(driver_, info, std::get<0>(code));
  return timed.pipeline == VK_NULL_HANDLE ? Unavailable::rewrite_refused : Unavailable::none;
}

Unavailable TimedShaders::make(const VkShaderCreateInfoEXT& given, TimedShader& timed) const {
  if (given.codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT) return Unavailable::no_spirv;
  VkShaderCreateInfoEXT info = given;
  ChainCopies copies;
  if (!copy_chain(info.pNext, copies)) return Unavailable::untracked;
  LayoutLists lists{{info.pSetLayouts, info.pSetLayouts + info.setLayoutCount},
                    {info.pPushConstantRanges, info.pPushConstantRanges + info.pushConstantRangeCount}};
  const VkShaderStageFlags stages = info.stage == VK_SHADER_STAGE_COMPUTE_BIT ? info.stage : VK_SHADER_STAGE_ALL;
  if (const Unavailable why = use(make_layout(timed.layout.original, stages, lists), timed); why != Unavailable::none)
    return why;
  const Measured<std::vector<uint32_t>> code =
      rewrite(info.stage, {words_of(info.pCode, info.codeSize), info.pName, timed.layout}, timed);
  if (const auto* why = std::get_if<Unavailable>(&code)) return *why;

  constexpr VkFlags kLinksStages = 1;  // Each copy is made alone.
  info.flags &= ~kLinksStages;
  info.pCode = std::get<0>(code).data();
  info.codeSize = std::get<0>(code).size() * sizeof(uint32_t);
  info.setLayoutCount = static_cast<uint32_t>(lists.sets.size());
  info.pSetLayouts = lists.sets.data();
  info.pushConstantRangeCount = static_cast<uint32_t>(lists.ranges.size());
  info.pPushConstantRanges = lists.ranges.data();
  VkShaderEXT made = VK_NULL_HANDLE;
  if (driver_.CreateShadersEXT(driver_.device, 1, &info, nullptr, &made) != VK_SUCCESS)
    return Unavailable::rewrite_refused;
  timed.shader = made;
  return Unavailable::none;
}

void TimedShaders::add(VkPipeline handle, const VkComputePipelineCreateInfo& info) {
  const OwnCalls own;
  auto timed = std::make_unique<TimedShader>();
  timed->missing = make(info, *timed);
  pipelines_.put(handle, std::move(timed));
}

void TimedShaders::add(VkShaderEXT handle, const VkShaderCreateInfoEXT& info) {
  const PipelineObject* known = device_.objects.shaders.find(handle);
  if ((info.stage != VK_SHADER_STAGE_COMPUTE_BIT && !copies_graphics_) || known == nullptr) return;
  const OwnCalls own;
  auto timed = std::make_unique<TimedShader>(TimedShader{.layout = {known->info->layout}});
  timed->missing = make(info, *timed);
  shaders_.put(handle, std::move(timed));
}

void TimedShaders::destroy(const TimedShader* timed) const {
  if (timed == nullptr) return;
  if (timed->pipeline != VK_NULL_HANDLE) driver_.DestroyPipeline(driver_.device, timed->pipeline, nullptr);
  if (timed->shader != VK_NULL_HANDLE) driver_.DestroyShaderEXT(driver_.device, timed->shader, nullptr);
}

void TimedShaders::remove(VkObjectType type, uint64_t handle) {
  const OwnCalls own;
  if (type == VK_OBJECT_TYPE_SHADER_MODULE) modules_.take(reinterpret_cast<VkShaderModule>(handle));
  if (type == VK_OBJECT_TYPE_PIPELINE_LAYOUT) layouts_.take(reinterpret_cast<VkPipelineLayout>(handle));
  if (type == VK_OBJECT_TYPE_PIPELINE) destroy(pipelines_.take(reinterpret_cast<VkPipeline>(handle)).get());
  if (type == VK_OBJECT_TYPE_SHADER_EXT) destroy(shaders_.take(reinterpret_cast<VkShaderEXT>(handle)).get());
}

void TimedShaders::destroy() {
  for (const auto& all : {pipelines_.all(), shaders_.all()}) {
    for (const TimedShader* timed : all) destroy(timed);
  }
  pipelines_.clear();
  shaders_.clear();
  layouts_.clear();
}

}  // namespace wr::layer
