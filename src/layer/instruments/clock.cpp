// --timing clock and auto: decides whether a device's dispatches time themselves, and falls back to --timing work.

#include <sys/resource.h>

#include "layer/gpu/device_request.hpp"
#include "layer/instruments/clock/clock_check.hpp"
#include "layer/instruments/clock/clock_placement.hpp"
#include "layer/instruments/instruments.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kSummarizeShader[] = {
#include <summarize.spv.inc>
};

/// With these, a shader that the layer has bound could run where the layer has given it no record.
constexpr std::array kExtensionsInTheWay{"VK_EXT_device_generated_commands", "VK_NV_device_generated_commands_compute",
                                         "VK_NV_command_buffer_inheritance", "VK_QCOM_tile_shading"};

class ClockInstrument : public Instrument {
 public:
  explicit ClockInstrument(const trace::Settings& settings) : settings_(settings) {}

  void request(DeviceRequest& device) override { device.record.why_no_clock = obstacle(device); }

  void start(DeviceState& device, trace::Device& record) override {
    if (!record.why_no_clock.empty()) return;
    const OwnCalls own;
    driver_ = &device.driver;
    record.why_no_clock = "the driver refused the layer's own shader";
    set_layout_ = make_buffer_set_layout(device.driver);
    if (set_layout_ == VK_NULL_HANDLE) return;
    const ClockVerdict verdict = check_clock(device, *family_, set_layout_);
    record.clock_bits = verdict.bits;
    record.clock_step_ticks = verdict.step_ticks;
    if (!verdict.fault.empty()) return void(record.why_no_clock = verdict.fault);
    const OwnShader summarize(device.driver, set_layout_, kSummarizeShader);
    if (summarize.pipeline == VK_NULL_HANDLE) return summarize.destroy(device.driver);

    tools_.emplace(ClockTools{shaders_.emplace(device, set_layout_),
                              std::make_shared<ClockRecords>(device.driver, device.capture.budget, set_layout_),
                              summarize, verdict.bits < 64});
    record.why_no_clock.clear();
    record.uses_clock = true;
  }

  void trim() override {
    if (tools_) tools_->records->trim();
  }

  void stop() override {
    if (tools_) {
      shaders_->destroy();
      tools_->records->destroy();
      tools_->summarize.destroy(*driver_);
    }
    if (set_layout_ != VK_NULL_HANDLE) driver_->DestroyDescriptorSetLayout(driver_->device, set_layout_, nullptr);
  }

  void on_created(VkShaderModule handle, const VkShaderModuleCreateInfo& info) override { add(handle, info); }
  void on_created(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info) override { add(handle, info); }
  void on_created(VkPipeline handle, const VkComputePipelineCreateInfo& info) override { add(handle, info); }
  void on_created(VkShaderEXT handle, const VkShaderCreateInfoEXT& info) override { add(handle, info); }
  void on_destroyed(VkObjectType type, uint64_t handle) override {
    if (shaders_) shaders_->remove(type, handle);
  }

  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    if (context.no_stamps != Unavailable::none) return nullptr;
    if (tools_) return std::make_unique<ClockPlacement>(context, *tools_);
    return std::make_unique<EachWorkPlacement>(context);
  }

 private:
  template <class Handle, class Info>
  void add(Handle handle, const Info& info) {
    if (shaders_) shaders_->add(handle, info);
  }

  /// Empty if there is none, and the clock has been asked for.
  std::string obstacle(DeviceRequest& device) {
    const Driver& driver = device.driver;
    if (settings_.validates()) return "validation must see the program's own shaders";
    if (settings_.count) return "--count rewrites the shaders in its own way";
    if (!device.offers(VK_KHR_SHADER_CLOCK_EXTENSION_NAME)) return "it has no shader clock";
    const bool is_proven = driver.id == VK_DRIVER_ID_MESA_LLVMPIPE || driver.id == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    if (!is_proven && settings_.timing == trace::TimingMode::automatic)
      return "its driver's shader clock is not proven, so only --timing clock uses it";
    // Lavapipe keeps its memory in a file, so the records could take it past that limit, which ends the program.
    rlimit file_size{};
    if (driver.id == VK_DRIVER_ID_MESA_LLVMPIPE && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
        file_size.rlim_cur != RLIM_INFINITY)
      return "the limit on file sizes also limits its memory";
    std::vector<std::string> in_the_way = device.record.untracked_extensions;
    std::ranges::copy_if(kExtensionsInTheWay, std::back_inserter(in_the_way),
                         [&device](const char* name) { return device.enables(name); });
    if (!in_the_way.empty()) return in_the_way.front() + " can run shaders in a way that the layer does not follow";

    for (const VkDeviceQueueCreateInfo& queues :
         array_of(device.info.pQueueCreateInfos, device.info.queueCreateInfoCount)) {
      const uint32_t family = queues.queueFamilyIndex;
      if (!family_ && queues.flags == 0 && driver.cannot_time(family) == Unavailable::none &&
          (driver.families[family].flags & VK_QUEUE_COMPUTE_BIT) != 0)
        family_ = family;
    }
    if (!family_) return "it has no compute queue with timestamps to check its shader clock against";
    const Unavailable missing =
        device.enable(VK_KHR_SHADER_CLOCK_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
                      &VkPhysicalDeviceShaderClockFeaturesKHR::shaderDeviceClock);
    if (missing == Unavailable::untracked)
      return "the program's own request for features has a structure that the layer can't copy";
    return missing == Unavailable::none ? "" : "it has no shader clock that all of the device shares";
  }

  const trace::Settings& settings_;
  std::optional<uint32_t> family_;
  const Driver* driver_ = nullptr;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  std::optional<TimedShaders> shaders_;
  std::optional<ClockTools> tools_;
};

}  // namespace

std::unique_ptr<Instrument> make_clock_instrument(const trace::Settings& settings) {
  return asks_for_clock(settings) ? std::make_unique<ClockInstrument>(settings) : nullptr;
}

}  // namespace wr::layer
