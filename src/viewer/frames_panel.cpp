#include "viewer/frames_panel.hpp"

#include <QLabel>
#include <QLineEdit>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>
#include <algorithm>
#include <cmath>

#include "trace/error.hpp"

namespace wr::viewer {
namespace {

using report::Tone;

constexpr double kNarrowestBars = 8;
/// A frame that is this much longer than nine in ten would flatten them, so its bar is cut.
constexpr double kOutlier = 3;

struct Mark {
  bool FrameBar::*flag;
  const char* sign;
  const char* meaning;
  Tone tone;
};
/// The gravest first. Each has a sign, so that colour is never all that tells them apart.
constexpr std::array kMarks{Mark{&FrameBar::incomplete, "×", "incomplete", Tone::bad},
                            Mark{&FrameBar::unsettled, "?", "unsettled", Tone::warning},
                            Mark{&FrameBar::sampled_out, "–", "left out", Tone::dim}};

const Mark* mark_of(const FrameBar& bar) {
  const auto* mark = std::find_if(kMarks.begin(), kMarks.end(), [&](const Mark& at) { return bar.*at.flag; });
  return mark == kMarks.end() ? nullptr : mark;
}

QString legend_of(const FrameBars& bars) {
  QStringList parts;
  for (const Mark& mark : kMarks) {
    if (std::none_of(bars.bars.begin(), bars.bars.end(), [&](const FrameBar& bar) { return bar.*mark.flag; })) continue;
    parts << QString(mark.sign) + " " + mark.meaning;
  }
  return parts.join("    ");
}

double top_of_scale(std::vector<double> heights) {
  if (heights.empty()) return 1;
  std::sort(heights.begin(), heights.end());
  const double usual = heights[heights.size() * 9 / 10];
  return std::max(*std::prev(std::upper_bound(heights.begin(), heights.end(), usual * kOutlier)) * 1.05, 1.0);
}

}  // namespace

FrameChart::FrameChart() : Canvas("frame_chart", "GPU time per frame") { setMinimumHeight(line() * 5); }

void FrameChart::show_bars(FrameBars bars) {
  bars_ = std::move(bars.bars);
  dragging_ = false;
  anchor_ = cursor_ = 0;
  set_extent({0, static_cast<double>(bars_.size())}, kNarrowestBars);
  show_selection(selection_);
}

void FrameChart::show_more_bars(FrameBars bars) {
  const Span before = view();
  const auto old_end = static_cast<double>(bars_.size());
  bars_ = std::move(bars.bars);
  if (bars_.empty()) return show_bars({});
  // Neighbours may now share a bar, and there are then fewer.
  anchor_ = std::min(anchor_, bars_.size() - 1);
  cursor_ = std::min(cursor_, bars_.size() - 1);
  const auto end = static_cast<double>(bars_.size());
  set_extent({0, end}, kNarrowestBars);
  if (before.width() < old_end) set_view(before.to >= old_end ? Span{end - before.width(), end} : before);
  show_selection(selection_);
}

void FrameChart::show_selection(const FrameRange& frames) {
  selection_ = frames;
  viewport()->update();
  const Span span = span_of(frames);
  if (frames == FrameRange{} || span.width() <= 0) return;
  const auto first = static_cast<size_t>(span.from);
  const auto last = static_cast<size_t>(span.to) - 1;
  if (std::min(anchor_, cursor_) == first && std::max(anchor_, cursor_) == last) return;
  anchor_ = first;
  cursor_ = last;
}

void FrameChart::show_in_view(const FrameRange& frames) {
  if (std::exchange(in_view_, frames) != frames) viewport()->update();
}

Span FrameChart::span_of(const FrameRange& frames) const {
  const auto place = [&](const auto& is_before) {
    return static_cast<double>(std::partition_point(bars_.begin(), bars_.end(), is_before) - bars_.begin());
  };
  return {place([&](const FrameBar& bar) { return bar.frames.last < frames.first; }),
          place([&](const FrameBar& bar) { return bar.frames.first <= frames.last; })};
}

size_t FrameChart::bar_at(double x) const {
  return static_cast<size_t>(std::clamp(value_at(x), 0.0, static_cast<double>(bars_.size() - 1)));
}

std::vector<FrameChart::Column> FrameChart::columns() const {
  std::vector<Column> result;
  if (bars_.empty()) return result;
  const auto each = static_cast<size_t>(std::ceil(view().width() / plot().width()));
  const size_t end = bar_at(plot().right()) + 1;
  for (size_t first = bar_at(plot().left()) / each * each; first < end; first += each) {
    Column column{first, std::min(first + each, bars_.size()), bars_[first]};
    for (size_t index = first + 1; index < column.end; ++index) column.bar.absorb(bars_[index]);
    result.push_back(std::move(column));
  }
  return result;
}

std::string FrameChart::describe(const QPointF& point) const {
  const double at = value_at(point.x());
  for (const Column& column : columns()) {
    if (at >= static_cast<double>(column.first) && at < static_cast<double>(column.end)) return column.bar.describe();
  }
  return {};
}

std::string FrameChart::chosen_text() const { return bars_.empty() ? "" : bars_[cursor_].describe(); }

void FrameChart::draw(QPainter& painter) {
  const std::vector<Column> shown = columns();
  if (shown.empty()) return;
  std::vector<double> heights;
  for (const Column& column : shown) {
    if (column.bar.no_time.empty()) heights.push_back(column.bar.gpu_ns);
  }
  const double top_ns = top_of_scale(heights);
  const QRectF box = plot().adjusted(0, line(), 0, -line() - 5);
  draw_axes(painter, box, heights.empty() ? 0 : top_ns);
  painter.setClipRect(plot());

  const auto band = [&](const FrameRange& frames, double top, double height) {
    const Span span = span_of(frames);
    const double left = std::max(x_of(span.from), 0.0);
    return QRectF(left, top, std::max(std::min(x_of(span.to), plot().right()) - left, 3.0), height);
  };
  if (selection_ != FrameRange{}) {
    QColor wash = palette().color(QPalette::Highlight);
    wash.setAlpha(60);
    painter.fillRect(band(selection_, 0, box.bottom()), wash);
  }
  for (const Column& column : shown) draw_column(painter, column, box, top_ns);
  if (in_view_) painter.fillRect(band(*in_view_, box.bottom() + 2, 2), palette().text());
}

void FrameChart::draw_column(QPainter& painter, const Column& column, const QRectF& box, double top_ns) const {
  const FrameBar& bar = column.bar;
  const double left = std::round(x_of(static_cast<double>(column.first)));
  double width = std::max(std::round(x_of(static_cast<double>(column.end))) - left, 1.0);
  if (width >= 5) width -= 1;
  const Mark* mark = mark_of(bar);
  QColor color = mark != nullptr ? color_of(mark->tone, palette()) : palette().color(QPalette::Highlight);
  if (!selection_.overlaps(bar.frames)) color.setAlpha(110);

  // A frame with no time is hatched to the top, since an empty place would read as zero.
  const double share = bar.no_time.empty() ? std::min(bar.gpu_ns / top_ns, 1.0) : 1;
  const double height = std::max(share * box.height(), 1.0);
  const QRectF shape(left, box.bottom() - height, width, height);
  painter.fillRect(shape, bar.no_time.empty() ? QBrush(color) : QBrush(color, Qt::BDiagPattern));
  if (mark == nullptr && bar.gpu_ns <= top_ns) return;
  painter.setPen(mark != nullptr ? color : palette().color(QPalette::Text));
  painter.drawText(QRectF(shape.center().x() - line(), 0, line() * 2, line()), Qt::AlignCenter,
                   mark != nullptr ? mark->sign : "↑");
}

void FrameChart::draw_axes(QPainter& painter, const QRectF& box, double top_ns) const {
  const double step_ns = round_step(top_ns * line() * 1.1 / std::max(box.height(), 1.0));
  for (int tick = 0; top_ns > 0 && tick * step_ns <= top_ns; ++tick) {
    const double y = std::round(box.bottom() - tick * step_ns / top_ns * box.height());
    painter.fillRect(QRectF(box.left(), y, box.width(), 1), grid());
    painter.setPen(faint());
    painter.drawText(QRectF(0, y - line(), box.left() - 6, line() * 2), Qt::AlignRight | Qt::AlignVCenter,
                     tick == 0 ? "0" : tick_text(tick * step_ns, step_ns, top_ns));
  }
  painter.setPen(faint());
  const double room = fontMetrics().horizontalAdvance(QString::number(bars_.back().frames.last) + "0000");
  const auto step = static_cast<size_t>(round_step(view().width() * room / box.width()));
  for (size_t bar = bar_at(box.left()) / step * step; bar <= bar_at(box.right()); bar += step) {
    const double x = x_of(static_cast<double>(bar) + 0.5);
    const QString text = QString::number(bars_[bar].frames.first);
    if (x < box.left() || x + fontMetrics().horizontalAdvance(text) / 2.0 > viewport()->width()) continue;
    painter.drawText(QRectF(x - room, box.bottom() + 4, room * 2, line()), Qt::AlignCenter, text);
  }
}

void FrameChart::select_to(size_t bar) {
  cursor_ = bar;
  selection_ = {bars_[std::min(anchor_, cursor_)].frames.first, bars_[std::max(anchor_, cursor_)].frames.last};
  viewport()->update();
}

void FrameChart::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || bars_.empty()) return;
  dragging_ = true;
  if (!event->modifiers().testFlag(Qt::ShiftModifier)) anchor_ = bar_at(event->position().x());
  mouseMoveEvent(event);
}

