#pragma once

#include <string>

#include "shader/export.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

/// The pipeline's name, and the stage if it has several.
std::string shader_name(const trace::Pipeline& pipeline, const trace::Stage& stage);
/// Whether the pattern is a pipeline's followed by this stage, as in `sky:fragment`, or the shader's shortened id.
bool names_shader(const std::string& pattern, const trace::Pipeline& pipeline, const trace::Stage& stage);

/// The shader that `name` means: its id, a prefix of that, or a pipeline's name or id. `PIPELINE:STAGE`, such as
/// `sky:fragment`, picks one stage of several. Throws Error with the nearest names, or with the candidates.
std::string export_shader(const trace::Capture& capture, const std::string& name, shader::Language language);

}  // namespace wr::analysis
