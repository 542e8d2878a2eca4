#include <filesystem>

#include "cli/console.hpp"
#include "page/page.hpp"
#include "range/options.hpp"
#include "trace/error.hpp"

int main(int argc, char** argv) {
  using namespace wr;
  std::vector<std::string> files;
  std::string output;
  bool force = false;
  report::CompareRequest request{.range = {.progress = range::reading_progress}};

  std::vector<cli::Option> options{
      {.value = "FILE",
       .help = "A capture or a folder of runs. With two, a base and a head, which may also be wr-range documents.",
       .target = &files,
       .required = true},
      {.names = "-o,--output",
       .value = "OUT",
       .help = "The page, or - for standard output.",
       .target = &output,
       .required = true},
      cli::force_option(force),
      range::no_source_option(request.gate)};
  range::add_gate_options(options, request.gate);
  range::add_reading_options(options, request.range);

  const auto run = [&] {
    if (files.size() > 2) throw Error("give one capture or folder, or a base and a head");
    if (files.size() == 1 && request.gate.fail_over_pct) throw Error("--fail-over needs a base and a head to compare");
    for (const std::string& file : files) {
      std::error_code ignored;
      const std::filesystem::path path = std::filesystem::absolute(output, ignored);
      const bool is_run =
          path.extension() == ".wrtrace" && std::filesystem::equivalent(path.parent_path(), file, ignored);
      if (is_run || std::filesystem::equivalent(output, file, ignored))
        throw Error(output + " is an input: give -o another name");
    }
    int status = 0;
    cli::write_file(output, force, [&](const report::Sink& sink) {
      if (files.size() == 1) return sink(page::capture_page(files[0], request.range, request.gate.shows_source));
      const report::Compared compared = report::compare_report(files[0], files[1], request);
      sink(page::comparison_page(compared, files[0], files[1], request.gate.shows_source));
      status = range::status_of(compared, true);
    });
    return status;
  };

  const cli::Tool tool{
      .main = {.name = "wr-report",
               .summary = "Write one HTML page about a capture, or about two sides",
               .description =
                   "The page opens in any browser and makes no request. It holds no arguments, no folders of "
                   "the machine and no buffer contents.\n"
                   "With two sides it takes the options of wr-compare, and exits as that does.",
               .options = std::move(options),
               .examples = {{"wr-report run.wrtrace -o run.html", "Show a colleague where the time goes"},
                            {"wr-report base/ head/ --allow-changed --fail-over 3% -o diff.html",
                             "Explain a failed gate"}},
               .run = run},
      .statuses = range::gate_statuses()};
  return cli::run(tool, argc, argv);
}
