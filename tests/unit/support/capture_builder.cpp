#include "support/capture_builder.hpp"

#include <algorithm>
#include <utility>

#include "support/scratch.hpp"
#include "trace/writer.hpp"

namespace wr::test {

using namespace trace;

CaptureBuilder::CaptureBuilder(Settings settings, Device device, const std::string& layer_version,
                               bool has_host_records)
    : frame_(settings.frames.first) {
  writer_ =
      std::make_unique<Writer>([this](const std::string& more) { bytes_ += more; },
                               Program{.path = "/bin/app",
                                       .pid = 1,
                                       .layer_version = layer_version.empty() ? std::string(version()) : layer_version,
                                       .settings = std::move(settings),
                                       .has_host_records = has_host_records});
  writer_->add_device(std::move(device));
  for (uint32_t index = 0; index < 2; ++index) {
    writer_->add_queue({.index = index, .flags = 7, .timestamp_valid_bits = 64});
  }
}

CaptureBuilder::~CaptureBuilder() = default;

CaptureBuilder CaptureBuilder::with_clock() {
  return CaptureBuilder({.timing = TimingMode::automatic}, {.name = "test", .calibrated = true, .uses_clock = true});
}

uint32_t CaptureBuilder::pipeline(const std::string& debug_name, const std::string& spirv,
                                  std::vector<SpecializationValue> specialization,
                                  std::vector<DriverStatistic> statistics) {
  constexpr uint32_t kComputeStage = 0x20;
  Pipeline made{.debug_name = debug_name, .driver_statistics = std::move(statistics)};
  made.stages.push_back({kComputeStage, content_id(spirv), "main", std::move(specialization)});
  made.id = pipeline_id(made.stages);
  if (!made.driver_statistics.empty()) made.no_driver_statistics = Unavailable::none;
  writer_->add_shader(content_id(spirv), spirv);
  return writer_->add_pipeline(made);
}

Site CaptureBuilder::site_of(const Work& work) {
  constexpr std::array kCommands{"vkCmdDispatch",   "vkCmdDraw",           "vkCmdTraceRaysKHR",
                                 "vkCmdCopyBuffer", "vkCmdBeginRendering", ""};
  constexpr std::array kLaunches{Launch::groups, Launch::vertices, Launch::rays,
                                 Launch::none,   Launch::none,     Launch::members};
  const auto kind = static_cast<size_t>(work.kind);
  Site site{.kind = work.kind,
            .command = writer_->string(kCommands[kind]),
            .pipeline = work.pipeline_index.value_or(kNone),
            .launch = kLaunches[kind],
            .indirect = work.indirect,
            .untimed = work.untimed,
            .in_batch = work.in_batch,
            .unclocked = work.span_ns ? Unavailable::none : work.unclocked};
  if (site.launch != Launch::none && !work.indirect) site.size = work.size;
  if (!work.pipeline_index && !work.pipeline.empty()) {
    auto found = std::ranges::find(named_, work.pipeline, &std::pair<std::string, uint32_t>::first);
    if (found == named_.end()) found = named_.insert(found, {work.pipeline, pipeline(work.pipeline, work.pipeline)});
    site.pipeline = found->second;
  }
  for (size_t start = 0; start < work.scope.size();) {
    const size_t end = std::min(work.scope.find('/', start), work.scope.size());
    site.scope = writer_->scope({site.scope, writer_->string(work.scope.substr(start, end - start))});
    start = end + 1;
  }
  return site;
}

CaptureBuilder& CaptureBuilder::submit(const std::vector<Work>& work, const Submit& how) {
  if (writer_->full()) flush();
  const uint64_t start_ns = how.start_ns.value_or(now_ns_);
  const uint64_t part = writer_->begin_part({submissions_++, how.queue, frame_, start_ns});
  writer_->add_unlisted({how.unlisted});
  std::vector<Interval> intervals;
  uint64_t end_ns = start_ns;
  for (const Work& item : work) {
    writer_->add_item(site_of(item), item.state);
    if (item.untimed != Unavailable::none || how.lost != Unavailable::none) continue;
    const auto ending_together = static_cast<int64_t>(item.ns - item.span_ns.value_or(0));
    intervals.push_back({item.idle_ns, item.ns, item.span_ns, item.span_offset_ns.value_or(ending_together)});
    end_ns += item.idle_ns + item.ns;
  }
  if (how.lost != Unavailable::unfinished) writer_->add_result(part, how.lost, start_ns, intervals);
  now_ns_ = std::max(now_ns_, end_ns);
  return *this;
}

CaptureBuilder& CaptureBuilder::end_frame() {
  writer_->end_frame({frame_++, Boundary::wait, now_ns_ - frame_start_ns_, now_ns_});
  frame_start_ns_ = now_ns_;
  return *this;
}

CaptureBuilder& CaptureBuilder::flush() {
  writer_->flush(now_ns_);
  return *this;
}

const std::string& CaptureBuilder::bytes(bool clean_end) {
  if (!std::exchange(ended_, true)) clean_end ? writer_->close(now_ns_) : writer_->flush(now_ns_);
  return bytes_;
}

Capture CaptureBuilder::build(bool clean_end) {
  // The open file outlives its name.
  return Capture(Scratch().write("built.wrtrace", bytes(clean_end)));
}

}  // namespace wr::test
