#pragma once

// The terminal, through ncurses. It is restored when this is destroyed, and if the process crashes.

#include <string>
#include <vector>

namespace wr::top {

class Screen {
 public:
  enum class Style { plain, bold, reverse };
  struct Line {
    std::string text;  ///< Printable UTF-8.
    Style style = Style::plain;
  };
  /// Besides these, a key is its character.
  enum Key : int { none = -1, resized = -2, up = -3, down = -4, page_up = -5, page_down = -6 };

  /// Throws Error for a terminal that can't show a full screen.
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  size_t width() const;
  size_t height() const;
  /// From the top, with the last one on the bottom row. What does not fit is cut.
  void show(const std::vector<Line>& lines);
  int next_key(int most_ms);

 private:
  void* terminal_ = nullptr;
};

}  // namespace wr::top
