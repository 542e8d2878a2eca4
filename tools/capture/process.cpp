#include "capture/process.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <csignal>
#include <cstring>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace wr::capture {
namespace {

struct Child {
  pid_t pid;
  File line;
};

/// The child runs `body` with its end of a socket, which closes on exec.
Child fork_child(const std::function<void(int)>& body) {
  std::array<int, 2> ends{};
  const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (pid < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  close(ends[pid == 0 ? 0 : 1]);
  if (pid == 0) {
    body(ends[1]);
    _exit(0);
  }
  return {pid, File(ends[0])};
}

bool tell(int line, int value) { return send(line, &value, sizeof value, MSG_NOSIGNAL) == sizeof value; }
bool hear(int line, int& value) { return read(line, &value, sizeof value) == sizeof value; }

/// Nothing in a signal says whether it went to the whole process group, so a second member of the group is asked.
class Witness {
 public:
  Witness() : child_(fork_child(answer)) {}
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    kill(child_.pid, SIGKILL);
    waitpid(child_.pid, nullptr, 0);
  }

  bool also_got(int signal) const {
    int got = 0;
    return tell(child_.line.get(), signal) && hear(child_.line.get(), got) && got == signal;
  }

 private:
  static void answer(int line) {
    // Under wr-capture's name it would be hit by pkill, which would look like a signal to the group.
    prctl(PR_SET_NAME, "wr-witness");
    std::memset(program_invocation_name, 0, std::strlen(program_invocation_name));
    for (int signal = 0; hear(line, signal);) {
      sigset_t asked;
      sigemptyset(&asked);
      sigaddset(&asked, signal);
      const timespec patience{.tv_nsec = 20'000'000};
      tell(line, sigtimedwait(&asked, nullptr, &patience));
    }
  }

  Child child_;
};

/// Holds back the signals that are passed on, and the one that says the program has ended.
class HeldSignals {
 public:
  HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD}) sigaddset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    // One that came as the program ended must not cost the user the closing report.
    for (const timespec now{}; sigtimedwait(&held_, nullptr, &now) > 0;) {
    }
    restore();
  }

  /// With 0, it waits for ever.
  int next(int most_ms) const {
    const timespec most{most_ms / 1000, most_ms % 1000 * 1'000'000L};
    return sigtimedwait(&held_, nullptr, most_ms == 0 ? nullptr : &most);
  }
  void restore() const {
    std::signal(SIGCHLD, on_child_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  void (*on_child_)(int);
  sigset_t held_{};
  sigset_t before_{};
};

}  // namespace

Exit run_program(const std::vector<std::string>& words, const std::function<void()>& prepare,
                 const std::function<int(int pid)>& watch) {
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = const_cast<char*>(words[i].c_str());

  const HeldSignals signals;
  const Witness witness;
  const Child program = fork_child([&](int line) {
    prepare();
    signals.restore();
    execvp(argv[0], argv.data());
    tell(line, errno);
  });

  int status = 0;
  if (int error = 0; hear(program.line.get(), error)) {
    waitpid(program.pid, &status, 0);
    return {.status = error == ENOENT ? 127 : 126, .start_error = error};
  }
  while (waitpid(program.pid, &status, WNOHANG) == 0) {
    const int signal = signals.next(watch ? watch(program.pid) : 0);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (!witness.also_got(signal) || getpgid(program.pid) != getpgrp()) kill(program.pid, signal);
  }
  if (WIFSIGNALED(status)) return {.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

}  // namespace wr::capture
