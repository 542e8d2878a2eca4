#pragma once

#include "layer/base/driver.hpp"
#include "layer/events/command_log.hpp"

namespace wr::layer {

/// Names the work at one place of a command buffer, as the validation layer counts places: each kind from 0.
uint64_t place_key(uint64_t command_buffer, trace::WorkKind kind, uint64_t index);

/// Lets a message that comes after recording find its work. Each work's place is logged. A report of a hazard names
/// nothing but the labels around the work, so for those checks the place is a label too.
class WorkTags {
 public:
  WorkTags(const Driver& driver, VkCommandBuffer commands, bool as_labels)
      : driver_(driver), commands_(commands), as_labels_(as_labels) {}

  void reset() { counts_ = {}; }
  void open(trace::WorkKind kind, CommandLog& log);
  void close();

 private:
  const Driver& driver_;
  VkCommandBuffer commands_;
  bool as_labels_;
  bool label_is_open_ = false;
  trace::WorkCounts counts_{};
};

}  // namespace wr::layer
