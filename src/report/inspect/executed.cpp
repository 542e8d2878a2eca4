#include "report/inspect/executed.hpp"

#include "report/range/range_document.hpp"
#include "shader/stages.hpp"

namespace wr::report {

Object executed_object(const shader::Executed& executed, Unavailable missing) {
  if (missing == Unavailable::none && executed.too_large) missing = Unavailable::too_large;
  const auto unless = [](Unavailable why, Value value) {
    return why == Unavailable::none ? std::move(value) : Value(why);
  };
  Object object = Object()
                      .set("invocations", unless(missing, executed.invocations))
                      .set("instructions", unless(missing, executed.instructions));
  for (size_t index = 0; index < shader::kCountNames.size(); ++index) {
    object.set(shader::kCountNames[index],
               unless(missing != Unavailable::none ? missing : executed.no_counts, executed.counts.values[index]));
  }
  if (missing == Unavailable::none && executed.reads_unsized) object.set("bytes_read", Unavailable::unknown_format);
  if (missing == Unavailable::none && executed.writes_unsized) object.set("bytes_written", Unavailable::unknown_format);
  const Measured<double> lanes = executed.active_lanes();
  return object.set("active_lanes",
                    unless(missing, lanes.index() == 0 ? Value(rounded(std::get<double>(lanes), 6)) : Value(lanes)));
}

Value executed_of(const trace::Capture& capture, const trace::Site& site, const analysis::ExecutedWork& work) {
  if (site.kind != trace::WorkKind::draw || work.stages.empty())
    return work.missing == Unavailable::none ? Value(executed_object(work.executed)) : Value(work.missing);
  return executed_object(work.executed, work.missing)
      .set(
          "stages", list_of(work.stages, [&](const analysis::ExecutedStage& stage) {
            const uint32_t bit = capture.pipelines()[site.pipeline].stages[stage.index].stage;
            return Object().set("stage", shader::stage_word(bit)).merge(executed_object(stage.executed, stage.missing));
          }));
}

std::vector<Column> executed_columns(const std::string& path) {
  const std::string prefix = path.empty() ? "" : path + ".";
  return {{"invocations", prefix + "invocations", Unit::count},
          {"instructions", prefix + "instructions", Unit::count},
          {"flops", prefix + "flops", Unit::count},
          {"read", prefix + "bytes_read", Unit::bytes},
          {"written", prefix + "bytes_written", Unit::bytes},
          {"shared read", prefix + "shared_bytes_read", Unit::bytes},
          {"shared written", prefix + "shared_bytes_written", Unit::bytes},
          {"atomics", prefix + "atomics", Unit::count},
          {"barriers", prefix + "barriers", Unit::count},
          {"active lanes", prefix + "active_lanes", Unit::share}};
}

}  // namespace wr::report
