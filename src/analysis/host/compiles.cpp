#include "analysis/host/compiles.hpp"

#include "analysis/busy_time.hpp"
#include "trace/records.hpp"

namespace wr::analysis {

void for_each_compile(const trace::Capture& capture, const std::function<void(const trace::Compile&)>& visit) {
  trace::for_each_record<trace::Compile>(capture, trace::kAllKeys, [&](trace::Compile& compile) {
    trace::require(compile.pipeline == trace::kNone || compile.pipeline < capture.pipelines().size(),
                   "a pipeline is missing");
    trace::require(compile.begin_ns <= trace::kMaxHostNs && compile.call_ns <= trace::kMaxIntervalNs &&
                       compile.duration_ns <= trace::kMaxIntervalNs && compile.created_together > 0,
                   "a time is past its limit");
    compile.frame = capture.frame_at(compile.begin_ns, compile.frame);
    visit(compile);
  });
}

std::string name_of(const trace::Capture& capture, const trace::Compile& compile) {
  return compile.pipeline == trace::kNone ? compile.name : capture.pipelines()[compile.pipeline].name();
}

trace::TimeExtent extent_of(const trace::Compile& compile) {
  return {static_cast<int64_t>(compile.begin_ns), static_cast<int64_t>(compile.begin_ns + compile.call_ns)};
}

int64_t share_of_call(const trace::Compile& compile) {
  const bool is_known = compile.no_duration == Unavailable::none;
  return static_cast<int64_t>(is_known ? compile.duration_ns : compile.call_ns / compile.created_together);
}

std::vector<PipelineCompiles> compiles_by_pipeline(const trace::Capture& capture) {
  std::vector<PipelineCompiles> all(capture.pipelines().size());
  for_each_compile(capture, [&all](const trace::Compile& compile) {
    if (compile.pipeline == trace::kNone) return;
    PipelineCompiles& own = all[compile.pipeline];
    if (own.count++ == 0 || compile.begin_ns < own.begin_ns) {
      own.begin_ns = compile.begin_ns;
      own.frame = compile.frame;
      own.cache_hit = compile.cache_hit;
    }
    if (compile.no_duration != Unavailable::none) own.ns = compile.no_duration;
    if (auto* sum = std::get_if<int64_t>(&own.ns)) add_time(*sum, static_cast<int64_t>(compile.duration_ns));
  });
  return all;
}

}  // namespace wr::analysis
