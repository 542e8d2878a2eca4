#pragma once

#include <QTextEdit>
#include <vector>

#include "report/render/page.hpp"
#include "viewer/panel.hpp"

namespace wr::viewer {

/// A report as people read it, which needs no capture and no interface thread.
struct Sheet {
  enum class Kind { title, note, table, fields, code };
  struct Block {
    Kind kind = Kind::note;
    std::vector<report::Cells> rows;
    std::vector<report::Heading> headings;
  };
  std::vector<Block> blocks;

  /// Ends with the warnings. A very long report is cut, and says so.
  static Sheet of(const report::Report& report);
  /// Only what stands around the sections.
  static Sheet of_notes(const report::Report& report);
};

/// Selectable text and tables. Nothing passes through markup.
class ReportText : public QTextEdit {
 public:
  /// With `most_lines`, it is as high as its text, and scrolls beyond that many lines.
  explicit ReportText(int most_lines = 0);
  void show_sheet(Sheet sheet);

 private:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void write();
  void fit_height();

  Sheet sheet_;
  int most_lines_;
  size_t room_ = 0;  ///< The width, in letters.
};

class TextPanel : public Panel {
 public:
  explicit TextPanel(const char* name);
  /// `narrow` may leave out what does not concern the reader. It runs off the interface thread.
  void show_report(const Query& query, const std::function<void(report::Report&)>& narrow = {});

  std::function<void(const report::Value& document)> on_shown;  ///< The document's streams can't be read.
  std::function<void(const std::string& message)> on_failed;

 private:
  void fail(const std::string& message) override { on_failed ? on_failed(message) : show_instead(message); }

  ReportText* text_;
};

/// How the capture was made, and all that is wrong with it.
class Banner : public Panel {
 public:
  Banner();
  void show_summary(const Query& query, const report::Value& summary, bool is_growing);

 private:
  ReportText* text_;
};

}  // namespace wr::viewer
