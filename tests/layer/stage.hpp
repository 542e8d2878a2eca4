#pragma once

#include <cstdint>
#include <string>

namespace strict {

/// What the layer pretends. Each field is read from WAYRENDER_STRICT_<FIELD>.
struct Stage {
  std::string account;  ///< Where to write what happened, as JSON, at exit.

  /// With "groups", timestamps come from a clock that only work advances, by kTicksPerUnit for each workgroup of a
  /// direct dispatch, each vertex of a vkCmdDraw, and each other piece of work.
  std::string clock;
  uint64_t clock_start = 0;
  uint64_t barrier_ticks = 0;
  uint64_t step_back_at = 0;  ///< Just before the timestamp of this number, from 1, the clock loses 100 units.
  uint32_t valid_bits = 64;
  float period = 1;

  /// With "several": two universal queues, a compute queue and a transfer queue, in three families.
  std::string queues;
  /// With "early", a batch signals its semaphores well before its last command buffer runs.
  std::string signals;
  uint32_t driver_id = 0;  ///< In place of the real one.
  std::string statistics;  ///< "none" takes pipeline statistics away.
  std::string extensions;  ///< Any of those that physical_device.cpp lists.

  /// A command that runs out of memory, `fail_count` times after `fail_after` calls. A program spares its own calls
  /// by naming the device "spared" for as long as it makes them.
  std::string fail;
  uint64_t fail_after = 0;
  uint64_t fail_count = 0;

  uint64_t fatal_groups = 0;  ///< A dispatch of this many workgroups loses the device.

  bool offers(const char* extension) const { return extensions.find(extension) != std::string::npos; }
  bool counts_groups() const { return clock == "groups"; }
  bool several_queues() const { return queues == "several"; }
};

inline constexpr uint64_t kTicksPerUnit = 1000;

const Stage& stage();

}  // namespace strict
