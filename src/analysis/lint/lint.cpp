#include "analysis/lint.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cctype>
#include <utility>

#include "analysis/counts/lint_counts.hpp"
#include "analysis/lint/input.hpp"
#include "analysis/lint/roofline.hpp"
#include "analysis/lint/usage.hpp"
#include "analysis/nearest.hpp"
#include "analysis/shader_export.hpp"
#include "shader/stages.hpp"

namespace wr::analysis {
namespace {

using shader::Thresholds;
using shader::Validity;
using trace::Severity;

/// A module as all its stages share it.
struct LoadedShader {
  std::string bytes;
  std::shared_ptr<const shader::Module> module;  ///< Null if it can't be parsed.
  std::optional<shader::Unreadable> unreadable;
  shader::Validation validation{Validity::not_validated};

  explicit LoadedShader(std::string spirv) : bytes(std::move(spirv)) {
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
};

shader::Finding invalid_module(const LoadedShader& code) {
  const shader::Validation& validation = code.validation;
  shader::Finding finding{
      "invalid-spirv", Severity::error, validation.problem,
      "A driver may do anything with an invalid module. Mend the compiler or the step that wrote it."};
  if (!validation.instruction.empty()) finding.message += fmt::format(" (at `{}`)", validation.instruction);
  if (validation.word) {
    finding.location =
        code.module ? shader::locate(*code.module, *validation.word) : shader::Location{*validation.word};
  }
  return finding;
}

std::optional<shader::Finding> check_spills(const trace::Pipeline& pipeline) {
  std::string figures;
  for (const trace::DriverStatistic& statistic : pipeline.driver_statistics) {
    std::string name = statistic.name;
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
    if (name.find("spill") == std::string::npos && name.find("scratch") == std::string::npos) continue;
    const double value = statistic.type == trace::StatisticType::real ? std::bit_cast<double>(statistic.bits)
                         : statistic.type == trace::StatisticType::signed_integer
                             ? static_cast<double>(static_cast<int64_t>(statistic.bits))
                             : static_cast<double>(statistic.bits);
    if (value > 0) figures += fmt::format("{}{} {}", figures.empty() ? "" : ", ", statistic.name, value);
  }
  if (figures.empty()) return std::nullopt;
  return shader::Finding{"register-spill", Severity::warning, "the driver reports " + figures,
                         "Keep fewer values alive at once: smaller tiles for each invocation, less unrolling, narrower "
                         "types, and no private array with a computed index."};
}

ShaderSource embedded_source(const LoadedShader& code) {
  const auto files = code.module ? shader::embedded_sources(*code.module) : std::vector<shader::SourceFile>();
  ShaderSource source;
  for (const auto& file : files) {
    source.text += files.size() == 1 ? file.text : fmt::format("// {}\n{}\n", file.name, file.text);
  }
  return source;
}

/// The most readable form that can be had.
Measured<ShaderSource> source_of(const LoadedShader& code, const trace::Stage& stage) {
  try {
    ShaderSource source = embedded_source(code);
    if (!source.text.empty()) return source;
    return ShaderSource{"glsl", true, shader::translate(code.bytes, stage, shader::Language::glsl)};
  } catch (const Error&) {
    try {
      return ShaderSource{"spirv", true, shader::translate(code.bytes, stage, shader::Language::assembly)};
    } catch (const Error&) {
      return Unavailable::unreadable_shader;
    }
  }
}

void set_missing(LintedShader& linted, Unavailable reason, const std::string& problem) {
  linted.missing = reason;
  linted.problem = problem;
  linted.local_size = reason;
  linted.shared_bytes = reason;
  linted.operations = reason;
}

double rank_of(const Measured<double>& share) {
  return std::holds_alternative<double>(share) ? std::get<double>(share) : -1;
}

Measured<double> share_of(const LintedShader& linted) {
  return linted.use ? linted.use->share : Unavailable::not_applicable;
}

std::map<uint32_t, uint64_t> typical_work_of(const Usage& usage) {
  std::map<uint32_t, uint64_t> ids;
  for (uint32_t index = 0; index < usage.pipelines.size(); ++index) {
    if (const auto& typical = usage.pipelines[index].typical) ids[index] = typical->id;
  }
  return ids;
}

class Linter {
 public:
  explicit Linter(const LintOptions& options)
      : options_(options), overrides_(options.specialization), matched_(options.pipelines.size()) {
    for (const std::string& rule : options.ignored_rules) {
      if (std::find(kLintRules.begin(), kLintRules.end(), rule) != kLintRules.end()) continue;
      throw Error(fmt::format("there is no rule '{}'; {}", rule,
                              describe_nearest(rule, {kLintRules.begin(), kLintRules.end()})));
    }
    result_.validates = !ignores("invalid-spirv");
  }

