#pragma once

// Where a command buffer stands while it is recorded, as its measurements see it. It belongs to the thread that
// records, and owns nothing.

#include "layer/record/device_state.hpp"
#include "layer/record/recording.hpp"

namespace wr::layer {

/// Whether work that has no timestamps of its own for this reason is to be timed by some around the region that holds
/// it.
inline bool needs_enclosing(Unavailable obstacle) {
  return obstacle == Unavailable::simultaneous_use || obstacle == Unavailable::suspended_pass || is_loss(obstacle);
}

inline bool is_meant_to_be_timed(Unavailable obstacle) {
  return obstacle == Unavailable::none || obstacle == Unavailable::shared_interval ||
         obstacle == Unavailable::tiled_pass || needs_enclosing(obstacle);
}

/// All of a CommandContext that starts anew with each recording.
struct CommandPosition {
  Unavailable no_stamps = Unavailable::none;  ///< Why no timestamp can go here, from now on.
  bool stamped = false;  ///< Nothing that an interval must leave out has come since the last timestamp.
  bool inside_pass = false;
  bool secondary_contents = false;
  bool suspended = false;
  bool conditional = false;
  bool program_statistics = false;  ///< A statistics query of the program's is active.
  uint32_t views = 1;
  uint32_t subpass_changes = 0;
  std::array<uint64_t, 3> bound{};  ///< Handles, by trace::PipelineKind.
  bool compute_is_shader_object = false;
};

struct CommandContext : CommandPosition {
  DeviceState& device;
  VkCommandBuffer commands;
  uint32_t family;
  bool is_protected;
  bool is_secondary;
  bool shares_intervals;  ///< By the timing mode.
  Recording* recording = nullptr;
  uint32_t last_stamps = 0;  ///< In this command buffer's recording before.
  uint32_t last_work = 0;

  bool can_record() const { return !secondary_contents && !suspended; }
  bool is_in_tiles() const { return inside_pass && device.driver.renders_in_tiles; }
  /// Call it after adding commands, so that no interval holds them.
  void interrupt() { stamped = false; }

  bool is_never_timed() const { return no_stamps != Unavailable::none && !needs_enclosing(no_stamps); }
  /// Why work here gets no timestamps of its own, or `none`.
  Unavailable obstacle(bool selected) const {
    if (is_never_timed()) return no_stamps;
    if (!selected) return Unavailable::not_selected;
    if (no_stamps != Unavailable::none) return no_stamps;
    if (!recording->log.keeps(Need::work_times)) return Unavailable::budget;
    if (shares_intervals) return Unavailable::shared_interval;
    return is_in_tiles() ? Unavailable::tiled_pass : Unavailable::none;
  }

  /// Null if none is bound, or the layer does not know it.
  const PipelineObject* pipeline(trace::PipelineKind point) const {
    const uint64_t handle = bound[static_cast<size_t>(point)];
    return point == trace::PipelineKind::compute && compute_is_shader_object
               ? device.objects.shaders.find(reinterpret_cast<VkShaderEXT>(handle))
               : device.objects.pipelines.find(reinterpret_cast<VkPipeline>(handle));
  }
};

}  // namespace wr::layer
