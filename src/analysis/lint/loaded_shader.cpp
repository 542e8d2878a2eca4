#include "analysis/lint/loaded_shader.hpp"

#include <fmt/core.h>

#include "shader/export.hpp"

namespace wr::analysis {
namespace {

using shader::Validity;
using trace::Severity;

ShaderSource embedded_source(const LoadedShader& code) {
  const auto files = code.module ? shader::embedded_sources(*code.module) : std::vector<shader::SourceFile>();
  ShaderSource source;
  for (const auto& file : files) {
    source.text += files.size() == 1 ? file.text : fmt::format("// {}\n{}\n", file.name, file.text);
  }
  return source;
}

}  // namespace

LoadedShader::LoadedShader(std::string spirv) : bytes(std::move(spirv)) {
  try {
    validation = shader::validate(shader::words_of(bytes), shader::Rules::vulkan);
    module = std::make_shared<const shader::Module>(bytes);
  } catch (const shader::Unreadable& error) {
    unreadable = error;
    if (validation.validity == Validity::not_validated && error.reason == Unavailable::unreadable_shader) {
      validation = {Validity::invalid, error.what()};
    }
  }
}

shader::Finding LoadedShader::invalid_finding() const {
  shader::Finding finding{
      "invalid-spirv", Severity::error, validation.problem,
      "A driver may do anything with an invalid module. Mend the compiler or the step that wrote it."};
  if (!validation.instruction.empty()) finding.message += fmt::format(" (at `{}`)", validation.instruction);
  if (validation.word) {
    finding.location = module ? shader::locate(*module, *validation.word) : shader::Location{*validation.word};
  }
  return finding;
}

Measured<ShaderSource> LoadedShader::source(const trace::Stage& stage) const {
  try {
    ShaderSource source = embedded_source(*this);
    if (!source.text.empty()) return source;
    return ShaderSource{"glsl", true, shader::translate(bytes, stage, shader::Language::glsl)};
  } catch (const Error&) {
    try {
      return ShaderSource{"spirv", true, shader::translate(bytes, stage, shader::Language::assembly)};
    } catch (const Error&) {
      return Unavailable::unreadable_shader;
    }
  }
}

}  // namespace wr::analysis
