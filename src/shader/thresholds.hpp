#pragma once

// The numbers that lint rules hold a shader against. docs/lint.md gives the source of each.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "trace/definitions.hpp"

namespace wr::shader {

struct Thresholds {
  std::string vendor = "generic";
  uint64_t min_workgroup = 64;
  uint64_t max_workgroup = 1024;
  uint64_t subgroup_size = 32;
  uint64_t max_shared_bytes = 16384;
  uint64_t max_private_bytes = 1020;
  uint64_t min_groups = 2;
  uint64_t tiny_dispatch_ns = 10'000;
  uint64_t tiny_dispatch_invocations = 1024;
  uint64_t tiny_dispatch_count = 100;
  uint64_t long_submission_ns = 640'000'000;
  uint64_t min_share_percent = 5;
  uint64_t min_active_percent = 50;

  uint64_t narrow_subgroup_size = 0;  ///< What the driver takes instead for a workgroup that fits in it, or 0.

  // Past these a pipeline is invalid, and not merely slow. 0 without a device.
  uint64_t device_workgroup_limit = 0;
  uint64_t device_shared_limit = 0;

  uint64_t subgroup_size_for(uint64_t invocations) const {
    return invocations <= narrow_subgroup_size ? narrow_subgroup_size : subgroup_size;
  }
};

struct Adjustable {
  const char* name;  ///< In documents. The option has hyphens.
  uint64_t Thresholds::*value;
  const char* help;
};

inline constexpr std::array kAdjustable{
    Adjustable{"min_workgroup", &Thresholds::min_workgroup, "Fewest invocations in a workgroup"},
    Adjustable{"max_workgroup", &Thresholds::max_workgroup, "Most invocations in a workgroup"},
    Adjustable{"subgroup_size", &Thresholds::subgroup_size, "What a workgroup should be a multiple of"},
    Adjustable{"max_shared_bytes", &Thresholds::max_shared_bytes, "Most shared memory in a workgroup"},
    Adjustable{"max_private_bytes", &Thresholds::max_private_bytes, "Largest array in one invocation"},
    Adjustable{"min_groups", &Thresholds::min_groups, "Fewest workgroups that fill the device"},
    Adjustable{"min_share_percent", &Thresholds::min_share_percent, "Share of time from which too few groups matter"},
    Adjustable{"min_active_percent", &Thresholds::min_active_percent,
               "Least share of a subgroup that runs an average instruction"},
    Adjustable{"tiny_dispatch_ns", &Thresholds::tiny_dispatch_ns, "A dispatch is tiny if it is shorter than this"},
    Adjustable{"tiny_dispatch_invocations", &Thresholds::tiny_dispatch_invocations,
               "It is also tiny with at most this many invocations"},
    Adjustable{"tiny_dispatch_count", &Thresholds::tiny_dispatch_count,
               "Tiny dispatches in one frame that make a flood"},
    Adjustable{"long_submission_ns", &Thresholds::long_submission_ns, "GPU time of one submission that risks a reset"},
};

inline constexpr std::array kVendors{"generic", "nvidia", "amd", "intel", "arm"};

/// Throws Error for a name that is not in kVendors.
Thresholds vendor_thresholds(std::string_view vendor);
/// For the GPU that has this name, or a device whose name holds it.
Thresholds amd_thresholds(std::string_view gpu);
/// Its vendor's, with what the device itself reported.
Thresholds device_thresholds(const trace::Device& device);

}  // namespace wr::shader
