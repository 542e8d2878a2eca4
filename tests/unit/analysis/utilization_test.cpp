#include "analysis/utilization.hpp"

#include "catch.hpp"
#include "support/capture_builder.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

/// In percent, or the reason.
std::string utilizations(const trace::Capture& capture, FrameRange frames = {}) {
  std::string text;
  const auto add = [&](const analysis::Frame&, Measured<double> share) {
    const auto* value = std::get_if<double>(&share);
    text += value != nullptr ? std::to_string(static_cast<int>(*value * 100 + 0.5))
                             : std::string(name_of(std::get<Unavailable>(share)));
    text += ' ';
  };
  analysis::for_each_frame_with_utilization(capture, frames, add, [](const FrameRange&) {});
  return text;
}

/// Frames of 100 ns. Each work item is submitted at the time at which it starts.
void end_frames_of_100(CaptureBuilder& built, uint64_t first, uint64_t count = 1) {
  for (uint64_t frame = first; frame < first + count; ++frame) {
    built.writer().end_frame({frame, trace::Boundary::wait, 100, 100 * (frame + 1)});
    built.flush();
  }
}

TEST_CASE("work that outlasts its frame counts in the frames during which it ran") {
  CaptureBuilder built;
  built.submit({{"a", 290}}, {.start_ns = 50}).submit({{"b", 30}}, {.queue = 1, .start_ns = 40});
  end_frames_of_100(built, 0, 5);
  const trace::Capture capture = built.build();
  CHECK(utilizations(capture) == "60 100 100 40 0 ");
  CHECK(utilizations(capture, {3, 3}) == "40 ");
}

TEST_CASE("utilization is unavailable while work with no time may have been running") {
  CaptureBuilder built;
  built.frame({{"a", 10}}).frame({{.pipeline = "a", .untimed = Unavailable::sampled_out}});
  built.submit({{"a", 10}}, {.start_ns = 20}).end_frame().submit({{"a", 10}}, {.start_ns = 40}).end_frame();
  CHECK(utilizations(built.build()) == "100 sampled_out sampled_out 50 ");
}

TEST_CASE("utilization needs the two clocks to be aligned") {
  CHECK(utilizations(CaptureBuilder({}, {.name = "test"}).frame({{"a", 10}}).build()) == "clocks_not_aligned ");
}

}  // namespace
}  // namespace wr::test
