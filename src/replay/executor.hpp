#pragma once

// Runs launches of one kernel on a device, in this process. A bad shader can crash or hang it, so tools use it through
// ExecutorProcess.

#include <map>
#include <memory>

#include "replay/descriptors.hpp"
#include "replay/pipeline.hpp"

namespace wr::replay {

enum class Timing : uint32_t { automatic, clock, timestamp };

struct ExecutorOptions {
  std::string device;
  Timing timing = Timing::automatic;
  bool has_guards = true;  ///< For `find_overruns`. Some validation layers would take a guard for a part of its buffer.
};

struct Loaded {
  trace::Pipeline statistics;
  std::string why_no_clock;  ///< Empty if it can time itself.
  WR_FIELDS(statistics, why_no_clock)
};

/// Of each timed run, in nanoseconds.
struct RunTimes {
  std::vector<double> intervals;
  std::vector<double> spans;  ///< Empty unless the clock gave a credible one for every run.
  WR_FIELDS(intervals, spans)
};

class Executor {
 public:
  static constexpr uint32_t kMostRuns = 32;

  /// `needs` must cover every launch. Throws Error if the device can't hold the kernel.
  Executor(const Kernel& kernel, const ExecutorOptions& options, const ShaderNeeds& needs);

  const Device& device() const { return device_; }
  /// With `record_bytes`, the launch's shader has a record of that size at its free set, and is not timed.
  Loaded load(uint32_t id, const Launch& launch, uint32_t record_bytes);
  void unload(uint32_t id) { launches_.erase(id); }
  /// Runs it once on the first contents, and copies each region that has an output to its place. Returns the record.
  std::string run(uint32_t id, uint32_t altered_ranges, std::span<char* const> places);
  /// Runs it once, and returns the regions past whose end it writes. None where the program had bounds checks on.
  std::vector<uint32_t> find_overruns(uint32_t id);
  /// Each run starts from the first contents.
  RunTimes time(uint32_t id, uint32_t runs, bool flushed);

 private:
  struct Prepared {
    Launch launch;
    std::unique_ptr<Pipeline> plain;
    std::unique_ptr<Pipeline> clocked;
    DeviceBuffer record;
    uint32_t record_bytes = 0;
    DescriptorSet record_set;
  };

  std::vector<VkDescriptorSetLayout> layouts_with(const Launch& launch, VkDescriptorSetLayout last) const;
  std::string add_clock(const Launch& launch, std::string& why_not) const;
  void bind(VkCommandBuffer commands, const Launch& launch, const Pipeline& pipeline) const;
  void dispatch(VkCommandBuffer commands, const Launch& launch) const;
  void prepare_flush();
  std::optional<double> span_of(const Launch& launch, uint32_t run, double interval_ns) const;

  const Kernel& kernel_;
  Timing timing_;
  Device device_;
  DeviceMemory memory_;
  std::vector<DescriptorSet> sets_ = make_kernel_sets(device_, kernel_, memory_, false);
  std::vector<DescriptorSet> sets_over_guards_;
  DescriptorSet empty_set_ = make_set(device_, {});
  std::vector<uint32_t> output_regions_;
  std::vector<uint32_t> changed_regions_;  // By the last dispatch.
  VkQueryPool stamps_ = VK_NULL_HANDLE;
  DeviceBuffer clock_records_;
  DescriptorSet clock_set_;
  DeviceBuffer results_;  // The clock's records, and then the timestamps.
  std::unique_ptr<Pipeline> flush_;
  DescriptorSet flush_set_;
  std::map<uint32_t, Prepared> launches_;
};

}  // namespace wr::replay
