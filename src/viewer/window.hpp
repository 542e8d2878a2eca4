#pragma once

#include <QElapsedTimer>
#include <QMainWindow>

#include "viewer/job.hpp"

class QAction;
class QActionGroup;
class QSettings;
class QSplitter;
class QStackedWidget;
class QTabWidget;

namespace wr::viewer {

class Banner;
class ComparisonPanel;
class FramesPanel;
class GroupsPanel;
class Inspector;
class TextPanel;
class TimelinePanel;

/// What to show. Only the file is needed.
struct Opening {
  std::string path;
  std::string base;
  FrameRange frames;
  std::optional<uint64_t> work;
  std::vector<std::string> panels;  ///< Brought to the front, by name.
  std::optional<trace::Selector> frame_boundary;

  Source source() const { return {path, frames, frame_boundary}; }
};

struct FileState {
  uint64_t bytes = 0;
  bool is_growing = false;  ///< Its writer still holds it.

  bool operator==(const FileState&) const = default;
};

class Window : public QMainWindow {
 public:
  Window();
  /// A file that can't be read leaves the last one open.
  void open(Opening opening);
  void select(const FrameRange& frames);
  /// Shows what has been added to the file, if anything. A timer calls it while View > Follow is on.
  void follow();
  void choose_theme(const std::string& theme);
  void restore(const QSettings& settings);
  void remember(QSettings& settings) const;

  /// A file that was asked for can't be used. By default a dialog says so.
  std::function<void(const std::string& message)> on_bad_file;

 private:
  QWidget* build_panels();
  void build_menus();
  void show_capture(const Opening& opening, const Query& query, const report::Value& summary);
  void show_growth(const Query& query, const report::Value& summary);
  bool is_reading() const;
  void follow_if_due();
  void compare_with(const std::string& base);
  void bring_forward(const std::string& panel);
  void ask_for_file(const QString& title, const QString& filter, const std::function<void(const std::string&)>& chosen);
  void ask_for_capture();
  void ask_for_base();
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

  Source source_;
  std::string base_;
  Job opening_;
  Job following_;
  FileState file_;  ///< When it was last read.
  bool had_work_ = false;
  QElapsedTimer since_following_;
  qint64 reading_ms_ = 0;
  QAction* follows_ = nullptr;
  QStackedWidget* pages_;
  QSplitter* columns_;
  QSplitter* rows_;
  Banner* banner_;
  FramesPanel* frames_;
  TimelinePanel* timeline_;
  GroupsPanel* groups_;
  ComparisonPanel* comparison_;
  TextPanel* summary_;
  TextPanel* messages_;
  TextPanel* findings_;
  Inspector* inspector_;
  QActionGroup* themes_;
  QActionGroup* needs_capture_;
};

}  // namespace wr::viewer
