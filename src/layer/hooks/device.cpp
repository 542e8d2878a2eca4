#include "layer/hooks/device.hpp"

namespace wr::layer {

Device::Device(Profiler& owner, Driver beneath, trace::Device record, Instruments chosen)
    : DeviceState(owner, with_own_memory_noted(std::move(beneath), this), std::move(chosen)), profiler(owner) {
  const TimedCall starting(profiler, trace::HostCall::layer);
  for (const auto& instrument : instruments) instrument->start(*this, record);
  profiler.events.post(event::DeviceCreated{id, std::make_unique<trace::Device>(std::move(record))});
  profiler.add_device();
  starting.post();
}

void Device::destroy() {
  kept_layouts.destroy(driver);
  bool idle = true;
  for (Queue* queue : queues.all()) idle &= queue->drain();
  // A program that destroys a busy device may get away with it, so the layer's objects are then left to the driver.
  if (idle) {
    for (Queue* queue : queues.all()) queue->destroy();
    for (const auto& instrument : instruments) instrument->stop();
    query_pools->destroy();
    host_memory->destroy();
  }
  for (const ObjectId resource : objects.resources.all()) profiler.events.post(event::Destroyed{resource});
  for (const auto& pipelines : {objects.pipelines.all(), objects.shaders.all()}) {
    for (const PipelineObject* pipeline : pipelines) profiler.events.post(event::Destroyed{pipeline->id});
  }
  profiler.events.post(event::DeviceDestroyed{id, profiler.events.now_ns()});
  profiler.worker.remove_device();
}

trace::DeviceLoss Device::describe_loss(const char* command) const {
  trace::DeviceLoss loss{.host_ns = profiler.events.now_ns(), .command = command};
  VkDeviceFaultCountsEXT counts{.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT};
  if (!driver.device_fault || driver.GetDeviceFaultInfoEXT(driver.device, &counts, nullptr) != VK_SUCCESS) return loss;
  std::vector<VkDeviceFaultAddressInfoEXT> addresses(counts.addressInfoCount);
  std::vector<VkDeviceFaultVendorInfoEXT> faults(counts.vendorInfoCount);
  counts.vendorBinarySize = 0;
  VkDeviceFaultInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT,
                            .pAddressInfos = addresses.data(),
                            .pVendorInfos = faults.data()};
  if (driver.GetDeviceFaultInfoEXT(driver.device, &counts, &info) < VK_SUCCESS) return loss;
  loss.no_fault = Unavailable::none;
  loss.fault = info.description;
  for (const auto& at : std::span(addresses).first(counts.addressInfoCount)) {
    loss.addresses.push_back({at.addressType, at.reportedAddress, at.addressPrecision});
  }
  for (const auto& fault : std::span(faults).first(counts.vendorInfoCount)) {
    loss.vendor_faults.push_back({fault.description, fault.vendorFaultCode, fault.vendorFaultData});
  }
  return loss;
}

VkResult Device::check(VkResult result, const char* command) noexcept {
  if (result != VK_ERROR_DEVICE_LOST || lost.exchange(true)) return result;
  profiler.guarded([&] {
    for (Queue* queue : queues.all()) queue->abandon(Unavailable::device_lost);
    profiler.events.post(event::DeviceLost{id, std::make_unique<trace::DeviceLoss>(describe_loss(command))});
    // Most programs abort on this result.
    profiler.worker.flush(true);
  });
  return result;
}

std::optional<Calibration> Device::calibrate(uint64_t now) {
  constexpr uint64_t kPeriodNs = 500'000'000;
  constexpr uint64_t kRetryNs = 10'000'000;
  constexpr uint64_t kHarmlessDeviationNs = 5000;
  if (!driver.calibration) return std::nullopt;
  if (now < next_calibration_ns_) return std::nullopt;
  next_calibration_ns_ = now + kPeriodNs;
  constexpr auto kType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
  const std::array<VkCalibratedTimestampInfoEXT, 2> clocks{
      {{kType, nullptr, VK_TIME_DOMAIN_DEVICE_EXT}, {kType, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
  std::array<uint64_t, 2> times{};
  uint64_t deviation = 0;
  if (driver.GetCalibratedTimestampsEXT(driver.device, 2, clocks.data(), times.data(), &deviation) != VK_SUCCESS)
    return std::nullopt;
  // A thread that was interrupted between the two readings would shift all that follows.
  const uint64_t usual = usual_deviation_ns_;
  const bool interrupted = usual > 0 && deviation > std::max(2 * usual, kHarmlessDeviationNs);
  usual_deviation_ns_ = interrupted ? 2 * usual : std::max<uint64_t>(deviation, 1);
  if (interrupted || usual == 0) next_calibration_ns_ = now + kRetryNs;
  if (interrupted) return std::nullopt;
  return Calibration{times[0], profiler.events.since_start(times[1])};
}

void Device::add_resource(VkObjectType type, uint64_t handle, trace::Resource resource, bool is_readable) {
  constexpr uint64_t kBytesInAllTables = 2 * sizeof resource + 192;
  remove_resource(type, handle);
  Charge charge = Charge::lasting(profiler.budget);
  if (!charge.try_add(Need::objects, kBytesInAllTables)) {
    ++profiler.counters.lost_objects;
    return;
  }
  resource.object = new_object_id();
  const trace::Settings& settings = profiler.settings;
  if (is_readable && (settings.indirect || settings.copies_resources()))
    readable.add(resource.object, {handle, resource});
  profiler.events.post(
      event::ResourceCreated{{id, type, handle}, std::make_unique<trace::Resource>(resource), std::move(charge)});
  objects.resources.exchange(type, handle, resource.object);
}

void Device::remove_resource(VkObjectType type, uint64_t handle) {
  const ObjectId resource = objects.resources.exchange(type, handle, 0);
  if (resource == 0) return;
  readable.remove(resource);
  profiler.events.post(event::Destroyed{resource});
}

std::shared_ptr<const PipelineLayout> Device::layout_of(std::span<const VkDescriptorSetLayout> sets,
                                                        std::span<const VkPushConstantRange> ranges,
                                                        bool independent_sets) {
  std::vector<std::shared_ptr<const SetLayout>> layouts;
  for (VkDescriptorSetLayout set : sets) {
    if (layouts.emplace_back(objects.layout(set)) == nullptr && set != VK_NULL_HANDLE) return nullptr;
  }
  return make_layout(std::move(layouts), ranges, independent_sets, profiler.budget);
}

void Device::rename(ObjectId object, const char* name) {
  if (object == 0 || object == kUntracked) return;
  const std::string_view text = name_text(name);
  profiler.events.post(event::Named{object, std::string(text), Charge::lasting(profiler.budget, text.size())});
}

}  // namespace wr::layer
