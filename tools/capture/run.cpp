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
#include "live/watcher.hpp"
#include "trace/session.hpp"

namespace wr::capture {
namespace {

namespace fs = std::filesystem;
using trace::Note;
using trace::NoteKind;

std::string default_name(const Job& job) { return fs::path(job.program.front()).filename().string() + ".wrtrace"; }

std::unique_ptr<cli::Claim> claim_output(const Job& job) {
  if (job.output == "-") {
    throw Error("cannot write -: the program keeps its standard output; choose another path with -o");
  }
  if (!job.output.empty()) return std::make_unique<cli::Claim>(job.output, job.force);
  for (int number = 0;; ++number) {
    const std::string path = cli::numbered_path(default_name(job), number);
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

/// A plain capture goes on without, and then can't be controlled.
std::unique_ptr<live::Running> register_run(const Job& job) {
  if (!job.live) return nullptr;
  try {
    return live::Running::create(job.live->paused);
  } catch (const Error&) {
    if (job.live->paused || job.live->ring.is_on()) throw;
    return nullptr;
  }
}

/// A ring claims a name for each save. This only finds out early whether that can work.
std::string name_for_ring(const Job& job) {
  if (job.live->saves_by_itself && claim_output(job)->is_stream())
    throw Error(fmt::format("cannot write {}: --keep-last saves several files; name a plain file", job.output));
  return fs::absolute(job.output.empty() ? default_name(job) : job.output);
}

void collect_saves(const Job& job, live::Watcher& watcher, const std::vector<Note>& notes, Outcome& outcome) {
  watcher.finish(outcome.status != 0);
  outcome.files = watcher.last_files();
  if (watcher.lost_a_last_save()) outcome.problems.emplace_back("the program's last moments were not saved");
  if (std::ranges::find(notes, NoteKind::claimed, &Note::kind) == notes.end()) {
    outcome.problems.push_back("nothing was recorded: " + why_no_work(notes, job.program[0]));
  } else if (watcher.saves() == 0 && outcome.status == 0) {
    job.tell("the program ended well, so its last part was not saved; --save-when exit would", false);
  }
}

}  // namespace

Outcome run(const Job& job) {
  check(job.settings);
  if (job.live) live::remove_abandoned();
  const live::Options live = job.live.value_or(live::Options{});
  const std::unique_ptr<cli::Claim> claim = live.ring.is_on() ? nullptr : claim_output(job);
  const trace::Output output = claim ? output_of(*claim) : trace::Output{.path = name_for_ring(job)};
  const std::unique_ptr<live::Running> running = register_run(job);
  const trace::Request request{output, job.settings, running ? running->folder() : "", live.ring, live.paused};

  const TemporaryFolder folder;
  Environment environment = layer_environment(job.settings, folder.path());
  const trace::Session session(folder.path(), request);
  environment[trace::kSessionVariable] = session.address();

  std::optional<live::Watcher> watcher;
  if (running) {
    running->publish({fs::path(job.program.front()).filename(), static_cast<uint32_t>(getpid()), session.address(),
                      folder.path(), output.path, output.partial, job.force, live.ring});
    if (!claim) watcher.emplace(*running, live, job.tell);
    if (job.on_ready) job.on_ready(running->folder());
  }
  const auto watch = [&](int pid) {
    constexpr int kWatchEveryMs = 100;
    if (running) running->page().program_pid = static_cast<uint64_t>(pid);
    if (watcher) watcher->look();
    return watcher ? kWatchEveryMs : 0;
  };

  const std::chrono::nanoseconds started = std::chrono::system_clock::now().time_since_epoch();
  const Exit exit = run_program(
      job.program,
      [&] {
        // The child says this too, since wr-capture may be killed before it does, and the run would look abandoned.
        if (running) running->page().program_pid = static_cast<uint64_t>(getpid());
        for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
        dup2(job.standard_output, STDOUT_FILENO);
        dup2(job.standard_error, STDERR_FILENO);
      },
      watch);

  Outcome outcome{exit.status, exit.signal};
  if (exit.start_error != 0) {
    const char* cure = exit.start_error == ENOENT ? "check its name, and write ./NAME for a program in this folder"
                                                  : "check that it is an executable file";
    outcome.problems = {fmt::format("cannot run {}: {}; {}", job.program[0], std::strerror(exit.start_error), cure)};
    return outcome;
  }
  const std::vector<Note> notes = session.notes();
  if (watcher) {
    collect_saves(job, *watcher, notes, outcome);
  } else {
    collect_files(job, request.output, *claim, notes, static_cast<uint64_t>(started.count()), outcome);
  }
  if (!watcher && outcome.files.empty() && outcome.problems.empty()) {
    outcome.problems = {"no capture was written: " +
                        why_no_work(notes, job.called.empty() ? job.program[0] : job.called)};
  }
  if (outcome.status == 0 && !outcome.problems.empty()) outcome.status = kOwnFailure;
  return outcome;
}

}  // namespace wr::capture
