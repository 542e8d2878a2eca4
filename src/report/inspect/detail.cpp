#include <fmt/core.h>
#include <algorithm>

#include "report/inspect.hpp"
#include "report/inspect/bindings.hpp"
#include "report/inspect/executed.hpp"
#include "report/inspect/graphics.hpp"
#include "report/inspect/resources.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/render.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using trace::Launch;
using trace::WorkKind;

constexpr uint64_t kElementsInTables = 16;

std::vector<const char*> argument_names(Launch launch, uint32_t width) {
  if (launch == Launch::vertices && width == 4) return {"vertices", "instances", "first_vertex", "first_instance"};
  if (launch == Launch::indices && width == 5)
    return {"indices", "instances", "first_index", "vertex_offset", "first_instance"};
  if (width == 3) return {"x", "y", "z"};
  return {};
}

Value arguments_of(Launch launch, const Measured<Arguments>& read) {
  const auto* arguments = std::get_if<Arguments>(&read);
  if (arguments == nullptr) return std::get<Unavailable>(read);
  const std::vector<const char*> names = argument_names(launch, arguments->width);
  return Stream{[names, all = *arguments](const Emit& emit) {
    for (size_t at = 0; at + all.width <= all.words.size(); at += all.width) {
      const uint32_t* words = &all.words[at];
      Object row;
      for (const std::string_view name : names) {
        const uint32_t word = words[row.members().size()];
        row.set(name, name == "vertex_offset" ? Value(static_cast<int32_t>(word)) : Value(word));
      }
      emit(names.empty() ? row.set("words", std::vector(words, words + all.width)) : row);
    }
  }};
}

Value with_stage_names(const Value& stages, const char* field) {
  List rows;
  stages.for_each([&](const Value& stage) {
    stage[field].for_each([&](const Value& row) {
      rows.emplace_back(Object(*row.get<Object>()).set("stage", brief_name(stage["stage"].text())));
    });
  });
  return rows;
}

Section specialization_section(Value rows) {
  const auto value = [](const Value& row) {
    if (row["value"].get<bool>() != nullptr) return Value(to_json(row["value"]));
    return row["hex"].is_null() ? row["value"] : Value(fmt::format("bytes {}", row["hex"].text()));
  };
  const auto source = [](const Value& row) { return row["overridden"].is_true() ? "pipeline" : "default"; };
  return {.title = "Specialization constants",
          .columns = {{"stage", "stage"},
                      {"id", "id", Unit::id},
                      {"name", "name"},
                      {"type", "type"},
                      {.title = "value", .value = value},
                      {.title = "from", .value = source}},
          .rows = std::move(rows)};
}

class Detail {
 public:
  Detail(const trace::Capture& capture, uint64_t id, uint64_t elements)
      : capture_(capture),
        rows_(capture),
        work_(rows_.row(id)),
        item_(id - rows_.block().first_work),
        site_(rows_.block().site(item_)),
        state_(capture.state(id)),
        elements_(elements) {
    if (site_.pipeline == trace::kNone) return;
    for (const trace::Stage& stage : capture.pipelines()[site_.pipeline].stages) {
      reflections_.push_back(rows_.shaders().stage(site_.pipeline, reflections_.size()));
      stages_.emplace_back(stage_detail(stage, reflections_.back()));
    }
  }

  Report report() {
    work_.object().set("statistics", statistics_of(capture_, rows_.block(), item_));
    if (!capture_.settings().count)
      work_.object().set("executed",
                         analysis::is_countable(site_.kind) ? Unavailable::not_requested : Unavailable::not_applicable);
    Object detail = document("detail").set("work", work_);
    report_.warnings = loss_warnings(capture_);
    if (std::string warning = disturbance_warning(capture_); !warning.empty())
      report_.warnings.push_back(std::move(warning));
    show_work();
    show_executed();
    switch (site_.kind) {
      case WorkKind::dispatch: detail.set("compute", compute()); break;
      case WorkKind::draw: detail.set("graphics", graphics()); break;
      case WorkKind::trace: detail.set("ray_tracing", staged("ray_tracing", {"rays", "invocations"})); break;
      case WorkKind::pass:
        detail.set("pass", pass_of(capture_, state_));
        show(pass_sections("pass"));
        break;
      case WorkKind::batch: detail.set("batch", batch()); break;
      default: break;
    }
    for (const shader::Reflection& stage : reflections_) {
      if (!stage.problem.empty())
        report_.warnings.push_back("a shader's names and constants are unavailable: " + stage.problem);
    }
    report_.document = std::move(detail);
    return std::move(report_);
  }

