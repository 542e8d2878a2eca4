#include "report/lint/document.hpp"

#include <algorithm>

#include "report/inspect/executed.hpp"
#include "report/inspect/messages.hpp"
#include "report/inspect/stages.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using analysis::Lint;
using analysis::LintedShader;
using shader::Validity;
using trace::Severity;

template <class T, class Convert>
Value converted(const Measured<T>& value, Convert convert) {
  if (const auto* reason = std::get_if<Unavailable>(&value)) return *reason;
  return convert(std::get<T>(value));
}

Value text_or(const std::string& text, const char* reason) {
  return text.empty() ? Value(Missing{reason}) : Value(text);
}

Object input_of(const analysis::LintInput& input) {
  Object thresholds = Object().set("vendor", input.thresholds.vendor);
  for (const shader::Adjustable& each : shader::kAdjustable) thresholds.set(each.name, input.thresholds.*each.value);
  const bool has_device = input.capture && !input.capture->devices().empty();
  return Object()
      .set("file", input.path)
      .set("kind", input.capture            ? "capture"
                   : input.language.empty() ? "spirv"
                                            : input.language)
      .set("device", has_device ? Value(input.capture->devices().front().name) : Value(Unavailable::not_applicable))
      .set("counts_from", input.counted ? Value(input.counted->path()) : Value())
      .set("thresholds", thresholds);
}

Value operations_of(const LintedShader& linted) {
  const shader::Executed* measured = linted.measured();
  const auto* estimated = std::get_if<shader::Operations>(&linted.operations);
  if (measured == nullptr && estimated == nullptr) return std::get<Unavailable>(linted.operations);
  Object counts = Object().set("exact", measured != nullptr || estimated->exact).set("measured", measured != nullptr);
  const uint64_t invocations = measured != nullptr ? measured->invocations : 1;
  for (size_t index = 0; index < shader::kCountNames.size(); ++index) {
    const uint64_t sum = (measured != nullptr ? measured->counts : estimated->counts).values[index];
    counts.set(shader::kCountNames[index], sum % invocations == 0
                                               ? Value(sum / invocations)
                                               : Value(static_cast<double>(sum) / static_cast<double>(invocations)));
  }
  if (measured != nullptr ? measured->reads_unsized : estimated->reads_unsized)
    counts.set("bytes_read", Unavailable::unknown_format);
  if (measured != nullptr ? measured->writes_unsized : estimated->writes_unsized)
    counts.set("bytes_written", Unavailable::unknown_format);
  return counts;
}

Value compiled_of(const analysis::CompiledShader& compiled) {
  Object statistics;
  for (const trace::DriverStatistic& each : compiled.code.statistics) {
    if (each.type == trace::StatisticType::unsigned_integer) statistics.set(each.name, statistic_value(each));
  }
  return Object()
      .set("vgprs", compiled.vgprs)
      .set("sgprs", compiled.sgprs)
      .set("spills", compiled.spills)
      .set("spilled_vgprs", compiled.spilled_vgprs)
      .set("spilled_sgprs", compiled.spilled_sgprs)
      .set("scratch_bytes", compiled.scratch_bytes)
      .set("instructions", compiled.instructions)
      .set("waves_per_simd", compiled.waves_per_simd)
      .set("subgroup_size", compiled.code.subgroup_size)
      .set("statistics", statistics)
      .set("assembly", compiled.assembly);
}

Value roofline_of(const LintedShader& linted) {
  if (const auto* reason = std::get_if<Unavailable>(&linted.operations);
      reason != nullptr && linted.measured() == nullptr)
    return *reason;
  const analysis::Roofline& roofline = linted.roofline;
  return Object()
      .set("flops_per_byte", roofline.flops_per_byte)
      .set("gflops", roofline.gflops)
      .set("gbps", roofline.gbps)
      .set("share_of_peak_gflops", roofline.share_of_peak_gflops)
      .set("share_of_peak_gbps", roofline.share_of_peak_gbps)
      .set("nearer_roof", roofline.nearer_roof);
}

void set_use(Object& row, const Lint& lint, const LintedShader& linted) {
  if (!linted.use || !linted.pipeline) {
    for (const char* key : {"pipeline", "calls", "total_ns", "time_share", "work"})
      row.set(key, Unavailable::not_applicable);
    return;
  }
  const trace::Pipeline& pipeline = lint.inputs[linted.input].capture->pipelines()[*linted.pipeline];
  row.set("pipeline", Object().set("id", pipeline.id.hex()).set("name", pipeline.name()))
      .set("calls", linted.use->calls)
      .set("total_ns", linted.use->ns)
      .set("time_share", linted.use->share)
      .set("work", Missing{"never_ran"});
  if (const auto& work = linted.use->typical) {
    row.set("work", Object()
                        .set("id", work->id)
                        .set("groups", work->groups)
                        .set("invocations", linted.invocations)
                        .set("duration_ns", work->ns)
                        .set("span_ns", work->span_ns));
  }
}

