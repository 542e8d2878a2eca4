#include "viewer/inspector.hpp"

#include <QAction>
#include <QComboBox>
#include <QPainter>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>
#include <algorithm>

#include "report/render.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"
#include "viewer/report_text.hpp"

namespace wr::viewer {
namespace {

using report::Report;
using report::Value;

constexpr int kLargestPicture = 2048;
constexpr const char* kLines = "lines";
constexpr const char* kOwnType = "own type";

/// Scales to fit, and keeps the texels sharp when it magnifies.
class Picture : public QWidget {
 public:
  void show_image(QImage image) {
    image_ = std::move(image);
    update();
  }
  QSize sizeHint() const override { return {240, 240}; }

 private:
  void paintEvent(QPaintEvent* /*event*/) override {
    if (image_.isNull()) return;
    QPainter painter(this);
    QRect target({}, image_.size().scaled(size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    target.moveCenter(rect().center());
    painter.setRenderHint(QPainter::SmoothPixmapTransform, target.width() * devicePixelRatio() < image_.width());
    painter.drawImage(target, image_);
  }

  QImage image_;
};

QImage image_of(const DumpPicture& picture) {
  const QImage whole(reinterpret_cast<const uchar*>(picture.rgba.data()), static_cast<int>(picture.width),
                     static_cast<int>(picture.height), QImage::Format_RGBA8888);
  if (std::max(whole.width(), whole.height()) <= kLargestPicture) return whole.copy();
  return whole.scaled(whole.size().scaled(kLargestPicture, kLargestPicture, Qt::KeepAspectRatio).expandedTo({1, 1}));
}

/// Leaves the messages that were first reported for this work, or for its pipeline.
void narrow_messages(Report& report, const Value& work) {
  report::List rows;
  report.document["messages"].for_each([&](const Value& row) {
    const std::string_view pipeline = row["pipeline.id"].text();
    if (row["work"].number() == work["id"].number() || (!pipeline.empty() && pipeline == work["pipeline.id"].text())) {
      rows.push_back(row);
    }
  });
  report.headlines = {
      {report::counted(rows.size(), "message") + " of this work or its pipeline", report::Tone::strong}};
  report.sections.front().rows = std::move(rows);
  for (report::Note& note : report.notes) note = {"In the whole capture, and the JSON: " + note.text};
}

/// Leaves the findings and each shader's figures. Other tabs have its state and its source.
void narrow_findings(Report& report) {
  std::erase_if(report.sections, [](const report::Section& section) {
    return section.field != "findings" && section.rows["stage"].is_null();
  });
}

}  // namespace

class ShaderPanel : public Panel {
 public:
  ShaderPanel() : Panel("shader", {}), code_(new QPlainTextEdit) {
    stage_ = add_choice("stage", "Stage", {}, [this] { read(); });
    language_ = add_choice("language", "Language", {"glsl", "asm", "hlsl", "msl"}, [this] { read(); });
    export_ = add_button("export", "Export SPIR-V…", [this] {
      const Stage& stage = stages_[stage_->currentIndex()];
      save(shader_query(path_, stage.name, "spirv"), "Export SPIR-V", qt(stage.shader.substr(0, 8) + ".spv"));
    });
    copy_output_->setText("Copy the &text");
    code_->setAccessibleName("Shader");
    code_->setReadOnly(true);
    code_->setAcceptDrops(false);
    code_->setTabChangesFocus(true);
    code_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    code_->setLineWrapMode(QPlainTextEdit::NoWrap);
    code_->setFont(code_font());
    add_content(code_);
  }

  void clear(const std::string& reason) {
    stages_.clear();
    stage_->clear();
    stage_->hide();
    language_->setEnabled(false);
    export_->setEnabled(false);
    show_instead(reason);
  }

  void show_stages(const std::string& path, const Value& detail) {
    std::vector<Stage> stages = stages_of(detail);
    if (stages.empty()) return clear(no_pipeline(detail));
    if (path == path_ && stages == stages_) return;
    clear(kReading);
    path_ = path;
    stages_ = std::move(stages);
    for (const Stage& stage : stages_) stage_->addItem(qt(stage.word));
    stage_->setVisible(stages_.size() > 1);
    offer_lines(detail["work.executed"].get<report::Object>() != nullptr);
    language_->setEnabled(true);
    export_->setEnabled(true);
    read();
  }

  static std::string no_pipeline(const Value& detail) {
    const std::string reason = report::format_cell(detail["work.pipeline"], report::Unit::text);
    return reason.empty() || detail["work.kind"].text() == "batch" ? "This work runs no shader of its own."
                                                                   : "The pipeline is unavailable " + reason + ".";
  }

 private:
  struct Stage {
    std::string word;
    std::string shader;
    std::string name;  ///< For wr-inspect shader.

    bool operator==(const Stage&) const = default;
  };

  static std::vector<Stage> stages_of(const Value& detail) {
    std::vector<Stage> stages;
    const auto add = [&](const Value& stage) {
      std::string word = report::brief_name(stage["stage"].text());
      std::replace(word.begin(), word.end(), '_', '-');
      stages.push_back({word, std::string(stage["shader"].text())});
    };
    if (!detail["compute.shader"].is_null()) add(detail["compute"]);
    detail["graphics.stages"].for_each(add);
    detail["ray_tracing.stages"].for_each(add);
    // Named through its pipeline, a shader is shown with that pipeline's specialization.
    for (Stage& stage : stages) {
      const auto alike =
          std::count_if(stages.begin(), stages.end(), [&](const Stage& at) { return at.word == stage.word; });
      stage.name = alike > 1 ? stage.shader : std::string(detail["work.pipeline.id"].text()) + ":" + stage.word;
    }
    return stages;
  }

