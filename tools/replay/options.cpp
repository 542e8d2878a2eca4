#include "replay/options.hpp"

#include <fmt/core.h>
#include <cmath>

#include "cli/console.hpp"
#include "range/options.hpp"
#include "replay/push_members.hpp"

namespace wr::replay {
namespace {

analysis::Tolerance parse_tolerance(const std::string& text) {
  const std::vector<std::string> parts = split_values(text);
  std::array<double, 2> values{};
  for (size_t index = 0; index < parts.size(); ++index) {
    const double value = index < values.size() ? number_of(parts[index]).value_or(-1) : -1;
    if (!std::isfinite(value) || value < 0)
      throw Error(fmt::format("'{}' is no tolerance: write REL or REL,ABS, as in 1e-4,1e-6", text));
    values[index] = value;
  }
  return {values[0], values[1]};
}

}  // namespace

double parse_seconds(const std::string& text) {
  const int64_t nanoseconds = range::parse_time(text);
  if (nanoseconds <= 0) throw Error("give a time above zero");
  return static_cast<double>(nanoseconds) / 1e9;
}

void SharedOptions::check(bool has_source) const {
  if (changes.keep_invocations && !changes.groups.empty())
    throw Error("--keep-invocations and --groups both set the launch size: drop one of them");
  if (!has_source && (!changes.compile.macros.empty() || !changes.compile.include_folders.empty()))
    throw Error("-D and -I need the shader's source: give it with --shader");
  if (!has_source && changes.compile.entry_point != compile::Options().entry_point)
    throw Error("--entry chooses from the shader of --shader: give that too");
}

std::vector<Kernel> SharedOptions::kernels_of(const std::string& path, bool only_one) const {
  std::vector<Kernel> kernels = load_kernels(path, extracts, only_one);
  for (Kernel& kernel : kernels) {
    if (!any_subgroup_size) continue;
    kernel.original.stage.required_subgroup_size = 0;
    kernel.extract.stage_flags = 0;
  }
  return kernels;
}

std::vector<cli::Option> shared_options(SharedOptions& options, bool searches) {
  using Text = const std::string&;
  Changes& changes = options.changes;
  TrialOptions& trial = options.trial;
  const auto repeated = [](cli::Option option) {
    option.repeatable = true;
    return option;
  };
  const auto add_to = [](std::vector<analysis::Setting>& settings) {
    return cli::Handler([&settings](Text text) { settings.push_back(parse_setting(text)); });
  };
  const auto timing = [&trial](Text text) {
    trial.executor.timing = text == "clock" ? Timing::clock : text == "auto" ? Timing::automatic : Timing::timestamp;
  };
  return {
      {"--extract", "WHICH", "In a capture with several extracts: its pattern, its pipeline, or its number from 0.",
       &options.extracts},
      {"--shader", "FILE", "Another shader for the same bindings: SPIR-V, GLSL, or by its extension HLSL or WGSL.",
       &changes.shader},
      {"-I", "DIR", "A folder for the source's #include.", &changes.compile.include_folders},
      repeated({"-D", searches ? "NAME=VALUE,..." : "NAME[=VALUE]",
                searches ? "A macro of the source, and the values to try." : "A macro for the source.",
                [&changes](Text text) { changes.compile.macros.push_back(compile::Macro::parse(text)); }}),
      {"--entry", "NAME", "The entry point of HLSL or WGSL, or of a module with several (default main).",
       &changes.compile.entry_point},
      repeated({"--spec", searches ? "ID=VALUE,..." : "ID=VALUE",
                searches ? "A specialization constant, by id or name, and the values to try."
                         : "Set a specialization constant, by id or name.",
                add_to(changes.constants)}),
      repeated({"--push", "NAME=VALUE", "Set a push constant, by name or as @OFFSET. A vector takes a list.",
                add_to(changes.pushed)}),
      {"--groups", "X[,Y[,Z]]",
       "The launch size. Each may be an expression of constants, macros and push constants, and is rounded up.",
       &changes.groups},
      {"--keep-invocations", "", "Launch as many invocations as the original, whatever the local size.",
       &changes.keep_invocations},
      {"--tolerance", "REL[,ABS]", "How far a float may be from the right one. The default is exact.",
       [&trial](Text text) { trial.tolerance = parse_tolerance(text); }},
      {"--cache",
       "STATE",
       "Time with warm caches (the default), or flush them before each run.",
       [&trial](Text text) { trial.flushed = text == "flushed"; },
       {"warm", "flushed"}},
      {"--timing",
       "MODE",
       "With clock the shader times itself, as for a span. The default, auto, is clock where that is proven.",
       timing,
       {"auto", "clock", "timestamp"}},
      {"--device", "DEVICE", "Its number, or a part of its name. The default is the captured one, or else a GPU.",
       &trial.executor.device},
      {"--any-subgroup-size", "", "Drop the subgroup size that the program required, for a device that lacks it.",
       &options.any_subgroup_size},
      {"--timeout", "TIME", "For compiling or running one variant (default 20 times the original's, and 20s or more).",
       [&trial](Text text) { trial.timeout_seconds = parse_seconds(text); }},
      cli::format_option(options.format),
  };
}

}  // namespace wr::replay
