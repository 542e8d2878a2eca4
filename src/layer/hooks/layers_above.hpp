#pragma once

// Finds the layers between the program and this one, whose work can't be told from the program's. It runs on the thread
// that creates a device, and owns nothing.

#include <optional>
#include <string>
#include <vector>

namespace wr::layer {

/// The file names of their libraries, the nearest first, or nothing if the stack can't be followed. Call it inside
/// vkCreateDevice, with any function of the loader's.
std::optional<std::vector<std::string>> layers_above(const void* loader_function);

}  // namespace wr::layer
