#pragma once

// What the user changes about a launch, and the launch that results.

#include "compile/compile.hpp"
#include "replay/expression.hpp"
#include "replay/kernel.hpp"

namespace wr::replay {

struct Changes {
  std::optional<std::string> shader;  ///< A path.
  compile::Options compile;
  std::vector<analysis::Setting> constants;
  std::vector<analysis::Setting> pushed;
  std::string groups;  ///< One to three expressions.
  bool keep_invocations = false;

  bool any() const { return shader || !constants.empty() || !pushed.empty() || !groups.empty(); }
  /// WGSL's overrides are set as it is compiled, so for such a file the constants become macros.
  Changes for_source(const std::string& path) const;
};

/// Reads NAME=VALUE. Throws Error on anything else.
analysis::Setting parse_setting(const std::string& text);

/// In a child process. A failure has no SPIR-V, and a message. Throws Error if the file can't be read.
compile::Result compile_shader(const std::string& path, compile::Options options);
/// A warning for each macro that no file of the shader and no expression names, as after a typing mistake.
std::vector<std::string> unused_macros(const Changes& changes, const compile::Result& compiled,
                                       const std::string& expressions);
/// The options that keep a variant in the original's version of SPIR-V, where that changes what a shader means.
compile::Options options_for(const Launch& original, compile::Options options);

/// Replaces the shader, and keeps the constants that the new one has too. Throws LaunchFailure if it is no use.
void set_shader(Launch& launch, const compile::Result& compiled, const std::string& entry_point);
/// Applies all but the shader. Throws Error on a name or value that no variant could take, and LaunchFailure on what is
/// only wrong for this one.
void apply_changes(Launch& launch, const Launch& original, const Changes& changes);
/// Both of those, and then `fit`. `compiled` is the changed shader, if there is one.
Launch make_variant(const Kernel& kernel, const Changes& changes, const compile::Result* compiled);

/// The names that an expression may use: a launch's constants and push constants, and the original's size.
Variables variables_of(const Launch& launch, const Launch& original);
std::optional<double> number_of(const std::string& text);

}  // namespace wr::replay
