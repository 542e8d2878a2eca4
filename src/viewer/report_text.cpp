#include "viewer/report_text.hpp"

#include <QEvent>
#include <QTextTable>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/instrumentation.hpp"
#include "report/text.hpp"

namespace wr::viewer {
namespace {

using report::Cell;
using report::Cells;
using report::Report;
using report::Tone;
using Kind = Sheet::Kind;

constexpr size_t kMostRows = 1500;
constexpr size_t kWidestCell = 4000;
constexpr size_t kLongCell = 24;
constexpr int kGap = 8;
constexpr int kBannerLines = 6;

struct Full {};

class SheetPage : public report::Page {
 public:
  void begin_block(const std::string& title) override {
    if (!title.empty()) add({Kind::title, {{{title, Tone::strong}}}});
  }
  void note(const report::Note& note) override { add({Kind::note, {{{note.text, note.tone}}}}); }
  void begin_table(const std::vector<report::Heading>& headings, const std::vector<Cells>& /*sample*/) override {
    Cells titles;
    for (const report::Heading& heading : headings) titles.push_back({heading.title, Tone::dim});
    add({Kind::table, {titles}, headings});
  }
  void row(const Cells& row) override {
    if (++rows_ > kMostRows) throw Full{};
    sheet.blocks.back().rows.push_back(row);
  }
  void fields(const std::vector<std::string>& names, const Cells& cells) override {
    Sheet::Block block{Kind::fields};
    for (size_t index = 0; index < names.size(); ++index)
      block.rows.push_back({{names[index], Tone::dim}, cells[index]});
    add(std::move(block));
  }
  void code(std::string_view text, const std::string& /*language*/) override {
    for (std::string& line : report::printable_lines(text)) add({Kind::code, {{{std::move(line)}}}});
  }

  Sheet sheet;

 private:
  void add(Sheet::Block block) {
    rows_ += block.rows.size();
    if (rows_ > kMostRows) throw Full{};
    sheet.blocks.push_back(std::move(block));
  }

  size_t rows_ = 0;
};

void insert(QTextCursor& cursor, const Cell& cell, const QPalette& palette, QTextCharFormat format = {}) {
  format.setForeground(color_of(cell.tone, palette));
  if (cell.tone == Tone::strong) format.setFontWeight(QFont::Bold);
  const QString text = qt(report::shorten(report::printable(cell.text), kWidestCell));
  const auto is_bar = [](QChar letter) { return letter >= u'█' && letter <= u'▏'; };
  const auto bar = std::find_if(text.begin(), text.end(), is_bar) - text.begin();
  cursor.insertText(text.left(bar), format);
  format.setForeground(palette.highlight());
  cursor.insertText(text.mid(bar), format);
}

/// Whether a table's last column is text that would be squeezed, and so gets a line of its own in each row.
bool must_fold(const Sheet::Block& block, size_t room) {
  if (block.kind != Kind::table || block.headings.size() < 2 || block.headings.back().unit != report::Unit::text) {
    return false;
  }
  std::vector<size_t> widths(block.headings.size());
  for (const Cells& row : block.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], report::display_width(row[column].text) + 2);
    }
  }
  return widths.back() > kLongCell && std::accumulate(widths.begin(), widths.end(), size_t{0}) > room;
}

void insert_table(QTextCursor& cursor, const Sheet::Block& block, const QPalette& palette, bool fold) {
  QTextTableFormat format;
  format.setBorder(0);
  format.setCellSpacing(0);
  format.setBottomMargin(kGap);
  const auto columns = static_cast<int>(block.rows.front().size());
  const auto rows = static_cast<int>(block.rows.size());
  QTextTable* table = cursor.insertTable(fold ? rows * 2 - 1 : rows, columns, format);
  const auto fill = [&](int row, int column, const Cell& cell, report::Unit unit, bool wraps) {
    QTextTableCellFormat padding;
    padding.setRightPadding(column + 1 < columns ? 10 : 0);
    padding.setTopPadding(1);
    table->cellAt(row, column).setFormat(padding);
    QTextCursor inside = table->cellAt(row, column).firstCursorPosition();
    QTextBlockFormat line;
    line.setAlignment(report::aligns_right(unit) ? Qt::AlignRight : Qt::AlignLeft);
    line.setNonBreakableLines(!wraps);
    inside.setBlockFormat(line);
    insert(inside, cell, palette);
  };
  for (int row = 0; row < rows; ++row) {
    const int place = fold ? std::max(row * 2 - 1, 0) : row;
    for (int column = 0; column < columns - (fold ? 1 : 0); ++column) {
      const report::Unit unit = block.kind == Kind::table ? block.headings[column].unit : report::Unit::text;
      const Cell& cell = block.rows[row][column];
      fill(place, column, cell, unit, column > 0 && (cell.text.size() > kLongCell || block.kind == Kind::fields));
    }
    if (!fold || row == 0) continue;
    table->mergeCells(place + 1, 1, 1, columns - 1);
    fill(place + 1, 1, block.rows[row].back(), report::Unit::text, true);
  }
  cursor.movePosition(QTextCursor::End);
}

}  // namespace

