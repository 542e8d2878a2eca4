#pragma once

// Lints the shaders of captures, .spv files and source files, and ranks the findings by measured time.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frame_boundary.hpp"
#include "analysis/frames.hpp"
#include "shader/executed.hpp"
#include "shader/operations.hpp"
#include "shader/rules.hpp"
#include "shader/validation.hpp"
#include "trace/capture.hpp"
#include "trace/compiled.hpp"

namespace wr::analysis {

struct LintRule {
  const char* name;
  const char* summary;
};

inline constexpr std::array kLintRules{
    LintRule{"source-error", "The compiler refuses the source"},
    LintRule{"invalid-spirv", "The module is not valid for Vulkan"},
    LintRule{"constant-unset", "A constant that the program must set has no value"},
    LintRule{"workgroup-undefined", "The workgroup size is zero or undefined"},
    LintRule{"workgroup-small", "The workgroup has few invocations"},
    LintRule{"workgroup-large", "The workgroup has too many invocations"},
    LintRule{"workgroup-partial-subgroup", "The workgroup's last subgroup is not full"},
    LintRule{"shared-memory", "The workgroup takes much shared memory"},
    LintRule{"private-array", "A variable is too large for registers"},
    LintRule{"register-spill", "The driver's compiler spills registers"},
    LintRule{"barrier-in-loop", "A loop holds a barrier"},
    LintRule{"atomic-in-loop", "A loop repeats an atomic update"},
    LintRule{"float64", "The shader computes with 64-bit floats"},
    LintRule{"printf", "A debug printf is left in"},
    LintRule{"divergence", "Most of a subgroup's lanes are idle"},
    LintRule{"too-few-groups", "Dispatches have too few workgroups to fill the GPU"},
    LintRule{"tiny-dispatches", "A frame has many tiny dispatches"},
    LintRule{"long-submission", "A submission is long enough to be taken for a hang"}};

/// Each a constant's id or name, and its value.
using Assignments = std::vector<std::pair<std::string, std::string>>;

/// A GPU to compile for.
struct LintTarget {
  trace::TargetGpu gpu;
  /// Throws Error with the reason why a stage can't be compiled.
  std::function<trace::TargetCode(const trace::TargetRequest&)> compile;
};

struct LintOptions {
  std::string vendor;                          ///< If not empty, it takes the place of a captured device.
  std::map<std::string, uint64_t> thresholds;  ///< By the names in shader::kAdjustable.
  std::vector<std::string> specialization;     ///< Each ID=VALUE, where ID may be a constant's name.
  std::vector<std::string> pipelines;          ///< Patterns. They also ask for each shader's source.
  std::vector<std::string> ignored_rules;
  std::optional<double> peak_gflops;
  std::optional<double> peak_gbps;
  FrameBoundary frame_boundary;
  FrameSelection frames;
  std::vector<std::string> excluded;  ///< Patterns for pipelines, entry points and files.

  // The library links no compiler, so a tool brings them.
  std::function<trace::CompiledSource(const std::string& path, const Assignments& overrides)> compile_source;
  std::optional<LintTarget> target;
  bool wants_assembly = false;
};

/// One work item that stands for a pipeline: that of median time among those of its costliest launch size.
struct TypicalWork {
  uint64_t id = 0;
  Measured<shader::Extent> groups;
  Measured<int64_t> ns;
  Measured<int64_t> span_ns;

