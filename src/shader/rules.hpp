#pragma once

// The lint rules that need only a shader.

#include <optional>
#include <string>
#include <vector>

#include "shader/reflection.hpp"
#include "shader/source.hpp"
#include "shader/thresholds.hpp"
#include "trace/findings.hpp"

namespace wr::shader {

struct Finding {
  std::string rule;
  trace::Severity severity = trace::Severity::warning;
  std::string message;
  std::string suggestion;
  std::optional<Location> location;
};

/// Of the workgroup variables that the entry point uses. Throws Unreadable.
Measured<uint64_t> shared_bytes(const Program& program);

/// The specialization constants that the workgroup size is computed from. Throws Unreadable.
std::vector<SpecializationConstant> size_constants(const Program& program);

/// Each rule reports at most once, at its first place. Throws Unreadable.
std::vector<Finding> check_sizes(const Program& program, const Thresholds& thresholds);
std::vector<Finding> check_code(const Program& program, const Thresholds& thresholds);

}  // namespace wr::shader
