// The window follows a capture while wr-capture writes it.

#include <QAction>
#include <QLineEdit>
#include <QProcess>
#include <QTest>

#include "desk.hpp"

namespace wr::test {
namespace {

constexpr int kOnlyAHangMs = 120'000;

TEST_CASE("the window follows a growing capture, and keeps the selection") {
  const Desk desk;
  const std::string path = desk.scratch.path("growing.wrtrace");
  QProcess program;
  const std::string runtime = "WAYRENDER_RUNTIME_DIR=" + desk.scratch.path("");
  program.start("env", {runtime.c_str(), "VK_LOADER_DRIVERS_SELECT=*lvp*",
                        ("XDG_RUNTIME_DIR=" + desk.scratch.path("")).c_str(), (WAYRENDER_BIN "/wr-capture"), "--quiet",
                        "-o", path.c_str(), "--", (WAYRENDER_BIN "/wr-scenario"), "server"});
  const auto run_frames = [&](int frames, const char* until) {
    program.write("frames " + QByteArray::number(frames) + "\n");
    for (QByteArray said; !said.contains(until); said += program.readAll())
      REQUIRE(program.waitForReadyRead(kOnlyAHangMs));
    Desk::output(runtime + " wr-control save -o /dev/null");  // All is then in the file.
  };
  const auto shows = [&desk](const char* panel, const char* text) {
    return QTest::qWaitFor([&] { return desk.text(panel).find(text) != std::string::npos; }, kOnlyAHangMs);
  };

  run_frames(3, "frame 3\n");
  desk.open({path});
  CHECK(shows("banner", "Still being written"));
  CHECK(shows("groups", "over 3 frames"));
  run_frames(2, "frame 5\n");
  CHECK(shows("groups", "over 5 frames"));

  desk.enter("frames", "range", "1..2");
  const uint64_t inspected = desk.inspected();
  run_frames(4, "frame 9\n");
  program.closeWriteChannel();
  REQUIRE(program.waitForFinished(kOnlyAHangMs));
  CHECK(QTest::qWaitFor([&] { return desk.text("banner").find("Still") == std::string::npos; }, kOnlyAHangMs));
  viewer::Job::wait_for_all();
  CHECK(shows("groups", "over 2 frames"));
  CHECK(desk.inspected() == inspected);
  Desk::press(desk.find("frames", "frame_chart"), Qt::Key_End);
  CHECK(desk.find<QLineEdit>("frames", "range").text() == "8");
}

}  // namespace
}  // namespace wr::test
