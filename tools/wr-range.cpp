#include "cli/console.hpp"
#include "range/options.hpp"
#include "trace/error.hpp"

int main(int argc, char** argv) {
  using namespace wr;
  std::vector<std::string> files;
  std::string format;
  report::RangeRequest request{.progress = range::reading_progress};

  std::vector<cli::Option> options{{.value = "FILE",
                                    .help = "A capture, a folder of captures, or - for standard input.",
                                    .target = &files,
                                    .required = true}};
  range::add_reading_options(options, request);
  options.push_back({"--points", "N", "The most points in a group's course over the frames (default 24).",
                     [&](const std::string& text) {
                       constexpr uint64_t kMaxPoints = 100'000;
                       request.points = cli::parse_count(text);
                       if (request.points == 0 || request.points > kMaxPoints) throw Error("give from 1 to 100000");
                     }});
  options.push_back(cli::format_option(format, true, range::kHistoryFormats));

  const cli::Tool tool{
      .main = {.name = "wr-range",
               .summary = "Say where the GPU time of a range of frames goes",
               .description =
                   "Sums each group's work within a frame, and gives the median and p95 of those sums. "
                   "Several captures are runs of one program.\n"
                   "The JSON document holds all that wr-compare needs, so it can be committed as a baseline. "
                   "A PATTERN is an exact name, or else a shell-style glob.",
               .options = std::move(options),
               .examples = {{"wr-range run.wrtrace", "The costliest pipelines"},
                            {"wr-range run.wrtrace --by scope --frames 10..", "The tree of labels, after warm-up"},
                            {"wr-range run.wrtrace --scope blur | jq '.groups[0].median_ns'", "One number"},
                            {"wr-range runs/ > baseline.json", "A baseline from repeated runs"}},
               .run =
                   [&] {
                     range::print_report(report::range_report(files, request), format);
                     return 0;
                   }},
      .statuses = {{"0", "Fine"},
                   {"2", "Wrong usage, unreadable input, or a selection that overlaps or matches nothing"}}};
  return cli::run(tool, argc, argv);
}
