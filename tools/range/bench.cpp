#include "range/bench.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "analysis/compare/stopping.hpp"
#include "capture/options.hpp"
#include "capture/run.hpp"
#include "capture/temporary_folder.hpp"
#include "cli/console.hpp"
#include "range/run_folder.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"

namespace wr::range {
namespace {

namespace fs = std::filesystem;

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMinRuns = 3;  // However little time there is: fewer can't show their noise.
constexpr uint64_t kMaxRuns = 9999;
constexpr std::chrono::minutes kDefaultMaxTime{5};
constexpr off_t kShownOutputBytes = 2000;

void show_end_of(const File& output) {
  const off_t size = lseek(output.get(), 0, SEEK_END);
  std::string text(static_cast<size_t>(std::clamp<off_t>(size, 0, kShownOutputBytes)), '\0');
  if (pread(output.get(), text.data(), text.size(), size - static_cast<off_t>(text.size())) <= 0) return;
  for (const std::string& line : report::printable_lines(text)) cli::print_notice("| " + line);
}

std::string cause_of_failure(const capture::Outcome& outcome) {
  if (outcome.status == capture::kOwnFailure && !outcome.problems.empty()) return report::join(outcome.problems, "; ");
  if (outcome.signal != 0) return fmt::format("it ended on a signal: {}", strsignal(outcome.signal));
  return fmt::format("it exited with status {}", outcome.status);
}

/// A shell reports the signal that ended its command as a status.
bool was_interrupted(const capture::Outcome& outcome) {
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT},
                             [&](int signal) { return outcome.status == 128 + signal; });
}

class RunSeries {
 public:
  RunSeries(const Bench& bench, const std::string& folder)
      : bench_(bench),
        sides_(bench.commands.size() == 1 ? std::vector<std::string>{""} : std::vector<std::string>{"base", "head"}),
        folder_(folder, sides_, bench.force),
        captures_(sides_.size()),
        request_(bench.range) {
    for (const std::string& name : bench.gate.measures) {
      const analysis::MeasureKind* kind = analysis::find_measure(name);
      (kind != nullptr && kind->is_counted ? needs_counts_ : needs_times_) = true;
    }
    // A baseline holds all that its runs can give, since a later gate may ask for more.
    if (sides_.size() > 1) reading_.measures = bench.gate.measures;
    request_.shown_measures = bench.gate.measures;
  }

  report::Compared run() {
    for (uint64_t run = 1; run <= bench_.warm_up_runs; ++run) warm_up(run);
    report::Compared result = is_open_ended() ? run_until_decided() : run_planned();
    folder_.keep(captures_);
    return result;
  }

 private:
  bool is_open_ended() const { return !bench_.runs && bench_.gate.fail_over_pct; }
  uint64_t runs() const { return runs_; }

  bool can_add_runs() const {
    const auto otherwise = is_open_ended() ? kDefaultMaxTime : std::chrono::nanoseconds::max();
    return runs() < kMinRuns || (runs() < kMaxRuns && Clock::now() - began_ < bench_.max_time.value_or(otherwise));
  }

  void run_up_to(uint64_t planned) {
    while (runs() < planned && can_add_runs()) add_run(planned);
  }

  report::Compared run_planned() {
    uint64_t planned = bench_.runs.value_or(analysis::Look{}.runs);
    if (!bench_.runs && !needs_times_) {
      run_up_to(1);
      planned = counts_may_vary_ ? kMinRuns : 1;
    }
    run_up_to(planned);
    if (runs() < planned) warn_of_time();
    return judge(1);
  }

  report::Compared run_until_decided() {
    for (analysis::Look look = needs_times_ ? analysis::Look{} : analysis::Look{.runs = 1};; look = look.next()) {
      run_up_to(look.runs);
      report::Compared result = judge(look.error_share());
      if (!result.more_runs_may_decide) return result;
      if (!can_add_runs()) {
        warn_of_time();
        return judge(look.error_share());
      }
      if (!bench_.quiet) cli::print_notice(fmt::format("undecided after {} runs, so more follow", runs()));
    }
  }

  void warn_of_time() {
    request_.warnings.push_back(fmt::format("--max-time was spent after {} runs; raise it for more", runs()));
  }

  report::Compared judge(double error_share) const {
    if (sides_.size() == 1) return {report::range_report(captures_[0], request_)};
    analysis::Gate gate = bench_.gate;
    gate.error_share = error_share;
    report::Baseline base = report::baseline_of(captures_[0], reading_);
    return report::compare_report(std::move(base), report::baseline_of(captures_[1], reading_), gate,
                                  request_.warnings);
  }

  std::string name_of_run(std::string_view kind, uint64_t run, uint64_t planned, size_t side) const {
    return fmt::format("{} {} of {}{}", kind, run, planned, sides_[side].empty() ? "" : " (" + sides_[side] + ")");
  }

