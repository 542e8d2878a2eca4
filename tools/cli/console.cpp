#include "cli/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

#include "cli/claim.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::cli {
namespace {

using report::Format;
using report::Sink;
using report::Tone;

constexpr std::array<std::pair<std::string_view, Format>, 5> kFormats{{{"json", Format::json},
                                                                       {"jsonl", Format::jsonl},
                                                                       {"table", Format::table},
                                                                       {"csv", Format::csv},
                                                                       {"markdown", Format::markdown}}};

std::string tool_name;
bool progress_is_shown = false;

struct ClosedPipe {};

/// Only for a while, since a program that the tool starts would inherit it.
class IgnoredPipeSignal {
 public:
  IgnoredPipeSignal() : previous_(std::signal(SIGPIPE, SIG_IGN)) {}
  IgnoredPipeSignal(const IgnoredPipeSignal&) = delete;
  IgnoredPipeSignal& operator=(const IgnoredPipeSignal&) = delete;
  ~IgnoredPipeSignal() { std::signal(SIGPIPE, previous_); }

 private:
  void (*previous_)(int);
};

/// Removes a partial file if Ctrl-C or another request to end comes while it is written.
class RemovalOnSignal {
 public:
  explicit RemovalOnSignal(const std::string& path) {
    const char* none = nullptr;
    // The viewer may save on two threads. The second's file is then left to the next claim of its name.
    active_ = path_.compare_exchange_strong(none, (own_path_ = path).c_str());
    for (size_t i = 0; active_ && i < kSignals.size(); ++i) {
      previous_[i] = std::signal(kSignals[i], remove_and_end);
      if (previous_[i] != SIG_DFL) std::signal(kSignals[i], previous_[i]);
    }
  }
  RemovalOnSignal(const RemovalOnSignal&) = delete;
  RemovalOnSignal& operator=(const RemovalOnSignal&) = delete;
  ~RemovalOnSignal() {
    for (size_t i = 0; active_ && i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
    if (active_) path_ = nullptr;
  }

 private:
  static void remove_and_end(int signal) {
    if (const char* path = path_) unlink(path);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  static inline std::atomic<const char*> path_;
  std::string own_path_;
  bool active_;
  std::array<void (*)(int), kSignals.size()> previous_{};
};

const File& standard_output() {
  static const File* const never_closed = new File(STDOUT_FILENO);
  return *never_closed;
}

Error write_error(const std::string& name) { return Error(fmt::format("can't write {}: {}", name, strerror(errno))); }

/// False if the reader went away.
bool write_stream(const File& file, const std::string& name, const std::function<void(const Sink&)>& produce) {
  const IgnoredPipeSignal ignored;
  const bool on_terminal = isatty(file.get()) != 0;
  try {
    produce([&](std::string_view bytes) {
      if (on_terminal) clear_progress();
      if (file.write_all(bytes)) return;
      if (errno == EPIPE) throw ClosedPipe{};
      throw write_error(name);
    });
  } catch (const ClosedPipe&) {
    return false;
  }
  return true;
}

void print_message(std::string_view level, Tone tone, std::string_view message) {
  const IgnoredPipeSignal ignored;
  clear_progress();
  const std::string prefix = terminal_of(STDERR_FILENO).color ? report::colored(level, tone) : std::string(level);
  fputs(fmt::format("{}: {}{}\n", tool_name, prefix, report::printable(message)).c_str(), stderr);
}

}  // namespace

Option format_option(std::string& format, bool list, const std::vector<std::string>& more) {
  Option option{"--format", "FORMAT", "The default is a table on a terminal, and JSON elsewhere.", &format};
  for (const auto& [name, value] : kFormats) {
    if (list || value != Format::jsonl) option.choices.emplace_back(name);
  }
  option.choices.insert(option.choices.end(), more.begin(), more.end());
  return option;
}

Option force_option(bool& force) { return {"--force", "", "Overwrite the output file if it exists.", &force}; }

void print(const report::Report& report, const std::string& format) {
  Format chosen = isatty(STDOUT_FILENO) != 0 ? Format::table : Format::json;
  for (const auto& [name, value] : kFormats) {
    if (name == format) chosen = value;
  }
  const auto render = [&](const Sink& sink) { report::render(report, chosen, sink, terminal_of(STDOUT_FILENO)); };
  if (!write_stream(standard_output(), "the output", render)) return;
  for (const std::string& warning : report.warnings) print_warning(warning);
}

void print_on_stderr(const report::Report& report) {
  // As with any message, there is nowhere to say that it could not be written.
  const auto write = [](std::string_view text) { fwrite(text.data(), 1, text.size(), stderr); };
  report::render(report, Format::table, write, terminal_of(STDERR_FILENO));
  for (const std::string& warning : report.warnings) print_warning(warning);
}

void print_text(std::string_view text) {
  write_stream(standard_output(), "the output", [&](const Sink& sink) { sink(text); });
}

void write_file(const std::string& path, bool force, const std::function<void(const Sink&)>& produce) {
  if (path == "-") {
    write_stream(standard_output(), "the output", produce);
    return;
  }
  Claim claim(path, force);
  const RemovalOnSignal removal(claim.partial_path());
  if (claim.is_stream()) {
    const File stream(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    if (!stream) throw write_error(path);
    write_stream(stream, path, produce);
    return;
  }
  write_stream(claim.file(), path, produce);
  // A network disk may say only now that it is full.
  if (fdatasync(claim.file().get()) != 0 && errno != EINVAL) throw write_error(path);
  const std::string placed = claim.commit().path;
  if (placed != path) throw Error(fmt::format("another file took the name {}, so the output is {}", path, placed));
}

void survive_file_size_limit() {
  // Unlike ignoring the signal, a handler is not inherited by a program that the tool starts.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

report::Terminal terminal_of(int descriptor) {
  if (isatty(descriptor) == 0) return {};
  const auto variable = [](const char* name) { return std::string_view(getenv(name) != nullptr ? getenv(name) : ""); };
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return {.color = variable("NO_COLOR").empty() && variable("TERM") != "dumb", .width = size.ws_col};
}

void set_tool_name(const std::string& name) { tool_name = name; }
void print_error(std::string_view message) { print_message("error: ", Tone::bad, message); }
void print_warning(std::string_view message) { print_message("warning: ", Tone::warning, message); }
void print_notice(std::string_view message) { print_message("", Tone::plain, message); }

std::function<void(double)> progress(const std::string& label, bool with_bar) {
  using Clock = std::chrono::steady_clock;
  if (isatty(STDERR_FILENO) == 0) return [](double) {};
  return [text = report::shorten(report::printable(label), 60), with_bar,
          due = Clock::now() + std::chrono::milliseconds(500)](double share) mutable {
    if (Clock::now() < due) return;
    due = Clock::now() + std::chrono::milliseconds(100);
    constexpr size_t kBarWidth = 30;
    const std::string done(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kBarWidth), '#');
    const std::string bar = with_bar ? fmt::format(" [{:{}}]", done, kBarWidth) : "";
    fputs(fmt::format("\r{}{} {:3.0f}%\x1b[K", text, bar, share * 100).c_str(), stderr);
    progress_is_shown = true;
  };
}

void clear_progress() {
  if (std::exchange(progress_is_shown, false)) fputs("\r\x1b[K", stderr);
}

}  // namespace wr::cli
