#include "viewer/window.hpp"

#include <QActionGroup>
#include <QBoxLayout>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTimer>
#include <filesystem>

#include "report/text.hpp"
#include "trace/shared_file.hpp"
#include "viewer/frames_panel.hpp"
#include "viewer/inspector.hpp"
#include "viewer/range_panels.hpp"
#include "viewer/report_text.hpp"
#include "viewer/timeline_panel.hpp"

namespace wr::viewer {
namespace {

constexpr int kFollowEveryMs = 1000;
constexpr const char* kWelcome = "Open a capture with Ctrl+O, or drop one here.\n\nTo make one: wr-capture -- ./app";
constexpr const char* kKeys =
    "Frames\n"
    "Drag, or ← → Home End with Shift, to select. Esc selects all.\n\n"
    "Timeline\n"
    "Click or ← → picks work, and ↑ ↓ changes the queue. Drag to pan. Double-click or F zooms to it.\n\n"
    "Both\n"
    "The wheel, W and S, or + and − zoom. Shift and the wheel, A and D, or Page Up and Page Down pan. "
    "0 shows all. Ctrl+C copies what is chosen.\n\n"
    "Groups\n"
    "Double-click or Enter goes to the group's longest work.";

/// So that a copied command line works in any folder.
std::string absolute(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  return error ? path : whole.string();
}

FileState state_of_file(const std::string& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const bool is_growing = trace::is_locked_by_another(file);
  return {static_cast<uint64_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0)), is_growing};
}

std::vector<std::string> files_of(const QMimeData& data) {
  std::vector<std::string> files;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) files.push_back(url.toLocalFile().toStdString());
  }
  return files;
}

}  // namespace

Window::Window() : pages_(new QStackedWidget) {
  on_bad_file = [this](const std::string& message) { show_error(this, "Can't open", message); };
  setWindowTitle("Wayrender");
  setAcceptDrops(true);
  QLabel* welcome = plain_label(kWelcome);
  welcome->setAlignment(Qt::AlignCenter);
  pages_->addWidget(welcome);
  pages_->addWidget(build_panels());
  setCentralWidget(pages_);
  build_menus();
  resize(1440, 900);
  auto* timer = new QTimer(this);
  connect(timer, &QTimer::timeout, this, [this] { follow_if_due(); });
  timer->start(kFollowEveryMs / 4);
  since_following_.start();
}

QWidget* Window::build_panels() {
  auto* tabs = new QTabWidget;
  tabs->addTab(groups_ = new GroupsPanel, "Groups");
  tabs->addTab(comparison_ = new ComparisonPanel, "Comparison");
  tabs->addTab(findings_ = new TextPanel("findings"), "Findings");
  tabs->addTab(messages_ = new TextPanel("messages"), "Messages");
  tabs->addTab(summary_ = new TextPanel("summary"), "Summary");
  rows_ = new QSplitter(Qt::Vertical);
  rows_->addWidget(frames_ = new FramesPanel);
  rows_->addWidget(timeline_ = new TimelinePanel);
  rows_->addWidget(tabs);
  rows_->setSizes({2100, 2900, 5000});
  columns_ = new QSplitter;
  columns_->addWidget(rows_);
  columns_->addWidget(inspector_ = new Inspector);
  columns_->setSizes({6700, 3300});

  frames_->on_selected = [this](const FrameRange& frames) { select(frames); };
  timeline_->view().on_frames_in_view = [this](const FrameRange& frames) { frames_->chart().show_in_view(frames); };
  timeline_->on_picked = [this](uint64_t work) { inspector_->show_work(source_, work); };
  groups_->on_work = [this](uint64_t work) { timeline_->go_to(work); };
  groups_->on_name = [this](const std::string& name) { timeline_->search(name); };
  comparison_->on_choose_base = [this] { ask_for_base(); };
  comparison_->on_bad_base = [this](const std::string& message) { on_bad_file(message); };

  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(0, 0, 4, 4);
  layout->setSpacing(0);
  layout->addWidget(banner_ = new Banner);
  layout->addWidget(columns_, 1);
  return page;
}

