#include "analysis/utilization.hpp"

#include <cmath>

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
    text += value != nullptr ? std::to_string(std::lround(*value * 100))
                             : std::string(name_of(std::get<Unavailable>(share)));
    text += ' ';
  };
  analysis::for_each_frame_with_utilization(capture, frames, add, [](const FrameRange&) {});
  return text;
}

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

TEST_CASE("a frame of more intervals than are kept has an exact utilization, or none") {
  const auto of_nine_submissions = [](uint64_t submit_step_ns) {
    constexpr uint64_t kItems = 30'000;
    CaptureBuilder built;
    trace::Writer& writer = built.writer();
    for (uint64_t submission = 0; submission < 9; ++submission) {
      const uint64_t part = writer.begin_part({submission, 0, 0, submission * submit_step_ns});
      const trace::Site site{.kind = trace::WorkKind::transfer, .command = writer.string("vkCmdFillBuffer")};
      for (uint64_t item = 0; item < kItems; ++item) writer.add_item(site, 0);
      writer.add_result(part, Unavailable::none, submission * kItems * 4, std::vector(kItems, trace::Interval{3, 1}));
      built.flush();
    }
    writer.end_frame({0, trace::Boundary::wait, 9 * kItems * 4, 9 * kItems * 4});
    return utilizations(built.build());
  };
  CHECK(of_nine_submissions(120'000) == "25 ");
  CHECK(of_nine_submissions(0) == "too_large ");
}

TEST_CASE("utilization needs the two clocks to be aligned") {
  CHECK(utilizations(CaptureBuilder({}, {.name = "test"}).frame({{"a", 10}}).build()) == "clocks_not_aligned ");
}

}  // namespace
}  // namespace wr::test
