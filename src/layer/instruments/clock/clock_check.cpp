#include "layer/instruments/clock/clock_check.hpp"

#include <thread>

#include "layer/gpu/injected_command_buffers.hpp"
#include "layer/instruments/clock/own_shader.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kProbeShader[] = {
#include <probe.spv.inc>
};

constexpr size_t kReadings = 2;
constexpr VkDeviceSize kProbeBytes = 256;  // Slices of this size suit any device's alignment.

/// Each list of commands is a submission of its own, so that no driver can take a timestamp early or late.
class ProbeQueue {
 public:
  ProbeQueue(const Driver& driver, uint32_t family) : driver_(driver), commands_(driver, family) {
    driver.GetDeviceQueue(driver.device, family, 0, &queue_);
    driver.set_loader_data(driver.device, queue_);
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (driver.CreateFence(driver.device, &info, nullptr, &fence_) != VK_SUCCESS) fence_ = VK_NULL_HANDLE;
  }
  ProbeQueue(const ProbeQueue&) = delete;
  ProbeQueue& operator=(const ProbeQueue&) = delete;
  ~ProbeQueue() {
    if (is_busy_) return;
    commands_.destroy();
    driver_.DestroyFence(driver_.device, fence_, nullptr);
  }

  /// It gives up after a time, since the program must start whatever the GPU does.
  bool run(InjectedCommands commands) {
    constexpr std::chrono::seconds kPatience{2};
    VkCommandBuffer buffer = fence_ == VK_NULL_HANDLE ? nullptr : commands_.take(std::move(commands), false).handle;
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    if (buffer == nullptr || driver_.QueueSubmit(queue_, 1, &info, fence_) != VK_SUCCESS) return false;
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    VkResult status = VK_NOT_READY;
    while ((status = driver_.GetFenceStatus(driver_.device, fence_)) == VK_NOT_READY &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    is_busy_ = status == VK_NOT_READY;
    return status == VK_SUCCESS && driver_.ResetFences(driver_.device, 1, &fence_) == VK_SUCCESS;
  }
  bool is_busy() const { return is_busy_; }

 private:
  const Driver& driver_;
  InjectedCommandBuffers commands_;
  VkQueue queue_ = nullptr;
  VkFence fence_ = VK_NULL_HANDLE;
  bool is_busy_ = false;
};

/// All that the probe's submissions use.
struct Probe {
  Probe(DeviceState& device, VkDescriptorSetLayout set_layout)
      : reading(device.host_memory->take(kProbeBytes)),
        stamp(device.host_memory->take(kProbeBytes)),
        queries(device.query_pools, QueryKind::timestamp, Need::shaders),
        slot(queries.next(1)),
        shader(device.driver, set_layout, kProbeShader) {
    if (!reading) return;
    const VkDescriptorBufferInfo range{reading->buffer, reading->offset, kProbeBytes};
    sets = BufferSets(device.driver, set_layout, {&range, 1});
  }

  bool is_whole() const {
    return stamp && slot.index() == 0 && shader.pipeline != VK_NULL_HANDLE && sets.pool != VK_NULL_HANDLE;
  }

  bool take_stamp(ProbeQueue& queue, uint64_t& ticks) const {
    const step::Place place{stamp->buffer, stamp->offset};
    InjectedCommands commands;
    queries.reset(commands, Phase::reset_own_stamps);
    commands.add(Phase::closing_stamp, step::Stamp{std::get<QueryRange>(slot)});
    queries.copy(commands, place);
    commands.add(Phase::after_copies,
                 step::Barrier{place, kProbeBytes, step::kTransferWrite, step::kHostRead | step::kTransferWrite});
    if (!queue.run(std::move(commands))) return false;
    ticks = stamp->words[0];
    return true;
  }

  bool read_clock(ProbeQueue& queue, ClockReading& result) const {
    InjectedCommands commands;
    commands.add(Phase::dispatches, step::Dispatch{shader.pipeline, shader.layout, sets.sets[0], {}, 1});
    commands.add(
        Phase::before_copies,
        step::Barrier{
            {reading->buffer, reading->offset}, kProbeBytes, step::kShaderWrite, step::kHostRead | step::kShaderWrite});
    if (!take_stamp(queue, result.stamp_before) || !queue.run(std::move(commands))) return false;
    result.first = reading->words[0];
    result.last = reading->words[1];
    result.smallest_step = static_cast<uint32_t>(reading->words[2]);
    return take_stamp(queue, result.stamp_after);
  }

  HostMemory::Lease reading;
  HostMemory::Lease stamp;
  Queries queries;
  Measured<QueryRange> slot;
  OwnShader shader;
  BufferSets sets;
};

}  // namespace

ClockVerdict judge_clock(std::span<const ClockReading> readings, uint32_t timestamp_bits, double period_ns) {
  constexpr double kCoarsestStepNs = 250;
  const auto agrees = [readings](uint32_t bits) {
    const uint64_t mask = bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
    return std::ranges::all_of(readings, [mask](const ClockReading& reading) {
      const auto since_stamp = [&](uint64_t ticks) { return (ticks - reading.stamp_before) & mask; };
      return since_stamp(reading.first) <= since_stamp(reading.last) &&
             since_stamp(reading.last) <= since_stamp(reading.stamp_after) &&
             since_stamp(reading.stamp_after) <= mask / 2;
    });
  };
  // A clock whose high word is 0 can't show whether it will wrap, so it is taken for one that does.
  const bool has_high_word = readings.front().first > UINT32_MAX;
  ClockVerdict verdict{.bits = has_high_word && agrees(timestamp_bits) ? 64U
                               : agrees(32)                            ? 32U
                                                                       : 0,
                       .step_ticks = std::ranges::min(readings, {}, &ClockReading::smallest_step).smallest_step};
  if (verdict.step_ticks == 0) {
    verdict.fault = "its shader clock did not advance";
  } else if (verdict.bits == 0) {
    verdict.fault = "its shader clock disagrees with its timestamps";
  } else if (const double step_ns = verdict.step_ticks * period_ns; step_ns > kCoarsestStepNs) {
    verdict.fault =
        "its shader clock is too coarse, with steps of " + std::to_string(static_cast<uint64_t>(step_ns)) + " ns";
  }
  return verdict;
}

ClockVerdict check_clock(DeviceState& device, uint32_t family, VkDescriptorSetLayout set_layout) {
  const Driver& driver = device.driver;
  auto probe = std::make_unique<Probe>(device, set_layout);
  ProbeQueue queue(driver, family);
  std::array<ClockReading, kReadings> readings;
  const bool ran = probe->is_whole() && std::ranges::all_of(readings, [&](ClockReading& reading) {
                     return probe->read_clock(queue, reading);
                   });
  if (queue.is_busy()) {
    [[maybe_unused]] const Probe* const still_in_use = probe.release();
  } else {
    driver.DestroyDescriptorPool(driver.device, probe->sets.pool, nullptr);
    probe->shader.destroy(driver);
  }
  if (!ran) return {"its shader clock could not be checked"};
  return judge_clock(readings, driver.families[family].timestamp_bits, driver.limits.timestampPeriod);
}

}  // namespace wr::layer
