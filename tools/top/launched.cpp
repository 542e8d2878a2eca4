#include "top/launched.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <csignal>
#include <cstring>
#include <fstream>

#include "cli/console.hpp"
#include "trace/error.hpp"

namespace wr::top {
namespace {

constexpr off_t kHeldOutputBytes = off_t{1} << 20;
constexpr size_t kLongestMessage = 8192;
constexpr int kTickUs = 10'000;
constexpr int kPatienceTicks = 500;
constexpr char kFolderMark = 'F';
constexpr char kErrorMark = 'E';

std::string next_message(const File& line) {
  std::string message(kLongestMessage, '\0');
  message.resize(static_cast<size_t>(std::max<ssize_t>(recv(line.get(), message.data(), message.size(), 0), 0)));
  return message;
}

void send_message(const File& line, const std::string& message) {
  send(line.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

/// The program starts only once wr-top has joined, so that even a short one is seen.
[[noreturn]] void capture_as_child(capture::Job job, const File& line, const File& output) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (output) {
    dup2(File(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
    dup2(output.get(), STDERR_FILENO);
  }
  dup2(STDERR_FILENO, STDOUT_FILENO);
  job.tell = [](const std::string& text, bool is_warning) {
    if (is_warning) cli::print_warning(text);
  };
  job.on_ready = [&line](const std::string& folder) {
    send_message(line, kFolderMark + folder);
    next_message(line);
  };
  int status = capture::kOwnFailure;
  try {
    const capture::Outcome outcome = capture::run(job);
    for (const std::string& problem : outcome.problems) cli::print_error(problem);
    status = outcome.status;
  } catch (const std::exception& error) {
    send_message(line, kErrorMark + std::string(error.what()));
  }
  _exit(status);
}

/// A process in another PID namespace gives an id that is someone else's here.
bool is_captured_by(const live::Running& running, uint64_t pid) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  const std::string name = running.folder().substr(running.folder().rfind('/')) + "/" + trace::ControlFile::kName;
  return std::string(std::istreambuf_iterator<char>(maps), {}).find(name) != std::string::npos;
}

/// A script that starts the real program need not pass a signal on.
void end_captured_processes(const live::Running& running) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const trace::ControlSlot* slot : running.slots()) {
      if (is_captured_by(running, slot->pid)) kill(static_cast<pid_t>(slot->pid), signal);
    }
    for (int ticks = 0; ticks < kPatienceTicks && !running.slots().empty(); ++ticks) usleep(kTickUs);
  }
}

}  // namespace

Launched::Launched(capture::Job job, bool holds_output) {
  // A file, since a pipe that wr-top does not empty in time would block the program.
  if (holds_output) output_ = File(memfd_create("output", MFD_CLOEXEC));
  if (output_) fcntl(output_.get(), F_SETFL, O_APPEND);
  std::array<int, 2> ends{};
  child_ = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (child_ < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  close(ends[child_ == 0 ? 0 : 1]);
  const File line(ends[child_ == 0 ? 1 : 0]);
  if (child_ == 0) capture_as_child(std::move(job), line, output_);

  const std::string message = next_message(line);
  if (message.starts_with(kFolderMark)) running_ = live::Running::visit(message.substr(1));
  send_message(line, "go");
  if (running_) return;
  finish();
  throw Error(message.starts_with(kErrorMark) ? message.substr(1) : "the capture could not be started");
}

void Launched::trim_output() {
  if (!output_) return;
  output_start_ = std::max<off_t>(lseek(output_.get(), 0, SEEK_END) - kHeldOutputBytes, 0);
  if (output_start_ > 0) fallocate(output_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, output_start_);
}

int Launched::finish(const live::Running* running) {
  if (child_ <= 0) return 0;
  const bool has_ended = running != nullptr && running->has_ended();
  if (!has_ended) kill(child_, SIGTERM);
  int status = 0;
  for (int ticks = 0; waitpid(child_, &status, WNOHANG) == 0; ++ticks) {
    const auto program = running != nullptr ? static_cast<pid_t>(running->page().program_pid) : 0;
    if (ticks == kPatienceTicks && program > 0 && !running->has_ended()) kill(program, SIGKILL);
    usleep(kTickUs);
  }
  if (running != nullptr) end_captured_processes(*running);
  child_ = 0;
  if (output_) {
    trim_output();
    std::string held(kHeldOutputBytes, '\0');
    const ssize_t got = pread(output_.get(), held.data(), held.size(), output_start_);
    if (got > 0) fwrite(held.data(), 1, static_cast<size_t>(got), stderr);
  }
  return has_ended && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

}  // namespace wr::top
