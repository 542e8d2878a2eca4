#include <QApplication>
#include <QBuffer>
#include <QSettings>
#include <utility>

#include "analysis/frame_boundary.hpp"
#include "cli/console.hpp"
#include "trace/error.hpp"
#include "viewer/panel.hpp"
#include "viewer/window.hpp"

namespace {

using namespace wr;

struct Request {
  viewer::Opening opening;
  std::optional<std::string> theme;
  std::optional<QSize> size;
  std::optional<std::string> screenshot;
  bool force = false;
};

QSize parse_size(const std::string& text) {
  constexpr int kLongestSide = 8192;
  const QStringList sides = QString::fromStdString(text).split('x');
  const QSize size(sides.front().toInt(), sides.back().toInt());
  if (sides.size() != 2 || size.isEmpty() || std::max(size.width(), size.height()) > kLongestSide) {
    throw Error("'" + text + "' is no size: write WxH, such as 1440x900, with sides up to 8192");
  }
  return size;
}

/// A layout that changes asks the next one to follow, in a later round of events, so one round may leave text cut.
QImage settled_picture(viewer::Window& window) {
  constexpr int kMostRounds = 10;
  QImage picture;
  for (int round = 0; round < kMostRounds; ++round) {
    QCoreApplication::processEvents();
    const QImage before = std::exchange(picture, window.grab().toImage());
    if (picture == before) break;
  }
  return picture;
}

void take_screenshot(viewer::Window& window, const Request& request, const std::string& path) {
  std::string failure;
  window.on_bad_file = [&](const std::string& message) { failure = message; };
  viewer::require_selection(request.opening.source(), request.opening.work);
  window.open(request.opening);
  viewer::Job::wait_for_all();
  if (!failure.empty()) throw Error(failure);
  QBuffer png;
  settled_picture(window).save(&png, "PNG");
  cli::write_file(path, request.force, [&](const report::Sink& sink) { sink(png.data().toStdString()); });
}

int view(const Request& request) {
  if (request.screenshot) {
    if (request.opening.path.empty()) throw Error("--screenshot needs a FILE");
    viewer::use_no_display();
  }
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
      qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    throw Error("there is no display: set DISPLAY or WAYLAND_DISPLAY, or write a picture with --screenshot OUT.png");
  }
  std::string name = "wr-view";
  std::array<char*, 2> arguments{name.data(), nullptr};
  int count = 1;
  const QApplication application(count, arguments.data());
  QApplication::setDesktopFileName("wr-view");
  QSettings settings("wayrender", "wr-view");
  {
    viewer::Window window;
    if (!request.screenshot) window.restore(settings);
    if (request.theme) window.choose_theme(*request.theme);
    if (request.size) window.resize(*request.size);
    window.show();
    if (request.screenshot) {
      take_screenshot(window, request, *request.screenshot);
    } else {
      if (!request.opening.path.empty()) window.open(request.opening);
      QApplication::exec();
      window.remember(settings);
    }
  }
  viewer::Job::wait_for_all();  // An export may still be running.
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  Request request;
  viewer::Opening& opening = request.opening;
  const std::vector<cli::Option> options{
      {.value = "FILE", .help = "A capture.", .target = &opening.path},
      {.value = "BASE",
       .help = "What to compare it with: a capture, a folder of captures or a wr-range document.",
       .target = &opening.base},
      {"--frames", "RANGE", "Select these frames: N, A..B, A.. or ..B.",
       [&](const std::string& text) { opening.frames = parse_frame_range(text); }},
      {"--frame-boundary", "WHERE", analysis::kFrameBoundaryHelp,
       [&](const std::string& text) { opening.frame_boundary = analysis::parse_frame_boundary(text); }},
      {"--work", "ID", "Inspect this work item.",
       [&](const std::string& text) { opening.work = cli::parse_count(text); }},
      {"--panel",
       "NAME",
       "Bring this tab to the front.",
       &opening.panels,
       {"groups", "comparison", "findings", "messages", "summary", "state", "shader", "work-messages", "work-findings",
        "dumps"}},
      {"--theme", "THEME", "The colours. The default is the last choice.", &request.theme, {"system", "light", "dark"}},
      {"--size", "WxH", "The window's size.", [&](const std::string& text) { request.size = parse_size(text); }},
      {"--screenshot", "OUT", "Save the window as a PNG once all has loaded, and exit. It needs no display.",
       &request.screenshot},
      cli::force_option(request.force)};
  const cli::Tool tool{
      .main = {.name = "wr-view",
               .summary = "Look at a capture",
               .description = "Shows a capture's frames, timeline, groups and work, and its comparison with a base.\n"
                              "Each panel shows a document of wr-inspect, wr-range, wr-compare or wr-lint, and can "
                              "copy it as JSON, or the command line that prints it.",
               .options = options,
               .examples = {{"wr-view run.wrtrace", "Open a capture"},
                            {"wr-view new.wrtrace old.wrtrace", "Compare it with an earlier one"},
                            {"wr-view run.wrtrace --frames 10..12 --screenshot run.png", "A picture, from a server"}},
               .run = [&] { return view(request); }},
      .statuses = {{"0", "Fine"}, {"2", "Wrong usage, no display, or with --screenshot unreadable input"}}};
  return cli::run(tool, argc, argv);
}