void Window::build_menus() {
  needs_capture_ = new QActionGroup(this);
  needs_capture_->setEnabled(false);
  const auto add = [this](QMenu* menu, const char* name, const QString& text, const QKeySequence& key,
                          const std::function<void()>& chosen) {
    QAction* action = menu->addAction(text, key, this, chosen);
    action->setObjectName(name);
    return action;
  };
  const auto add_for_capture = [&](QMenu* menu, const char* name, const QString& text, const char* key,
                                   const std::function<void()>& chosen) {
    needs_capture_->addAction(add(menu, name, text, QKeySequence(key), chosen));
  };

  QMenu* file = menuBar()->addMenu("&File");
  add(file, "open", "&Open…", QKeySequence::Open, [this] { ask_for_capture(); });
  add_for_capture(file, "compare", "&Compare with a base…", "Ctrl+B", [this] { ask_for_base(); });
  add_for_capture(file, "reload", "&Reload", "F5", [this] {
    open({.path = source_.path, .base = base_, .frames = source_.frames, .frame_boundary = source_.frame_boundary});
  });
  add_for_capture(file, "export_trace", "&Export the timeline for Perfetto…", "Ctrl+E",
                  [this] { timeline_->export_trace(); });
  file->addSeparator();
  add(file, "quit", "&Quit", QKeySequence("Ctrl+Q"), [this] { close(); });

  QMenu* view = menuBar()->addMenu("&View");
  add_for_capture(view, "find", "F&ind work", "Ctrl+F", [this] { timeline_->focus_search(); });
  add_for_capture(view, "to_frames", "&Frames", "Ctrl+1", [this] { frames_->chart().setFocus(); });
  add_for_capture(view, "to_timeline", "&Timeline", "Ctrl+2", [this] { timeline_->view().setFocus(); });
  add_for_capture(view, "to_groups", "&Groups", "Ctrl+3", [this] {
    bring_forward("groups");
    groups_->setFocus();
  });
  add_for_capture(view, "to_inspector", "I&nspector", "Ctrl+4", [this] { inspector_->setFocus(); });
  view->addSeparator();
  follows_ = add(view, "follow", "F&ollow a growing capture", QKeySequence("Ctrl+L"), [] {});
  follows_->setCheckable(true);
  follows_->setChecked(true);
  view->addSeparator();
  themes_ = new QActionGroup(this);
  for (const auto& [theme, text] : {std::pair{"system", "&System colours"}, {"light", "&Light"}, {"dark", "&Dark"}}) {
    themes_->addAction(add(view, theme, text, {}, [name = theme] { set_theme(name); }))->setCheckable(true);
  }
  themes_->actions().front()->setChecked(true);

  add(menuBar()->addMenu("&Help"), "keys", "&Keys", QKeySequence::HelpContents,
      [this] { QMessageBox::information(this, "Keys", kKeys); });
}

void Window::choose_theme(const std::string& theme) {
  for (QAction* action : themes_->actions()) {
    if (action->objectName() == qt(theme)) action->trigger();
  }
}

void Window::restore(const QSettings& settings) {
  restoreGeometry(settings.value("geometry").toByteArray());
  columns_->restoreState(settings.value("columns").toByteArray());
  rows_->restoreState(settings.value("rows").toByteArray());
  choose_theme(settings.value("theme").toString().toStdString());
}

void Window::remember(QSettings& settings) const {
  settings.setValue("geometry", saveGeometry());
  settings.setValue("theme", themes_->checkedAction()->objectName());
  if (source_.path.empty()) return;
  settings.setValue("columns", columns_->saveState());
  settings.setValue("rows", rows_->saveState());
}

void Window::open(Opening opening) {
  opening.path = absolute(opening.path);
  statusBar()->showMessage("Opening " + qt(report::printable(opening.path)) + "…");
  statusBar()->show();
  following_.cancel();
  opening_.start(
      [this, opening](const Progress& progress) {
        const FileState file = state_of_file(opening.path);
        const Query query = summary_query(opening.source());
        report::Value summary;
        query.read(progress, [&](const report::Report& report) { summary = report.document; });
        return [this, opening, query, summary, file] {
          file_ = file;
          show_capture(opening, query, summary);
        };
      },
      [this](const std::string& message) {
        statusBar()->hide();
        on_bad_file(message);
      });
}

void Window::show_capture(const Opening& opening, const Query& query, const report::Value& summary) {
  statusBar()->hide();
  source_ = opening.source().whole();
  base_ = opening.base.empty() ? "" : absolute(opening.base);
  const std::string name = report::printable(std::filesystem::path(opening.path).filename().string());
  setWindowTitle(qt(name).replace("[*]", "[*][*]") + " – Wayrender");
  needs_capture_->setEnabled(true);
  banner_->show_summary(query, summary, file_.is_growing);
  had_work_ = summary["counts.submissions"].number() > 0;
  for (TextPanel* panel : {summary_, messages_, findings_}) panel->show_instead(kReading);
  groups_->open(summary);
  inspector_->show_instead("Pick work in the timeline.");
  timeline_->open(summary);
  comparison_->set_base(base_);
  if (!base_.empty()) bring_forward("comparison");
  for (const std::string& panel : opening.panels) bring_forward(panel);
  pages_->setCurrentIndex(1);

  select(opening.frames);
  if (opening.work) timeline_->go_to(*opening.work);
  frames_->open(source_);
  summary_->show_report(query);
  messages_->show_report(messages_query(source_));
  findings_->show_report(lint_query(source_));
}

