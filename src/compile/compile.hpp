#pragma once

// Turns a shader file of any supported language into SPIR-V. A compiler may crash on hostile source, so tools call this
// in a child process.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/fields.hpp"

namespace wr::compile {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20;

enum class Language { spirv, glsl, hlsl, wgsl };

struct Macro {
  std::string name;
  std::string value;

  /// Reads `NAME` or `NAME=VALUE`, as -D takes them. Throws Error on anything else.
  static Macro parse(std::string_view text);
};

struct Options {
  std::vector<std::string> include_folders;
  std::vector<Macro> macros;           ///< In WGSL they set overrides.
  std::string entry_point = "main";    ///< Of HLSL and WGSL.
  uint32_t spirv_minor = 5;            ///< The 5 of SPIR-V 1.5.
  std::string default_stage = "comp";  ///< For a file whose name does not say.
  bool keeps_names = false;  ///< HLSL is then optimized only if it is not valid otherwise, since inlining loses names.
};

struct Result {
  std::string spirv;     ///< With line numbers and the source's text, if it was compiled here. Empty if that failed.
  std::string messages;  ///< The compiler's errors, or else its warnings.
  std::vector<std::string> files;  ///< All that it tried to read, so that a caller can watch them.
  WR_FIELDS(spirv, messages, files)
};

/// By its first bytes, or else by its name. Throws Error on a language that needs another compiler.
Language language_of(std::string_view path, std::string_view bytes);

/// The stage is that of the file's extension, as in `blur.comp` or `sky.frag.hlsl`, and WGSL names its own. SPIR-V
/// passes through. Throws Error if the file itself can't be read.
Result compile_file(const std::string& path, const Options& options);

}  // namespace wr::compile
