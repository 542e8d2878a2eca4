#include "viewer/timeline_panel.hpp"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <algorithm>

#include "report/text.hpp"

namespace wr::viewer {
namespace {

/// With nothing selected, more would be too narrow to read.
constexpr size_t kFramesAtFirst = 3;

std::string status_of(const WorkWindow& window) {
  const auto has = [&](Look look) {
    return std::any_of(window.work.begin(), window.work.end(), [&](const Slice& slice) { return slice.look == look; });
  };
  std::vector<std::string> parts;
  if (window.has_earlier || window.has_later) {
    parts.push_back("Frames " + to_string(window.frames()) + " are loaded; pan on for more.");
  }
  if (has(Look::batch)) parts.emplace_back("▨ a shared interval");
  if (has(Look::shared)) parts.emplace_back("◆ work that shares it");
  if (has(Look::untimed)) parts.emplace_back("○ work with no time");
  if (window.lacks_host_slices) parts.emplace_back("Some of the host's calls are left out; select fewer frames.");
  return report::join(parts, "    ");
}

}  // namespace

TimelinePanel::TimelinePanel()
    : Panel("timeline", "Timeline"), view_(new TimelineView), search_(new QLineEdit), status_(plain_label()) {
  search_->setObjectName("search");
  search_->setPlaceholderText("Find a name, or #ID");
  search_->setAccessibleName("Find work");
  search_->setToolTip("Enter goes to the next work whose pipeline, command or scope has this text, or to work #ID");
  search_->setClearButtonEnabled(true);
  search_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  search_->setFixedWidth(fontMetrics().averageCharWidth() * 28);
  connect(search_, &QLineEdit::returnPressed, this, [this] { read_search(); });
  connect(search_, &QLineEdit::textChanged, this,
          [this](const QString& text) { view_->set_search(text.startsWith('#') ? "" : text.toStdString()); });
  add_tool(search_);
  add_button("fit", "Fit", [this] { view_->fit(); });
  earlier_ = add_button("earlier", "Earlier", [this] { turn_page(false); });
  later_ = add_button("later", "Later", [this] { turn_page(true); });
  earlier_->hide();
  later_->hide();
  status_->setObjectName("status");
  status_->setWordWrap(true);
  add_content(view_);
  add_content(status_, 0);
  view_->on_picked = [this](uint64_t work) { on_picked(work); };
  view_->on_panned_beyond = [this](bool later) { follow_pan(later); };
}

void TimelinePanel::open(const report::Value& summary) {
  std::vector<std::string> names;
  summary["queues"].for_each([&](const report::Value& queue) { names.emplace_back(queue["name"].text()); });
  view_->set_queue_names(std::move(names));
  view_->set_picked({});
  show_instead(kReading);
}

void TimelinePanel::select(const Source& source) {
  source_ = source;
  cancel_aside();
  view_->forget_window();
  read(0, [this] {
    const Strip& frames = view_->work_window()->frame_spans;
    if (source_.frames == FrameRange{} && frames.size() > kFramesAtFirst) {
      const Span span{static_cast<double>(frames.front().start_ns),
                      static_cast<double>(frames[kFramesAtFirst - 1].end_ns)};
      view_->set_view(span.padded(0.01));
    }
    if (view_->picked()) return;
    const std::vector<Slice>& work = view_->work_window()->work;
    const auto first = std::find_if(work.begin(), work.end(), [](const Slice& slice) { return slice.has_pipeline; });
    pick((first != work.end() ? *first : work.front()).work);
  });
}

void TimelinePanel::read(uint64_t around, const std::function<void()>& then) {
  run([this, around, then, source = source_](const Progress& progress) {
    return [this, then, window = std::make_shared<const WorkWindow>(WorkWindow::read(source, around, progress))] {
      show_window(window);
      if (then && !window->work.empty()) then();
    };
  });
}

void TimelinePanel::show_window(const std::shared_ptr<const WorkWindow>& window) {
  const bool partial = window->has_earlier || window->has_later;
  earlier_->setVisible(partial);
  earlier_->setEnabled(window->has_earlier);
  later_->setVisible(partial);
  later_->setEnabled(window->has_later);
  if (window->work.empty()) return show_instead("No work is listed in these frames.");
  set_query(work_query(partial ? Source{source_.path, window->frames(), source_.frame_boundary} : source_));
  status_->setText(qt(status_of(*window)));
  status_->setVisible(!status_->text().isEmpty());
  view_->show_window(window);
}

void TimelinePanel::follow_pan(bool later) {
  const WorkWindow* window = view_->work_window();
  if (window == nullptr || loading() || !(later ? window->has_later : window->has_earlier)) return;
  const Slice edge = later ? window->work.back() : window->work.front();
  // Work with no time has another place in each window, so the view follows the work and not the clock.
  read(edge.work, [this, edge, view = view_->view()] {
    const Slice* same = view_->work_window()->find(edge.work);
    if (same != nullptr) view_->set_view(view.shifted(static_cast<double>(same->start_ns - edge.start_ns)));
  });
}

void TimelinePanel::turn_page(bool later) {
  constexpr uint64_t kHalf = WorkWindow::kMost / 2;
  const WorkWindow* window = view_->work_window();
  if (window == nullptr) return;
  const uint64_t first = window->work.front().work;
  read(later ? window->work.back().work + 1 + kHalf : first - std::min(first, kHalf));
}

void TimelinePanel::pick(uint64_t work) {
  view_->set_picked(work);
  on_picked(work);
}

void TimelinePanel::go_to(uint64_t work) {
  pick(work);
  const WorkWindow* window = view_->work_window();
  if (const Slice* slice = window != nullptr ? window->find(work) : nullptr) return view_->reveal(*slice);
  read(work, [this, work] {
    if (const Slice* slice = view_->work_window()->find(work)) view_->reveal(*slice);
  });
}

void TimelinePanel::search(const std::string& wanted) {
  const uint64_t from = view_->picked() ? *view_->picked() + 1 : 0;
  run_aside("Can't search", [this, source = source_, from, wanted](const Progress& progress) {
    return [this, wanted, found = search_work(source, from, wanted, progress)] {
      const WorkWindow* window = view_->work_window();
      status_->setText(qt(!found              ? "No work in these frames mentions '" + report::printable(wanted) + "'."
                          : window != nullptr ? status_of(*window)
                                              : ""));
      status_->setVisible(!status_->text().isEmpty());
      if (found) go_to(*found);
    };
  });
}

void TimelinePanel::read_search() {
  const QString text = search_->text();
  bool is_number = false;
  const uint64_t id = text.mid(1).toULongLong(&is_number);
  if (text.startsWith('#') && is_number) return go_to(id);
  if (!text.isEmpty()) search(text.toStdString());
}

void TimelinePanel::focus_search() {
  search_->setFocus();
  search_->selectAll();
}

void TimelinePanel::export_trace() { save(timeline_query(source_), "Export the timeline for Perfetto", "trace.json"); }

}  // namespace wr::viewer
