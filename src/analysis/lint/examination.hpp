#pragma once

// What the rules and the counter say of one stage, without a capture's times.

#include "analysis/lint/loaded_shader.hpp"
#include "shader/program.hpp"

namespace wr::analysis {

struct Subject {
  const LoadedShader& code;
  shader::Thresholds thresholds;
  shader::Launch launch;
  const trace::CompiledEntryPoint* source = nullptr;
  bool is_captured = false;
  bool is_for_other_gpu = false;  ///< The advice is not for the device that it was captured on.
};

struct Examination {
  Measured<shader::Extent> local_size;
  Measured<uint64_t> shared_bytes;
  Measured<shader::Operations> operations;
  std::vector<shader::Finding> findings;
  bool has_unset_constants = false;
};

/// Where constants have no value, the stage is examined twice with different stand-ins. What both results have in
/// common does not depend on them, and the rest is `not_set`. Throws Unreadable.
Examination examine(const shader::Program& program, const trace::Stage& stage, const Subject& subject);

}  // namespace wr::analysis
