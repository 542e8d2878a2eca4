#pragma once

// Lints the shaders of captures and .spv files, and ranks the findings by measured time.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frame_boundary.hpp"
#include "shader/executed.hpp"
#include "shader/operations.hpp"
#include "shader/rules.hpp"
#include "shader/validation.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {

inline constexpr std::array kLintRules{"invalid-spirv",
                                       "workgroup-undefined",
                                       "workgroup-small",
                                       "workgroup-large",
                                       "workgroup-partial-subgroup",
                                       "shared-memory",
                                       "private-array",
                                       "register-spill",
                                       "barrier-in-loop",
                                       "atomic-in-loop",
                                       "float64",
                                       "printf",
                                       "divergence",
                                       "too-few-groups",
                                       "tiny-dispatches",
                                       "long-submission"};

struct LintOptions {
  std::string vendor;                          ///< If not empty, it takes the place of a captured device.
  std::map<std::string, uint64_t> thresholds;  ///< By the names in shader::kAdjustable.
  std::vector<std::string> specialization;     ///< Each ID=VALUE, where ID may be a constant's name.
  std::vector<std::string> pipelines;          ///< Patterns. They also ask for each shader's source.
  std::vector<std::string> ignored_rules;
  std::optional<double> peak_gflops;
  std::optional<double> peak_gbps;
  FrameBoundary frame_boundary;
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
};

struct LintInput {
  std::string path;
  std::shared_ptr<const trace::Capture> capture;  ///< Null for a module.
  shader::Thresholds thresholds;                  ///< Of its first device.
  std::shared_ptr<const trace::Capture> counted;  ///< Where its counts come from, if it has any.
};

struct Lint {
  std::vector<LintInput> inputs;
  std::vector<LintedShader> shaders;  ///< The costliest first.
  std::vector<LintFinding> findings;  ///< Errors first, and then by share of time.
  bool validates = true;              ///< False if the rule is ignored.
};

/// A capture with --count that comes with others of its program only supplies their counts.
/// Throws Error on a file that is neither a capture nor SPIR-V, and on options that match nothing.
Lint lint(const std::vector<std::string>& paths, const LintOptions& options);

}  // namespace wr::analysis
