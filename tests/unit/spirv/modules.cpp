#include "spirv/modules.hpp"

#include <filesystem>
#include <fstream>
#include <spirv-tools/libspirv.hpp>

#include "support/scratch.hpp"

namespace wr::test {

Words read_module(const std::string& path) {
  Words words(std::filesystem::file_size(path) / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 4);
  return words;
}

Words compile_module(const std::string& path, const std::string& options) {
  const Scratch scratch;
  const std::string command = GLSLANG " --quiet -V " + options + " -o '" + scratch.path("out.spv") + "' '" + path + "'";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  return read_module(scratch.path("out.spv"));
}

Words assemble_module(const std::string& assembly, uint32_t minor_version) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string problem;
  tools.SetMessageConsumer([&](auto, auto, const auto&, const char* text) { problem = text; });
  Words words;
  if (!tools.Assemble(assembly, &words)) throw std::runtime_error(problem);
  words[1] = 0x10000 | minor_version << 8;
  return words;
}

std::string disassemble_module(const Words& words) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  return text;
}

std::string validation_error(const Words& words) {
  const uint32_t minor = words.at(1) >> 8 & 0xff;
  spvtools::SpirvTools tools(minor == 0   ? SPV_ENV_VULKAN_1_0
                             : minor <= 3 ? SPV_ENV_VULKAN_1_1
                             : minor <= 5 ? SPV_ENV_VULKAN_1_2
                                          : SPV_ENV_VULKAN_1_3);
  std::string problem;
  tools.SetMessageConsumer([&](auto, auto, const auto&, const char* text) { problem += text; });
  spvtools::ValidatorOptions options;
  options.SetAllowLocalSizeId(true);
  return tools.Validate(words.data(), words.size(), options) ? "" : "invalid: " + problem;
}

Words Parts::assemble() const {
  return assemble_module("OpCapability Shader " + capabilities + " OpMemoryModel " + memory_model + " " + entry_points +
                             " " + modes + " " + annotations +
                             " %void = OpTypeVoid %function = OpTypeFunction %void %float = OpTypeFloat 32 " + globals +
                             " %main = OpFunction %void None %function %entry = OpLabel " + body +
                             " OpReturn OpFunctionEnd " + functions,
                         minor_version);
}

}  // namespace wr::test
