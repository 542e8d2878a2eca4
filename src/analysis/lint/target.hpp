#pragma once

// What a driver's compiler says of a shader: the captured driver, or that of --target.

#include "analysis/lint.hpp"
#include "shader/program.hpp"

namespace wr::analysis {

/// The rule `register-spill`. `compiler` is the subject of its message.
std::optional<shader::Finding> check_spills(const std::vector<trace::DriverStatistic>& statistics,
                                            const std::string& compiler);

/// Sets `linted.compiled` or its problem, and brings the findings in line with what the compiler did.
void compile_for_target(const LintOptions& options, const shader::Program& program, LintedShader& linted,
                        std::vector<shader::Finding>& findings);

}  // namespace wr::analysis
