// Writes a long capture shaped like an inference engine's, or one with very many or very long names, far faster than a
// driver could run it.

#include <fmt/core.h>
#include <cstring>
#include <functional>
#include <random>

#include "trace/file.hpp"
#include "trace/limits.hpp"
#include "trace/writer.hpp"

namespace {

using namespace wr;
using namespace wr::trace;

constexpr uint32_t kPipelines = 20;
constexpr uint32_t kDispatchesPerSubmission = 100;
constexpr uint32_t kSubmissionsPerFrame = 4;
constexpr uint32_t kComputeStage = 0x20;

Pipeline specialized(const std::string& spirv, std::string name, uint32_t constant) {
  Pipeline pipeline{.debug_name = std::move(name)};
  pipeline.stages.push_back({kComputeStage, content_id(spirv), "main", {{0, std::string(bytes_of(constant))}}});
  pipeline.id = pipeline_id(pipeline.stages);
  return pipeline;
}

void define(Writer& writer, const std::string& spirv) {
  writer.add_device({.name = "synthetic", .calibrated = true});
  writer.add_queue({.flags = 7, .timestamp_valid_bits = 64});
  writer.add_shader(content_id(spirv), spirv);
  for (uint32_t i = 0; i < kPipelines; ++i) writer.add_pipeline(specialized(spirv, fmt::format("kernel{}", i), i));
}

void add_frames(Writer& writer, uint64_t dispatches, size_t constant_bytes) {
  std::mt19937_64 random(1);
  WorkState state{.push_constants = std::string(constant_bytes, '\0')};
  std::vector<Interval> intervals(kDispatchesPerSubmission);
  uint64_t now_ns = 0;
  uint64_t frame_start_ns = 0;
  for (uint64_t submission = 0; submission * kDispatchesPerSubmission < dispatches; ++submission) {
    if (writer.full()) writer.flush(now_ns);
    const uint64_t frame = submission / kSubmissionsPerFrame;
    const uint64_t origin_ns = now_ns;
    const uint64_t part = writer.begin_part({submission, 0, frame, origin_ns});
    const Site common{
        .command = writer.string("vkCmdDispatch"),
        .scope = writer.scope({kNone, writer.string(fmt::format("layer{}", submission % kSubmissionsPerFrame))}),
        .launch = Launch::groups};
    for (uint32_t i = 0; i < kDispatchesPerSubmission; ++i) {
      Site site = common;
      site.pipeline = i % kPipelines;
      site.size = {32 * (site.pipeline + 1), 1, 1};
      for (size_t at = 0; at + 8 <= constant_bytes; at += 8) state.push_constants.replace(at, 8, bytes_of(random()));
      writer.add_item(site, writer.blobs().add(state));
      now_ns += intervals[i].length = 32 * (100 + 20 * uint64_t{site.pipeline} + random() % 32);
    }
    writer.add_result(part, Unavailable::none, origin_ns, intervals);
    if ((submission + 1) % kSubmissionsPerFrame != 0) continue;
    writer.end_frame({frame, Boundary::wait, now_ns - frame_start_ns, now_ns});
    frame_start_ns = now_ns;
  }
  writer.close(now_ns);
}

/// Frames of one dispatch of a microsecond each. `site_of` gives its pipeline and scope.
void add_short_frames(Writer& writer, uint64_t frames, const std::function<Site(uint64_t frame)>& site_of) {
  constexpr uint64_t kFrameNs = 1000;
  for (uint64_t frame = 0; frame < frames; ++frame) {
    if (writer.full()) writer.flush(frame * kFrameNs);
    const uint64_t part = writer.begin_part({frame, 0, frame, frame * kFrameNs});
    Site site = site_of(frame);
    site.command = writer.string("vkCmdDispatch");
    site.launch = Launch::groups;
    site.size = {1, 1, 1};
    writer.add_item(site, writer.blobs().add(WorkState{}));
    writer.add_result(part, Unavailable::none, frame * kFrameNs, std::array{Interval{0, kFrameNs}});
    writer.end_frame({frame, Boundary::wait, kFrameNs, (frame + 1) * kFrameNs});
  }
  writer.close(frames * kFrameNs);
}

/// As a program that names its pipeline anew in each frame.
void add_pipeline_names(Writer& writer, const std::string& spirv, uint64_t names) {
  add_short_frames(writer, names, [&](uint64_t frame) {
    return Site{.pipeline = writer.add_pipeline(specialized(spirv, fmt::format("step {}", frame), 0))};
  });
}

/// Labels that are as deep as a capture allows, 1,000 bytes long, and new in each frame.
void add_deep_labels(Writer& writer, uint64_t frames) {
  add_short_frames(writer, frames, [&](uint64_t frame) {
    Site site{.pipeline = 0};
    for (size_t depth = 0; depth < kMaxScopeDepth; ++depth) {
      site.scope = writer.scope({site.scope, writer.string(fmt::format("{:07} {:03} {:x<988}", frame, depth, ""))});
    }
    return site;
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw Error(
        "usage: wr-synthesize SHADER.spv {DISPATCHES RANDOM_CONSTANT_BYTES | names COUNT | labels FRAMES} > FILE");
  }
  File output(dup(STDOUT_FILENO));
  const auto sink = [&output](const std::string& bytes) {
    if (!output.write_all(bytes)) throw Error(std::strerror(errno));
  };
  Writer writer(sink, {.path = "synthetic", .layer_version = std::string(version())});
  const std::string spirv = File::contents(argv[1]);
  const std::string shape = argv[2];
  define(writer, spirv);
  if (shape == "names") {
    add_pipeline_names(writer, spirv, std::stoull(argv[3]));
  } else if (shape == "labels") {
    add_deep_labels(writer, std::stoull(argv[3]));
  } else {
    add_frames(writer, std::stoull(shape), std::stoull(argv[3]));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "wr-synthesize: %s\n", error.what());
  return 2;
}
