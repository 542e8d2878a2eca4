#pragma once

// What is known of drivers by their ids. Any thread may ask.

#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <array>

namespace wr::layer {

/// On these, a timestamp inside a render pass gives the time of one tile, or of the whole pass.
inline bool renders_in_tiles(VkDriverId driver) {
  // These are later than Debian 12's headers. The last two run on Apple's GPUs.
  constexpr uint32_t kMesaPowerVr = 25;
  constexpr uint32_t kMesaHoneykrisp = 26;
  constexpr uint32_t kMesaKosmicKrisp = 28;
  constexpr auto kDrivers = std::to_array<uint32_t>(
      {VK_DRIVER_ID_IMAGINATION_PROPRIETARY, VK_DRIVER_ID_QUALCOMM_PROPRIETARY, VK_DRIVER_ID_ARM_PROPRIETARY,
       VK_DRIVER_ID_BROADCOM_PROPRIETARY, VK_DRIVER_ID_MOLTENVK, VK_DRIVER_ID_MESA_TURNIP, VK_DRIVER_ID_MESA_V3DV,
       VK_DRIVER_ID_MESA_PANVK, kMesaPowerVr, kMesaHoneykrisp, kMesaKosmicKrisp});
  return std::ranges::count(kDrivers, static_cast<uint32_t>(driver)) > 0;
}

}  // namespace wr::layer
