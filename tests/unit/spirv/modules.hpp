#pragma once

// Modules for the tests of the rewriter, and SPIRV-Tools' opinion of them.

#include <cstdint>
#include <string>
#include <vector>

namespace wr::test {

using Words = std::vector<uint32_t>;

Words read_module(const std::string& path);
Words compile_module(const std::string& path, const std::string& options);
Words assemble_module(const std::string& assembly, uint32_t minor_version);
std::string disassemble_module(const Words& words);
/// Empty if the module is valid for the oldest Vulkan that takes its version.
std::string validation_error(const Words& words);

/// A compute module in parts. It has %void, %function, %float and the entry point's function %main.
struct Parts {
  std::string capabilities;
  std::string memory_model = "Logical GLSL450";
  std::string entry_points = "OpEntryPoint GLCompute %main \"main\"";
  std::string modes = "OpExecutionMode %main LocalSize 8 1 1";
  std::string annotations;
  std::string globals;
  std::string body;
  std::string functions;
  uint32_t minor_version = 3;

  Words assemble() const;
};

}  // namespace wr::test
