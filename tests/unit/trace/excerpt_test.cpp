// An excerpt holds exactly what its frames hold in the whole capture, however the chunks fall.

#include <random>

#include "catch.hpp"
#include "support/capture_builder.hpp"
#include "support/scratch.hpp"
#include "trace/excerpt.hpp"
#include "trace/writer.hpp"

namespace wr::test {
namespace {

using trace::Follower;

constexpr uint64_t kExcerptedFrames = 40;

std::string random_capture(std::mt19937& random) {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  for (uint64_t frame = 0; frame < kExcerptedFrames; ++frame) {
    for (uint64_t submissions = random() % 3; submissions > 0; --submissions) {
      std::vector<Work> work(random() % 4);
      for (Work& item : work) {
        item = {.pipeline = "kernel" + std::to_string(random() % 20),
                .ns = 1 + random() % 999,
                .scope = random() % 2 == 0 ? "a/b" : ""};
        if (random() % 2 == 0) item.span_ns = item.ns;
        item.state = builder.writer().blobs().add(trace::WorkState{.push_constants = std::to_string(random() % 9)});
      }
      builder.submit(work, {.queue = static_cast<uint32_t>(random() % 2),
                            .lost = random() % 9 == 0 ? Unavailable::budget : Unavailable::none});
      if (random() % 4 == 0) builder.flush();
    }
    builder.end_frame();
  }
  return builder.bytes();
}

std::vector<std::string> work_within(const trace::Capture& capture, const FrameRange& frames) {
  std::vector<std::string> lines;
  capture.for_each_block(frames, [&](const trace::WorkBlock& block) {
    for (size_t item = 0; item < block.site_of.size(); ++item) {
      const trace::BlockPart& part = block.part_of(item);
      if (!frames.contains(part.frame)) continue;
      const trace::Pipeline& pipeline = capture.pipelines().at(block.site(item).pipeline);
      std::string line = pipeline.name() + block.scope_path(block.site(item).scope) +
                         capture.state(block.first_work + item).push_constants;
      const bool is_timed = block.duration_ns[item] >= 0;
      for (const int64_t number : {static_cast<int64_t>(part.frame), static_cast<int64_t>(part.submission),
                                   block.running_ns(item), is_timed ? block.start_ns[item] : 0})
        line += " " + std::to_string(number);
      lines.push_back(line);
    }
  });
  return lines;
}

TEST_CASE("an excerpt has the work, times and state of its frames, and totals to match") {
  const Scratch scratch;
  for (uint32_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::string bytes = random_capture(random);
    const uint64_t first = random() % kExcerptedFrames;
    const FrameRange frames{first, first + random() % (kExcerptedFrames - first)};

    // The file grows by pieces that end anywhere.
    const std::string path = scratch.write("growing", "");
    Follower source(path, Follower::Source::file);
    const File growing(open(path.c_str(), O_WRONLY | O_APPEND));
    for (size_t done = 0, more = 0; done < bytes.size(); done += more) {
      REQUIRE(growing.write_all(std::string_view(bytes).substr(done, more = 1 + random() % 700)));
      source.read_on([&] { source.forget_before(frames.first, true); });
    }
    CHECK(source.settled_end() == kExcerptedFrames);
    CHECK(source.first_frame_of({.frames = frames.last - first + 1}, frames.last) == first);

    const trace::ExcerptInMemory excerpt(source, {frames});
    const std::vector<std::string> expected = work_within(trace::Capture(path), frames);
    CHECK(work_within(excerpt.capture(), {}) == expected);
    const trace::Checkpoint& totals = excerpt.capture().totals();
    CHECK(totals.counts.dispatches == expected.size());
    CHECK(totals.counts.timed + totals.losses.times == expected.size());
    CHECK(totals.first_frame == first);
    CHECK(totals.counts.frames == frames.last - first + 1);
    CHECK(totals.counts.settled_frames == totals.counts.frames);
    CHECK(totals.gaps.empty());
  }
}

TEST_CASE("a follower that forgets holds no more late than early") {
  CaptureBuilder builder;
  for (int frame = 0; frame < 300; ++frame) builder.frame({{"blur", 1000 * us}}).flush();
  const Scratch scratch;
  Follower source(scratch.write("long", builder.bytes()), Follower::Source::file);
  size_t most_groups = 0;
  source.read_on([&] {
    source.forget_before(source.rough_first_frame_of(10'000 * us), false);
    most_groups = std::max(most_groups, source.groups().size());
  });
  CHECK(most_groups < 30);
  CHECK(source.first_frame_of({.ns = 10'000 * us}, 299) == 290);
}

}  // namespace
}  // namespace wr::test
