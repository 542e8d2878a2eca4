#include "analysis/shader_export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "analysis/nearest.hpp"
#include "shader/stages.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

constexpr size_t kMaxListed = 8;

struct Candidate {
  const trace::Pipeline* pipeline;
  const trace::Stage* stage;

  bool is_named(const std::string& name) const {
    const std::string suffix = fmt::format(":{}", shader::stage_word(stage->stage));
    const std::string bare = name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
    return name == pipeline->name() || bare == pipeline->name() || bare == pipeline->id.hex();
  }
};

std::vector<Candidate> find_candidates(const trace::Capture& capture, const std::string& name) {
  std::vector<Candidate> named;
  std::vector<Candidate> by_id;
  std::vector<Candidate> by_pattern;
  for (const trace::Pipeline& pipeline : capture.pipelines()) {
    for (const trace::Stage& stage : pipeline.stages) {
      const Candidate candidate{&pipeline, &stage};
      if (candidate.is_named(name)) named.push_back(candidate);
      if (!name.empty() && stage.shader.hex().starts_with(name)) by_id.push_back(candidate);
      if (trace::matches_pipeline(name, pipeline) || names_shader(name, pipeline, stage))
        by_pattern.push_back(candidate);
    }
  }
  // A name such as "add" is also a hexadecimal prefix.
  return !named.empty() ? named : !by_id.empty() ? by_id : by_pattern;
}

[[noreturn]] void refuse_unknown(const trace::Capture& capture, const std::string& name) {
  const bool is_hexadecimal = name.size() > 3 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
  std::vector<std::string> names;
  for (const trace::Pipeline& pipeline : capture.pipelines()) {
    names.push_back(pipeline.name());
    for (const trace::Stage& stage : pipeline.stages) {
      if (pipeline.stages.size() > 1) names.push_back(shader_name(pipeline, stage));
      if (is_hexadecimal) names.push_back(stage.shader.hex().substr(0, name.size()));
    }
  }
  throw Error(fmt::format("no shader id or pipeline name matches '{}'; {}", name, describe_nearest(name, names)));
}

}  // namespace

bool names_shader(const std::string& pattern, const trace::Pipeline& pipeline, const trace::Stage& stage) {
  const std::string suffix = fmt::format(":{}", shader::stage_word(stage.stage));
  if (pattern.ends_with(suffix)) return matches_pipeline(pattern.substr(0, pattern.size() - suffix.size()), pipeline);
  return is_short_id(pattern, stage.shader.hex());
}

std::string shader_name(const trace::Pipeline& pipeline, const trace::Stage& stage) {
  if (pipeline.stages.size() == 1) return pipeline.name();
  return fmt::format("{}:{}", pipeline.name(), shader::stage_word(stage.stage));
}

std::string export_shader(const trace::Capture& capture, const std::string& name, shader::Language language) {
  const std::vector<Candidate> candidates = find_candidates(capture, name);
  if (candidates.empty()) refuse_unknown(capture, name);

  trace::Stage stage = *candidates[0].stage;
  std::vector<ContentId> distinct;
  std::vector<std::string> choices;
  for (const auto& [pipeline, other] : candidates) {
    // Pipelines that specialize one module differently have only its own defaults in common.
    if (trace::pipeline_id({*other}) != trace::pipeline_id({*candidates[0].stage})) stage.specialization.clear();
    if (distinct.size() == kMaxListed || std::count(distinct.begin(), distinct.end(), other->shader) != 0) continue;
    distinct.push_back(other->shader);
    choices.push_back(fmt::format("{} ({})", other->shader.hex(), shader_name(*pipeline, *other)));
  }
  if (distinct.size() > 1) {
    throw Error(fmt::format("'{}' means several shaders; give an id or PIPELINE:STAGE, such as {}", name,
                            fmt::to_string(fmt::join(choices, ", "))));
  }

  const Measured<std::string> spirv = capture.shader(stage);
  if (const auto* reason = std::get_if<Unavailable>(&spirv)) {
    const char* cure =
        *reason == Unavailable::no_spirv
            ? "the program gave the driver an identifier or a binary; clear its shader cache and capture again"
            : "capture again with a larger --budget";
    throw Error(fmt::format("the capture has no SPIR-V for '{}' ({}): {}", name, name_of(*reason), cure));
  }
  return shader::translate(std::get<std::string>(spirv), stage, language);
}

}  // namespace wr::analysis
