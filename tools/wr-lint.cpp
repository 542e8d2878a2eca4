#include <algorithm>
#include <charconv>
#include <cmath>

#include <set>

#include "cli/console.hpp"
#include "lint/compilers.hpp"
#include "report/lint.hpp"
#include "trace/error.hpp"

namespace {

using namespace wr;

cli::Handler peak(std::optional<double>& target) {
  return [&target](const std::string& text) {
    double value = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end || !std::isfinite(value) || value <= 0) {
      throw Error("'" + text + "' is not a positive number");
    }
    target = value;
  };
}

cli::Option threshold(const shader::Adjustable& adjustable, analysis::LintOptions& options) {
  std::string name = std::string("--") + adjustable.name;
  std::replace(name.begin(), name.end(), '_', '-');
  const std::string fallback = std::to_string(shader::Thresholds().*adjustable.value);
  return {name, "N", std::string(adjustable.help) + " (" + fallback + " with no device or vendor)",
          cli::Handler([&](const std::string& text) { options.thresholds[adjustable.name] = cli::parse_count(text); })};
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> files;
  std::string format;
  std::string fail_on;
  std::string target;
  std::vector<std::string> macros;
  compile::EntryPointOptions source;
  analysis::LintOptions options;
  report::LintView view;

  const auto run = [&] {
    if (!fail_on.empty()) view.fail_on = fail_on == "error" ? trace::Severity::error : trace::Severity::warning;
    for (const std::string& macro : macros) source.compile.macros.push_back(compile::Macro::parse(macro));
    std::set<std::string> unmet(source.entry_points.begin(), source.entry_points.end());
    options.compile_source = [&](const std::string& path, const analysis::Assignments& overrides) {
      trace::CompiledSource compiled = lint::compile_source(path, source, overrides);
      for (const trace::CompiledEntryPoint& entry : compiled.entry_points) unmet.erase(entry.name);
      return compiled;
    };
    if (options.wants_assembly && target.empty()) throw Error("--assembly needs a GPU: give --target");
    if (!target.empty()) options.target = lint::open_target(target);
    const analysis::Lint lint = analysis::lint(files, options);
    for (const analysis::LintedShader& shader : lint.shaders) unmet.erase(shader.stage.entry_point);
    if (!unmet.empty() && !lint.has_unread_source)
      throw Error("--entry: no source has the entry point '" + *unmet.begin() + "'");
    const report::Report report = report::lint_report(lint, view);
    if (format == "sarif") {
      cli::print({.document = report::lint_sarif(lint, report.warnings), .warnings = report.warnings}, "json");
    } else {
      cli::print(report, format);
    }
    const std::string_view verdict = report.document["gate.verdict"].text();
    return verdict == "fail" ? 1 : lint.has_unread_source ? 2 : verdict == "inconclusive" ? 3 : 0;
  };

  cli::Tool tool{
      .main =
          {.name = "wr-lint",
           .summary = "Find invalid and wasteful shaders",
           .description =
               "Validates each shader of a capture, a .spv file or a source file, holds it against rules about its "
               "size and code, and counts its operations. With a capture, findings are ranked by measured time.\n"
               "Source is GLSL (.comp and the other stages), HLSL or WGSL. A folder gives every shader beneath it.\n"
               "With --target, AMD's compiler gives registers, spills and occupancy, with no such GPU in the machine.",
           .options =
               {{.value = "FILE",
                 .help = "A capture, a SPIR-V module, a source file, a folder or a glob",
                 .target = &files,
                 .required = true},
                {"-I", "DIR", "A folder for the source's #include", &source.compile.include_folders},
                {"-D", "NAME[=VALUE]", "Define a macro in GLSL and HLSL", &macros},
                {"--entry", "NAME", "An entry point of HLSL, beside main and those with [numthreads]",
                 &source.entry_points},
                {"--append", "FILE", "WGSL that the program joins to each WGSL file", &source.appended},
                {"--target", "GPU", "Compile for this AMD GPU, such as navi21 or gfx1100", &target},
                {"--assembly", "", "Show the target's assembly", &options.wants_assembly},
                {"--vendor",
                 "V",
                 "Take thresholds from this vendor, in place of the captured device",
                 &options.vendor,
                 {shader::kVendors.begin(), shader::kVendors.end()}},
                {"--spec", "ID=VALUE", "Set a specialization constant or an override, by id or name",
                 &options.specialization},
                {"--pipeline", "PATTERN", "Only these pipelines, each with its source, launch and bindings",
                 &options.pipelines},
                {"--exclude", "PATTERN", "Leave out these pipelines, entry points or files", &options.excluded},
                {"--frames", "RANGE", "Use only these frames: N, A..B, A.., ..B or last:N",
                 [&](const std::string& text) { options.frames = analysis::FrameSelection::parse(text); }},
                {"--frame-boundary", "WHERE", analysis::kFrameBoundaryHelp,
                 [&](const std::string& text) { options.frame_boundary = analysis::parse_frame_boundary(text); }},
                {"--fail-on",
                 "SEVERITY",
                 "Exit with 1 on a finding at least this severe",
                 &fail_on,
                 {"warning", "error"}},
                {"--ignore", "RULE", "Leave out this rule's findings", &options.ignored_rules},
                {"--top", "N", "Findings shown in a table or Markdown (default 10, 0 for all)", &view.top},
                {"--peak-gflops", "RATE", "The device's peak arithmetic, for the roofline", peak(options.peak_gflops)},
                {"--peak-gbps", "RATE", "The device's peak memory bandwidth, in GB/s", peak(options.peak_gbps)},
                cli::format_option(format, true, {"sarif"})},
           .examples = {{"wr-lint run.wrtrace", "Rank what is wrong with a program's shaders"},
                        {"wr-lint run.wrtrace counted.wrtrace", "Take measured counts from a capture with --count"},
                        {"wr-lint shaders --format sarif", "Lint a folder of source, for a pull request"},
                        {"wr-lint run.wrtrace --target navi21", "Learn what spills registers on an AMD GPU"},
                        {"wr-lint blur.spv --spec 0=128 --vendor amd --fail-on warning",
                         "Gate one specialization in CI"},
                        {"wr-lint run.wrtrace --pipeline blur --format markdown", "Write a brief on one kernel"}},
           .run = run},
      .statuses = {{"0", "Fine"},
                   {"1", "A finding reached --fail-on"},
                   {"2", "Wrong usage, unreadable input, or source that was not compiled"},
                   {"3", "The gate could not check every shader"}}};
  for (const shader::Adjustable& adjustable : shader::kAdjustable)
    tool.main.options.push_back(threshold(adjustable, options));
  return cli::run(tool, argc, argv);
}
