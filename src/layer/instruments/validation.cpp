#include "layer/instruments/validation.hpp"

#include <cinttypes>
#include <cstdio>

#include "layer/instruments/instruments.hpp"
#include "layer/record/command_context.hpp"
#include "trace/message_text.hpp"

namespace wr::layer {
namespace {

/// Logs each work's place. A report of a hazard names nothing but the labels around the work, so for those checks the
/// place is a label too.
class WorkPlaces : public Measurement {
 public:
  explicit WorkPlaces(const CommandContext&) {}

  void before_work(CommandContext& context, WorkItem& work) override {
    // A pass may hold nothing but secondary command buffers, so a label could not end in it.
    const trace::WorkKind kind = work.command.kind;
    if (kind == trace::WorkKind::pass) return;
    const uint64_t key = place_key(handle_bits(context.commands), kind, counts_[static_cast<size_t>(kind)]++);
    context.recording->log.add(op::Message{key});
    const Driver& driver = context.device.driver;
    label_is_open_ = driver.sync_validation && driver.CmdBeginDebugUtilsLabelEXT != nullptr;
    if (!label_is_open_) return;
    std::array<char, trace::kTagLead.size() + 17> name{};
    std::snprintf(name.data() + trace::kTagLead.copy(name.data(), trace::kTagLead.size()), 17, "%016" PRIx64, key);
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name.data()};
    driver.CmdBeginDebugUtilsLabelEXT(context.commands, &label);
  }

  void after_work(CommandContext& context, const WorkItem&) override {
    if (std::exchange(label_is_open_, false)) context.device.driver.CmdEndDebugUtilsLabelEXT(context.commands);
  }

 private:
  bool label_is_open_ = false;
  trace::WorkCounts counts_{};
};

}  // namespace

uint64_t place_key(uint64_t command_buffer, trace::WorkKind kind, uint64_t index) {
  const std::array place{command_buffer, static_cast<uint64_t>(kind), index};
  return checksum({reinterpret_cast<const char*>(place.data()), sizeof place});
}

std::unique_ptr<Instrument> make_validation_instrument(const trace::Settings& settings) {
  return settings.validates() ? std::make_unique<EveryRecording<WorkPlaces>>() : nullptr;
}

}  // namespace wr::layer