  /// Where there are counts, they are what the panel shows first.
  void offer_lines(bool offered) {
    if (offered == (language_->itemText(0) == kLines)) return;
    if (!offered) return language_->removeItem(0);
    language_->insertItem(0, kLines);
    language_->setCurrentIndex(0);
  }

  void read() {
    const std::string& name = stages_[stage_->currentIndex()].name;
    if (language_->currentText() == kLines) {
      return load(lines_query(path_, name), [this](const Report& report) {
        return [this, text = qt(report::render(report, report::Format::table))] { code_->setPlainText(text); };
      });
    }
    load(shader_query(path_, name, language_->currentText().toStdString()), [this](const Report& report) {
      return [this, text = qt(report::join(report::printable_lines(report.document.text()), "\n"))] {
        code_->setPlainText(text);
      };
    });
  }

  std::string path_;
  std::vector<Stage> stages_;
  QComboBox* stage_;
  QComboBox* language_;
  QPushButton* export_;
  QPlainTextEdit* code_;
};

class DumpPanel : public Panel {
 public:
  DumpPanel() : Panel("dumps", {}), picture_(new Picture), text_(new ReportText) {
    binding_ = add_choice("binding", "Binding", {}, [this] { read(); });
    binding_->setMaximumWidth(fontMetrics().averageCharWidth() * 24);
    when_ = add_choice("when", "Before or after the dispatch", {"after", "before"}, [this] { read(); });
    type_ = add_choice("type", "Read the elements as",
                       {kOwnType, "float16", "float32", "float64", "bfloat16", "int8", "int16", "int32", "int64",
                        "uint8", "uint16", "uint32", "uint64"},
                       [this] { read(); });
    picture_->setObjectName("picture");
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(picture_);
    splitter->addWidget(text_);
    splitter->setStretchFactor(1, 1);
    add_content(splitter);
  }

  void clear(const std::string& reason) {
    binding_->clear();
    for (QComboBox* choice : {binding_, when_, type_}) choice->hide();
    show_instead(reason);
  }

  void show_work(const std::string& path, uint64_t work) {
    path_ = path;
    work_ = work;
    clear(kReading);
    load(dump_query(path, {work}), [this](const Report& report) {
      return [this, dumps = report.document["dumps"]] {
        dumps.for_each([&](const Value& dump) {
          const auto number = [&](const char* key) { return report::format_cell(dump[key], report::Unit::id); };
          const std::string slot =
              number("set") + "." + number("binding") + (dump["element"].number() > 0 ? "." + number("element") : "");
          binding_->addItem(qt(slot + " " + report::printable(dump["name"].text())), qt(slot));
        });
        for (QComboBox* choice : {binding_, when_, type_}) choice->show();
        show_instead(kReading);
        read();
      };
    });
  }

 private:
  void read() {
    const DumpChoice choice{work_, binding_->currentData().toString().toStdString(), when_->currentText().toStdString(),
                            type_->currentText() == kOwnType ? "" : type_->currentText().toStdString()};
    load(dump_query(path_, choice), [this, choice, path = path_](Report report) {
      QImage image;
      if (report.document["elements"].number() > 0) {
        const DumpPicture picture = dump_picture(path, choice);
        image = image_of(picture);
        report.headlines.push_back({picture.scale});
      }
      return [this, image, sheet = Sheet::of(report)] {
        picture_->show_image(image);
        picture_->setVisible(!image.isNull());
        text_->show_sheet(sheet);
      };
    });
  }

  std::string path_;
  uint64_t work_ = 0;
  QComboBox* binding_;
  QComboBox* when_;
  QComboBox* type_;
  Picture* picture_;
  ReportText* text_;
};

Inspector::Inspector()
    : state_(new TextPanel("state")),
      shader_(new ShaderPanel),
      messages_(new TextPanel("work-messages")),
      findings_(new TextPanel("work-findings")),
      dumps_(new DumpPanel) {
  setObjectName("inspector");
  addTab(state_, "State");
  addTab(shader_, "Shader");
  addTab(messages_, "Messages");
  addTab(findings_, "Findings");
  addTab(dumps_, "Dumps");
  // The other tabs need to know the work's pipeline.
  state_->read_while_hidden();
  state_->on_shown = [this](const Value& detail) { show_rest(detail); };
  state_->on_failed = [this](const std::string& message) { show_instead(message); };
}

void Inspector::show_instead(const std::string& text) {
  linted_.clear();
  for (TextPanel* panel : {state_, messages_, findings_}) panel->show_instead(text);
  shader_->clear(text);
  dumps_->clear(text);
}

void Inspector::show_work(const Source& source, uint64_t work) {
  source_ = source;
  state_->show_report(detail_query(source, work));
}

void Inspector::show_rest(const Value& detail) {
  const Value& work = detail["work"];
  shader_->show_stages(source_.path, detail);
  messages_->show_report(messages_query(source_), [work](Report& report) { narrow_messages(report, work); });
  dumps_->show_work(source_.path, *work["id"].get<uint64_t>());
  const std::string pipeline(work["pipeline.id"].text());
  if (pipeline.empty()) {
    findings_->show_instead(ShaderPanel::no_pipeline(detail));
  } else if (pipeline != linted_) {
    findings_->show_instead(kReading);
    findings_->show_report(lint_query(source_, pipeline), narrow_findings);
  }
  linted_ = pipeline;
}

}  // namespace wr::viewer