bool Window::is_reading() const {
  return opening_.running() || following_.running() || frames_->is_reading() || groups_->is_reading() ||
         summary_->is_reading() || messages_->is_reading() || findings_->is_reading() || comparison_->is_reading();
}

/// A long capture takes long to read, and is then read less often: at most a quarter of the time goes to it.
void Window::follow_if_due() {
  if (!follows_->isChecked() || !file_.is_growing || frames_->chart().is_dragging()) return;
  if (is_reading()) return void(reading_ms_ += kFollowEveryMs / 4);
  if (since_following_.elapsed() >= std::max<qint64>(kFollowEveryMs, 4 * reading_ms_)) follow();
}

void Window::follow() {
  since_following_.restart();
  reading_ms_ = 0;
  const FileState file = state_of_file(source_.path);
  if (std::exchange(file_, file) == file) return;
  following_.start(
      [this, query = summary_query(source_)](const Progress& progress) {
        report::Value summary;
        query.read(progress, [&](const report::Report& report) { summary = report.document; });
        return [this, query, summary] { show_growth(query, summary); };
      },
      [this](const std::string& message) {
        file_.is_growing = false;
        statusBar()->showMessage("No longer following: " + qt(report::printable(message)));
        statusBar()->show();
      });
}

/// The selection stays, and so do the timeline and the inspector, which the user may be studying.
void Window::show_growth(const Query& query, const report::Value& summary) {
  banner_->show_summary(query, summary, file_.is_growing);
  frames_->follow(source_);
  summary_->show_report(query);
  messages_->show_report(messages_query(source_));
  findings_->show_report(lint_query(source_));
  if (!std::exchange(had_work_, summary["counts.submissions"].number() > 0)) {
    timeline_->open(summary);
    timeline_->select(source_);
  }
  if (source_.frames.last != FrameRange::kOpen) return;
  groups_->select(source_);
  comparison_->select(source_);
}

void Window::select(const FrameRange& frames) {
  source_.frames = frames;
  frames_->show_selection(frames);
  timeline_->select(source_);
  groups_->select(source_);
  comparison_->select(source_);
}

void Window::compare_with(const std::string& base) {
  base_ = base;
  comparison_->set_base(base_);
  comparison_->select(source_);
  bring_forward("comparison");
}

void Window::bring_forward(const std::string& panel) {
  for (QTabWidget* tabs : findChildren<QTabWidget*>()) {
    for (int index = 0; index < tabs->count(); ++index) {
      if (tabs->widget(index)->objectName() == qt(panel)) tabs->setCurrentIndex(index);
    }
  }
}

void Window::ask_for_file(const QString& title, const QString& filter,
                          const std::function<void(const std::string&)>& chosen) {
  auto* dialog = new QFileDialog(this, title, QFileInfo(qt(source_.path)).path(), filter + ";;All files (*)");
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QFileDialog::fileSelected, this, [chosen](const QString& file) { chosen(file.toStdString()); });
  dialog->open();
}

void Window::ask_for_capture() {
  ask_for_file("Open a capture", "Captures (*.wrtrace)", [this](const std::string& path) { open({path}); });
}

void Window::ask_for_base() {
  ask_for_file("Compare with a base", "Captures and range documents (*.wrtrace *.json)",
               [this](const std::string& path) { compare_with(path); });
}

void Window::dragEnterEvent(QDragEnterEvent* event) {
  const size_t count = files_of(*event->mimeData()).size();
  // A move would let the file manager delete the capture.
  event->setDropAction(Qt::CopyAction);
  event->setAccepted(count == 1 || count == 2);
}

void Window::dropEvent(QDropEvent* event) {
  const std::vector<std::string> files = files_of(*event->mimeData());
  if (files.empty()) return;
  event->setDropAction(Qt::CopyAction);
  event->accept();
  const bool on_comparison =
      comparison_->isVisible() && comparison_->rect().contains(comparison_->mapFrom(this, event->position().toPoint()));
  if (files.size() == 1 && on_comparison) return compare_with(files.front());
  open({files.front(), files.size() > 1 ? files[1] : ""});
}

}  // namespace wr::viewer