  void warm_up(uint64_t run) {
    for (size_t side = 0; side < sides_.size(); ++side) {
      const std::string what = name_of_run("warm-up run", run, bench_.warm_up_runs, side);
      capture_with_retries(side, folder_.staging() + "/warm-up.wrtrace", what, !needs_times_);
      if (!bench_.quiet) cli::print_notice(what);
    }
  }

  /// Counting disturbs times, so a series that needs both takes them from runs of their own.
  void add_run(uint64_t planned) {
    ++runs_;
    const bool counts = needs_counts_ && (runs_ == 1 || !needs_times_ || counts_may_vary_ || bench_.runs);
    for (size_t side = 0; needs_times_ && side < sides_.size(); ++side) add_capture(side, planned, false);
    for (size_t side = 0; counts && side < sides_.size(); ++side) add_capture(side, planned, true);
  }

  void add_capture(size_t side, uint64_t planned, bool for_counts) {
    const std::string file = fmt::format("{}/{}-{}.wrtrace", folder_.staging(), side, captures_[side].size());
    const std::string what = name_of_run(for_counts ? "counted run" : "run", runs_, planned, side);
    capture_with_retries(side, file, what, for_counts);
    captures_[side].push_back(file);
    // Reading it now also stops a wrong selection after one run, and not after all.
    const report::Value range = report::range_report({file}, reading_).document;
    counts_may_vary_ |= range["measures.instructions.may_vary"].is_true();
    if (bench_.quiet) return;
    cli::print_notice(
        for_counts ? fmt::format("{}: {} instructions", what,
                                 report::format_cell(range["measures.instructions.total.per_run"], report::Unit::count))
                   : fmt::format("{}: median {} per frame, {} in all", what,
                                 report::format_cell(range["total.median_ns"], report::Unit::duration),
                                 report::format_cell(range["total.total_ns"], report::Unit::duration)));
  }

  /// `what` names the run in messages.
  void capture_with_retries(size_t side, const std::string& file, const std::string& what, bool for_counts) {
    trace::Settings settings = bench_.settings;
    if (needs_counts_) settings.count = for_counts;
    const std::string& command = bench_.commands[side];
    for (uint64_t retry = 1;; ++retry) {
      const capture::TemporaryFolder scratch(folder_.staging(), "leave the folder of -o in place, and run again");
      const File output(open((scratch.path() + "/output").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
      if (!output) throw Error(fmt::format("cannot write in {}: {}", scratch.path(), std::strerror(errno)));
      const capture::Outcome outcome = capture::run({.program = {"/bin/sh", "-c", command},
                                                     .called = "the command",
                                                     .settings = settings,
                                                     .output = scratch.path() + "/run.wrtrace",
                                                     .standard_output = output.get(),
                                                     .standard_error = output.get()});
      for (const std::string& warning : outcome.warnings)
        request_.warnings.push_back(fmt::format("{}: {}", what, warning));
      if (outcome.status == 0 && outcome.files.size() == 1) return fs::rename(outcome.files.front(), file);
      if (outcome.status == 0) {
        throw Error(
            fmt::format("{}: {} processes of '{}' submitted GPU work, and a run is one: give a command that starts "
                        "only the one to measure",
                        what, outcome.files.size(), command));
      }
      show_end_of(output);
      const std::string cause = cause_of_failure(outcome);
      if (retry > bench_.retries || was_interrupted(outcome)) {
        throw Error(fmt::format("{} failed, so nothing is reported: '{}': {}", what, command, cause));
      }
      cli::print_notice(fmt::format("{} failed: {}. Retry {} of {}", what, cause, retry, bench_.retries));
      request_.warnings.push_back(fmt::format("{} failed, and was repeated (retry {})", what, retry));
    }
  }

  const Bench& bench_;
  Clock::time_point began_ = Clock::now();
  std::vector<std::string> sides_;
  RunFolder folder_;
  std::vector<std::vector<std::string>> captures_;
  report::RangeRequest request_;  ///< With the warnings about the series.
  report::RangeRequest reading_ = bench_.range;
  uint64_t runs_ = 0;
  bool needs_times_ = false;
  bool needs_counts_ = false;
  bool counts_may_vary_ = false;
};

}  // namespace

report::Compared run_bench(const Bench& bench) {
  if (bench.runs && (*bench.runs == 0 || *bench.runs > kMaxRuns)) {
    throw Error(fmt::format("--runs: give from 1 to {}", kMaxRuns));
  }
  capture::check(bench.settings);
  const analysis::RangeBuilder checks_the_selection(bench.range.selection);
  std::optional<capture::TemporaryFolder> scratch;
  return RunSeries(bench, bench.folder.empty() ? scratch.emplace().path() : bench.folder).run();
}

}  // namespace wr::range