Sheet Sheet::of(const Report& report) {
  SheetPage page;
  const auto say = [&](const std::string& text) {
    page.sheet.blocks.push_back({Kind::note, {{{text, Tone::warning}}}});
  };
  try {
    report::lay_out(report, page);
  } catch (const Full&) {
    say("The rest is too long to show here. The JSON and the command line have all of it.");
  }
  for (const std::string& warning : report.warnings) say("Warning: " + warning);
  return std::move(page.sheet);
}

Sheet Sheet::of_notes(const Report& report) {
  return of({.headlines = report.headlines, .notes = report.notes, .warnings = report.warnings});
}

ReportText::ReportText(int most_lines) : most_lines_(most_lines) {
  setReadOnly(true);
  setUndoRedoEnabled(false);
  setAcceptDrops(false);
  setTabChangesFocus(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  if (most_lines == 0) return;
  setFrameShape(QFrame::NoFrame);
  viewport()->setAutoFillBackground(false);
  document()->setDocumentMargin(2);
  fit_height();
}

void ReportText::show_sheet(Sheet sheet) {
  sheet_ = std::move(sheet);
  write();
}

void ReportText::write() {
  clear();
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  for (const Sheet::Block& block : sheet_.blocks) {
    if (block.kind == Kind::table || block.kind == Kind::fields) {
      insert_table(cursor, block, palette(), must_fold(block, room_));
      continue;
    }
    const bool follows_text = !cursor.atBlockStart();
    if (follows_text) cursor.insertBlock();
    QTextBlockFormat line;
    line.setTopMargin(follows_text && block.kind == Kind::title ? kGap : 0);
    cursor.setBlockFormat(line);
    QTextCharFormat format;
    if (block.kind == Kind::code) format.setFont(code_font());
    insert(cursor, block.rows[0][0], palette(), format);
  }
  cursor.endEditBlock();
  moveCursor(QTextCursor::Start);
  fit_height();
}

void ReportText::fit_height() {
  if (most_lines_ == 0) return;
  const auto wanted = static_cast<int>(std::ceil(document()->size().height()));
  const int most = most_lines_ * fontMetrics().height() + 2;
  setVerticalScrollBarPolicy(wanted > most + 2 ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
  setFixedHeight(wanted > most + 2 ? most : wanted);
}

void ReportText::changeEvent(QEvent* event) {
  QTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) write();
}

void ReportText::resizeEvent(QResizeEvent* event) {
  QTextEdit::resizeEvent(event);
  const size_t before = std::exchange(room_, width() / fontMetrics().averageCharWidth());
  const auto changes = [&](const Sheet::Block& block) { return must_fold(block, before) != must_fold(block, room_); };
  std::any_of(sheet_.blocks.begin(), sheet_.blocks.end(), changes) ? write() : fit_height();
}

TextPanel::TextPanel(const char* name) : Panel(name, {}), text_(new ReportText) { add_content(text_); }

void TextPanel::show_report(const Query& query, const std::function<void(Report&)>& narrow) {
  load(query, [this, narrow](Report report) {
    if (narrow) narrow(report);
    return [this, sheet = Sheet::of(report), document = report.document] {
      text_->show_sheet(sheet);
      if (on_shown) on_shown(document);
    };
  });
}

Banner::Banner() : Panel("banner", {}), text_(new ReportText(kBannerLines)) {
  add_tool(text_);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void Banner::show_summary(const Query& query, const report::Value& summary, bool is_growing) {
  set_query(query);
  const std::string_view program = summary["program.path"].text();
  std::string headline = std::string(program.substr(program.rfind('/') + 1)) + " on " +
                         report::format_cell(summary["devices.0.name"], report::Unit::text) + ", captured with " +
                         report::describe_instrumentation(summary["instrumentation"]) + ".";
  const bool recovered = !is_growing && summary["state"].text() == "recovered";
  Report report;
  summary["warnings"].for_each([&](const report::Value& warning) {
    // A running program has no clean end yet, and always has work under way.
    const std::string_view text = warning.text();
    if (!is_growing || !(text.starts_with("the capture has no clean end") || text.ends_with("never finished")))
      report.warnings.emplace_back(text);
  });
  if (is_growing) headline = "Still being written: " + headline;
  if (recovered) headline = "Recovered: " + headline;
  if (report.warnings.size() > 1) headline += " " + report::counted(report.warnings.size(), "warning") + ":";
  report.headlines.push_back({headline, recovered ? Tone::bad : Tone::plain});
  text_->show_sheet(Sheet::of(report));
}

}  // namespace wr::viewer
