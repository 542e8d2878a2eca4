#pragma once

// What the tokens of one layout for device-generated commands do. It never changes once made, so any thread may read
// it.

#include <vulkan/vulkan_core.h>
#include <vector>

#include "trace/work.hpp"

namespace wr::layer {

struct GeneratedLayout {
  trace::WorkKind kind = trace::WorkKind::draw;
  bool binds_pipelines = false;
  std::vector<VkPushConstantRange> pushed;
};

}  // namespace wr::layer