  void add_files(const std::vector<std::string>& paths) {
    std::vector<LintInput> captures;
    for (const std::string& path : paths) {
      if (auto bytes = read_module(path)) {
        result_.inputs.push_back({path, nullptr, thresholds_for(nullptr)});
        add_module(path, LoadedShader(std::move(*bytes)));
      } else {
        captures.push_back({path, std::make_shared<const trace::Capture>(open_capture(path, options_.frame_boundary))});
      }
    }
    const auto partner_of = [&](const LintInput& input) {
      return std::ranges::find_if(captures, [&](const LintInput& other) {
        return other.capture->settings().count != input.capture->settings().count &&
               other.capture->program().path == input.capture->program().path;
      });
    };
    for (const LintInput& input : captures) {
      const bool is_counted = input.capture->settings().count;
      const auto partner = partner_of(input);
      if (is_counted && partner != captures.end()) continue;
      result_.inputs.emplace_back(input).counted = is_counted                  ? input.capture
                                                   : partner != captures.end() ? partner->capture
                                                                               : nullptr;
      add_capture(*input.capture);
    }
  }

  Lint finish() {
    for (size_t index = 0; index < matched_.size(); ++index) {
      const std::string& pattern = options_.pipelines[index];
      if (!matched_[index])
        throw Error(fmt::format("no pipeline matches '{}'; {}", pattern, describe_nearest(pattern, names_)));
    }
    overrides_.check_all_applied();
    std::stable_sort(result_.shaders.begin(), result_.shaders.end(),
                     [](const auto& a, const auto& b) { return rank_of(share_of(a)) > rank_of(share_of(b)); });
    const auto rank = [](const LintFinding& finding) {
      return std::tuple(finding.severity == Severity::error, rank_of(finding.time_share), finding.severity);
    };
    std::stable_sort(result_.findings.begin(), result_.findings.end(),
                     [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
    return std::move(result_);
  }

 private:
  bool ignores(const std::string& rule) const {
    return std::count(options_.ignored_rules.begin(), options_.ignored_rules.end(), rule) != 0;
  }

  void report(LintFinding finding) {
    finding.input = result_.inputs.size() - 1;
    if (!ignores(finding.rule)) result_.findings.push_back(std::move(finding));
  }

  template <class Matches>
  bool selects(const std::string& name, Matches matches) {
    names_.push_back(name);
    bool any = options_.pipelines.empty();
    for (size_t index = 0; index < matched_.size(); ++index) {
      if (matches(options_.pipelines[index])) any = matched_[index] = true;
    }
    return any;
  }

  Thresholds thresholds_for(const trace::Device* device) const {
    Thresholds thresholds = !options_.vendor.empty() ? shader::vendor_thresholds(options_.vendor)
                            : device != nullptr      ? shader::device_thresholds(*device)
                                                     : Thresholds();
    for (const shader::Adjustable& adjustable : shader::kAdjustable) {
      const auto given = options_.thresholds.find(adjustable.name);
      if (given != options_.thresholds.end()) thresholds.*adjustable.value = given->second;
    }
    return thresholds;
  }

  void add_module(const std::string& path, const LoadedShader& code) {
    std::vector<shader::EntryPoint> entries;
    if (code.module) entries = code.module->entry_points();
    if (entries.size() > kMaxEntryPoints) {
      throw Error(fmt::format("{} is over the limit of {} entry points", path, kMaxEntryPoints));
    }
    if (entries.empty()) entries.emplace_back().model = UINT32_MAX;
    const ContentId id = content_id(code.bytes);
    bool is_first = true;
    for (const shader::EntryPoint& entry : entries) {
      LintedShader linted{.name = entries.size() == 1 ? path : fmt::format("{}:{}", path, entry.name),
                          .stage = {entry.stage(), id, entry.name}};
      const auto matches = [&](const std::string& pattern) {
        return wr::matches(pattern, linted.name) ||
               wr::matches_pipeline(pattern, entry.name, trace::pipeline_id({linted.stage}).hex());
      };
      if (!selects(linted.name, matches)) continue;
      if (std::exchange(is_first, false)) report_if_invalid(code, linted);
      add_shader(std::move(linted), code, result_.inputs.back().thresholds, {});
    }
  }

  void add_capture(const trace::Capture& capture) {
    std::vector<Thresholds> thresholds;
    for (const trace::Device& device : capture.devices()) thresholds.push_back(thresholds_for(&device));
    if (thresholds.empty()) thresholds.push_back(thresholds_for(nullptr));
    result_.inputs.back().thresholds = thresholds.front();

    const auto& pipelines = capture.pipelines();
    std::vector<bool> selected;
    selected.reserve(pipelines.size());
    for (const trace::Pipeline& pipeline : pipelines) {
      selected.push_back(selects(pipeline.name(), [&](const std::string& pattern) {
        const auto is_named = [&](const trace::Stage& stage) { return names_shader(pattern, pipeline, stage); };
        return trace::matches_pipeline(pattern, pipeline) || std::ranges::any_of(pipeline.stages, is_named);
      }));
    }
    Usage usage = measure_usage(capture, thresholds, selected);
    if (const auto& counted = result_.inputs.back().counted) counts_.emplace(*counted, capture, typical_work_of(usage));
    for (uint32_t index = 0; index < pipelines.size(); ++index) {
      if (selected[index]) add_pipeline(capture, index, usage, thresholds.at(usage.devices[index]));
    }
    for (LintFinding& finding : usage.findings) report(std::move(finding));
    counts_.reset();
  }

  void add_pipeline(const trace::Capture& capture, uint32_t index, const Usage& usage, Thresholds thresholds) {
    const trace::Pipeline& pipeline = capture.pipelines()[index];
    PipelineUse use = usage.pipelines[index];
    trace::WorkState state{.missing = Unavailable::not_applicable};
    shader::Launch launch;
    if (use.typical) {
      state = capture.state(use.typical->id);
      const auto readback = capture.readback(use.typical->id);
      if (readback && readback->argument_words == 3 && readback->arguments.size() == 3 &&
          pipeline.kind == trace::PipelineKind::compute) {
        use.typical->groups = shader::Extent{readback->arguments[0], readback->arguments[1], readback->arguments[2]};
      }
      const auto* groups = std::get_if<shader::Extent>(&use.typical->groups);
      if (groups != nullptr && pipeline.kind == trace::PipelineKind::compute) launch.groups = *groups;
    }
    if (state.no_push_constants != Unavailable::none) state.push_constants.clear();
    if (state.missing == Unavailable::none) launch.state = &state;
    if (auto spills = check_spills(pipeline)) report({*spills, 0, pipeline.name(), use.share});

    const uint64_t subgroup_advice = thresholds.subgroup_size;
    for (const trace::Stage& stage : pipeline.stages) {
      LintedShader linted{.name = shader_name(pipeline, stage), .pipeline = index, .stage = stage, .use = use};
      const bool requires_size = stage.required_subgroup_size != 0;
      const uint32_t device = usage.devices[index];
      launch.subgroup_size = requires_size                       ? stage.required_subgroup_size
                             : device < capture.devices().size() ? capture.devices()[device].subgroup_size
                                                                 : 0;
      const bool is_advised = !options_.vendor.empty() || options_.thresholds.contains("subgroup_size");
      thresholds.subgroup_size = requires_size && !is_advised ? stage.required_subgroup_size : subgroup_advice;

      Measured<std::string> spirv = capture.shader(stage);
      if (const auto* reason = std::get_if<Unavailable>(&spirv)) {
        set_missing(linted, *reason, fmt::format("the capture does not hold its SPIR-V ({})", name_of(*reason)));
        linted.validity = *reason;
        keep(std::move(linted), false);
        continue;
      }
      // Specializations of one shader are mostly made one after another.
      if (!last_code_ || last_code_->bytes != std::get<std::string>(spirv))
        last_code_.emplace(std::get<std::string>(std::move(spirv)));
      report_if_invalid(*last_code_, linted);
      add_shader(std::move(linted), *last_code_, thresholds, launch);
    }
  }

  void report_if_invalid(const LoadedShader& code, const LintedShader& linted) {
    if (code.validation.validity == Validity::invalid) report({invalid_module(code), 0, linted.name, share_of(linted)});
  }

  void add_shader(LintedShader linted, const LoadedShader& code, const Thresholds& thresholds, shader::Launch launch) {
    linted.validity = code.validation.validity;
    if (code.validation.validity == Validity::not_validated) linted.problem = code.validation.problem;
    if (!linted.pipeline && options_.thresholds.contains("subgroup_size")) {
      launch.subgroup_size = static_cast<uint32_t>(thresholds.subgroup_size);
    }
    bool is_as_captured = true;
    try {
      if (code.unreadable) throw shader::Unreadable(*code.unreadable);
      std::optional<shader::Program> program(std::in_place, code.module, linted.stage);
      if (overrides_.apply(*program, linted.stage)) {
        program.emplace(code.module, linted.stage);
        is_as_captured = false;
      }
      linted.local_size = program->local_size;
      linted.shared_bytes = shader::shared_bytes(*program);
      linted.operations = Unavailable::unreadable_shader;
      for (auto& finding : shader::check_sizes(*program, thresholds))
        report({finding, 0, linted.name, share_of(linted)});
      if (code.validation.validity != Validity::invalid) linted.operations = shader::count_operations(*program, launch);
      for (auto& finding : shader::check_code(*program, thresholds))
        report({finding, 0, linted.name, share_of(linted)});
      if (linted.pipeline && is_as_captured) add_counts(linted, *code.module, thresholds);
    } catch (const shader::Unreadable& error) {
      set_missing(linted, error.reason, error.what());
    }
    if (!options_.pipelines.empty()) {
      linted.source = source_of(code, linted.stage);
      if (!linted.use || !linted.use->typical) linted.reflection.emplace(code.bytes, linted.stage);
    }
    keep(std::move(linted), is_as_captured);
  }

  void add_counts(LintedShader& linted, const shader::Module& module, const Thresholds& thresholds) {
    linted.executed = Unavailable::not_requested;
    if (!counts_) return;
    const auto& stages = result_.inputs.back().capture->pipelines()[*linted.pipeline].stages;
    const auto stage =
        static_cast<uint32_t>(std::ranges::find(stages, linted.stage.stage, &trace::Stage::stage) - stages.begin());
    linted.executed = linted.use->typical ? counts_->typical(*linted.pipeline, stage) : Unavailable::not_applicable;
    const StageTotal* total = counts_->total(*linted.pipeline, stage);
    linted.has_counts = total != nullptr;
    if (total == nullptr) return;
    if (auto finding = check_divergence(module, *total, thresholds))
      report({*finding, 0, linted.name, share_of(linted)});
  }

  void keep(LintedShader linted, bool is_as_captured) {
    Measured<int64_t> ns = Unavailable::not_applicable;
    if (linted.use && linted.use->typical && linted.stage.stage == shader::kComputeStage) {
      const TypicalWork& work = *linted.use->typical;
      linted.invocations =
          shader::product(shader::invocations_in(work.groups), shader::invocations_in(linted.local_size));
      if (is_as_captured) ns = work.running_ns();
    }
    linted.roofline = roofline_of(linted.operations, linted.invocations, ns, options_);
    if (const shader::Executed* measured = linted.measured()) {
      linted.invocations = measured->invocations;
      linted.roofline = roofline_of(shader::Operations{measured->counts}, uint64_t{1}, ns, options_);
    }
    linted.input = result_.inputs.size() - 1;
    result_.shaders.push_back(std::move(linted));
  }

  static constexpr size_t kMaxEntryPoints = 1024;

  const LintOptions& options_;
  Overrides overrides_;
  std::vector<bool> matched_;
  std::vector<std::string> names_;
  std::optional<LoadedShader> last_code_;
  std::optional<LintCounts> counts_;  ///< While a capture that has some is linted.
  Lint result_;
};

}  // namespace

Lint lint(const std::vector<std::string>& paths, const LintOptions& options) {
  Linter linter(options);
  linter.add_files(paths);
  return linter.finish();
}

}  // namespace wr::analysis
