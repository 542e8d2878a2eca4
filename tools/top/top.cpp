#include "top/top.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <algorithm>
#include <csignal>

#include "cli/console.hpp"
#include "live/controller.hpp"
#include "report/text.hpp"
#include "top/launched.hpp"
#include "top/sampler.hpp"
#include "top/screen.hpp"

namespace wr::top {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTickMs = 50;
constexpr uint64_t kLaunchedRingNs = 10'000'000'000;
constexpr const char* kKeyHelp = "q quit  s sort  b group by  p pause  w save  r recording on/off  ↑↓ scroll";

volatile std::sig_atomic_t ending_signal = 0;

void note_ending_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(signal, [](int got) { ending_signal = got; });
}

template <class List, class Value>
auto next_after(const List& list, const Value& value) {
  return list[static_cast<size_t>(std::find(list.begin(), list.end(), value) - list.begin() + 1) % list.size()];
}

bool has_just_ended(const Sampler& sampler) {
  return sampler.running() != nullptr && !sampler.has_ended() && sampler.running()->has_ended();
}

class FullScreen {
 public:
  FullScreen(const Request& request, Sampler& sampler) : request_(request), sampler_(sampler), order_(request.order) {}

  void run(Launched* launched) {
    Clock::time_point due = Clock::now();
    for (uint64_t updates = 0; ending_signal == 0;) {
      if (Clock::now() >= due || has_just_ended(sampler_)) {
        if (request_.count > 0 && updates++ == request_.count) return;
        sampler_.update(is_paused_);
        if (sampler_.has_ended() && sampler_.running() != nullptr) return;
        if (launched != nullptr) launched->trim_output();
        const std::chrono::nanoseconds interval(request_.interval_ns);
        due = Clock::now() + (sampler_.has_frames() || request_.count > 0 ? interval : interval / 5);
        draw();
      }
      const int key = screen_.next_key(kTickMs);
      if (key == 'q') return;
      if (key == Screen::none) continue;
      if (key != Screen::resized) message_.clear();
      try {
        obey(key);
      } catch (const Error& error) {
        message_ = error.what();
      }
      draw();
    }
  }

 private:
  void obey(int key) {
    switch (key) {
      case 's': order_ = next_after(report::kTopOrders, order_); break;
      case 'b':
      case '\t': sampler_.group_by(next_after(kGroupings, sampler_.grouping())); break;
      case 'p':
      case ' ': is_paused_ = !is_paused_; break;
      case 'w': message_ = sampler_.save(); break;
      case 'r':
        message_ = sampler_.switch_recording();
        sampler_.update(is_paused_);
        break;
      case Screen::up: first_row_ -= std::min<size_t>(first_row_, 1); break;
      case Screen::down: ++first_row_; break;
      case Screen::page_up: first_row_ -= std::min(first_row_, screen_.height() / 2); break;
      case Screen::page_down: first_row_ += screen_.height() / 2; break;
      default: break;
    }
  }

  void draw() {
    using Style = Screen::Style;
    report::Report report = sampler_.report(order_, screen_.width());
    std::vector<Screen::Line> lines;
    for (const report::Note& note : std::exchange(report.headlines, {}))
      lines.push_back({report::printable(note.text), lines.empty() ? Style::bold : Style::plain});
    const std::vector<std::string> table =
        report::printable_lines(render(report, report::Format::table, {false, screen_.width()}));
    if (table.size() > 1) {
      lines.push_back({table.front(), Style::reverse});
      const size_t room = screen_.height() - std::min(screen_.height(), lines.size() + 1);
      first_row_ = std::min(first_row_, table.size() - 1 - std::min(room, table.size() - 1));
      for (size_t row = 1 + first_row_; row < table.size(); ++row) lines.push_back({table[row]});
    }
    const std::string idle = is_paused_ ? "The view is paused: p goes on" : kKeyHelp;
    lines.push_back({report::printable(message_.empty() ? idle : message_), Style::reverse});
    screen_.show(lines);
  }

  const Request& request_;
  Sampler& sampler_;
  Screen screen_;
  std::string order_;
  std::string message_;
  bool is_paused_ = false;
  size_t first_row_ = 0;
};

/// False if there is no reason to go on.
bool wait_until(Clock::time_point due, const Sampler& sampler) {
  while (ending_signal == 0 && Clock::now() < due && !has_just_ended(sampler)) {
    pollfd reader{.fd = STDOUT_FILENO};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - Clock::now()).count();
    if (poll(&reader, 1, static_cast<int>(std::clamp<int64_t>(left, 0, kTickMs))) > 0) return false;
  }
  return ending_signal == 0;
}

void print_each_interval(const Request& request, Sampler& sampler) {
  const std::chrono::nanoseconds interval(request.interval_ns);
  const bool is_json = request.format.empty() || request.format.starts_with("json");
  sampler.update();
  // A first line without frames would tell nothing.
  bool is_due = sampler.has_frames() || sampler.has_ended();
  Clock::time_point due = Clock::now();
  for (uint64_t lines = 0; request.count == 0 || lines < request.count; ++lines) {
    if (!std::exchange(is_due, false)) {
      due = std::max(due + interval, Clock::now());
      if (!wait_until(due, sampler)) return;
      sampler.update();
    }
    const report::Report report = sampler.report(request.order, cli::terminal_of(STDOUT_FILENO).width);
    is_json ? cli::print_text(report::to_json(report.document) + "\n") : cli::print(report, request.format);
    if (sampler.has_ended()) return;
  }
}

Sampler attach(const Request& request) {
  const std::string& target = request.target;
  if (target.find_first_not_of("0123456789") != std::string::npos) return {target, request.window_ns};
  const std::optional<uint64_t> pid = target.empty() ? std::nullopt : std::optional(cli::parse_count(target));
  std::unique_ptr<live::Running> running = live::Running::find(pid);
  live::Controller(*running).flush();
  return {std::move(running), pid, request.window_ns};
}

}  // namespace

int run(const Request& request) {
  const bool is_full_screen = request.format.empty() && isatty(STDOUT_FILENO) != 0;
  std::optional<Launched> launched;
  if (!request.program.empty()) {
    if (!request.target.empty()) throw Error("give a process, a file or a program after --, and only one of them");
    const live::Options live{.ring = {.ns = std::max(kLaunchedRingNs, request.window_ns)}, .saves_by_itself = false};
    launched.emplace(capture::Job{.program = request.program, .settings = request.settings, .live = live},
                     is_full_screen);
  }
  note_ending_signals();
  int status = 0;
  {
    Sampler sampler = launched ? Sampler(launched->take_running(), std::nullopt, request.window_ns) : attach(request);
    sampler.group_by(request.by);
    if (is_full_screen) {
      sampler.update();  // A file that is no capture is refused before the screen is taken.
      FullScreen(request, sampler).run(launched ? &*launched : nullptr);
    } else {
      print_each_interval(request, sampler);
    }
    if (launched) status = launched->finish(sampler.running());
    if (is_full_screen && sampler.has_ended() && sampler.running() != nullptr && sampler.has_frames())
      cli::print(sampler.report(request.order, cli::terminal_of(STDOUT_FILENO).width), "table");
  }
  return ending_signal != 0 ? 128 + ending_signal : status;
}

}  // namespace wr::top
