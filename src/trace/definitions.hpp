#pragma once

// The records that a reader keeps for as long as the capture is open.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/hash.hpp"
#include "trace/measured.hpp"
#include "trace/settings.hpp"

namespace wr::trace {

/// Every host time in a capture is in nanoseconds since `started_unix_ns`, on the monotonic clock.
struct Program {
  std::string path;
  std::vector<std::string> arguments;  ///< Without the program's own name.
  uint32_t pid = 0;
  uint64_t started_unix_ns = 0;
  std::string layer_version;
  Settings settings;
  /// Whether the layer recorded compiles, allocations and every kind of HostCall, and not only the first three.
  bool has_host_records = false;
  WR_FIELDS(path, arguments, pid, started_unix_ns, layer_version, settings, has_host_records)
};

struct MemoryHeap {
  uint64_t size = 0;
  uint32_t flags = 0;  ///< VkMemoryHeapFlags.
  WR_FIELDS(size, flags)
};

/// Fields named after Vulkan's hold Vulkan's values. A limit that the device did not report is 0.
struct Device {
  std::string name;
  uint32_t vendor_id = 0;
  uint32_t device_id = 0;
  uint32_t type = 0;
  uint32_t api_version = 0;
  uint32_t driver_version = 0;
  std::string driver_name;
  std::string driver_info;
  double timestamp_period = 1;
  bool calibrated = false;  ///< Whether its clock is aligned with the host's.
  uint32_t subgroup_size = 0;
  uint32_t max_workgroup_invocations = 0;
  uint32_t max_shared_bytes = 0;
  uint32_t compute_units = 0;
  std::vector<std::string> untracked_extensions;  ///< Enabled, and able to do work that the layer can't see.
  Unavailable statistics = Unavailable::not_requested;
  Unavailable breadcrumbs = Unavailable::not_requested;
  std::vector<std::string> validation_gaps;  ///< A sentence for each check that was asked for and did not run.
  bool uses_clock = false;                   ///< Whether its dispatches time themselves.
  std::string why_no_clock;  ///< If --timing clock or auto was asked for and they don't: the end of a sentence.
  uint32_t clock_bits = 0;   ///< These two were measured, or are 0.
  uint32_t clock_step_ticks = 0;
  std::vector<MemoryHeap> heaps;
  /// The libraries of the layers between the program and Wayrender's, if they are known.
  std::optional<std::vector<std::string>> layers_above;
  WR_FIELDS(name, vendor_id, device_id, type, api_version, driver_version, driver_name, driver_info, timestamp_period,
            calibrated, subgroup_size, max_workgroup_invocations, max_shared_bytes, compute_units, untracked_extensions,
            statistics, breadcrumbs, validation_gaps, uses_clock, why_no_clock, clock_bits, clock_step_ticks, heaps,
            layers_above)
};

struct Queue {
  uint32_t device = 0;
  uint32_t family = 0;
  uint32_t index = 0;
  uint32_t flags = 0;  ///< VkQueueFlags.
  uint32_t timestamp_valid_bits = 0;
  std::string name;
  WR_FIELDS(device, family, index, flags, timestamp_valid_bits, name)
};

struct SpecializationValue {
  uint32_t id = 0;
  std::string bytes;
  WR_FIELDS(id, bytes)
};

struct Stage {
  uint32_t stage = 0;  ///< VkShaderStageFlagBits.
  ContentId shader;    ///< Of the raw bytes. Capture::shader gives them, or the reason why not.
  std::string entry_point;
  std::vector<SpecializationValue> specialization;  ///< By id.
  uint32_t required_subgroup_size = 0;
  bool is_spirv = true;
  WR_FIELDS(stage, shader, entry_point, specialization, required_subgroup_size, is_spirv)
};

enum class StatisticType : uint32_t { boolean, signed_integer, unsigned_integer, real };

struct DriverStatistic {
  std::string executable;
  std::string name;
  std::string description;
  StatisticType type = StatisticType::unsigned_integer;
  uint64_t bits = 0;
  WR_FIELDS(executable, name, description, type, bits)
};

enum class PipelineKind : uint32_t { compute, graphics, ray_tracing };
std::string_view name_of(PipelineKind kind);

/// One per distinct pair of id and debug name, however many times the program created it.
struct Pipeline {
  ContentId id;
  std::string debug_name;
  PipelineKind kind = PipelineKind::compute;
  bool shader_objects = false;
  std::vector<Stage> stages;
  std::vector<DriverStatistic> driver_statistics;
  Unavailable no_driver_statistics = Unavailable::unsupported;
  /// Without a debug name: that of its shader modules, else of their source files, else entry points other than `main`.
  std::string shader_name;
  WR_FIELDS(id, debug_name, kind, shader_objects, stages, driver_statistics, no_driver_statistics, shader_name)

  bool shares_shader_name = false;  ///< With a pipeline of another id. Readers set it.

  /// The debug name, or else the shader name, with a short hash if it is shared, or else `hash_name`.
  std::string name() const;
  /// The entry point and a short hash, which also selects a pipeline that has a shader name.
  std::string hash_name() const;
};

/// Sets `shares_shader_name`.
void mark_shared_names(std::vector<Pipeline>& pipelines);
/// Equal for pipelines that a capture defines only once.
ContentId definition_key(const Pipeline& pipeline);
/// A ring defines its pipelines anew in each segment, so their indices wrap around.
inline constexpr uint32_t kPipelineIndexMask = 0x7fffffff;
ContentId pipeline_id(const std::vector<Stage>& stages);
bool matches_pipeline(const std::string& pattern, const Pipeline& pipeline);

struct FaultAddress {
  uint32_t type = 0;  ///< VkDeviceFaultAddressTypeEXT.
  uint64_t address = 0;
  uint64_t precision = 0;
  WR_FIELDS(type, address, precision)
};

struct VendorFault {
  std::string description;
  uint64_t code = 0;
  uint64_t data = 0;
  WR_FIELDS(description, code, data)
};

struct DeviceLoss {
  uint32_t device = 0;
  uint64_t host_ns = 0;
  std::string command;                              ///< The call that reported it.
  Unavailable no_fault = Unavailable::unsupported;  ///< Whether VK_EXT_device_fault gave the rest.
  std::string fault;
  std::vector<FaultAddress> addresses;
  std::vector<VendorFault> vendor_faults;
  WR_FIELDS(device, host_ns, command, no_fault, fault, addresses, vendor_faults)
};

enum class SaveReason : uint32_t { asked, slow_frame, died, device_lost, exit };

/// Why a part of a longer run was saved as this file.
struct Saved {
  SaveReason reason = SaveReason::asked;
  std::optional<uint64_t> slow_frame;
  uint64_t limit_ns = 0;  ///< That it took longer than.
  bool on_gpu = false;    ///< Its GPU time broke the limit, and is the longest of the times that were judged.
  WR_FIELDS(reason, slow_frame, limit_ns, on_gpu)
};

/// Each list goes on from the chunk before, and other records refer to an entry by its position.
struct Definitions {
  std::vector<Program> program;  ///< Once, in the first chunk.
  std::vector<Device> devices;
  std::vector<Queue> queues;
  std::vector<Pipeline> pipelines;
  std::vector<DeviceLoss> device_losses;
  std::vector<uint64_t> leaked_labels;  ///< Serials, as in ScopeRecord, of labels that will never be closed.
  std::vector<Saved> saved;             ///< At most one.
  WR_FIELDS(program, devices, queues, pipelines, device_losses, leaked_labels, saved)
};

}  // namespace wr::trace