 private:
  void show(const std::vector<Section>& sections) {
    report_.sections.insert(report_.sections.end(), sections.begin(), sections.end());
  }

  void show_executed() {
    if (!capture_.settings().count || !analysis::is_countable(site_.kind)) return;
    show({{.title = "Executed", .field = "work.executed", .layout = Layout::fields, .columns = executed_columns("")}});
    std::vector<Column> by_stage = executed_columns("");
    by_stage.insert(by_stage.begin(), {"stage", "stage"});
    if (work_["executed.stages"].is_list()) show({{.field = "work.executed.stages", .columns = by_stage}});
  }

  void show_work() {
    const auto place = [](const Value& work) {
      return fmt::format("frame {}, submission {}, queue {}", format_cell(work["frame"], Unit::id),
                         format_cell(work["submission"], Unit::id), format_cell(work["queue"], Unit::id));
    };
    const auto statistics = [asked = capture_.settings().statistics](const Value& work) {
      return asked ? work["statistics"] : Value();
    };
    show({{fmt::format("Work {}: {}", format_cell(work_["id"], Unit::id), work_["kind"].text()),
           "work",
           Layout::fields,
           {{"command", "command"},
            {.title = "in", .value = place},
            {"scope", "scope", Unit::path},
            {"pipeline", "pipeline.name"},
            {"duration", "duration_ns", Unit::duration},
            {"timed in batch", "batch"},
            {.title = "launch", .value = work_launch},
            {"invocations", "invocations", Unit::count},
            {.title = "statistics", .unit = Unit::count, .value = statistics}}}});
    std::vector<Column> times = span_columns(capture_);
    if (!times.empty() && !work_["timed_by"].is_null()) times.push_back({"timed by", "timed_by"});
    std::vector<Column>& columns = report_.sections.front().columns;
    columns.insert(std::ranges::find(columns, "duration_ns", &Column::field) + 1, times.begin(), times.end());
  }

  /// What the state holds, or why that is unknown.
  Value from_state(const Value& value) const {
    return state_.missing != Unavailable::none ? Value(state_.missing) : value;
  }

  /// Where a draw starts. An indirect one has that among its arguments.
  void set_start(Object& draw, const char* key, const Value& direct) const {
    if (!site_.indirect) {
      draw.set(key, from_state(direct));
      return;
    }
    const Value arguments = draw["indirect"]["arguments"];
    Value start = arguments.is_null() ? arguments : Value(Missing{"no_launch"});
    size_t launches = 0;
    arguments.for_each(
        [&](const Value& launch) { start = launches++ == 0 ? launch[key] : Value(Missing{"several_launches"}); });
    draw.set(key, start);
  }

