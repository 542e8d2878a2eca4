#include <algorithm>

#include "capture/options.hpp"
#include "capture/temporary_folder.hpp"
#include "cli/console.hpp"
#include "page/page.hpp"
#include "range/bench.hpp"
#include "range/options.hpp"
#include "trace/error.hpp"

namespace {

using namespace wr;

/// The page is claimed before the first run, and needs the captures, so they are kept at least until it is written.
report::Compared bench_with_page(range::Bench bench, const std::string& path) {
  std::optional<capture::TemporaryFolder> scratch;
  if (bench.folder.empty()) bench.folder = scratch.emplace().path();
  report::Compared compared;
  cli::write_file(path, bench.force, [&](const report::Sink& sink) {
    compared = range::run_bench(bench);
    sink(bench.commands.size() == 1 ? page::capture_page(bench.folder, bench.range, bench.gate.shows_source)
                                    : page::comparison_page(compared, bench.folder + "/base", bench.folder + "/head",
                                                            bench.gate.shows_source));
  });
  return compared;
}

int bench_and_report(const range::Bench& bench, const std::string& format, const std::string& page) {
  if (bench.commands.size() > 2)
    throw Error("give one or two commands, each in quotes, as in wr-bench './app --size 4'");
  if (bench.commands.size() == 1 && (bench.gate.fail_over_pct || bench.gate.per || format == "junit")) {
    throw Error(
        "--fail-over, --per and --format junit need two commands to compare; for a baseline, use -o and wr-compare");
  }
  if (bench.commands.size() == 2 && std::ranges::count(range::kHistoryFormats, format) > 0)
    throw Error("--format " + format + " keeps the figures of one command: give only one");
  if (page == "-") throw Error("--report needs a file, since standard output has the verdict");
  const bool names_measures = bench.gate.measures != analysis::Gate().measures;
  return range::print_comparison(page.empty() ? range::run_bench(bench) : bench_with_page(bench, page), format,
                                 names_measures ? bench.gate.measures : std::vector<std::string>());
}

/// The layer divides frames at all boundaries but a pipeline, which only the readers know.
void accept_reader_boundaries(cli::Option& option, report::RangeRequest& request) {
  option.help = "What ends a frame: auto (the default), present, wait, submit, scope:PATTERN or pipeline:PATTERN.";
  option.target = [&request, for_layer = std::get<cli::Handler>(option.target)](const std::string& text) {
    if (analysis::is_reader_boundary(text)) request.frame_boundary = analysis::parse_frame_boundary(text);
    if (!text.starts_with("pipeline:")) for_layer(text);
  };
}

}  // namespace

int main(int argc, char** argv) {
  // Each run of a side is the same line for the shell, whatever arguments that gives the program.
  range::Bench bench{.range = {.progress = range::reading_progress, .allow_other_arguments = true}};
  std::string format;
  std::string page;

  std::vector<cli::Option> options{
      {.value = "COMMAND",
       .help = "A line for the shell. With two, the first is the base.",
       .target = &bench.commands,
       .required = true},
      {"--runs", "N",
       "Runs of each command. By default 10, or 1 for counts, and with --fail-over as many more as it takes to decide.",
       [&](const std::string& text) { bench.runs = cli::parse_count(text); }},
      {"--max-time", "TIME",
       "Add no run after this time, once there are three (default 5min for a gate without --runs).",
       [&](const std::string& text) { bench.max_time.emplace(range::parse_time(text)); }},
      {"--retries", "N", "How often to repeat a run that failed (default 0).", &bench.retries},
      {"--warmup", "N", "Runs of each command to make first and discard (default 0).", &bench.warm_up_runs},
      {"-o,--output", "DIR", "Keep the captures here; those of two commands go into base/ and head/.", &bench.folder},
      {"--force", "", "Replace the runs that are already in DIR, and the page.", &bench.force},
      {"--quiet", "", "Print no line for each run.", &bench.quiet},
      {"--report", "OUT", "Also write the page of wr-report.", &page},
      range::no_source_option(bench.gate),
      cli::format_option(format, true, {"junit", "bencher", "gha-benchmark"})};
  range::add_gate_options(options, bench.gate);
  range::add_selection_options(options, bench.range.selection);
  for (cli::Option& option : capture::options(bench.settings)) {
    const auto same_name = [&option](const cli::Option& other) { return other.names == option.names; };
    if (std::any_of(options.begin(), options.end(), same_name)) option.names.insert(2, "capture-");
    if (option.names == "--frame-boundary") accept_reader_boundaries(option, bench.range);
    options.push_back(std::move(option));
  }

  const cli::Tool tool{
      .main = {.name = "wr-bench",
               .summary = "Capture commands repeatedly, and compare their GPU time",
               .description =
                   "With one command it prints the range of all runs. Two commands take turns, so that drift "
                   "hits both, and it prints their comparison. Their own output shows only if a run fails.\n"
                   "It takes the options of wr-range and wr-compare, and most of wr-capture's. --scope, --pipeline and "
                   "--frames select what is reported; with --capture- before them, what is timed.",
               .options = std::move(options),
               .examples = {{"wr-bench './app --frames 200' > baseline.json", "Make a baseline"},
                            {"wr-bench --allow-changed --fail-over 3% old/app new/app", "Gate a change"},
                            {"wr-bench --measure instructions --fail-over 0.5% old/app new/app", "Gate with no GPU"}},
               .run = [&] { return bench_and_report(bench, format, page); }},
      .statuses = range::gate_statuses()};
  return cli::run(tool, argc, argv);
}
