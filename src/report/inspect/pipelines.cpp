#include <bit>

#include "analysis/host/breakdown.hpp"
#include "analysis/host/compiles.hpp"
#include "report/inspect.hpp"
#include "report/inspect/stages.hpp"
#include "report/instrumentation.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"
#include "shader/reflection_cache.hpp"

namespace wr::report {
namespace {

constexpr size_t kShortId = 12;

}  // namespace

Value statistic_value(const trace::DriverStatistic& statistic) {
  constexpr int64_t kExactInJson = int64_t{1} << 53;
  const auto integer = static_cast<int64_t>(statistic.bits);
  const bool exact = integer > -kExactInJson && integer < kExactInJson;
  switch (statistic.type) {
    case trace::StatisticType::boolean: return statistic.bits != 0;
    case trace::StatisticType::real: return std::bit_cast<double>(statistic.bits);
    case trace::StatisticType::signed_integer: return exact ? Value(integer) : Value(std::to_string(integer));
    default: return exact && integer >= 0 ? Value(integer) : Value(std::to_string(statistic.bits));
  }
}

Value driver_statistics(const trace::Pipeline& pipeline) {
  if (pipeline.no_driver_statistics != Unavailable::none) return pipeline.no_driver_statistics;
  return list_of(pipeline.driver_statistics, [](const trace::DriverStatistic& statistic) {
    return Object()
        .set("executable", statistic.executable)
        .set("name", statistic.name)
        .set("description", statistic.description)
        .set("value", statistic_value(statistic));
  });
}

namespace {

Object pipeline_row(const trace::Capture& capture, uint32_t index) {
  const trace::Pipeline& pipeline = capture.pipelines()[index];
  // A cache of its own, so that memory does not grow with the number of pipelines.
  shader::ReflectionCache shaders(capture);
  const bool has_groups = pipeline.kind != trace::PipelineKind::ray_tracing;
  return Object()
      .set("id", pipeline.id.hex())
      .set("name", pipeline.name())
      .set("kind", name_of(pipeline.kind))
      .set("shader_objects", pipeline.shader_objects)
      .set("local_size", has_groups ? Value(shaders.local_size(index)) : Value(Unavailable::not_applicable))
      .set("stages", list_of(pipeline.stages, stage_identity))
      .set("driver_statistics", driver_statistics(pipeline));
}

Object compile_fields(const trace::Capture& capture, uint32_t index, const analysis::PipelineCompiles& compiles) {
  Object fields =
      Object()
          .set("compile_ns", compiles.ns)
          .set("cache_hit", compiles.cache_hit ? Value(*compiles.cache_hit) : Value(Unavailable::unsupported))
          .set("created_in_frame", compiles.frame)
          .set("creations", compiles.count);
  if (compiles.count > 0) return fields;
  // Shader objects that draw together were created one by one. A pipeline that is renamed has a row for each name.
  const trace::Pipeline& pipeline = capture.pipelines()[index];
  const bool is_combined = pipeline.shader_objects && pipeline.kind == trace::PipelineKind::graphics;
  const Value why = !capture.program().has_host_records
                        ? Value(Missing{analysis::kOlderCapture})
                        : Value(is_combined ? Unavailable::shared_interval : Unavailable::not_applicable);
  for (const char* key : {"compile_ns", "cache_hit", "created_in_frame", "creations"}) fields.set(key, why);
  return fields;
}

Value stage_list(const Value& row) {
  std::vector<std::string> stages;
  row["stages"].for_each([&](const Value& stage) {
    const std::string name = row["kind"].text() == "compute" ? "" : brief_name(stage["stage"].text()) + " ";
    stages.push_back(name + std::string(stage["shader"].text().substr(0, kShortId)));
  });
  return stages;
}

Section statistics_section(const trace::Capture& capture) {
  const Stream rows{[&capture](const Emit& emit) {
    for (const trace::Pipeline& pipeline : capture.pipelines()) {
      std::string name = pipeline.name();
      driver_statistics(pipeline).for_each([&](const Value& statistic) {
        emit(Object(*statistic.get<Object>()).set("pipeline", name));
        name.clear();
      });
    }
  }};
  return {.title = "Driver statistics, in the driver's own words",
          .columns = {{"pipeline", "pipeline"},
                      {"executable", "executable"},
                      {"statistic", "name"},
                      {"value", "value", Unit::count}},
          .rows = rows};
}

}  // namespace

Report pipelines_report(const trace::Capture& capture) {
  const Stream pipelines{[&capture](const Emit& emit) {
    const std::vector<analysis::PipelineCompiles> compiles = analysis::compiles_by_pipeline(capture);
    for (uint32_t index = 0; index < compiles.size(); ++index)
      emit(pipeline_row(capture, index).merge(compile_fields(capture, index, compiles[index])));
  }};
  const auto if_known = [](const char* key) {
    return [key](const Value& row) { return row[key].is_null() ? Value() : row[key]; };
  };
  const auto cached = [](const Value& row) { return row["cache_hit"].is_true() ? "hit" : ""; };
  const std::vector<Column> columns{
      {"name", "name"},
      {.title = "id", .field = "id", .value = [](const Value& row) { return row["id"].text().substr(0, kShortId); }},
      {"kind", "kind"},
      {"local size", "local_size", Unit::size},
      {.title = "shaders", .field = "stages", .value = stage_list},
      csv_column("shader_objects"),
      csv_column("driver_statistics"),
      {"compile", "compile_ns", Unit::duration, Shown::everywhere, if_known("compile_ns")},
      {.title = "cache", .field = "cache_hit", .value = cached},
      {"in frame", "created_in_frame", Unit::id, Shown::everywhere, if_known("created_in_frame")},
      csv_column("creations")};
  return {.document = document("pipelines").set("pipelines", pipelines),
          .sections = {{.field = "pipelines", .columns = columns, .if_empty = "The capture has no pipelines."},
                       statistics_section(capture)},
          .warnings = loss_warnings(capture),
          .list = "pipelines"};
}

}  // namespace wr::report
