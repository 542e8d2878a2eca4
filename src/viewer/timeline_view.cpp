#include "viewer/timeline_view.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <algorithm>
#include <cmath>

#include "report/text.hpp"
#include "viewer/panel.hpp"

namespace wr::viewer {
namespace {

constexpr double kNarrowestNs = 50;
constexpr double kReachPixels = 4;
constexpr double kLeastRevealedPixels = 6;
constexpr QColor kInk(0x14, 0x16, 0x19);

Span span_of(const Slice& slice) { return {static_cast<double>(slice.start_ns), static_cast<double>(slice.end_ns)}; }

Strip::const_iterator first_after(Strip::const_iterator from, const Strip& strip, double ns) {
  return std::partition_point(from, strip.end(), [&](const Slice& slice) { return span_of(slice).to < ns; });
}

/// Work that runs no shader is paler.
QColor fill_of(const Slice& slice) { return QColor::fromHsl(slice.hue, slice.has_pipeline ? 160 : 45, 178); }

}  // namespace

TimelineView::TimelineView() : Canvas("timeline_view", "Timeline") {
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  setMinimumHeight(line() * 7);
}

void TimelineView::show_window(std::shared_ptr<const WorkWindow> window) {
  window_ = std::move(window);
  rows_ = {{&window_->frame_spans}};
  for (const auto& [queue, lane] : window_->lanes) {
    const size_t first = rows_.size();
    for (const Strip& strip : lane.scopes) rows_.push_back({&strip, queue});
    for (const Strip& strip : lane.timed) rows_.push_back({&strip, queue});
    if (!lane.points.empty()) rows_.push_back({&lane.points, queue});
    rows_[first].begins_lane = true;
  }
  for (const HostRow& row : window_->host_rows) rows_.push_back({&row.slices, {}, true, &row});
  fit_rows();
  set_search(wanted_);
  set_extent(Span{static_cast<double>(window_->start_ns), static_cast<double>(window_->end_ns)}.padded(0.01),
             kNarrowestNs);
}

void TimelineView::forget_window() {
  window_.reset();
  rows_.clear();
}

void TimelineView::set_search(const std::string& wanted) {
  wanted_ = wanted;
  if (!window_) return;
  found_.clear();
  for (const std::string& text : window_->texts) found_.push_back(mentions(text, wanted_));
  viewport()->update();
}

void TimelineView::set_picked(std::optional<uint64_t> work) {
  picked_ = work;
  viewport()->update();
}

bool TimelineView::is_found(const Slice& slice) const {
  return slice.look == Look::frame || found_[slice.name] || found_[slice.scope];
}

const Slice* TimelineView::picked_slice() const { return window_ && picked_ ? window_->find(*picked_) : nullptr; }

std::string TimelineView::queue_name(uint64_t queue) const {
  const bool named = queue < queue_names_.size() && !queue_names_[queue].empty();
  return named ? report::printable(queue_names_[queue]) : "Queue " + std::to_string(queue);
}

std::string TimelineView::row_name(const Row& row) const {
  return row.host != nullptr ? row.host->name : row.queue ? queue_name(*row.queue) : "Frames";
}

double TimelineView::top_of(size_t row) const {
  return static_cast<double>(row + 1) * row_height() - verticalScrollBar()->value();
}

QRectF TimelineView::shape_of(const Slice& slice, double top) const {
  // Painting overflows far outside the viewport.
  const auto x = [&](double ns) { return std::round(std::clamp(x_of(ns), -1e4, 1e5)); };
  const double left = x(span_of(slice).from);
  if (slice.is_point())
    return {left - kReachPixels, top + row_height() / 2 - kReachPixels, kReachPixels * 2, kReachPixels * 2};
  return {left, top + 2, std::max(x(span_of(slice).to) - left, 1.0), row_height() - 2};
}

QRectF TimelineView::place_of(const Slice& work) const {
  const Lane& lane = window_->lanes.at(work.queue);
  const Strip* strip = work.is_point() ? &lane.points : &lane.timed[work.row];
  const auto row = std::find_if(rows_.begin(), rows_.end(), [&](const Row& at) { return at.strip == strip; });
  return shape_of(work, top_of(row - rows_.begin()));
}

const Slice* TimelineView::slice_at(const QPointF& point) const {
  const double row = std::floor((point.y() - top_of(0)) / row_height());
  if (point.x() < gutter() || point.y() < row_height() || row >= static_cast<double>(rows_.size())) return nullptr;
  const Strip& strip = *rows_[static_cast<size_t>(row)].strip;
  const auto distance = [&](const Slice& slice) {
    return std::max({x_of(span_of(slice).from) - point.x(), point.x() - x_of(span_of(slice).to), 0.0});
  };
  auto nearest = first_after(strip.begin(), strip, value_at(point.x()));
  if (nearest != strip.begin() && (nearest == strip.end() || distance(nearest[-1]) < distance(*nearest))) --nearest;
  return nearest != strip.end() && distance(*nearest) <= kReachPixels ? &*nearest : nullptr;
}

std::string TimelineView::describe(const QPointF& point) const {
  if (const Slice* slice = slice_at(point)) return window_->describe(*slice);
  const double row = (point.y() - top_of(0)) / row_height();
  if (point.x() >= gutter() || row < 1 || row >= static_cast<double>(rows_.size())) return {};
  return row_name(rows_[static_cast<size_t>(row)]);
}

std::string TimelineView::chosen_text() const {
  const Slice* slice = picked_slice();
  return slice != nullptr ? window_->describe(*slice) : "";
}

void TimelineView::view_changed() {
  if (!window_) return;
  const Strip& frames = window_->frame_spans;
  const auto first = std::min(first_after(frames.begin(), frames, view().from), frames.end() - 1);
  auto last = std::min(first_after(first, frames, view().to), frames.end() - 1);
  if (last != first && span_of(*last).from > view().to) --last;
  on_frames_in_view({std::min(first->frame, last->frame), std::max(first->frame, last->frame)});
}

void TimelineView::draw(QPainter& painter) {
  if (!window_) return;
  draw_ruler(painter);
  const QRectF below_ruler(0, row_height(), viewport()->width(), viewport()->height());
  for (size_t index = 0; index < rows_.size(); ++index) {
    const Row& row = rows_[index];
    const double top = top_of(index);
    if (top < 0 || top > viewport()->height()) continue;
    painter.setClipRect(below_ruler);
    if (row.begins_lane || !row.queue) {
      painter.fillRect(QRectF(0, top, viewport()->width(), 1), grid());
      painter.setPen(row.queue ? palette().color(QPalette::Text) : faint());
      painter.drawText(QRectF(4, top + 2, gutter(), row_height() - 2), Qt::AlignVCenter,
                       fontMetrics().elidedText(qt(row_name(row)),
                                                row.host != nullptr ? Qt::ElideMiddle : Qt::ElideRight, gutter() - 6));
    }
    painter.setClipRect(below_ruler & plot());
    draw_strip(painter, row, top);
  }
  if (const Slice* slice = picked_slice()) {
    painter.setClipRect(below_ruler & plot());
    painter.setPen(QPen(palette().color(QPalette::Text), 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(slice->is_point() ? place_of(*slice).adjusted(-3, -3, 3, 3) : place_of(*slice));
  }
}

void TimelineView::draw_ruler(QPainter& painter) const {
  painter.setPen(faint());
  if (!window_->has_times) {
    painter.drawText(QRectF(gutter(), 0, plot().width(), row_height()), Qt::AlignVCenter,
                     "None of this work has a time, so only its order is shown.");
    return;
  }
  const double room =
      fontMetrics().horizontalAdvance(tick_text(view().to, round_step(view().width() / 20), view().to) + "000");
  const double step = round_step(view().width() * room / plot().width());
  const double first = std::ceil(view().from / step) * step;
  for (int tick = 0; first + tick * step <= view().to; ++tick) {
    const double x = std::round(x_of(first + tick * step));
    const QString text = tick_text(first + tick * step, step, view().to);
    painter.fillRect(QRectF(x, 0, 1, viewport()->height()), grid());
    if (x + 4 + fontMetrics().horizontalAdvance(text) > viewport()->width()) break;
    painter.drawText(QRectF(x + 4, 0, room * 2, row_height()), Qt::AlignVCenter, text);
  }
}

void TimelineView::draw_strip(QPainter& painter, const Row& row, double top) const {
  const Strip& strip = *row.strip;
  auto at = first_after(strip.begin(), strip, value_at(gutter() - kReachPixels));
  while (at != strip.end() && x_of(span_of(*at).from) <= viewport()->width()) {
    // Of the slices that end in one pixel only one is drawn: one that the search found, if there is any.
    const double reach = at->is_point() ? kReachPixels : 1;
    const auto next = first_after(at + 1, strip, value_at(std::round(x_of(span_of(*at).to)) + reach - 0.5));
    const auto found = std::find_if(at, next, [&](const Slice& slice) { return is_found(slice); });
    const auto paint = [&](const Slice& slice) {
      painter.setOpacity(is_found(slice) ? 1 : 0.2);
      const QRectF shape = shape_of(slice, top);
      if (slice.look == Look::memory) return draw_level(painter, slice, shape, row.host->most_bytes);
      slice.is_point() ? draw_point(painter, slice, shape) : draw_interval(painter, slice, shape);
    };
    paint(*at);
    if (found != at && found != next) paint(*found);
    at = next;
  }
  painter.setOpacity(1);
}

void TimelineView::draw_interval(QPainter& painter, const Slice& slice, QRectF shape) const {
  if (shape.width() >= 4) shape.adjust(0, 0, -1, 0);
  QColor ink = slice.look == Look::frame ? faint() : palette().color(QPalette::Text);
  if (slice.look == Look::timed || slice.look == Look::host || slice.look == Look::stall) {
    painter.fillRect(shape, fill_of(slice));
    ink = kInk;
  } else if (slice.look == Look::batch) {
    QColor color = palette().color(QPalette::Highlight);
    color.setAlpha(70);
    painter.fillRect(shape, color);
    color.setAlpha(120);
    painter.fillRect(shape, QBrush(color, Qt::BDiagPattern));
  } else {
    QColor color = grid();
    if (slice.look == Look::scope) color.setAlpha(85);
    painter.fillRect(shape, color);
  }
  const QRectF room = (shape & plot()).adjusted(4, 0, -2, 0);
  if (room.width() < line()) return;
  QString text = qt(window_->label(slice));
  const auto fits = [&](const QString& wanted) { return fontMetrics().horizontalAdvance(wanted) <= room.width(); };
  if (slice.look == Look::frame && !fits(text)) text = QString::number(slice.frame);
  if (slice.look == Look::frame && !fits(text)) return;
  const QString with_time =
      text + "  " +
      qt(report::format_duration(slice.span_ns >= 0 ? static_cast<double>(slice.span_ns) : span_of(slice).width()));
  if (slice.look != Look::frame && slice.look != Look::scope && fits(with_time)) text = with_time;
  if (!fits(text) && text.startsWith("vkCmd")) text.remove(0, 5);
  if (!fits(text) && room.width() < line() * 2.2) return;
  // Pipelines with no name differ only in the hash at their end.
  const Qt::TextElideMode cut = text.contains('@') ? Qt::ElideLeft : Qt::ElideRight;
  painter.setPen(ink);
  painter.drawText(room, Qt::AlignVCenter, fontMetrics().elidedText(text, cut, static_cast<int>(room.width())));
}

void TimelineView::draw_level(QPainter& painter, const Slice& slice, const QRectF& shape, uint64_t most_bytes) const {
  const double empty = 1 - static_cast<double>(slice.bytes) / static_cast<double>(std::max<uint64_t>(most_bytes, 1));
  QColor color = fill_of(slice);
  color.setAlpha(150);
  painter.fillRect(shape.adjusted(0, shape.height() * empty, 0, 0), color);
  const QRectF room = (shape & plot()).adjusted(4, 0, -2, 0);
  const QString text = qt(window_->label(slice));
  painter.setPen(palette().color(QPalette::Text));
  if (fontMetrics().horizontalAdvance(text) <= room.width()) painter.drawText(room, Qt::AlignVCenter, text);
}

void TimelineView::draw_point(QPainter& painter, const Slice& slice, const QRectF& shape) const {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(faint());
  if (slice.look == Look::shared) {
    const QPointF middle = shape.center();
    const double radius = kReachPixels + 1;
    const std::array corners{middle + QPointF(0, -radius), middle + QPointF(radius, 0), middle + QPointF(0, radius),
                             middle + QPointF(-radius, 0)};
    painter.setBrush(fill_of(slice));
    painter.drawConvexPolygon(corners.data(), corners.size());
  } else {
    painter.setBrush(palette().base());
    painter.drawEllipse(shape);
  }
  painter.setRenderHint(QPainter::Antialiasing, false);
}

void TimelineView::fit_rows() {
  const auto height = static_cast<int>(static_cast<double>(rows_.size() + 1) * row_height()) + 2;
  verticalScrollBar()->setRange(0, std::max(height - viewport()->height(), 0));
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(static_cast<int>(row_height()));
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { fit_rows(); }

void TimelineView::reveal(const Slice& work) {
  const Span span = span_of(work);
  if (span.width() > 0 && span.width() / view().width() * plot().width() < kLeastRevealedPixels) {
    set_view(span.padded(plot().width() / kLeastRevealedPixels / 12));
  }
  bring_into_view(span);
  const QRectF place = place_of(work);
  const double beyond =
      std::max(place.bottom() + kReachPixels - viewport()->height(), 0.0) + std::min(place.top() - row_height(), 0.0);
  verticalScrollBar()->setValue(verticalScrollBar()->value() + static_cast<int>(beyond));
}

void TimelineView::pick(const Slice& work) {
  set_picked(work.work);
  on_picked(work.work);
}

void TimelineView::zoom_to(const Slice& slice) {
  if (span_of(slice).width() > 0) return set_view(span_of(slice).padded(0.05));
  set_view(Span{-view().width() / 8, view().width() / 8}.shifted(span_of(slice).from));
}

void TimelineView::step_along(int direction) {
  const std::vector<Slice>& work = window_->work;
  const Slice* from = picked_slice();
  for (auto index = from != nullptr ? from - work.data() + direction : 0; index >= 0 && index < std::ssize(work);
       index += direction) {
    const Slice& next = work[index];
    if (from != nullptr ? next.queue != from->queue : span_of(next).to < view().from) continue;
    bring_into_view(span_of(next));
    return pick(next);
  }
  if (from == nullptr && direction < 0) return step_along(1);
  panned_beyond(direction > 0);
}

void TimelineView::step_across(int direction) {
  const Slice* from = picked_slice();
  if (from == nullptr) return step_along(1);
  auto lane = window_->lanes.find(from->queue);
  if (direction < 0 ? lane == window_->lanes.begin() : std::next(lane) == window_->lanes.end()) return;
  std::advance(lane, direction);
  const Strip& strip = lane->second.timed.empty() ? lane->second.points : lane->second.timed.front();
  const Slice& next = *std::min(first_after(strip.begin(), strip, span_of(*from).from), strip.end() - 1);
  reveal(next);
  pick(next);
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  held_at_ = event->position();
  dragged_ = false;
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  if (!held_at_) return;
  const QPointF moved = event->position() - *held_at_;
  if (!dragged_ && moved.manhattanLength() < kReachPixels) return;
  dragged_ = true;
  held_at_ = event->position();
  verticalScrollBar()->setValue(verticalScrollBar()->value() - static_cast<int>(moved.y()));
  pan(-moved.x());
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  const Slice* slice = slice_at(event->position());
  if (std::exchange(held_at_, {}) && !dragged_ && slice != nullptr && slice->is_work()) pick(*slice);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Slice* slice = slice_at(event->position())) zoom_to(*slice);
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  if (!window_) return Canvas::keyPressEvent(event);
  switch (event->key()) {
    case Qt::Key_Left: return step_along(-1);
    case Qt::Key_Right: return step_along(1);
    case Qt::Key_Up: return step_across(-1);
    case Qt::Key_Down: return step_across(1);
    case Qt::Key_F:
      if (const Slice* slice = picked_slice()) zoom_to(*slice);
      return;
    default: Canvas::keyPressEvent(event);
  }
}

}  // namespace wr::viewer
