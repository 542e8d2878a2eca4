// --count: shaders count how often each of their basic blocks runs.

#include "spirv/counts.hpp"

#include "layer/gpu/device_request.hpp"
#include "layer/instruments/counts/counted_recording.hpp"
#include "layer/instruments/instruments.hpp"

namespace wr::layer {
namespace {

/// A CountLayout lasts until the last results of its shader are decoded.
struct ChargedLayout {
  spirv::CountLayout layout;
  Charge charge;
};

class CountsInstrument : public Instrument {
 public:
  void request(DeviceRequest& device) override {
    no_vertices_ = device.enable(&VkPhysicalDeviceFeatures::vertexPipelineStoresAndAtomics);
    no_fragments_ = device.enable(&VkPhysicalDeviceFeatures::fragmentStoresAndAtomics);
    allow_device_scope<VkPhysicalDeviceVulkan12Features>(device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    allow_device_scope<VkPhysicalDeviceVulkanMemoryModelFeatures>(
        device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES);
    has_task_stage_ =
        device.enables(VK_EXT_MESH_SHADER_EXTENSION_NAME) || device.enables(VK_NV_MESH_SHADER_EXTENSION_NAME);
  }

  void start(DeviceState& device, trace::Device&) override {
    const OwnCalls own;
    device_ = &device;
    set_layout_ = make_buffer_set_layout(device.driver, VK_SHADER_STAGE_ALL);
    if (set_layout_ == VK_NULL_HANDLE) return;
    shaders_.emplace(device, set_layout_,
                     [this](const StageCode& code, CopiedStage& copied) { return rewrite(code, copied); });
    records_ = std::make_shared<CountRecords>(device.driver, device.capture.budget, set_layout_);
  }

  void stop() override {
    if (!records_) return;
    shaders_->destroy();
    records_->destroy();
    device_->driver.DestroyDescriptorSetLayout(device_->driver.device, set_layout_, nullptr);
  }

  void on_created(VkShaderModule handle, const VkShaderModuleCreateInfo& info) override { copy(handle, info); }
  void on_created(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info) override { copy(handle, info); }
  void on_created(VkPipeline handle, const VkComputePipelineCreateInfo& info) override { copy(handle, info); }
  void on_created(VkPipeline handle, const VkGraphicsPipelineCreateInfo& info) override { copy(handle, info); }
  void on_created(VkShaderEXT handle, const VkShaderCreateInfoEXT& info) override { copy(handle, info); }
  void on_destroyed(VkObjectType type, uint64_t handle) override {
    if (records_) shaders_->remove(type, handle);
  }

  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    if (!records_ || context.no_stamps == Unavailable::sampled_out) return nullptr;
    return std::make_unique<CountedRecording>(*shaders_, records_);
  }

 private:
  template <class Handle, class Info>
  void copy(Handle handle, const Info& info) {
    if (records_) shaders_->add(handle, info);
  }

  /// The counters' atomics have the device's scope, which needs a feature once the program enables the memory model.
  template <class Features>
  void allow_device_scope(DeviceRequest& device, VkStructureType type) {
    const auto* given = find_in_chain<Features>(device.info.pNext, type);
    if (given != nullptr && given->vulkanMemoryModel != VK_FALSE && given->vulkanMemoryModelDeviceScope == VK_FALSE)
      no_atomics_ =
          device.enable(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, type, &Features::vulkanMemoryModelDeviceScope);
  }

  Unavailable why_uncounted(uint32_t stage) const {
    if (no_atomics_ != Unavailable::none) return no_atomics_;
    switch (stage) {
      case VK_SHADER_STAGE_COMPUTE_BIT:
      case VK_SHADER_STAGE_TASK_BIT_EXT:
      case VK_SHADER_STAGE_MESH_BIT_EXT: return Unavailable::none;
      case VK_SHADER_STAGE_VERTEX_BIT: return no_vertices_;
      case VK_SHADER_STAGE_FRAGMENT_BIT: return no_fragments_;
      default: return Unavailable::unsupported;
    }
  }

  std::vector<uint32_t> rewrite(const StageCode& code, CopiedStage& copied) const {
    copied.missing = why_uncounted(copied.stage);
    if (copied.missing != Unavailable::none) return {};
    spirv::CountOptions options{copied.stage, spirv::ClockBinding{code.layout.place},
                                (device_->driver.subgroup_stages & copied.stage) != 0};
    if (code.layout.by_address) options.record = spirv::ClockAddress{code.layout.place};
    // A library or a shader object does not know the other stages, so each stage's share of the record is fixed.
    if (copied.stage != VK_SHADER_STAGE_COMPUTE_BIT) {
      options.stride = has_task_stage_ ? 3 : 2;
      options.slot = copied.stage == VK_SHADER_STAGE_FRAGMENT_BIT   ? 0
                     : copied.stage == VK_SHADER_STAGE_TASK_BIT_EXT ? 2
                                                                    : 1;
    }
    if (device_->driver.id == VK_DRIVER_ID_MESA_LLVMPIPE) {
      // Its compiler takes long over many variables, and makes a loop of each election.
      options.most_in_registers = 16;
      options.avoids_elect = true;
    }
    options.may_test_early = code.may_test_early;
    auto result = spirv::add_counts(code.words, code.entry_point, options);
    auto* counting = std::get_if<spirv::CountingShader>(&result);
    copied.missing = counting == nullptr ? Unavailable::shader_not_rewritten : Unavailable::budget;
    if (counting == nullptr) return {};

    const auto kept = std::make_shared<ChargedLayout>(
        ChargedLayout{std::move(counting->layout), Charge::lasting(device_->capture.budget)});
    if (!kept->charge.try_add(Need::objects, 2 * kept->layout.blocks.size() * sizeof(spirv::CountLayout::Block)))
      return {};
    copied.missing = Unavailable::none;
    copied.counts = {kept, &kept->layout};
    return std::move(counting->words);
  }

  Unavailable no_atomics_ = Unavailable::none;
  Unavailable no_vertices_ = Unavailable::unsupported;
  Unavailable no_fragments_ = Unavailable::unsupported;
  bool has_task_stage_ = false;
  DeviceState* device_ = nullptr;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  std::optional<TimedShaders> shaders_;
  std::shared_ptr<CountRecords> records_;  ///< Null if the device can't count.
};

}  // namespace

std::unique_ptr<Instrument> make_counts_instrument(const trace::Settings& settings) {
  return settings.count ? std::make_unique<CountsInstrument>() : nullptr;
}

}  // namespace wr::layer
