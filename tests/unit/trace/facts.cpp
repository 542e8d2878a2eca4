#include "trace/facts.hpp"

#include <fmt/core.h>

#include "support/capture_builder.hpp"
#include "trace/writer.hpp"

namespace wr::test {

using namespace trace;

std::string varied_capture() {
  CaptureBuilder builder;
  Writer& writer = builder.writer();
  const BlobId state = writer.blobs().add(WorkState{.push_constants = "abcd"});
  builder.frame({{.pipeline = "blur", .ns = 10 * us, .scope = "post/blur", .state = state}, {"tone", 2 * us}}).flush();

  builder.submit({{"blur", 0}}, {.queue = 1, .lost = Unavailable::unfinished}).frame({{"tone", 3 * us}});
  writer.add_host_span({HostCall::wait, 7, 1, 100, 200});
  writer.add_readback({.work = 1, .no_statistics = Unavailable::none, .statistic_flags = 1, .statistics = {64}});
  builder.flush();

  const Interval late{0, 30 * us};
  writer.add_result(1, Unavailable::none, 12 * us, {&late, 1});
  writer.add_dump({.work = 0, .size = 5}, "bytes");
  writer.add_message({.serial = 1, .id = "VUID-1", .text = "wrong", .work = 3});
  builder.frame({{"blur", 11 * us}});
  return builder.bytes();
}

std::set<std::string> facts_of(const Capture& capture) {
  std::set<std::string> facts{"program " + encode(capture.program())};
  for (const Device& device : capture.devices()) facts.insert("device " + encode(device));
  for (const Pipeline& pipeline : capture.pipelines()) {
    facts.insert("pipeline " + encode(pipeline) + std::get<std::string>(capture.shader(pipeline.stages.at(0))));
  }
  capture.for_each_block({}, [&](const WorkBlock& block) {
    for (size_t item = 0; item < block.site_of.size(); ++item) {
      const uint64_t id = block.first_work + item;
      const Site& site = block.site(item);
      facts.insert(fmt::format("work {} frame {} {} in {} with {}", id, block.part_of(item).frame,
                               capture.pipelines().at(site.pipeline).name(), block.scope_path(site.scope),
                               encode(capture.state(id))));
      if (block.duration_ns[item] != WorkBlock::kNoTime) {
        facts.insert(fmt::format("time {}: {} from {}", id, block.duration_ns[item], block.start_ns[item]));
      }
      if (const auto readback = capture.readback(id)) facts.insert("readback " + encode(*readback));
    }
    for (const FrameEnd& end : block.frame_ends) facts.insert("frame " + encode(end));
  });
  capture.for_each_host_span({}, [&](const HostSpan& span) { facts.insert("host " + encode(span)); });
  for (const Dump& dump : capture.dumps()) facts.insert("dump " + encode(dump) + capture.dump_bytes(dump));
  for (const Message& message : capture.messages()) facts.insert("message " + encode(message));
  return facts;
}

}  // namespace wr::test
