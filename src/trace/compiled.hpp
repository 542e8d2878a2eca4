#pragma once

// What the linter and the compilers hand each other. Compilers run in a child process, so these are records.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/definitions.hpp"

namespace wr::trace {

struct SourceError {
  std::string message;  ///< In the compiler's words.
  std::string file;
  uint32_t line = 0;  ///< 0 if the compiler names none.
  std::string text;   ///< Of that line.
  WR_FIELDS(message, file, line, text)
};

struct CompiledEntryPoint {
  std::string name;
  std::string spirv;  ///< Empty if it has errors.
  std::vector<SourceError> errors;
  /// WGSL overrides that it needs and that have no value. `spirv` then has one stand-in for each, and this another.
  std::vector<std::string> unset_overrides;
  std::string second_spirv;
  WR_FIELDS(name, spirv, errors, unset_overrides, second_spirv)
};

/// WGSL has no include, so programs join files. The compiler numbers the lines of the whole.
struct AppendedFile {
  std::string path;
  uint32_t lines_before = 0;
  WR_FIELDS(path, lines_before)
};

struct CompiledSource {
  std::string language;                          ///< glsl, hlsl or wgsl.
  std::vector<CompiledEntryPoint> entry_points;  ///< An error of the whole file is in one with no name.
  std::vector<std::string> overrides;            ///< The names and ids of those that WGSL declares.
  std::string missing_compiler;                  ///< What to install, if the language's compiler is not there.
  std::vector<AppendedFile> appended;
  WR_FIELDS(language, entry_points, overrides, missing_compiler, appended)
};

struct TargetBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t type = 0;  ///< VkDescriptorType.
  uint32_t count = 1;
};

struct TargetRequest {
  std::string_view spirv;
  Stage stage;
  std::vector<TargetBinding> bindings;
  bool wants_assembly = false;
};

/// One stage, as a vendor's compiler made it.
struct TargetCode {
  std::vector<DriverStatistic> statistics;
  uint32_t subgroup_size = 0;
  std::string assembly;
  WR_FIELDS(statistics, subgroup_size, assembly)
};

struct TargetGpu {
  std::string name;  ///< As the compiler knows it.
  std::string compiler;
  std::string compiler_version;
  WR_FIELDS(name, compiler, compiler_version)
};

}  // namespace wr::trace