void FrameChart::mouseMoveEvent(QMouseEvent* event) {
  if (dragging_) select_to(bar_at(event->position().x()));
}

void FrameChart::mouseReleaseEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
  if (std::exchange(dragging_, false)) on_selected(selection_);
}

void FrameChart::keyPressEvent(QKeyEvent* event) {
  if (bars_.empty()) return Canvas::keyPressEvent(event);
  const size_t step = selection_ == FrameRange{} ? 0 : 1;
  size_t bar = 0;
  switch (event->key()) {
    case Qt::Key_Escape: return on_selected({});
    case Qt::Key_Left: bar = cursor_ - std::min(cursor_, step); break;
    case Qt::Key_Right: bar = std::min(cursor_ + step, bars_.size() - 1); break;
    case Qt::Key_Home: break;
    case Qt::Key_End: bar = bars_.size() - 1; break;
    default: return Canvas::keyPressEvent(event);
  }
  if (!event->modifiers().testFlag(Qt::ShiftModifier)) anchor_ = bar;
  select_to(bar);
  bring_into_view({static_cast<double>(bar), static_cast<double>(bar + 1)});
  on_selected(selection_);
}

FramesPanel::FramesPanel()
    : Panel("frames", "Frames"), chart_(new FrameChart), range_(new QLineEdit), legend_(plain_label()) {
  range_->setObjectName("range");
  range_->setPlaceholderText("all, or drag to select");
  range_->setAccessibleName("Selected frames");
  range_->setToolTip("The selected frames: N, A..B, A.. or ..B");
  range_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  range_->setFixedWidth(fontMetrics().averageCharWidth() * 24);
  connect(range_, &QLineEdit::returnPressed, this, [this] { read_range(); });
  add_tool(range_);
  add_button("all", "All", [this] { on_selected({}); });
  legend_->setObjectName("legend");
  add_tool(legend_);
  add_content(chart_);
  chart_->on_selected = [this](const FrameRange& frames) { on_selected(frames); };
}

void FramesPanel::open(const Source& source) {
  show_instead(kReading);
  legend_->clear();
  read(source, false);
}

void FramesPanel::read(const Source& source, bool has_grown) {
  load(frames_query(source.whole()), [this, has_grown](const report::Report& report) {
    return [this, has_grown, bars = FrameBars::of(report.document)] {
      legend_->setText(legend_of(bars));
      has_grown ? chart_->show_more_bars(bars) : chart_->show_bars(bars);
      if (bars.bars.empty()) show_instead("The capture has no frames.");
    };
  });
}

void FramesPanel::show_selection(const FrameRange& frames) {
  range_->setText(frames == FrameRange{} ? QString() : qt(to_string(frames)));
  chart_->show_selection(frames);
}

void FramesPanel::read_range() {
  const std::string text = range_->text().trimmed().toStdString();
  try {
    on_selected(text.empty() ? FrameRange{} : parse_frame_range(text));
  } catch (const Error& error) {
    show_error(this, "Can't select frames", error.what());
  }
}

}  // namespace wr::viewer
