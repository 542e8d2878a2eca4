#include "capture/run.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>

#include "capture/collect.hpp"
#include "capture/environment.hpp"
#include "capture/loader.hpp"
#include "capture/options.hpp"
#include "capture/process.hpp"
#include "capture/temporary_folder.hpp"
#include "cli/claim.hpp"
#include "trace/session.hpp"

namespace wr::capture {
namespace {

namespace fs = std::filesystem;
using trace::Note;
using trace::NoteKind;

std::unique_ptr<cli::Claim> claim_output(const Job& job) {
  if (job.output == "-") {
    throw Error("cannot write -: the program keeps its standard output; choose another path with -o");
  }
  if (!job.output.empty()) return std::make_unique<cli::Claim>(job.output, job.force);
  const std::string name = fs::path(job.program.front()).filename().string() + ".wrtrace";
  for (int number = 0;; ++number) {
    const std::string path = cli::numbered_path(name, number);
    const bool force = job.force && number == 0;
    // A pipe or a folder of this name was not meant as the output.
    if (std::error_code ignored; !force && fs::exists(path, ignored)) continue;
    try {
      return std::make_unique<cli::Claim>(path, force);
    } catch (const cli::NameTaken&) {
      continue;
    }
  }
}

std::string why_no_work(const std::vector<Note>& notes, const std::string& program) {
  const auto noted = [&notes](NoteKind kind) { return std::ranges::find(notes, kind, &Note::kind) != notes.end(); };
  if (noted(NoteKind::device_created)) return fmt::format("{} created a Vulkan device but made no submission", program);
  if (const std::optional<std::string> missing = missing_vulkan()) return *missing;
  if (noted(NoteKind::layer_loaded)) return fmt::format("{} started Vulkan but created no device", program);
  return fmt::format("the layer never loaded: {} does not use Vulkan, or runs it without this environment", program);
}

}  // namespace

Outcome run(const Job& job) {
  check(job.settings);
  const std::unique_ptr<cli::Claim> claim = claim_output(job);
  const trace::Request request{output_of(*claim), job.settings};

  const TemporaryFolder folder;
  Environment environment = layer_environment(job.settings, folder.path());
  const trace::Session session(folder.path(), request);
  environment[trace::kSessionVariable] = session.address();

  const std::chrono::nanoseconds started = std::chrono::system_clock::now().time_since_epoch();
  const Exit exit = run_program(job.program, [&] {
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    dup2(job.standard_output, STDOUT_FILENO);
    dup2(job.standard_error, STDERR_FILENO);
  });

  Outcome outcome{exit.status, exit.signal};
  if (exit.start_error != 0) {
    const char* cure = exit.start_error == ENOENT ? "check its name, and write ./NAME for a program in this folder"
                                                  : "check that it is an executable file";
    outcome.problems = {fmt::format("cannot run {}: {}; {}", job.program[0], std::strerror(exit.start_error), cure)};
    return outcome;
  }
  const std::vector<Note> notes = session.notes();
  collect_files(job, request.output, *claim, notes, static_cast<uint64_t>(started.count()), outcome);
  if (outcome.files.empty() && outcome.problems.empty()) {
    outcome.problems = {"no capture was written: " +
                        why_no_work(notes, job.called.empty() ? job.program[0] : job.called)};
  }
  if (outcome.status == 0 && !outcome.problems.empty()) outcome.status = kOwnFailure;
  return outcome;
}

}  // namespace wr::capture
