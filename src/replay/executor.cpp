#include "replay/executor.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <set>
#include <utility>

#include "shader/spirv.hpp"
#include "spirv/clock.hpp"

namespace wr::replay {
namespace {

constexpr uint32_t kFlushShader[] = {
#include <flush.spv.inc>
};

constexpr uint32_t kClockRecordBytes = 4096;
constexpr uint64_t kStampsOffset = uint64_t{Executor::kMostRuns} * kClockRecordBytes;
static_assert(spirv::kClockEndSlots * spirv::kClockSlotBytes <= kClockRecordBytes);

std::string bytes_of_words(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

void bind_set(VkCommandBuffer commands, const Pipeline& pipeline, uint32_t index, const DescriptorSet& set,
              const uint32_t* offset = nullptr) {
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, index, 1, &set.handle,
                          offset != nullptr ? 1 : 0, offset);
}

}  // namespace

Executor::Executor(const Kernel& kernel, const ExecutorOptions& options, const ShaderNeeds& needs)
    : kernel_(kernel),
      timing_(options.timing),
      device_(options.device, kernel.facts.device ? kernel.facts.device->name : "", kernel.extract, needs),
      memory_(device_, kernel, options.has_guards) {
  std::set<uint32_t> outputs;
  for (const analysis::OutputView& view : kernel.outputs) outputs.insert(view.region);
  output_regions_.assign(outputs.begin(), outputs.end());
  stamps_ = device_.make(vkCreateQueryPool,
                         {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2 * kMostRuns},
                         "a query pool");
  clock_records_ = device_.make_buffer(kStampsOffset, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, false);
  clock_set_ = make_buffer_set(device_, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
                               {clock_records_.handle, 0, kClockRecordBytes});
  results_ = device_.make_buffer(kStampsOffset + 2 * sizeof(uint64_t) * kMostRuns, 0, true);
}

std::vector<VkDescriptorSetLayout> Executor::layouts_with(const Launch& launch, VkDescriptorSetLayout last) const {
  std::vector<VkDescriptorSetLayout> layouts;
  layouts.reserve(sets_.size());
  for (const DescriptorSet& set : sets_) layouts.push_back(set.layout);
  if (last == VK_NULL_HANDLE) return layouts;
  layouts.resize(launch.free_set, empty_set_.layout);
  layouts.push_back(last);
  return layouts;
}

std::string Executor::add_clock(const Launch& launch, std::string& why_not) const {
  const trace::Device& device = device_.record;
  if (timing_ == Timing::timestamp) {
    why_not = "--timing timestamp was given";
  } else if (device.clock_bits == 0 || (!device.uses_clock && timing_ != Timing::clock)) {
    why_not = device.why_no_clock;
  } else if (kernel_.extract.base != shader::Extent{} || std::ranges::count(launch.groups, 0U) > 0) {
    why_not = "the dispatch has no group 0";
  } else if (launch.free_set >= device_.limits.maxBoundDescriptorSets) {
    why_not = "no descriptor set is free for the clock's record";
  } else {
    const auto rewritten = spirv::add_clock(shader::words_of(launch.spirv), launch.stage.entry_point,
                                            spirv::ClockBinding{launch.free_set});
    if (rewritten.index() == 0) return bytes_of_words(std::get<0>(rewritten));
    why_not = "the shader can't be rewritten, since " + std::string(describe(std::get<1>(rewritten)));
  }
  return "";
}

Loaded Executor::load(uint32_t id, const Launch& launch, uint32_t record_bytes) {
  check_limits(device_, kernel_.extract, launch);
  Prepared prepared{launch};
  memory_.relocate(prepared.launch.push_constants, 0, sizeof(uint32_t));
  for (trace::SpecializationValue& value : prepared.launch.stage.specialization)
    memory_.relocate(value.bytes, 0, sizeof(uint64_t));
  if (record_bytes > 0) {
    if (launch.free_set >= device_.limits.maxBoundDescriptorSets) throw Error("no descriptor set is free for a record");
    prepared.record = device_.make_buffer(record_bytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, true);
    prepared.record_bytes = record_bytes;
    prepared.record_set =
        make_buffer_set(device_, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {prepared.record.handle, 0, record_bytes});
  }
  const auto build = [&](const std::string& spirv, VkDescriptorSetLayout last) {
    return std::make_unique<Pipeline>(device_, kernel_.extract, prepared.launch, spirv, layouts_with(launch, last));
  };

  // Output and statistics are those of the shader as it is. The driver compiles the one that times itself meanwhile.
  Loaded loaded;
  const std::string timed = record_bytes > 0 ? "" : add_clock(launch, loaded.why_no_clock);
  std::future<std::unique_ptr<Pipeline>> clocked;
  if (!timed.empty()) clocked = std::async(std::launch::async, build, std::cref(timed), clock_set_.layout);
  prepared.plain = build(launch.spirv, prepared.record_set.layout);
  try {
    if (clocked.valid()) prepared.clocked = clocked.get();
  } catch (const Error&) {
    loaded.why_no_clock = "the driver refused the rewritten shader";
  }
  loaded.statistics = prepared.plain->statistics();
  launches_[id] = std::move(prepared);
  return loaded;
}

void Executor::bind(VkCommandBuffer commands, const Launch& launch, const Pipeline& pipeline) const {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
  for (uint32_t index = 0; index < sets_.size(); ++index) bind_set(commands, pipeline, index, sets_[index]);
  if (launch.push_constants.empty()) return;
  vkCmdPushConstants(commands, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                     static_cast<uint32_t>(launch.push_constants.size()), launch.push_constants.data());
}

void Executor::dispatch(VkCommandBuffer commands, const Launch& launch) const {
  const auto [x, y, z] = launch.groups;
  const shader::Extent& base = kernel_.extract.base;
  if (base == shader::Extent{}) return vkCmdDispatch(commands, x, y, z);
  vkCmdDispatchBase(commands, base[0], base[1], base[2], x, y, z);
}

std::string Executor::run(uint32_t id, uint32_t altered_ranges, std::span<char* const> places) {
  const Prepared& prepared = launches_.at(id);
  if (prepared.record_bytes > 0) std::memset(prepared.record.mapped, 0, prepared.record_bytes);
  device_.run([&](VkCommandBuffer commands) {
    memory_.restore(commands, output_regions_);
    Device::barrier(commands);
    memory_.alter_outputs(commands, altered_ranges);
    Device::barrier(commands);
    bind(commands, prepared.launch, *prepared.plain);
    if (prepared.record_bytes > 0) bind_set(commands, *prepared.plain, prepared.launch.free_set, prepared.record_set);
    dispatch(commands, prepared.launch);
    Device::barrier(commands);
    memory_.read_back(commands, output_regions_);
  });
  changed_regions_ = output_regions_;
  for (const uint32_t region : output_regions_) {
    if (!places.empty()) memory_.copy_out(region, places[region]);
  }
  return prepared.record_bytes > 0 ? std::string(prepared.record.mapped, prepared.record_bytes) : "";
}

std::vector<uint32_t> Executor::find_overruns(uint32_t id) {
  const Prepared& prepared = launches_.at(id);
  std::vector<uint32_t> regions = prepared.launch.written_regions;
  std::erase_if(regions, [this](uint32_t region) { return kernel_.extract.regions[region].image != trace::kNone; });
  if (regions.empty() || device_.checks_buffer_bounds) return {};
  // A shader that asks for the length of an array would take the guard for a part of it.
  const bool asks_length = std::ranges::count(shader::Module(prepared.launch.spirv).instructions(),
                                              uint32_t{spv::OpArrayLength}, &shader::Instruction::op) > 0;
  if (sets_over_guards_.empty()) sets_over_guards_ = make_kernel_sets(device_, kernel_, memory_, true);
  device_.run([&](VkCommandBuffer commands) {
    memory_.restore(commands, output_regions_);
    memory_.set_guards(commands, regions);
    Device::barrier(commands);
    bind(commands, prepared.launch, *prepared.plain);
    for (uint32_t index = 0; !asks_length && index < sets_over_guards_.size(); ++index)
      bind_set(commands, *prepared.plain, index, sets_over_guards_[index]);
    dispatch(commands, prepared.launch);
    Device::barrier(commands);
    memory_.read_guards(commands, regions);
  });
  changed_regions_ = output_regions_;
  std::erase_if(regions, [this](uint32_t region) { return memory_.is_guard_whole(region); });
  return regions;
}

void Executor::prepare_flush() {
  // Twice the largest cache of any GPU, and of a processor's that a software driver is likely to have to itself.
  const uint64_t wanted = uint64_t{device_.record.type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 64U : 256U} << 20;
  const uint64_t size = std::min<uint64_t>(wanted, uint64_t{device_.limits.maxStorageBufferRange} / 4 * 4);
  const DeviceBuffer filler = device_.make_buffer(size, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, false);
  device_.run([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, filler.handle, 0, size, 0); });
  flush_set_ = make_buffer_set(device_, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {filler.handle, 0, size});
  flush_ = std::make_unique<Pipeline>(device_, trace::Extract{}, Launch{.stage = {.entry_point = "main"}},
                                      bytes_of_words(kFlushShader), std::span(&flush_set_.layout, 1));
}

