// The host's rows of the timeline.

#include "desk.hpp"
#include "trace/host_records.hpp"
#include "trace/writer.hpp"
#include "viewer/timeline_view.hpp"

namespace wr::test {
namespace {

TEST_CASE_METHOD(Desk, "the timeline shows a compile, the stall that it causes, and memory") {
  CaptureBuilder builder({}, {.name = "test", .calibrated = true, .heaps = {{1 << 30, 1}}}, {}, true);
  const uint32_t late = builder.pipeline("late", "code");
  builder.frame({{"step", 100 * us}});
  builder.writer().add_host_span({.call = trace::HostCall::compile,
                                  .thread = 7,
                                  .frame = 1,
                                  .begin_ns = 100 * us,
                                  .duration_ns = 300 * us,
                                  .thread_name = "render"});
  builder.writer().add_record(
      trace::Compile{.pipeline = late, .thread = 7, .frame = 1, .begin_ns = 100 * us, .call_ns = 300 * us}, 100 * us);
  builder.writer().add_record(trace::MemoryEvent{.host_ns = 200 * us, .bytes = 4096}, 200 * us);
  builder.submit({{"step", 100 * us}}, {.start_ns = 400 * us}).end_frame();
  open({save("run.wrtrace", builder)});

  auto& view = find<viewer::TimelineView>("timeline");
  const QRectF work = view.place_of(view.work_window()->work.front());
  const auto below = [&](int rows, double x) {
    return view.describe({x, work.center().y() + rows * (work.height() + 2)});
  };
  CHECK(below(1, view.x_of(250'000)) == "GPU idle: compiling\n300 µs");
  CHECK(below(2, view.x_of(250'000)) == "compile late\n300 µs\nframe 1");
  CHECK(below(2, 1) == "render (7)");
  CHECK(below(3, view.x_of(250'000)) == "4.00 KiB in heap 0 (device)");
  CHECK(below(3, view.x_of(150'000)).empty());
}

}  // namespace
}  // namespace wr::test
