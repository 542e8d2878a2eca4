#include <algorithm>

#include "capture/options.hpp"
#include "cli/console.hpp"
#include "range/options.hpp"
#include "report/top.hpp"
#include "top/top.hpp"
#include "trace/error.hpp"

namespace {

using namespace wr;

cli::Handler time_into(uint64_t& target) {
  return [&target](const std::string& text) {
    constexpr int64_t kShortestNs = 10'000'000;
    constexpr int64_t kLongestNs = 600'000'000'000;
    const bool is_seconds = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
    const int64_t ns = range::parse_time(is_seconds ? text + "s" : text);
    if (ns < kShortestNs || ns > kLongestNs) throw Error("give from 10ms to 10min");
    target = static_cast<uint64_t>(ns);
  };
}

}  // namespace

int main(int argc, char** argv) {
  top::Request request;
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  const bool has_program = dashes != argv + argc;
  if (has_program) request.program.assign(dashes + 1, argv + argc);

  const auto group_by = [&request](const std::string& text) {
    for (const analysis::GroupBy by : top::kGroupings) request.by = name_of(by) == text ? by : request.by;
  };
  std::vector<cli::Option> options{
      {.value = "FILE",
       .help = "A capture, which may still grow, or the process id of a captured program or its wr-capture. Not needed "
               "with one capture running.",
       .target = &request.target},
      {"--by", "KIND", "What a row is (default pipeline).", group_by, {"pipeline", "scope", "shape"}},
      {"--sort",
       "COLUMN",
       "The order of the rows (default share).",
       &request.order,
       {report::kTopOrders.begin(), report::kTopOrders.end()}},
      {"--interval", "TIME", "From one update to the next (default 1s).", time_into(request.interval_ns)},
      {"--window", "TIME", "How far back the figures reach (default 1s).", time_into(request.window_ns)},
      {"--count", "N", "End after this many updates.",
       [&request](const std::string& text) {
         request.count = cli::parse_count(text);
         if (request.count == 0) throw Error("give 1 or more");
       }},
      cli::format_option(request.format)};
  bool sets_capture = false;
  for (cli::Option& option : capture::options(request.settings)) {
    if (option.names != "--timing" && option.names != "--frame-boundary") continue;
    option.help += " Only for a program after --.";
    option.target = [&sets_capture, set = std::get<cli::Handler>(option.target)](const std::string& text) {
      sets_capture = true;
      set(text);
    };
    options.push_back(std::move(option));
  }

  const cli::Tool tool{
      .main = {.name = "wr-top",
               .summary = "Watch where a running program's GPU time goes",
               .description =
                   "Shows the last second's kernels by share, the frame time, how busy the GPU is, memory and stalls. "
                   "'wr-top [options] -- PROGRAM [ARGS...]' runs a program, and ends it when you quit.\n"
                   "On a terminal, s sorts, b switches between pipeline, scope and shape, p pauses the view, w saves a "
                   "capture, r turns recording off or on, and q quits. In a pipe, each update is one line of JSON.",
               .options = std::move(options),
               .examples = {{"wr-top -- ./app", "Run a program and watch it"},
                            {"wr-top", "Watch the one program that runs under wr-capture"},
                            {"wr-top run.wrtrace --count 1 | jq .busy", "One figure of a growing capture"}},
               .run =
                   [&] {
                     if (has_program && request.program.empty()) throw Error("name the program to run after --");
                     if (sets_capture && !has_program)
                       throw Error("--timing and --frame-boundary need a program after --");
                     return top::run(request);
                   }},
      .statuses = {{"0", "Fine"},
                   {"2", "Wrong usage, no such capture, or a program that has ended or does not answer"},
                   {"N", "As from wr-capture, if the program after -- ends by itself"}}};
  return cli::run(tool, static_cast<int>(dashes - argv), argv);
}