  /// What rates divide by: the span, or else the duration.
  const Measured<int64_t>& running_ns() const { return std::holds_alternative<int64_t>(span_ns) ? span_ns : ns; }
};

/// Times are of settled frames. `ns` sums durations. The share counts work by its span where it has one, so that a
/// kernel which is hidden under another has a share too.
struct PipelineUse {
  uint64_t calls = 0;
  Measured<int64_t> ns = int64_t{0};
  Measured<double> share = 0.0;
  std::optional<TypicalWork> typical;
};

struct Roofline {
  Measured<double> flops_per_byte;
  Measured<double> gflops;
  Measured<double> gbps;
  Measured<double> share_of_peak_gflops;
  Measured<double> share_of_peak_gbps;
  Measured<std::string> nearer_roof;  ///< `compute` or `memory`.
};

struct ShaderSource {
  std::string language;
  bool decompiled = false;
  std::string text;
};

struct CompiledShader {
  Measured<uint64_t> vgprs;
  Measured<uint64_t> sgprs;
  Measured<uint64_t> spills;  ///< Of both kinds of register.
  Measured<uint64_t> spilled_vgprs;
  Measured<uint64_t> spilled_sgprs;
  Measured<uint64_t> scratch_bytes;
  Measured<uint64_t> instructions;
  Measured<uint64_t> waves_per_simd;
  Measured<std::string> assembly = Unavailable::not_requested;
  trace::TargetCode code;  ///< Without the assembly.
};

struct LintedShader {
  std::string name;
  size_t input = 0;
  std::optional<uint32_t> pipeline;
  trace::Stage stage;
  Unavailable missing = Unavailable::none;  ///< Why it could not be read.
  Measured<shader::Validity> validity;
  std::string problem;  ///< Why it was not read, or not validated.
  Measured<shader::Extent> local_size;
  Measured<uint64_t> shared_bytes;
  std::optional<PipelineUse> use;
  Measured<uint64_t> invocations = Unavailable::not_applicable;  ///< Of the typical work.
  Measured<shader::Operations> operations;
  /// What --count measured of the typical work. Where it has costs, they take the place of `operations`.
  Measured<shader::Executed> executed = Unavailable::not_applicable;
  bool has_counts = false;  ///< Of any of its work.
  Roofline roofline;
  std::optional<Measured<ShaderSource>> source;
  std::optional<shader::Reflection> reflection;  ///< With the source, for a shader that no work describes.
  Measured<CompiledShader> compiled = Unavailable::not_requested;
  std::string compile_problem;
  bool has_unset_constants = false;
  bool gated = true;  ///< False for a pipeline that never ran, which may be a runtime's own.

  /// Null unless `executed` can stand for `operations`.
  const shader::Executed* measured() const {
    const auto* known = std::get_if<shader::Executed>(&executed);
    return known != nullptr && known->no_counts == Unavailable::none && known->invocations > 0 ? known : nullptr;
  }
};

struct LintFinding : shader::Finding {
  size_t input = 0;
  std::optional<std::string> shader;
  Measured<double> time_share = Unavailable::not_applicable;
  /// The most that mending it could save, as a share of the GPU's time.
  Measured<double> saving_share = Unavailable::not_applicable;
  bool gated = true;
};

struct LintInput {
  std::string path;
  std::shared_ptr<const trace::Capture> capture;  ///< Null for a module.
  shader::Thresholds thresholds;                  ///< Of its first device.
  std::shared_ptr<const trace::Capture> counted;  ///< Where its counts come from, if it has any.
  std::string language;                           ///< Of a source file.
  std::vector<trace::AppendedFile> appended;
};

struct Lint {
  std::vector<LintInput> inputs;
  std::vector<LintedShader> shaders;  ///< The costliest first.
  std::vector<LintFinding> findings;  ///< Errors first, and then by what they could save.
  std::vector<std::string> skipped;   ///< Source files with no entry point.
  std::vector<std::string> ignored_rules;
  std::optional<trace::TargetGpu> target;
  bool has_unread_source = false;

  bool ignores(std::string_view rule) const { return std::ranges::count(ignored_rules, rule) != 0; }
};

/// A capture with --count that comes with others of its program only supplies their counts.
/// Throws Error on a file that is no capture, SPIR-V or source, and on options that match nothing.
Lint lint(const std::vector<std::string>& paths, const LintOptions& options);

}  // namespace wr::analysis