Object shader_of(const Lint& lint, const LintedShader& linted) {
  const bool has_entry = linted.stage.stage != 0;
  Object row;
  row.set("name", linted.name)
      .set("file", lint.inputs[linted.input].path)
      .set("shader", linted.stage.shader.hex())
      .set("stage",
           has_entry ? Value(vulkan_name(Vulkan::stage, linted.stage.stage)) : Value(Unavailable::unreadable_shader))
      .set("entry_point", has_entry ? Value(linted.stage.entry_point) : Value(Unavailable::unreadable_shader))
      .set("validation", converted(linted.validity, [](Validity validity) {
             return validity == Validity::valid ? "valid" : validity == Validity::invalid ? "invalid" : "not_validated";
           }));
  if (!linted.problem.empty()) row.set("problem", linted.problem);
  row.set("local_size", linted.local_size).set("shared_bytes", linted.shared_bytes);
  set_use(row, lint, linted);
  row.set("operations", operations_of(linted)).set("roofline", roofline_of(linted));
  row.set("executed",
          converted(linted.executed, [](const shader::Executed& executed) { return executed_object(executed); }));
  if (lint.target) row.set("compiled", converted(linted.compiled, compiled_of));
  if (!linted.compile_problem.empty()) row.set("compile_problem", linted.compile_problem);
  if (linted.source) {
    row.set("source", converted(*linted.source, [](const analysis::ShaderSource& source) {
              return Object().set("decompiled", source.decompiled).set("text", source.text);
            }));
  }
  return row;
}

Object location_of(const shader::Location& location) {
  const char* const reason = "no_debug_information";
  return Object()
      .set("word", location.word != 0 ? Value(location.word) : Value(Unavailable::not_applicable))
      .set("function", text_or(location.function, reason))
      .set("file", text_or(location.file, reason))
      .set("line", location.line ? Value(*location.line) : Value(Missing{reason}))
      .set("text", text_or(location.text, reason));
}

Object finding_of(const Lint& lint, const analysis::LintFinding& finding) {
  return Object()
      .set("rule", finding.rule)
      .set("severity", severity_name(finding.severity))
      .set("shader", finding.shader ? Value(*finding.shader) : Value(Unavailable::not_applicable))
      .set("file", lint.inputs[finding.input].path)
      .set("message", finding.message)
      .set("suggestion", finding.suggestion)
      .set("location", finding.location ? Value(location_of(*finding.location)) : Value(Unavailable::not_applicable))
      .set("time_share", finding.time_share)
      .set("saving_share", finding.saving_share)
      .set("gated", finding.gated);
}

/// A gate does not pass what it could not check.
Object gate_of(const Lint& lint, Severity fail_on) {
  Object gate = Object().set("fail_on", severity_name(fail_on));
  const auto inconclusive = [&](const char* reason) {
    return gate.set("verdict", "inconclusive").set("reason", reason);
  };
  if (std::any_of(lint.findings.begin(), lint.findings.end(),
                  [&](const auto& each) { return each.gated && each.severity >= fail_on; })) {
    return gate.set("verdict", "fail");
  }
  if (lint.shaders.empty()) return inconclusive("there is no shader to check");
  if (std::ranges::none_of(lint.shaders, &LintedShader::gated))
    return inconclusive("no pipeline ran; select those to check with --pipeline");
  for (const LintedShader& linted : lint.shaders) {
    if (!linted.gated) continue;
    if (linted.missing != Unavailable::none)
      return inconclusive("a shader could not be read; leave it out with --exclude");
    if (!lint.ignores("invalid-spirv") && linted.validity != Measured<Validity>(Validity::valid)) {
      return inconclusive("a shader was not validated; build with a newer SPIRV-Tools, or pass --ignore invalid-spirv");
    }
    if (fail_on == Severity::error) continue;  // What follows can hide only warnings.
    if (linted.has_unset_constants && !lint.ignores("constant-unset"))
      return inconclusive("a constant has no value; give it with --spec, or pass --ignore constant-unset");
    if (lint.target && !lint.ignores("register-spill") && std::holds_alternative<Unavailable>(linted.compiled))
      return inconclusive("a shader was not compiled for the target; leave it out with --exclude");
  }
  return gate.set("verdict", "pass");
}

}  // namespace

Object lint_document(const Lint& lint, std::optional<Severity> fail_on) {
  Object counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::info}) {
    const auto has_it = [&](const analysis::LintFinding& finding) { return finding.severity == severity; };
    counts.set(severity_name(severity), int64_t{std::count_if(lint.findings.begin(), lint.findings.end(), has_it)});
  }
  Object result = document("lint").set("inputs", list_of(lint.inputs, input_of)).set("counts", counts);
  result.set("skipped", lint.skipped);
  if (const auto& gpu = lint.target) {
    result.set(
        "target",
        Object().set("gpu", gpu->name).set("compiler", gpu->compiler).set("compiler_version", gpu->compiler_version));
  }
  if (fail_on) result.set("gate", gate_of(lint, *fail_on));
  // A row takes several kilobytes, and a capture has one for each name of each pipeline.
  const Stream shaders{[&lint](const Emit& emit) {
    for (const LintedShader& linted : lint.shaders) emit(shader_of(lint, linted));
  }};
  return result.set("shaders", shaders).set("findings", list_of(lint.findings, [&](const auto& each) {
                                              return finding_of(lint, each);
                                            }));
}

}  // namespace wr::report
