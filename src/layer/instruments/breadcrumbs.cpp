// --breadcrumbs: the GPU counts finished work in mapped memory, which shows how far a lost submission got.

#include "layer/gpu/device_request.hpp"
#include "layer/instruments/instruments.hpp"
#include "layer/record/command_context.hpp"

namespace wr::layer {
namespace {

class Breadcrumbs : public Measurement {
 public:
  explicit Breadcrumbs(HostMemory::Lease word) : word_(std::move(word)) {}

  void after_work(CommandContext& context, const WorkItem& work) override {
    if (!context.can_record()) return;
    context.device.driver.CmdWriteBufferMarkerAMD(context.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, word_->buffer,
                                                  word_->offset, work.index + 1);
  }

 private:
  HostMemory::Lease word_;
};

class BreadcrumbInstrument : public Instrument {
 public:
  void request(DeviceRequest& device) override {
    missing_ = device.record.breadcrumbs =
        device.enable(VK_AMD_BUFFER_MARKER_EXTENSION_NAME, {"vkCmdWriteBufferMarkerAMD", "vkCmdWriteBufferMarker2AMD"});
    // On AMD's GPUs a marker in other memory may still be in a cache when the device is lost.
    is_coherent_ = missing_ == Unavailable::none &&
                   device.enable(VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME,
                                 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD,
                                 &VkPhysicalDeviceCoherentMemoryFeaturesAMD::deviceCoherentMemory) == Unavailable::none;
  }

  void start(DeviceState& device, trace::Device&) override {
    memory_ =
        std::make_shared<HostMemory>(device.driver, is_coherent_ ? VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD : 0);
  }
  void stop() override { memory_->destroy(); }

  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    if (missing_ != Unavailable::none || context.is_protected || context.recording->simultaneous ||
        context.device.driver.cannot_time(context.family) != Unavailable::none ||
        !context.device.driver.families[context.family].runs_queries())
      return nullptr;
    HostMemory::Lease word = memory_->take(sizeof(uint64_t));
    if (!word) return nullptr;
    context.recording->progress = word->words;
    return std::make_unique<Breadcrumbs>(std::move(word));
  }

 private:
  Unavailable missing_ = Unavailable::unsupported;
  bool is_coherent_ = false;
  std::shared_ptr<HostMemory> memory_;
};

}  // namespace

std::unique_ptr<Instrument> make_breadcrumbs_instrument(const trace::Settings& settings) {
  return settings.breadcrumbs ? std::make_unique<BreadcrumbInstrument>() : nullptr;
}

}  // namespace wr::layer
