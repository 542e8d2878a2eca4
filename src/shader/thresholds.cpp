#include "shader/thresholds.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "trace/error.hpp"

namespace wr::shader {
namespace {

std::string_view vendor_of(uint32_t pci_id) {
  switch (pci_id) {
    case 0x10de: return "nvidia";
    case 0x1002: return "amd";
    case 0x8086: return "intel";
    case 0x13b5: return "arm";
    default: return "generic";
  }
}

}  // namespace

Thresholds vendor_thresholds(std::string_view vendor) {
  if (std::find(kVendors.begin(), kVendors.end(), vendor) == kVendors.end()) {
    throw Error(fmt::format("'{}' is not a vendor; use generic, nvidia, amd, intel or arm", vendor));
  }
  Thresholds thresholds{.vendor = std::string(vendor)};
  if (vendor == "nvidia") thresholds.max_shared_bytes = 49152;
  if (vendor == "amd") {
    thresholds.subgroup_size = 64;
    thresholds.narrow_subgroup_size = 32;
  }
  if (vendor == "arm") {
    thresholds.min_workgroup = thresholds.subgroup_size = 4;
    thresholds.max_workgroup = 64;
  }
  return thresholds;
}

Thresholds amd_thresholds(std::string_view gpu) {
  // Before GFX10 there is no wave32.
  constexpr std::array kOlderChips{"tahiti",  "pitcairn", "verde", "oland",   "hainan",   "bonaire",  "kaveri",
                                   "kabini",  "hawaii",   "tonga", "iceland", "carrizo",  "fiji",     "stoney",
                                   "polaris", "vega",     "raven", "renoir",  "arcturus", "aldebaran"};
  Thresholds thresholds = vendor_thresholds("amd");
  const std::string name(gpu);
  if (std::ranges::any_of(kOlderChips, [&](const char* chip) { return strcasestr(name.c_str(), chip) != nullptr; }))
    thresholds.narrow_subgroup_size = 0;
  return thresholds;
}

Thresholds device_thresholds(const trace::Device& device) {
  const std::string_view vendor = vendor_of(device.vendor_id);
  Thresholds thresholds = vendor == "amd" ? amd_thresholds(device.name) : vendor_thresholds(vendor);
  if (device.subgroup_size != 0) thresholds.subgroup_size = device.subgroup_size;
  if (device.compute_units != 0) thresholds.min_groups = device.compute_units;
  if (device.max_shared_bytes != 0) thresholds.max_shared_bytes = device.max_shared_bytes;
  if (device.max_workgroup_invocations != 0 && thresholds.vendor != "arm") {
    thresholds.max_workgroup = device.max_workgroup_invocations;
  }
  thresholds.device_workgroup_limit = device.max_workgroup_invocations;
  thresholds.device_shared_limit = device.max_shared_bytes;
  return thresholds;
}

}  // namespace wr::shader
