#include "top/screen.hpp"

#include <fmt/core.h>
#include <langinfo.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cstdlib>

#include "report/text.hpp"
#include "trace/error.hpp"

// Its macros would take names such as `erase` and `move`.
#define NCURSES_NOMACROS
#include <curses.h>

namespace wr::top {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

void restore_and_crash(int signal) {
  endwin();  // NOLINT(bugprone-signal-handler): the process is lost anyway, and the terminal need not be.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Screen::Screen() {
  // Every table is UTF-8, whatever the locale says.
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
  terminal_ = newterm(nullptr, stdout, stdin);
  if (terminal_ == nullptr || tigetstr("cup") == nullptr) {
    if (terminal_ != nullptr) endwin();
    const char* name = std::getenv("TERM");
    throw Error(fmt::format("the terminal '{}' can't show a full screen: set TERM, or give --format table",
                            name != nullptr ? name : ""));
  }
  for (const int signal : kCrashSignals) std::signal(signal, restore_and_crash);
  cbreak();
  noecho();
  keypad(stdscr, true);
  set_escdelay(50);
  curs_set(0);
}

Screen::~Screen() {
  endwin();
  delscreen(static_cast<SCREEN*>(terminal_));
  for (const int signal : kCrashSignals) std::signal(signal, SIG_DFL);
}

size_t Screen::width() const { return static_cast<size_t>(std::max(getmaxx(stdscr), 1)); }
size_t Screen::height() const { return static_cast<size_t>(std::max(getmaxy(stdscr), 1)); }

void Screen::show(const std::vector<Line>& lines) {
  werase(stdscr);
  for (size_t at = 0; at < lines.size(); ++at) {
    const size_t row = at + 1 == lines.size() ? height() - 1 : at;
    if (at + 1 < lines.size() && row + 1 >= height()) continue;
    const Style style = lines[at].style;
    std::string text = report::shorten(lines[at].text, width());
    if (style == Style::reverse) text.append(width() - std::min(width(), report::display_width(text)), ' ');
    wattr_set(stdscr, style == Style::bold ? A_BOLD : style == Style::reverse ? A_REVERSE : A_NORMAL, 0, nullptr);
    mvwaddstr(stdscr, static_cast<int>(row), 0, text.c_str());
  }
  wrefresh(stdscr);
}

int Screen::next_key(int most_ms) {
  wtimeout(stdscr, most_ms);
  switch (const int key = wgetch(stdscr)) {
    case ERR:
      usleep(5000);  // At the end of the input, it returns at once.
      return none;
    case KEY_RESIZE: return resized;
    case KEY_UP: return up;
    case KEY_DOWN: return down;
    case KEY_PPAGE: return page_up;
    case KEY_NPAGE: return page_down;
    default: return key;
  }
}

}  // namespace wr::top
