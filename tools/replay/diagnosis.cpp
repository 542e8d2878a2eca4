#include "replay/diagnosis.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "capture/run.hpp"
#include "report/inspect.hpp"
#include "report/lines.hpp"

namespace wr::replay {
namespace {

/// `original` or `variant`, a space, and the seconds that it may take.
constexpr const char* kOnceVariable = "WAYRENDER_REPLAY_ONCE";
constexpr uint64_t kShownLines = 10;

std::optional<report::Value> dispatch_of(const trace::Capture* capture) {
  std::optional<report::Value> found;
  if (capture == nullptr) return found;
  const report::Report work = report::work_report(*capture, {.kinds = {trace::WorkKind::dispatch}});
  work.document["work"].for_each([&found](const report::Value& item) { found = item; });
  return found;
}

report::Value counts_of(const trace::Capture* capture) {
  const std::optional<report::Value> work = dispatch_of(capture);
  return work ? (*work)["executed"] : report::Value(Unavailable::unfinished);
}

}  // namespace

bool run_for_diagnosis(const Request& request) {
  const char* const asked = std::getenv(kOnceVariable);
  if (asked == nullptr) return false;
  const std::string text = asked;
  alarm(static_cast<unsigned>(number_of(text.substr(text.find(' ') + 1)).value_or(0)));
  WatchedFiles files;
  const Subject subject = build_subject(request, files);
  const Launch& launch = text.starts_with("variant") ? subject.variant.value() : subject.kernel.original;
  ShaderNeeds needs;
  needs.add(launch.spirv);
  Executor executor(subject.kernel, {request.trial.executor.device, Timing::timestamp, false}, needs);
  executor.load(0, launch, 0);
  executor.run(0, 0, {});
  return true;
}

Diagnosis::Diagnosis(const Request& request, analysis::ReplayResult& result, double timeout_seconds)
    : request_(request), warnings_(result.conditions.warnings), timeout_seconds_(timeout_seconds) {
  const trace::Settings& asked = request.diagnosis;
  const analysis::Outcome& last = result.variant ? *result.variant : result.original;
  if (asked.count && result.original.ran()) {
    const trace::Capture* counted = capture({.count = true}, false);
    found.original_executed = counts_of(counted);
    if (result.variant) counted = last.ran() ? capture({.count = true}, true) : nullptr;
    found.variant_executed = counts_of(counted);
    if (const auto work = dispatch_of(counted); work && !found.variant_executed.is_null())
      found.lines = report::lines_report(*counted, *(*work)["id"].get<uint64_t>(), kShownLines);
  }
  // A launch that crashes is the one that most needs validation.
  if (asked.validates() && last.status != analysis::VariantStatus::invalid &&
      last.status != analysis::VariantStatus::timeout) {
    if (const trace::Capture* checked =
            capture({.validate = asked.validate, .printf = asked.printf}, result.variant.has_value()))
      found.messages = report::messages_report(*checked);
  }
}

const trace::Capture* Diagnosis::capture(const trace::Settings& settings, bool of_variant) {
  constexpr double kInstrumentedSlowdown = 10;
  constexpr double kMostSeconds = 86400;
  if (!folder_) folder_.emplace();
  capture::Job job{.program = {std::filesystem::read_symlink("/proc/self/exe")},
                   .called = "the replay",
                   .settings = settings,
                   .output = fmt::format("{}/{}.wrtrace", folder_->path(), captures_.size()),
                   .force = true,
                   .standard_output = STDERR_FILENO};
  job.program.insert(job.program.end(), request_.arguments.begin(), request_.arguments.end());
  const double seconds = std::ceil(std::min(kInstrumentedSlowdown * timeout_seconds_, kMostSeconds));
  setenv(kOnceVariable, fmt::format("{} {}", of_variant ? "variant" : "original", seconds).c_str(), 1);
  const capture::Outcome outcome = capture::run(job);
  unsetenv(kOnceVariable);
  if (outcome.signal == SIGINT || outcome.signal == SIGTERM) std::raise(outcome.signal);
  warnings_.insert(warnings_.end(), outcome.problems.begin(), outcome.problems.end());
  if (outcome.signal != 0)
    warnings_.push_back(
        fmt::format("the run for --count, --printf or --validate ended on a signal: {}", strsignal(outcome.signal)));
  return outcome.files.empty() ? nullptr : &captures_.emplace_back(outcome.files.front());
}

}  // namespace wr::replay
