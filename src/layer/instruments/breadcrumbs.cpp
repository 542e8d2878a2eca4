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
  }

  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    if (missing_ != Unavailable::none || context.is_protected || context.recording->simultaneous ||
        context.device.driver.cannot_time(context.family) != Unavailable::none)
      return nullptr;
    HostMemory::Lease word = context.device.host_memory->take(sizeof(uint64_t));
    if (!word) return nullptr;
    context.recording->progress = word->words;
    return std::make_unique<Breadcrumbs>(std::move(word));
  }

 private:
  Unavailable missing_ = Unavailable::unsupported;
};

}  // namespace

std::unique_ptr<Instrument> make_breadcrumbs_instrument(const trace::Settings& settings) {
  return settings.breadcrumbs ? std::make_unique<BreadcrumbInstrument>() : nullptr;
}

}  // namespace wr::layer
