#include <algorithm>

#include "cli/console.hpp"
#include "replay/options.hpp"
#include "replay/tuner.hpp"
#include "report/replay.hpp"

namespace {

using namespace wr;

int tune_and_report(const std::vector<std::string>& files, replay::SharedOptions& shared, replay::TuneOptions options) {
  shared.check(shared.changes.shader.has_value());
  if (shared.changes.constants.empty() && shared.changes.compile.macros.empty())
    throw Error("there is nothing to search: give values with --spec or -D, as in --spec TILE=8,16,32");
  std::vector<replay::Kernel> kernels;
  for (const std::string& file : files) std::ranges::move(shared.kernels_of(file, false), std::back_inserter(kernels));
  options.changes = shared.changes.for_source(shared.changes.shader.value_or(""));
  options.trial = shared.trial;
  options.any_subgroup_size = shared.any_subgroup_size;
  const analysis::TuneResult result = replay::tune(kernels, options, cli::progress("Tuning", true));
  cli::clear_progress();
  cli::print(report::tune_report(result), shared.format);
  const auto is_right = [](const analysis::Outcome& outcome) { return outcome.status == analysis::VariantStatus::ok; };
  return !result.command.empty() && std::ranges::all_of(result.originals, is_right) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> files;
  replay::SharedOptions shared;
  replay::TuneOptions tuning;
  std::vector<cli::Option> options{
      {.value = "FILE", .help = "A capture made with --extract", .target = &files, .required = true}};
  for (cli::Option& option : replay::shared_options(shared, true)) options.push_back(std::move(option));
  options.push_back(
      {"--where", "CONDITION", "Try only the variants for which this expression is true.", &tuning.conditions});
  options.push_back({"--max-time", "TIME", "End the search by about then, with the variants that it has tried.",
                     [&tuning](const std::string& text) { tuning.max_seconds = replay::parse_seconds(text); }});

  const cli::Tool tool{
      .main = {.name = "wr-tune",
               .summary = "Find the fastest constants for a kernel that keep its output",
               .description =
                   "Tries every combination of the values on an extracted dispatch, and ranks those whose output is "
                   "right. Slow variants are dropped early, and the winner is timed afresh.\n"
                   "With several extracts, a variant must be right on all of them, and their times are added.",
               .options = std::move(options),
               .examples = {{"wr-tune blur.wrtrace --spec TILE=8,16,32 --spec UNROLL=1,2,4 --keep-invocations",
                             "Search two specialization constants"},
                            {"wr-tune mul.wrtrace --shader mul.comp -D ROWS=1,2,4 --groups 'M/ROWS,N' --tolerance 1e-4",
                             "Search a macro that changes the launch size"}},
               .run = [&] { return tune_and_report(files, shared, tuning); }},
      .statuses = {{"0", "A correct variant was found"},
                   {"1", "None was, or an original does not give its captured output"},
                   {"2", "Wrong usage, unreadable input, or a device that can't run the kernel"}}};
  return cli::run(tool, argc, argv);
}
