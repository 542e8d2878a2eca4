#pragma once

#include "viewer/canvas.hpp"
#include "viewer/frame_bars.hpp"
#include "viewer/panel.hpp"

class QLineEdit;

namespace wr::viewer {

/// GPU time per frame. The axis counts bars, and bar N lies from N to N + 1.
class FrameChart : public Canvas {
 public:
  FrameChart();
  void show_bars(FrameBars bars);
  /// For a capture that has grown. A zoomed view stays in place, or at the end if it was there.
  void show_more_bars(FrameBars bars);
  bool is_dragging() const { return dragging_; }
  void show_selection(const FrameRange& frames);
  /// Underlines the frames that the timeline shows.
  void show_in_view(const FrameRange& frames);
  std::string describe(const QPointF& point) const override;

  std::function<void(const FrameRange&)> on_selected;

 private:
  /// The bars that share a pixel, or a single one.
  struct Column {
    size_t first = 0;
    size_t end = 0;
    FrameBar bar;
  };

  std::vector<Column> columns() const;
  size_t bar_at(double x) const;
  Span span_of(const FrameRange& frames) const;
  void select_to(size_t bar);
  void draw_column(QPainter& painter, const Column& column, const QRectF& box, double top_ns) const;
  void draw_axes(QPainter& painter, const QRectF& box, double top_ns) const;

  void draw(QPainter& painter) override;
  std::string chosen_text() const override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  std::vector<FrameBar> bars_;
  FrameRange selection_;
  std::optional<FrameRange> in_view_;
  size_t anchor_ = 0;
  size_t cursor_ = 0;
  bool dragging_ = false;
};

class FramesPanel : public Panel {
 public:
  FramesPanel();
  void open(const Source& source);
  /// Reads the same capture again, and shows the old bars meanwhile.
  void follow(const Source& source) { read(source, true); }
  void show_selection(const FrameRange& frames);
  FrameChart& chart() { return *chart_; }

  std::function<void(const FrameRange&)> on_selected;

 private:
  void read(const Source& source, bool has_grown);
  void read_range();

  FrameChart* chart_;
  QLineEdit* range_;
  QLabel* legend_;
};

}  // namespace wr::viewer
