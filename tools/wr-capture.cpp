#include <cstring>
#include <filesystem>

#include "capture/options.hpp"
#include "capture/run.hpp"
#include "cli/console.hpp"
#include "report/closing.hpp"
#include "report/extracts.hpp"
#include "trace/capture.hpp"
#include "trace/error.hpp"

namespace {

using namespace wr;

int capture_and_report(capture::Job& job, bool quiet) {
  live::complete(*job.live);
  job.tell = [quiet](const std::string& text, bool is_warning) {
    if (is_warning) cli::print_warning(text);
    if (!is_warning && !quiet) cli::print_notice(text);
  };
  const capture::Outcome outcome = capture::run(job);
  for (const std::string& problem : outcome.problems) cli::print_error(problem);
  for (const std::string& warning : outcome.warnings) cli::print_warning(warning);
  if (outcome.signal != 0 && !quiet) {
    cli::print_notice(job.program.front() + " ended on a signal: " + strsignal(outcome.signal));
  }
  int status = outcome.status;
  for (const std::string& file : outcome.files) {
    if (std::error_code ignored; std::filesystem::is_other(file, ignored)) continue;  // A pipe or a device.
    try {
      const trace::Capture capture(file);
      if (!quiet) cli::print_on_stderr(report::closing_report(capture));
      const report::ExtractNotices extracts = report::extract_notices(capture);
      for (const std::string& problem : extracts.problems) cli::print_warning(problem);
      for (const std::string& written : extracts.written) cli::print_notice(written);
    } catch (const Error& error) {
      cli::print_error(error.what());
      if (status == 0) status = capture::kOwnFailure;
    }
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  capture::Job job;
  bool quiet = false;
  std::vector<cli::Option> options{
      {"-o,--output", "FILE", "The capture to write (default PROGRAM.wrtrace, or the next free name).", &job.output},
      cli::force_option(job.force)};
  for (cli::Option& option : capture::options(job.settings)) options.push_back(std::move(option));
  for (cli::Option& option : live::options(job.live.emplace())) options.push_back(std::move(option));
  options.push_back({"--quiet", "", "Print no closing report.", &quiet});

  const cli::Tool tool{
      .main = {.name = "wr-capture",
               .summary = "Time every dispatch and draw of a Vulkan program",
               .description = "Runs an unmodified program and records its GPU work, with what each item ran with. "
                              "The program keeps its standard streams, signals and exit status.\n"
                              "The first process that submits work gets FILE, and any other gets a file beside it. "
                              "A PATTERN is an exact name, or else a shell-style glob.",
               .options = std::move(options),
               .examples = {{"wr-capture -o run.wrtrace -- ./app", "Capture everything"},
                            {"wr-capture --scope blur -- ./app", "Disturb only the work under one label"},
                            {"wr-capture --sample 16 -- ./app", "Follow a long run at almost no cost"},
                            {"wr-capture --paused -- ./server", "Record only between 'wr-control start' and 'stop'"},
                            {"wr-capture --keep-last 10s --save-when 'frame>50ms' -- ./game",
                             "Catch a hitch, whenever it comes"},
                            {"wr-capture --validate core,sync --dump 'blur*' -- ./app", "Find out why output is wrong"},
                            {"wr-capture --extract blur -o blur.wrtrace -- ./app",
                             "Lift one dispatch out, for wr-replay"}},
               .run = [&] { return capture_and_report(job, quiet); }},
      .statuses = {{"N", "The program's own, or 128+N after signal N"},
                   {"125", "wr-capture failed, or the program exited 0 with no Vulkan work seen"},
                   {"126", "The program could not be run"},
                   {"127", "The program was not found"}},
      .program = &job.program,
      .failure_status = capture::kOwnFailure};
  return cli::run(tool, argc, argv);
}
