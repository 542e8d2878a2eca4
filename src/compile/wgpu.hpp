#pragma once

// Runs wr-wgsl, the program around wgpu-native.

#include <string>
#include <vector>

#include "trace/error.hpp"

namespace wr::compile {

/// The text says what to install.
struct MissingCompiler : Error {
  using Error::Error;
};

struct WgpuOutput {
  bool succeeded = false;
  std::string bytes;  ///< SPIR-V, or else wgpu's message.
};

/// The arguments are those of wr-wgsl. Throws MissingCompiler.
WgpuOutput run_wgpu(const std::string& text, std::vector<std::string> arguments);

}  // namespace wr::compile