RunTimes Executor::time(uint32_t id, uint32_t runs, bool flushed) {
  constexpr uint32_t kFlushGroups = 2048;
  const Prepared& prepared = launches_.at(id);
  const Launch& launch = prepared.launch;
  const Pipeline& pipeline = prepared.clocked ? *prepared.clocked : *prepared.plain;
  if (flushed && !flush_) prepare_flush();
  device_.run([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, stamps_, 0, 2 * runs);
    for (uint32_t run = 0; run < runs; ++run) {
      memory_.restore(commands, std::exchange(changed_regions_, launch.written_regions));
      Device::barrier(commands);
      if (flushed) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, flush_->handle);
        bind_set(commands, *flush_, 0, flush_set_);
        vkCmdDispatch(commands, kFlushGroups, 1, 1);
        Device::barrier(commands);
      }
      bind(commands, launch, pipeline);
      const uint32_t record = run * kClockRecordBytes;
      if (prepared.clocked) bind_set(commands, pipeline, launch.free_set, clock_set_, &record);
      vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_, 2 * run);
      dispatch(commands, launch);
      vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_, 2 * run + 1);
      Device::barrier(commands);
    }
    const VkBufferCopy records{0, 0, uint64_t{runs} * kClockRecordBytes};
    vkCmdCopyBuffer(commands, clock_records_.handle, results_.handle, 1, &records);
    vkCmdCopyQueryPoolResults(commands, stamps_, 0, 2 * runs, results_.handle, kStampsOffset, sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  });

  RunTimes times;
  const uint64_t mask = device_.timestamp_bits >= 64 ? UINT64_MAX : (uint64_t{1} << device_.timestamp_bits) - 1;
  for (uint32_t run = 0; run < runs; ++run) {
    std::array<uint64_t, 2> stamps{};
    std::memcpy(stamps.data(), results_.mapped + kStampsOffset + run * sizeof stamps, sizeof stamps);
    const double interval = static_cast<double>((stamps[1] - stamps[0]) & mask) * device_.record.timestamp_period;
    times.intervals.push_back(interval);
    if (const auto span = prepared.clocked ? span_of(launch, run, interval) : std::nullopt)
      times.spans.push_back(*span);
  }
  if (times.spans.size() < runs) times.spans.clear();
  return times;
}

