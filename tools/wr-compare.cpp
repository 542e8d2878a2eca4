#include "cli/console.hpp"
#include "range/options.hpp"

int main(int argc, char** argv) {
  using namespace wr;
  std::string base;
  std::string head;
  std::string format;
  report::CompareRequest request{.range = {.progress = range::reading_progress}};

  std::vector<cli::Option> options{
      {.value = "BASE",
       .help = "A capture, a folder of captures, a wr-range document, or - for standard input.",
       .target = &base,
       .required = true},
      {.value = "HEAD", .help = "The same, after the change.", .target = &head, .required = true}};
  range::add_gate_options(options, request.gate);
  range::add_reading_options(options, request.range);
  options.push_back(cli::format_option(format, true, {"junit"}));

  const cli::Tool tool{
      .main = {.name = "wr-compare",
               .summary = "Tell whether GPU work got slower, and what changed in it",
               .description =
                   "Pairs pipelines or scopes by name, checks that their work is the same, and gives each "
                   "difference with its interval. With --fail-over it is a gate for CI.\n"
                   "A capture that is compared with a document takes that document's selection and frame boundary.",
               .options = std::move(options),
               .examples = {{"wr-compare old.wrtrace new.wrtrace", "See what changed"},
                            {"wr-compare baseline.json runs/ --allow-changed --fail-over 3%", "Gate a change"},
                            {"wr-compare base/ head/ --by scope --format markdown", "Write a pull request comment"}},
               .run = [&] { return range::print_comparison(report::compare_report(base, head, request), format); }},
      .statuses = range::gate_statuses()};
  return cli::run(tool, argc, argv);
}
