#include "viewer/report_table.hpp"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <algorithm>
#include <numeric>

#include "report/text.hpp"
#include "viewer/panel.hpp"

namespace wr::viewer {

using report::Column;
using report::Unit;
using report::Value;

namespace {

constexpr int kWidestColumnLetters = 40;
constexpr int kLastColumnLetters = 10;
constexpr int kChartLetters = 12;

bool is_total(const Value& row) { return row["kind"].text() == "total"; }

/// An interval sorts by its lower end.
const Value& key_of(const Value& row, const Column& column) {
  return row[column.field].is_list() && column.unit == Unit::percent ? row[column.field]["0"] : row[column.field];
}

void paint_course(QPainter& painter, const QRectF& box, const Value& points, const QColor& color) {
  double highest = 0;
  double count = 0;
  points.for_each([&](const Value& point) {
    highest = std::max(highest, point.number().value_or(0));
    ++count;
  });
  double left = box.left();
  points.for_each([&](const Value& point) {
    const double height = highest > 0 && point.number() ? std::max(1.0, *point.number() / highest * box.height()) : 0;
    painter.fillRect(QRectF(left, box.bottom() - height, box.width() / count, height), color);
    left += box.width() / count;
  });
}

}  // namespace

Rows Rows::of(const report::Report& report) {
  const report::Section& section = report.sections.front();
  Rows result;
  report.rows_of(section).for_each([&](const Value& row) {
    result.rows.size() < kMost || is_total(row) ? result.rows.push_back(row) : void(++result.left_out);
  });
  const auto is_shown = [&rows = result.rows](const Column& column) {
    const auto is_blank = [&column](const Value& row) {
      return report::format_cell(column.cell(row), column.unit).empty();
    };
    return column.shown != report::Shown::csv_only && (rows.empty() || !std::ranges::all_of(rows, is_blank));
  };
  std::ranges::copy_if(section.columns, std::back_inserter(result.columns), is_shown);
  return result;
}

void Rows::add_note(report::Report& report) const {
  if (left_out > 0) report.warnings.push_back(report::counted(left_out, "more row") + " only in the JSON");
}

class ReportTable::Model : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void set(Rows rows) {
    beginResetModel();
    table_ = std::move(rows);
    order_.resize(table_.rows.size());
    arrange();
    endResetModel();
  }
  const Value& row(const QModelIndex& index) const { return table_.rows[order_[index.row()]]; }
  const Column& column(int index) const { return table_.columns[index]; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(order_.size());
  }
  int columnCount(const QModelIndex& /*parent*/) const override { return static_cast<int>(table_.columns.size()); }

  QVariant headerData(int index, Qt::Orientation /*orientation*/, int role) const override {
    if (index >= columnCount({})) return {};
    if (role == Qt::DisplayRole) return qt(column(index).title);
    if (role != Qt::TextAlignmentRole) return {};
    return static_cast<int>(Qt::AlignVCenter |
                            (report::aligns_right(column(index).unit) ? Qt::AlignRight : Qt::AlignLeft));
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const Column& shown = column(index.column());
    const Value& item = row(index);
    const report::Tone tone = shown.tone ? shown.tone(item) : report::Tone::plain;
    switch (role) {
      case Qt::DisplayRole: return qt(text(index));
      case Qt::ToolTipRole:
        if (shown.field.empty()) return {};
        return plain_tooltip(item[shown.field].is_null() ? report::format_cell(item[shown.field], shown.unit)
                                                         : text(index));
      case Qt::TextAlignmentRole: return headerData(index.column(), Qt::Horizontal, role);
      case Qt::ForegroundRole:
        return color_of(tone == report::Tone::plain && shown.cell(item).is_null() ? report::Tone::dim : tone,
                        QGuiApplication::palette());
      case Qt::FontRole: return is_total(item) ? QFont(QFont().family(), -1, QFont::Bold) : QVariant();
      default: return {};
    }
  }

  void sort(int index, Qt::SortOrder order) override {
    Q_EMIT layoutAboutToBeChanged();
    const std::vector<size_t> before = order_;
    sorted_by_ = index;
    descending_ = order == Qt::DescendingOrder;
    arrange();
    for (const QModelIndex& kept : persistentIndexList()) {
      const auto place = std::find(order_.begin(), order_.end(), before[kept.row()]) - order_.begin();
      changePersistentIndex(kept, this->index(static_cast<int>(place), kept.column()));
    }
    Q_EMIT layoutChanged();
  }

 private:
  bool sorted() const { return sorted_by_ >= 0 && sorted_by_ < columnCount({}) && !column(sorted_by_).field.empty(); }

  std::string text(const QModelIndex& index) const {
    const Column& shown = column(index.column());
    const Value& item = row(index);
    // Out of the tree's order, only its whole path tells where a scope lies.
    const Value cell = sorted() && shown.field == "name" && !is_total(item) ? item["name"] : shown.cell(item);
    if (shown.unit == Unit::share && cell.number())
      return QString::number(*cell.number() * 100, 'f', 1).toStdString() + "%";
    const std::string text = report::printable(report::format_cell(cell, shown.unit));
    const auto* missing = shown.field.empty() ? nullptr : item[shown.field].get<report::Missing>();
    return text.empty() && missing != nullptr && !missing->is_blank() ? "–" : text;
  }

