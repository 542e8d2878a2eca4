#include "replay/request.hpp"

#include <fmt/core.h>
#include <cmath>
#include <filesystem>

#include "cli/console.hpp"
#include "replay/array_file.hpp"
#include "replay/diagnosis.hpp"
#include "report/replay.hpp"
#include "report/text.hpp"

namespace wr::replay {
namespace {

namespace fs = std::filesystem;
using analysis::ReplayResult;
using analysis::Round;
using analysis::VariantStatus;

constexpr uint32_t kVariant = 1;
constexpr size_t kLeastRounds = 3;

compile::Result compile_and_note(const std::string& path, const compile::Options& options, WatchedFiles& files) {
  files.add(path);
  compile::Result result = compile_shader(path, options);
  for (const std::string& file : result.files) files.add(file);
  return result;
}

Kernel build_kernel(const Request& request, WatchedFiles& files) {
  if (!request.is_new) return std::move(request.kernels_of(request.file, true).front());
  for (const auto* inputs : {&request.inputs.buffers, &request.inputs.images, &request.inputs.expected}) {
    for (const analysis::Setting& input : *inputs) files.add(input.value);
  }
  const Changes changes = request.changes.for_source(request.file);
  const compile::Result compiled = compile_and_note(request.file, changes.compile, files);
  if (compiled.spirv.empty()) {
    for (const std::string& line : report::printable_lines(compiled.messages)) cli::print_notice(line);
    throw Error(request.file + " does not compile");
  }
  return make_kernel(request.file, compiled, request.inputs, changes);
}

std::vector<Round> take_rounds(Trial& trial, uint32_t id, bool flushed, uint64_t runs, double max_seconds) {
  std::vector<Round> rounds;
  const double until = seconds_now() + max_seconds;
  const auto progress = cli::progress("Timing");
  while (rounds.size() < runs && (rounds.size() < kLeastRounds || seconds_now() < until)) {
    const bool by_clock = trial.conditions.by_clock;
    const Round round = trial.time(id, flushed);
    if (trial.conditions.by_clock != by_clock) rounds.clear();
    rounds.push_back(round);
    progress(static_cast<double>(rounds.size()) / static_cast<double>(runs));
  }
  cli::clear_progress();
  return rounds;
}

void time_and_recheck(const Request& request, const Subject& subject, Trial& trial, ReplayResult& result) {
  const bool flushed = request.trial.flushed;
  if (subject.variant && result.variant && result.variant->ran()) {
    try {
      result.rounds = take_rounds(trial, kVariant, flushed, request.runs, request.max_seconds);
      if (result.variant->status == VariantStatus::ok) result.variant = trial.check(kVariant, *subject.variant);
    } catch (const LaunchFailure& failure) {
      set_failure(*result.variant, failure);
    }
  }
  if (result.rounds.empty()) {
    result.rounds = take_rounds(trial, Trial::kOriginal, flushed, result.variant ? kLeastRounds : request.runs,
                                request.max_seconds);
  }
  const analysis::KernelFacts& facts = subject.kernel.facts;
  const auto* program_ns = std::get_if<int64_t>(&facts.time.median_ns);
  if (program_ns == nullptr || !facts.device || facts.device->name != trial.conditions.device.name) return;
  const double ratio = analysis::median_of(result.rounds, &Round::original_ns) / static_cast<double>(*program_ns);
  // The other state of the caches can only explain a time that is too short if they are warm, or too long if not.
  if (std::abs(ratio - 1) <= analysis::kAgreement || (ratio < 1) == flushed) return;
  result.other_cache_ns =
      analysis::median_of(take_rounds(trial, Trial::kOriginal, !flushed, kLeastRounds, 0), &Round::original_ns);
}

std::vector<std::string> save_outputs(Request& request, const Kernel& kernel, const Trial& trial) {
  std::error_code error;
  if (fs::create_directories(request.save, error); error)
    throw Error(fmt::format("cannot make the folder {}: {}", request.save, error.message()));
  std::vector<std::string> saved;
  for (const analysis::OutputView& view : kernel.outputs) {
    if (!view.written) continue;
    const OutputFile file = file_of(kernel, view, trial.outputs()[view.region]);
    const std::string& path = saved.emplace_back(fs::path(request.save) / file.name);
    cli::write_file(path, request.force || request.own_files.contains(path), [&file](const report::Sink& sink) {
      sink(file.head);
      sink(file.data);
    });
    request.own_files.insert(path);
  }
  return saved;
}

int status_of(const ReplayResult& result) {
  int status = 0;
  for (const analysis::Outcome* outcome : {&result.original, result.variant ? &*result.variant : nullptr}) {
    if (outcome == nullptr || outcome->status == VariantStatus::ok) continue;
    status = std::max(status, outcome->ran() ? 1 : 2);
    if (outcome->ran()) continue;
    cli::print_error(fmt::format("the {} did not run: {}", outcome == &result.original ? "kernel" : "variant",
                                 outcome->message.substr(0, outcome->message.find('\n'))));
  }
  return status;
}

}  // namespace

Subject build_subject(const Request& request, WatchedFiles& files) {
  Subject subject{build_kernel(request, files)};
  // With --new, all but another shader describes the kernel itself.
  if (request.is_new ? !request.changes.shader : !request.changes.any()) return subject;
  std::optional<compile::Result> compiled;
  const Changes changes = request.changes.for_source(request.changes.shader.value_or(""));
  if (changes.shader)
    compiled = compile_and_note(*changes.shader, options_for(subject.kernel.original, changes.compile), files);
  if (compiled && !request.is_new) subject.warnings = unused_macros(request.changes, *compiled, "");
  try {
    subject.variant = make_variant(subject.kernel, changes, compiled ? &*compiled : nullptr);
  } catch (const LaunchFailure& failure) {
    set_failure(subject.rejected.emplace(), failure);
  }
  return subject;
}

int replay_once(Request& request, WatchedFiles& files) {
  const Subject subject = build_subject(request, files);
  Trial trial(subject.kernel, request.trial);
  ReplayResult result{.kernel = subject.kernel.facts, .original = trial.original, .variant = subject.rejected};
  if (trial.original.ran()) {
    if (subject.variant) result.variant = trial.check(kVariant, *subject.variant);
    const auto has_run = [&result] { return !result.variant || result.variant->ran(); };
    if (!request.save.empty() && has_run()) result.saved = save_outputs(request, subject.kernel, trial);
    time_and_recheck(request, subject, trial, result);
    if (request.invocation && has_run()) {
      result.trace = trial.trace(subject.variant ? *subject.variant : subject.kernel.original, *request.invocation,
                                 request.trace_limit);
    }
  }
  result.conditions = trial.conditions;
  std::ranges::copy(subject.warnings, std::back_inserter(result.conditions.warnings));
  const Diagnosis diagnosis(request, result, trial.timeout_seconds());
  cli::print(report::replay_report(result, diagnosis.found), request.format);
  return status_of(result);
}

void watch(Request request) {
  while (true) {
    WatchedFiles files;
    try {
      replay_once(request, files);
    } catch (const Error& error) {
      if (files.empty()) throw;
      cli::print_error(error.what());
    }
    cli::print_notice("watching for changes; Ctrl-C ends it");
    files.wait_for_change();
  }
}

}  // namespace wr::replay
