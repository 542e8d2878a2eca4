#include "range/options.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <charconv>
#include <cmath>
#include <map>

#include "analysis/unicode.hpp"
#include "cli/console.hpp"
#include "report/range/history.hpp"
#include "trace/error.hpp"

namespace wr::range {
namespace {

using Text = const std::string&;

constexpr int kRegression = 1;
constexpr int kInconclusive = 3;

/// A number that is not negative, times the factor of the unit after it.
std::optional<double> parse_quantity(std::string_view text, const std::map<std::string_view, double>& units) {
  constexpr double kLargest = 1e15;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string_view unit(end, text.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  const auto factor = units.find(unit);
  if (error != std::errc{} || factor == units.end()) return std::nullopt;
  number *= factor->second;
  return !std::signbit(number) && number <= kLargest ? std::optional(number) : std::nullopt;
}

double parse_percent(Text text) {
  const auto percent = parse_quantity(text, {{"", 1}, {"%", 1}});
  if (!percent) throw Error(fmt::format("'{}' is no percentage: write one such as 3%, 3 or 0.5%", text));
  return *percent;
}

std::string measure_names() {
  std::string names = "gpu (the default)";
  for (const analysis::MeasureKind& kind : analysis::measure_kinds()) names.append(", ").append(kind.name);
  return names;
}

cli::Option repeatable(std::string names, std::string value, std::string help, cli::Handler handler) {
  return {.names = std::move(names),
          .value = std::move(value),
          .help = std::move(help),
          .target = std::move(handler),
          .repeatable = true};
}

}  // namespace

int64_t parse_time(Text text) {
  if (text == "0") return 0;
  const auto ns = parse_quantity(text, {{"ns", 1},
                                        {"us", 1e3},
                                        {"µs", 1e3},
                                        {"μs", 1e3},
                                        {"ms", 1e6},
                                        {"s", 1e9},
                                        {"m", 60e9},
                                        {"min", 60e9},
                                        {"h", 3600e9}});
  if (!ns) {
    throw Error(
        fmt::format("'{}' is no time: write a number and ns, us, ms, s, min or h, such as 2.5us or 5min", text));
  }
  return std::llround(*ns);
}

void add_selection_options(std::vector<cli::Option>& options, analysis::Selection& selection) {
  const auto selector = [&selection](trace::SelectorKind kind) {
    return [&selection, kind](Text pattern) {
      if (pattern.empty()) throw Error("the pattern is empty: give a name, or a glob such as 'blur*'");
      selection.named.push_back({.selectors = {{kind, analysis::valid_utf8(pattern)}}});
    };
  };
  options.insert(
      options.end(),
      {{"--frames", "RANGE", "Use only these frames: N, A..B, A.., ..B or last:N.",
        [&](Text text) { selection.frames = analysis::FrameSelection::parse(text); }},
       {"--by", "KIND",
        "A row for each pipeline (the default), scope, or shape: a pipeline at one launch size. shape:MEMBER,... also "
        "splits by push constants, by name or as @OFFSET. --scope and --pipeline then only filter.",
        [&](Text text) { selection.set_by(text); }},
       repeatable("--scope", "PATTERN", "A row for the work inside matching scopes.",
                  selector(trace::SelectorKind::scope)),
       repeatable("--pipeline", "PATTERN", "A row for the matching pipelines, by name or id.",
                  selector(trace::SelectorKind::pipeline)),
       repeatable("--group", "NAME=SELECTORS",
                  "A row for what any selector matches, as in post=scope:blur,pipeline:tone*.",
                  [&](Text text) { selection.named.push_back(analysis::NamedSelection::parse_group(text)); }),
       repeatable("--rename", "REGEX=TEXT", "Rewrite labels and pipeline names first, as in 'Frame \\d+=Frame'.",
                  [&](Text text) { selection.renames.push_back(analysis::Rename::parse(text)); })});
}

void add_reading_options(std::vector<cli::Option>& options, report::RangeRequest& request) {
  add_selection_options(options, request.selection);
  options.push_back({"--frame-boundary", "WHERE", analysis::kFrameBoundaryHelp,
                     [&](Text text) { request.frame_boundary = analysis::parse_frame_boundary(text); }});
  options.push_back({"--allow-other-arguments", "", "Take captures whose program had other arguments as runs too.",
                     &request.allow_other_arguments});
}

void add_gate_options(std::vector<cli::Option>& options, analysis::Gate& gate) {
  const auto metric = [&gate](Text text) {
    for (const analysis::Metric known : analysis::kMetrics) {
      if (name_of(known) == text) gate.metric = known;
    }
  };
  options.insert(
      options.end(),
      {{"--measure", "M[,M...]", "What to judge: " + measure_names() + ". The worst verdict wins.",
        [&](Text text) { gate.measures = analysis::parse_measures(text); }},
       {"--fail-over", "PCT", "Fail if the total or any row is surely slower, and by more than this.",
        [&](Text text) { gate.fail_over_pct = parse_percent(text); }},
       {"--min-delta", "TIME", "Overlook smaller changes per frame (default 1us).",
        [&](Text text) { gate.min_delta_ns = parse_time(text); }},
       {"--metric",
        "METRIC",
        "What to judge of the frames' times (default median).",
        metric,
        {"median", "mean", "p95"}},
       {"--per",
        "UNIT",
        "What does the same job on both sides. By default a frame, and a run too if inferred frames differ in number.",
        [&](Text text) { gate.per = text == "run" ? analysis::Per::run : analysis::Per::frame; },
        {"frame", "run"}},
       {"--allow-changed", "", "Judge work whose shaders, sizes or calls differ too.", &gate.allow_changed},
       {"--allow-environment", "", "Judge although the device or driver differs.", &gate.allow_environment},
       {"--allow-untracked", "", "Judge although some work is not seen or has no time.", &gate.allow_untracked}});
}

std::function<void(double)> reading_progress(const std::string& path) { return cli::progress("Reading " + path); }

cli::Option no_source_option(analysis::Gate& gate) {
  return {"--no-source", "", "Leave the shaders' source out, and every line that a finding would quote.",
          [&gate](Text) { gate.shows_source = false; }};
}

void print_report(const report::Report& report, const std::string& format, const std::vector<std::string>& measures) {
  if (format == "junit") {
    cli::print_text(report::junit_of(report.document));
  } else if (format == "bencher") {
    report::write_json(report::bencher_metrics(report.document, measures), cli::print_text);
  } else if (format == "gha-benchmark") {
    report::write_json(report::github_benchmarks(report.document, measures), cli::print_text);
  } else {
    return cli::print(report, format);
  }
  for (const std::string& warning : report.warnings) cli::print_warning(warning);
}

int status_of(const report::Compared& compared, bool explains) {
  if (!compared.verdict && !compared.untimed_side.empty()) {
    cli::print_notice(compared.untimed_side);
    return kInconclusive;
  }
  if (!compared.verdict || compared.verdict == analysis::Verdict::pass) return 0;
  for (const report::Note& line : compared.report.headlines) {
    if (explains && line.tone != report::Tone::dim) cli::print_notice(line.text);
  }
  return compared.verdict == analysis::Verdict::regression ? kRegression : kInconclusive;
}

int print_comparison(const report::Compared& compared, const std::string& format,
                     const std::vector<std::string>& measures) {
  print_report(compared.report, format, measures);
  // A log of a failed job must say why, also when the report went to a file or a program.
  return status_of(compared, format != "table" && isatty(STDOUT_FILENO) == 0);
}

std::vector<cli::ExitStatus> gate_statuses() {
  return {{"0", "The gate passed, or there was no --fail-over"},
          {"1", "Regression"},
          {"2", "Wrong usage, unreadable input, or a run that failed"},
          {"3", "The gate could not decide, or a side has no timed work; it says why"}};
}

}  // namespace wr::range
