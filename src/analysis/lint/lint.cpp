#include "analysis/lint.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "analysis/counts/lint_counts.hpp"
#include "analysis/lint/examination.hpp"
#include "analysis/lint/input.hpp"
#include "analysis/lint/loaded_shader.hpp"
#include "analysis/lint/paths.hpp"
#include "analysis/lint/roofline.hpp"
#include "analysis/lint/target.hpp"
#include "analysis/lint/typical_launch.hpp"
#include "analysis/lint/usage.hpp"
#include "analysis/nearest.hpp"
#include "analysis/saving.hpp"
#include "analysis/shader_export.hpp"
#include "shader/stages.hpp"

namespace wr::analysis {
namespace {

using shader::Thresholds;
using shader::Validity;
using trace::Severity;

shader::Finding finding_of(const trace::SourceError& error, std::string_view language) {
  shader::Finding finding{
      "source-error", Severity::error, error.message,
      language == "wgsl" ? "Mend the source. If the program joins it to other files or sets overrides, give them with "
                           "--append or --spec."
                         : "Mend the source. If the program supplies macros or includes, give them with -D or -I."};
  if (error.line != 0) finding.location = {.file = error.file, .line = error.line, .text = error.text};
  return finding;
}

void move_to_appended_file(shader::Location& location, const LintInput& input) {
  if (!location.line || location.file != input.path) return;
  const uint32_t line = *location.line;
  for (const trace::AppendedFile& file : input.appended) {
    if (line <= file.lines_before) break;
    location.file = file.path;
    location.line = line - file.lines_before;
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
    std::vector<std::string> rules(kLintRules.size());
    std::ranges::transform(kLintRules, rules.begin(), &LintRule::name);
    for (const std::string& rule : options.ignored_rules) {
      if (std::ranges::count(rules, rule) == 0)
        throw Error(fmt::format("there is no rule '{}'; {}", rule, describe_nearest(rule, rules)));
    }
    result_.ignored_rules = options.ignored_rules;
    if (options.target) result_.target = options.target->gpu;
  }

  void add_files(const std::vector<std::string>& arguments) {
    LintPaths paths = expand_paths(arguments);
    std::erase_if(paths.skipped, [&](const std::string& path) { return excludes_name(path); });
    result_.skipped = std::move(paths.skipped);
    std::vector<LintInput> captures;
    for (const std::string& path : paths.files) {
      if (excludes_name(path)) continue;
      if (is_shader_source(path) && options_.compile_source && !starts_as_spirv(path)) {
        add_source(path);
      } else if (paths.files.size() > 1 && path.ends_with(".spv") && !starts_as_spirv(path)) {
        result_.inputs.push_back({path, nullptr, thresholds_for(nullptr)});
        report({"source-error", Severity::error, "the file does not begin as SPIR-V does", "Compile it again."},
               {.name = path});
        add_unread_source({.name = path}, Unavailable::unreadable_shader, "it is not SPIR-V");
      } else if (auto bytes = read_module(path)) {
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
    if (!result_.has_unread_source) overrides_.check_all_applied();
    std::stable_sort(result_.shaders.begin(), result_.shaders.end(),
                     [](const auto& a, const auto& b) { return rank_of(share_of(a)) > rank_of(share_of(b)); });
    const auto rank = [](const LintFinding& finding) {
      return std::tuple(finding.severity == Severity::error, rank_of(finding.saving_share), rank_of(finding.time_share),
                        finding.severity);
    };
    std::stable_sort(result_.findings.begin(), result_.findings.end(),
                     [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
    return std::move(result_);
  }

 private:
  void report(LintFinding finding) {
    finding.input = result_.inputs.size() - 1;
    if (finding.location) move_to_appended_file(*finding.location, result_.inputs.back());
    if (!result_.ignores(finding.rule)) result_.findings.push_back(std::move(finding));
  }

  void report(const shader::Finding& finding, const LintedShader& linted, const Thresholds& thresholds = {}) {
    const Measured<uint64_t> size = shader::invocations_in(linted.local_size);
    const uint64_t invocations = std::holds_alternative<uint64_t>(size) ? std::get<uint64_t>(size) : 0;
    const Measured<double> saving =
        saving_in_shader(finding.rule, share_of(linted), invocations, thresholds.subgroup_size_for(invocations),
                         thresholds.min_workgroup);
    report({finding, 0, linted.name, share_of(linted), saving, linted.gated});
  }

  bool excludes_name(const std::string& name) const {
    return std::ranges::any_of(options_.excluded, [&](const std::string& pattern) { return matches(pattern, name); });
  }

  template <class Matches>
  bool selects(const std::string& name, Matches matches) {
    names_.push_back(name);
    bool any = options_.pipelines.empty();
    for (size_t index = 0; index < matched_.size(); ++index) {
      if (matches(options_.pipelines[index])) any = matched_[index] = true;
    }
    return any && std::ranges::none_of(options_.excluded, matches);
  }

  bool selects_entry_point(const LintedShader& linted) {
    return selects(linted.name, [&](const std::string& pattern) {
      return matches(pattern, linted.name) || matches(pattern, result_.inputs.back().path) ||
             matches_pipeline(pattern, linted.stage.entry_point, trace::pipeline_id({linted.stage}).hex());
    });
  }

  Thresholds thresholds_for(const trace::Device* device) const {
    Thresholds thresholds = !options_.vendor.empty() ? shader::vendor_thresholds(options_.vendor)
                            : options_.target        ? shader::amd_thresholds(options_.target->gpu.name)
                            : device != nullptr      ? shader::device_thresholds(*device)
                                                     : Thresholds();
    for (const shader::Adjustable& adjustable : shader::kAdjustable) {
      const auto given = options_.thresholds.find(adjustable.name);
      if (given != options_.thresholds.end()) thresholds.*adjustable.value = given->second;
    }
    if (options_.thresholds.contains("subgroup_size")) thresholds.narrow_subgroup_size = 0;
    return thresholds;
  }

  void add_source(const std::string& path) {
    const trace::CompiledSource source = options_.compile_source(path, overrides_.assignments());
    overrides_.note_applied(source.overrides);
    if (source.entry_points.empty() && source.missing_compiler.empty()) return result_.skipped.push_back(path);
    result_.inputs.push_back({.path = path,
                              .thresholds = thresholds_for(nullptr),
                              .language = source.language,
                              .appended = source.appended});
    if (!source.missing_compiler.empty())
      add_unread_source({.name = path}, Unavailable::unsupported, source.missing_compiler);
    for (const trace::CompiledEntryPoint& entry : source.entry_points) {
      LintedShader linted{.name = source.entry_points.size() == 1 ? path : fmt::format("{}:{}", path, entry.name),
                          .stage = {0, content_id(entry.spirv), entry.name}};
      if (entry.spirv.empty()) {
        // Nothing is known of the entry points of a file that has an error, so any of them may be the selected one.
        if (!entry.name.empty() && !selects_entry_point(linted)) continue;
        for (const trace::SourceError& error : entry.errors) report(finding_of(error, source.language), linted);
        add_unread_source(std::move(linted), Unavailable::unreadable_shader, "its source has errors");
        continue;
      }
      const LoadedShader code(entry.spirv);
      if (code.module && !code.module->entry_points().empty())
        linted.stage.stage = code.module->entry_points()[0].stage();
      if (!selects_entry_point(linted)) continue;
      if (code.is_invalid()) report(code.invalid_finding(), linted);
      add_shader(std::move(linted),
                 {code, result_.inputs.back().thresholds, {.is_from_wgsl = source.language == "wgsl"}, &entry});
    }
  }

  void add_unread_source(LintedShader linted, Unavailable reason, const std::string& problem) {
    result_.has_unread_source = true;
    set_missing(linted, reason, problem);
    linted.validity = reason;
    keep(std::move(linted), false);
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
      if (!selects_entry_point(linted)) continue;
      if (std::exchange(is_first, false) && code.is_invalid()) report(code.invalid_finding(), linted);
      add_shader(std::move(linted), {code, result_.inputs.back().thresholds});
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
    Usage usage = measure_usage(capture, thresholds, selected, options_.frames.resolve(capture));
    if (const auto& counted = result_.inputs.back().counted) counts_.emplace(*counted, capture, typical_work_of(usage));
    for (uint32_t index = 0; index < pipelines.size(); ++index) {
      if (selected[index]) add_pipeline(capture, index, usage, thresholds.at(usage.devices[index]));
    }
    for (LintFinding& finding : usage.findings) report(std::move(finding));
    counts_.reset();
  }

  void add_pipeline(const trace::Capture& capture, uint32_t index, const Usage& usage, const Thresholds& thresholds) {
    const trace::Pipeline& pipeline = capture.pipelines()[index];
    PipelineUse use = usage.pipelines[index];
    trace::WorkState state;
    shader::Launch launch = use.typical ? typical_launch(capture, pipeline, *use.typical, state) : shader::Launch();
    // A pipeline may have run where work was lost, and one that the user names is meant to be judged.
    const bool gated = use.calls != 0 || usage.lost_work || !capture.complete() || !options_.pipelines.empty();
    if (auto spills = check_spills(pipeline.driver_statistics, "the driver"))
      report({*spills, 0, pipeline.name(), use.share, use.share, gated});

    const bool is_advised =
        !options_.vendor.empty() || options_.target || options_.thresholds.contains("subgroup_size");
    for (const trace::Stage& stage : pipeline.stages) {
      LintedShader linted{
          .name = shader_name(pipeline, stage), .pipeline = index, .stage = stage, .use = use, .gated = gated};
      const bool requires_size = stage.required_subgroup_size != 0;
      const uint32_t device = usage.devices[index];
      launch.subgroup_size = requires_size                       ? stage.required_subgroup_size
                             : device < capture.devices().size() ? capture.devices()[device].subgroup_size
                                                                 : 0;
      const bool is_software = device < capture.devices().size() && capture.devices()[device].type == kCpuDevice;
      Thresholds own = thresholds;
      if (requires_size && !is_advised) {
        own.subgroup_size = stage.required_subgroup_size;
        own.narrow_subgroup_size = 0;
      }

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
      if (last_code_->is_invalid()) report(last_code_->invalid_finding(), linted);
      add_shader(std::move(linted), {*last_code_, own, launch, nullptr, true, is_advised || is_software});
    }
  }

  void add_shader(LintedShader linted, Subject subject) {
    const LoadedShader& code = subject.code;
    linted.validity = code.validation.validity;
    if (code.validation.validity == Validity::not_validated) linted.problem = code.validation.problem;
    if (!linted.pipeline && options_.thresholds.contains("subgroup_size")) {
      subject.launch.subgroup_size = static_cast<uint32_t>(subject.thresholds.subgroup_size);
    }
    bool is_as_captured = true;
    try {
      if (code.unreadable) throw shader::Unreadable(*code.unreadable);
      std::optional<shader::Program> program(std::in_place, code.module, linted.stage);
      if (overrides_.apply(*program, linted.stage, linted.name)) {
        program.emplace(code.module, linted.stage);
        is_as_captured = subject.is_for_other_gpu = false;
      }
      Examination found = examine(*program, linted.stage, subject);
      linted.has_unset_constants = found.has_unset_constants;
      linted.local_size = found.local_size;
      linted.shared_bytes = found.shared_bytes;
      linted.operations = found.operations;
      if (options_.target && !code.is_invalid() && !linted.has_unset_constants)
        compile_for_target(options_, *program, linted, found.findings);
      for (const shader::Finding& finding : found.findings) report(finding, linted, subject.thresholds);
      if (linted.pipeline && is_as_captured) add_counts(linted, *code.module, subject.thresholds);
    } catch (const shader::Unreadable& error) {
      set_missing(linted, error.reason, error.what());
    }
    if (!options_.pipelines.empty()) {
      linted.source = code.source(linted.stage);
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
    if (auto finding = check_divergence(module, *total, thresholds)) report(*finding, linted);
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
    if (const auto* reason = std::get_if<Unavailable>(&linted.compiled);
        options_.target && reason != nullptr && *reason == Unavailable::not_requested) {
      linted.compiled = linted.missing != Unavailable::none ? linted.missing
                        : linted.has_unset_constants        ? Unavailable::not_set
                                                            : Unavailable::unreadable_shader;
    }
    linted.input = result_.inputs.size() - 1;
    result_.shaders.push_back(std::move(linted));
  }

  static constexpr size_t kMaxEntryPoints = 1024;
  static constexpr uint32_t kCpuDevice = 4;  // VK_PHYSICAL_DEVICE_TYPE_CPU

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
