#pragma once

// A Vulkan device that runs nothing, and keeps the modules that it is given. wgpu translates WGSL only for a device,
// and the translation depends on the device's features. With this one it needs no driver, and is the same everywhere.

#include <string>
#include <vector>

namespace wr::wgsl {

/// The SPIR-V of each vkCreateShaderModule so far.
std::vector<std::string>& created_modules();

}  // namespace wr::wgsl