  void arrange() {
    std::iota(order_.begin(), order_.end(), 0);
    if (!sorted()) return;
    const Column& by = column(sorted_by_);
    const auto rank = [&](const Value& item) { return is_total(item) ? 2 : key_of(item, by).is_null() ? 1 : 0; };
    const auto key = [&](const Value& item) {
      const Value& value = key_of(item, by);
      return std::pair(value.number(), value.number() ? "" : report::format_cell(value, by.unit));
    };
    std::stable_sort(order_.begin(), order_.end(), [&](size_t left, size_t right) {
      const Value& a = table_.rows[left];
      const Value& b = table_.rows[right];
      if (rank(a) != 0 || rank(b) != 0) return rank(a) < rank(b);
      return descending_ ? key(b) < key(a) : key(a) < key(b);
    });
  }

  Rows table_;
  std::vector<size_t> order_;
  int sorted_by_ = -1;
  bool descending_ = false;
};

/// Draws shares and courses, for which a terminal has only block characters.
class ReportTable::Painter : public QStyledItemDelegate {
 public:
  explicit Painter(Model* model) : QStyledItemDelegate(model), model_(*model) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const Column& column = model_.column(index.column());
    const bool selected = (option.state & QStyle::State_Selected) != 0;
    const QColor color = option.palette.color(selected ? QPalette::HighlightedText : QPalette::Highlight);
    QRectF box = option.rect.adjusted(4, 4, -6, -4);
    if (column.unit == Unit::sparkline) paint_course(*painter, box, column.cell(model_.row(index)), color);
    if (column.unit != Unit::share) return;
    box.setLeft(box.left() + option.fontMetrics.horizontalAdvance("100.0%  ") + 6);
    box.setWidth(std::max(box.width(), 0.0) * column.cell(model_.row(index)).number().value_or(0));
    painter->fillRect(box, color);
  }

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QSize size = QStyledItemDelegate::sizeHint(option, index) + QSize(6, 4);
    const Unit unit = model_.column(index.column()).unit;
    const int letter = option.fontMetrics.averageCharWidth();
    if (unit == Unit::sparkline) size.rwidth() = letter * kChartLetters;
    if (unit == Unit::share) size.rwidth() += letter * kChartLetters / 2;
    return size;
  }

 private:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    const Unit unit = model_.column(index.column()).unit;
    if (index.column() > 0) option->textElideMode = Qt::ElideRight;
    if (index.column() > 0) option->text = report::aligns_right(unit) ? option->text + " " : " " + option->text;
    if (unit == Unit::sparkline) option->text.clear();
  }

  const Model& model_;
};

ReportTable::ReportTable() : model_(new Model(this)) {
  setModel(model_);
  setItemDelegate(new Painter(model_));
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setSelectionMode(ExtendedSelection);
  setTextElideMode(Qt::ElideMiddle);
  header()->setSortIndicatorClearable(true);
  header()->setSortIndicator(-1, Qt::DescendingOrder);
  setSortingEnabled(true);
  connect(this, &QTreeView::activated, this, [this](const QModelIndex& index) {
    if (on_activated) on_activated(model_->row(index));
  });
}

void ReportTable::show_rows(Rows rows) {
  const std::string name(currentIndex().isValid() ? model_->row(currentIndex())["name"].text() : "");
  model_->set(std::move(rows));
  for (int column = 0; column < model_->columnCount({}); ++column) {
    const int letter = fontMetrics().averageCharWidth();
    resizeColumnToContents(column);
    // The last column stretches.
    const bool last = column + 1 == model_->columnCount({});
    setColumnWidth(column, std::min(columnWidth(column), letter * (last ? kLastColumnLetters : kWidestColumnLetters)));
  }
  int current = std::max(model_->rowCount({}) - 1, 0);
  while (current > 0 && model_->row(model_->index(current, 0))["name"].text() != name) --current;
  setCurrentIndex(model_->index(current, 0));
}

void ReportTable::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTreeView::currentChanged(current, previous);
  if (on_current && current.isValid()) on_current(model_->row(current));
}

void ReportTable::keyPressEvent(QKeyEvent* event) {
  if (event != QKeySequence::Copy) return QTreeView::keyPressEvent(event);
  QModelIndexList cells = selectedIndexes();
  std::sort(cells.begin(), cells.end());
  QString text;
  for (const QModelIndex& cell : cells) {
    QString field = cell.data().toString().trimmed();
    // A spreadsheet would run such a name as a formula.
    const bool is_text = model_->column(cell.column()).unit == Unit::text;
    if (is_text && !field.isEmpty() && QStringView(u"=+-@\"").contains(field.front())) field.prepend('\'');
    text += field + (cell.column() + 1 == model_->columnCount({}) ? '\n' : '\t');
  }
  QGuiApplication::clipboard()->setText(text);
}

}  // namespace wr::viewer
