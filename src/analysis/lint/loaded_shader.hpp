#pragma once

#include "analysis/lint.hpp"
#include "shader/module.hpp"

namespace wr::analysis {

/// A module as all its stages share it.
struct LoadedShader {
  std::string bytes;
  std::shared_ptr<const shader::Module> module;  ///< Null if it can't be parsed.
  std::optional<shader::Unreadable> unreadable;
  shader::Validation validation{shader::Validity::not_validated};

  explicit LoadedShader(std::string spirv);

  bool is_invalid() const { return validation.validity == shader::Validity::invalid; }
  /// The rule `invalid-spirv`.
  shader::Finding invalid_finding() const;
  /// The most readable form that can be had.
  Measured<ShaderSource> source(const trace::Stage& stage) const;
};

}  // namespace wr::analysis