  void copy_from_work(Object& target, std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (work_[key].get<std::monostate>() == nullptr) target.set(key, work_[key]);
    }
  }

  Object indirect() const {
    Object result;
    if (!state_.indirect) {
      result.set("buffer", state_.missing != Unavailable::none ? state_.missing : Unavailable::untracked);
    } else if (site_.kind == WorkKind::trace) {
      result.set("address", hex_number(state_.indirect->offset));
    } else {
      result.set("buffer", buffer_of(capture_, state_.indirect->buffer)).set("offset", state_.indirect->offset);
    }
    if (state_.indirect && site_.kind == WorkKind::draw) {
      result.set("max_draws", state_.indirect->max_draws).set("stride", state_.indirect->stride);
    }
    return result.set("arguments", arguments_of(site_.launch, indirect_arguments(capture_, rows_.block(), item_)));
  }

  void add_indirect(Object& target, const std::string& field) {
    target.set("indirect", indirect());
    std::vector<Column> columns;
    for (const char* name : {"x", "y", "z", "vertices", "indices", "instances", "first_vertex", "first_index",
                             "vertex_offset", "first_instance", "words"}) {
      columns.push_back({name, name, Unit::id});
    }
    show({{"Indirect source",
           field + ".indirect",
           Layout::fields,
           {{.title = "from", .value = [](const Value& row) { return describe_buffer(row["buffer"]); }},
            {"address", "address"},
            {"offset", "offset"},
            {"most draws", "max_draws"},
            {"stride", "stride"}}},
          {"Indirect arguments", field + ".indirect.arguments", Layout::table, columns, "No launch ran."}});
    if (!capture_.settings().indirect) report_.notes.push_back({"Capture with --indirect to read the arguments."});
  }

  void add_inputs(Object& target, const std::string& field) {
    target.set("push_constants", push_constants_of(state_, reflections_));
    target.set("sets", sets_of(capture_, state_))
        .set("bindings", bindings_of(capture_, state_, reflections_, elements_));
    const Value& pushed = target["push_constants"];
    show({{"Push constants",
           field + ".push_constants.members",
           Layout::table,
           {{"offset", "offset", Unit::id}, {"name", "name"}, {"type", "type"}, {"value", "value"}}},
          bindings_section(bindings_of(capture_, state_, reflections_, elements_ != 0 ? elements_ : kElementsInTables)),
          descriptor_buffers_section(target["sets"])});
    if (pushed["members"].is_null() && !pushed["hex"].text().empty()) {
      report_.notes.push_back({fmt::format("Push constant bytes: {}", pushed["hex"].text()), Tone::plain});
    }
    if (site_.indirect) add_indirect(target, field);
  }

  Object compute() {
    Object result;
    if (stages_.empty()) {
      for (const char* key : {"shader", "entry_point", "specialization"}) result.set(key, Unavailable::untracked);
    } else {
      result.merge(stages_.front().object());
    }
    copy_from_work(result, {"local_size", "groups", "invocations"});
    result.set("base_group", site_.indirect ? Value(Unavailable::not_applicable) : from_state(state_.base));
    std::vector<Column>& columns = report_.sections.front().columns;
    const auto constant = [](const Value& value) { return [value](const Value&) { return value; }; };
    if (state_.base != shader::Extent{}) columns.push_back({.title = "base group", .value = constant(state_.base)});
    for (const char* key : {"shader", "entry_point", "required_subgroup_size"}) {
      columns.push_back({.title = key, .value = constant(result[key])});
      std::replace(columns.back().title.begin(), columns.back().title.end(), '_', ' ');
    }
    show({specialization_section(result["specialization"])});
    add_inputs(result, "compute");
    return result;
  }

  Object staged(const std::string& field, std::initializer_list<const char*> launch_keys) {
    Object result = Object().set("stages", stages_.empty() ? Value(Unavailable::untracked) : Value(stages_));
    copy_from_work(result, launch_keys);
    show({{"Stages",
           field + ".stages",
           Layout::table,
           {{.title = "stage", .value = [](const Value& stage) { return brief_name(stage["stage"].text()); }},
            {"shader", "shader"},
            {"entry point", "entry_point"}}},
          specialization_section(with_stage_names(stages_, "specialization"))});
    add_inputs(result, field);
    return result;
  }

  Object graphics() {
    Object result = site_.launch == Launch::groups ? staged("graphics", {"groups", "local_size", "invocations"})
                                                   : staged("graphics", {"vertices", "indices", "instances", "draws"});
    if (site_.launch == Launch::vertices || site_.launch == Launch::indices) {
      set_start(result, site_.launch == Launch::indices ? "first_index" : "first_vertex", state_.base[0]);
      set_start(result, "first_instance", state_.base[1]);
    }
    if (site_.launch == Launch::indices) set_start(result, "vertex_offset", static_cast<int32_t>(state_.base[2]));
    show(graphics_sections("graphics"));
    return result.merge(graphics_state_of(capture_, state_)).merge(pass_of(capture_, state_));
  }

  Object batch() {
    show({{"Members, which share the interval",
           "batch.members",
           Layout::table,
           {{"id", "id", Unit::id},
            {"kind", "kind"},
            {"scope", "scope", Unit::path},
            {.title = "pipeline or command", .value = work_name},
            {.title = "launch", .value = work_launch}}}});
    const uint64_t first = rows_.block().first_work + item_ + 1;
    return Object().set("members", Stream{[&capture = capture_, first, count = site_.size[0]](const Emit& emit) {
                          WorkRows rows(capture);
                          for (uint64_t id = first; id < first + count; ++id) emit(rows.row(id));
                        }});
  }

  const trace::Capture& capture_;
  WorkRows rows_;
  Value work_;
  size_t item_;
  trace::Site site_;
  trace::WorkState state_;
  uint64_t elements_;
  Reflections reflections_;
  List stages_;
  Report report_;
};

}  // namespace

Report detail_report(const trace::Capture& capture, uint64_t work, uint64_t elements) {
  return Detail(capture, work, elements).report();
}

}  // namespace wr::report