/// Only the low words are used, since some drivers give no more. A span must lie within its interval.
std::optional<double> Executor::span_of(const Launch& launch, uint32_t run, double interval_ns) const {
  constexpr double kSlackNs = 2000;  // The two clocks step at different times.
  const double period = device_.record.timestamp_period;
  if (interval_ns / period >= INT32_MAX) return std::nullopt;
  const auto word = [&](uint64_t slot, uint32_t offset) {
    uint32_t value = 0;
    std::memcpy(&value, results_.mapped + uint64_t{run} * kClockRecordBytes + slot * spirv::kClockSlotBytes + offset,
                4);
    return value;
  };
  uint64_t slots = 1;
  for (const uint32_t side : launch.groups) slots = std::min<uint64_t>(slots * side, spirv::kClockEndSlots);
  const uint32_t origin = word(0, spirv::kClockStartOffset);
  int64_t first = 0;
  int64_t last = 0;
  for (uint64_t slot = 0; slot < slots; ++slot) {
    first = std::min<int64_t>(first, static_cast<int32_t>(word(slot, spirv::kClockStartOffset) - origin));
    last = std::max<int64_t>(last, static_cast<int32_t>(word(slot, spirv::kClockEndOffset) - origin));
  }
  const double span = static_cast<double>(last - first) * period;
  return span <= interval_ns + kSlackNs ? std::optional(span) : std::nullopt;
}

}  // namespace wr::replay
