#pragma once

#include <functional>
#include <memory>

#include "viewer/canvas.hpp"
#include "viewer/work_window.hpp"

namespace wr::viewer {

/// A lane for each queue, and below them the host's rows. The axis is the capture's clock, in nanoseconds.
class TimelineView : public Canvas {
 public:
  TimelineView();
  /// Shows all of it. It must hold work.
  void show_window(std::shared_ptr<const WorkWindow> window);
  void forget_window();
  const WorkWindow* work_window() const { return window_.get(); }
  void set_queue_names(std::vector<std::string> names) { queue_names_ = std::move(names); }
  /// Dims what does not mention the text.
  void set_search(const std::string& wanted);
  void set_picked(std::optional<uint64_t> work);
  std::optional<uint64_t> picked() const { return picked_; }
  /// Pans to work of the window, and zooms in if it is too narrow to see.
  void reveal(const Slice& work);
  /// In the viewport.
  QRectF place_of(const Slice& work) const;
  std::string describe(const QPointF& point) const override;

  std::function<void(uint64_t work)> on_picked;
  std::function<void(const FrameRange& frames)> on_frames_in_view;
  std::function<void(bool later)> on_panned_beyond;

 private:
  /// Those of the frames and of the host have no queue.
  struct Row {
    const Strip* strip = nullptr;
    std::optional<uint64_t> queue;
    bool begins_lane = false;
    const HostRow* host = nullptr;
  };

  double row_height() const { return line() + 8; }
  double top_of(size_t row) const;
  QRectF shape_of(const Slice& slice, double top) const;
  const Slice* slice_at(const QPointF& point) const;
  const Slice* picked_slice() const;
  bool is_found(const Slice& slice) const;
  std::string queue_name(uint64_t queue) const;
  std::string row_name(const Row& row) const;
  void pick(const Slice& work);
  void step_along(int direction);
  void step_across(int direction);
  void zoom_to(const Slice& slice);
  void fit_rows();
  void draw_ruler(QPainter& painter) const;
  void draw_strip(QPainter& painter, const Row& row, double top) const;
  void draw_interval(QPainter& painter, const Slice& slice, QRectF shape) const;
  void draw_level(QPainter& painter, const Slice& slice, const QRectF& shape, uint64_t most_bytes) const;
  void draw_point(QPainter& painter, const Slice& slice, const QRectF& shape) const;

  void draw(QPainter& painter) override;
  void view_changed() override;
  void panned_beyond(bool later) override { on_panned_beyond(later); }
  std::string chosen_text() const override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  std::shared_ptr<const WorkWindow> window_;
  std::vector<Row> rows_;
  std::vector<std::string> queue_names_;
  std::string wanted_;
  std::vector<bool> found_;  ///< For each of the window's texts.
  std::optional<uint64_t> picked_;
  std::optional<QPointF> held_at_;
  bool dragged_ = false;
};

}  // namespace wr::viewer
