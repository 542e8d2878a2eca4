#pragma once

#include <QWidget>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "viewer/job.hpp"

class QAction;
class QComboBox;
class QHBoxLayout;
class QLabel;
class QProgressBar;
class QPushButton;
class QVBoxLayout;

namespace wr::viewer {

QString qt(std::string_view text);
/// A label that never reads its text as markup.
QLabel* plain_label(const QString& text = {});
/// Tooltips guess whether text is markup, so this escapes it.
QString plain_tooltip(std::string_view text);
/// What a panel says until it has its first answer.
inline constexpr const char* kReading = "Reading…";
void show_error(QWidget* parent, const QString& title, const std::string& message);

QFont code_font();
QColor color_of(report::Tone tone, const QPalette& palette);
/// Before the application is made.
void use_no_display();
/// `system`, `light` or `dark`.
void set_theme(const std::string& theme);

/// Shows the answer to one query, and can copy it or its command line. It reads only while it can be seen.
class Panel : public QWidget {
 public:
  /// The name is the widget's, and `title` may be empty.
  Panel(const char* name, const QString& title);
  /// Puts the text in place of the contents, and abandons any reading.
  void show_instead(const std::string& text);
  void read_while_hidden(bool eager = true) { eager_ = eager; }
  bool is_reading() const { return job_.running(); }

 protected:
  /// Runs off the interface thread.
  using Digest = std::function<Job::Finish(const report::Report&)>;

  void load(const Query& query, Digest digest);
  /// For work that knows its query only once it is done.
  void run(Job::Work work);
  void set_query(std::optional<Query> query);
  virtual void fail(const std::string& message) { show_instead(message); }
  bool loading() const { return job_.running() || waiting_ != nullptr; }
  /// For work beside the panel's own, whose failure gets a dialog with this title.
  void run_aside(const QString& failure, Job::Work work);
  void cancel_aside() { aside_.cancel(); }
  /// Asks where to save the query's output.
  void save(const Query& query, const QString& title, const QString& suggested_name);

  void add_tool(QWidget* tool);
  QComboBox* add_choice(const char* name, const QString& help, std::initializer_list<const char*> choices,
                        const std::function<void()>& chosen);
  QPushButton* add_button(const char* name, const QString& text, const std::function<void()>& pressed);
  void add_content(QWidget* content, int stretch = 1);
  void showEvent(QShowEvent* event) override;

  QAction* copy_output_ = nullptr;

 private:
  void start_waiting();
  void show_progress();

  std::optional<Query> query_;
  Job job_;
  Job aside_;
  Job::Work waiting_;
  bool eager_ = false;
  QHBoxLayout* tools_;
  QWidget* contents_;
  QVBoxLayout* content_layout_;
  QLabel* instead_;
  QProgressBar* progress_;
  QTimer* ticker_;
  QPushButton* copy_;
};

}  // namespace wr::viewer
