#include "report/lines.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/nearest.hpp"
#include "analysis/shader_export.hpp"
#include "report/inspect/executed.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "shader/source.hpp"
#include "shader/stages.hpp"

namespace wr::report {
namespace {

using analysis::ExecutedLine;
using analysis::ShaderLines;
using analysis::StageTotal;
using Stages = std::vector<const StageTotal*>;

constexpr const char* kHowToGetLines =
    "For source lines, compile with debug information: glslangValidator -g or -gVS, glslc -g, slangc -g, or dxc "
    "-fspv-debug=vulkan-with-source. It changes no count.";

void require_counts(const trace::Capture& capture) {
  if (!capture.settings().count)
    throw Error(fmt::format("{} has no counts: capture the program again with wr-capture --count", capture.path()));
}

Stages busiest_pipeline(const std::vector<StageTotal>& totals) {
  std::map<uint32_t, std::pair<double, Stages>> pipelines;
  for (const StageTotal& total : totals) {
    pipelines[total.pipeline].first += total.calls > 0 ? static_cast<double>(total.executed().instructions) : 0;
    pipelines[total.pipeline].second.push_back(&total);
  }
  if (pipelines.empty())
    throw Error("no shader ran in these frames: select other --frames, or see 'wr-inspect summary'");
  return std::ranges::max_element(pipelines, {}, [](const auto& entry) { return entry.second.first; })->second.second;
}

Stages matching_stages(const trace::Capture& capture, const std::vector<StageTotal>& totals,
                       const std::vector<std::string>& patterns) {
  const auto matches = [&](const std::string& pattern, const StageTotal& total) {
    const trace::Pipeline& pipeline = capture.pipelines()[total.pipeline];
    return matches_pipeline(pattern, pipeline) ||
           analysis::names_shader(pattern, pipeline, pipeline.stages[total.stage]);
  };
  Stages stages;
  std::vector<std::string> names;
  for (const StageTotal& total : totals) {
    names.push_back(capture.pipelines()[total.pipeline].name());
    if (std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, total); }))
      stages.push_back(&total);
  }
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(totals, [&](const StageTotal& total) { return matches(pattern, total); })) continue;
    throw Error(fmt::format("--pipeline '{}' matches no pipeline that ran; {}", pattern,
                            analysis::describe_nearest(pattern, names)));
  }
  return stages;
}

class LinesReport {
 public:
  LinesReport(const trace::Capture& capture, const Stages& stages, uint64_t top)
      : capture_(capture), shaders_(analysis::lines_of(capture, stages)), top_(top) {
    for (const ShaderLines& shader : shaders_) {
      all_.add(shader.executed);
      if (missing_ == Unavailable::none) missing_ = shader.missing;
    }
  }

  Report make(const Object& selection) {
    List shaders;
    for (const ShaderLines& shader : shaders_) shaders.emplace_back(add_shader(shader));
    std::vector<Column> columns{csv_column("pipeline"), csv_column("stage"), csv_column("file"), csv_column("block")};
    std::ranges::move(line_columns(), std::back_inserter(columns));
    if (top_ > 0) {
      std::ranges::stable_sort(lines_, std::greater(), [](const Value& line) { return line["instructions"].number(); });
      lines_.resize(std::min<size_t>(lines_.size(), top_));
      if (std::ranges::any_of(shaders_, &ShaderLines::has_lines)) columns[2] = {"file", "file"};
    }
    // CSV takes its columns from this one.
    report_.sections.push_back({.field = "lines", .columns = columns, .rows = top_ > 0 ? Value() : Value(List())});
    if (std::ranges::any_of(shaders_, [](const ShaderLines& shader) { return shader.calls > 0 && !shader.has_lines; }))
      notes_.emplace_back(kHowToGetLines);
    for (const std::string& note : notes_) report_.notes.push_back({note});
    report_.warnings = loss_warnings(capture_);
    report_.list = "lines";
    report_.document = document("lines")
                           .merge(selection)
                           .set("executed", executed_object(all_, missing_))
                           .set("shaders", std::move(shaders))
                           .set("lines", std::move(lines_))
                           .set("notes", notes_)
                           .set("warnings", report_.warnings);
    return std::move(report_);
  }

 private:
  Object add_shader(const ShaderLines& shader) {
    const trace::Pipeline& pipeline = capture_.pipelines()[shader.stages.front()->pipeline];
    const trace::Stage& stage = pipeline.stages[shader.stages.front()->stage];
    std::string name = analysis::shader_name(pipeline, stage);
    if (shader.stages.size() > 1) name += fmt::format(" and {} more with that shader", shader.stages.size() - 1);
    const Value executed = shader.calls > 0 ? Value(executed_object(shader.executed)) : Value(shader.missing);
    if (shader.calls > 0) {
      report_.headlines.push_back(
          {fmt::format("{}: {} instructions by {} invocations in {}", name,
                       format_cell(executed["instructions"], Unit::count),
                       format_cell(executed["invocations"], Unit::count), counted(shader.calls, "call")),
           Tone::strong});
    }
    if (shader.uncounted_calls > 0)
      notes_.push_back(fmt::format("Not counted: {} of {} ({}).", counted(shader.uncounted_calls, "call"), name,
                                   name_of(shader.missing)));
    for (const ExecutedLine& line : shader.lines) {
      lines_.emplace_back(line_object(line, all_.instructions)
                              .set("pipeline", pipeline.name())
                              .set("stage", shader::stage_word(stage.stage)));
    }
    if (top_ == 0 && shader.calls > 0) shader.has_lines ? show_source(shader, stage) : show_blocks(shader, name);
    return Object()
        .set("shader", stage.shader.hex())
        .set("stage", shader::stage_word(stage.stage))
        .set("pipelines",
             list_of(shader.stages, [&](const StageTotal* one) { return pipeline_reference(capture_, one->pipeline); }))
        .set("calls", shader.calls)
        .set("uncounted_calls", shader.uncounted_calls)
        .set("has_lines", shader.calls > 0 ? Value(shader.has_lines) : Value(shader.missing))
        .set("executed", executed);
  }

  void show_blocks(const ShaderLines& shader, const std::string& name) {
    List rows;
    for (const ExecutedLine& block : shader.lines) {
      const std::vector<std::string> text = printable_lines(block.code.text);
      rows.emplace_back(line_object(block, all_.instructions)
                            .set("text", text.empty() ? fmt::format("block {}", block.block) : text.front()));
      for (size_t at = 1; at < text.size(); ++at) rows.emplace_back(Object().set("text", text[at]));
    }
    report_.sections.push_back(
        {.title = name + ", by block", .field = "shaders", .columns = line_columns(), .rows = std::move(rows)});
  }

  /// The lines that have code, each with a few around it.
  void show_source(const ShaderLines& shader, const trace::Stage& stage) {
    constexpr uint32_t kContext = 3;
    const shader::SourceText source(shader::Module(std::get<std::string>(capture_.shader(stage))));
    std::map<std::string, std::map<uint64_t, Value>> files;
    for (const ExecutedLine& line : shader.lines) {
      std::map<uint64_t, Value>& rows = files[line.code.file];
      rows[line.code.line] = line_object(line, all_.instructions);
      const uint64_t last = std::min<uint64_t>(uint64_t{line.code.line} + kContext, source.line_count(line.code.file));
      for (uint64_t near = std::max(line.code.line, kContext + 1) - kContext; near <= last; ++near)
        rows.try_emplace(
            near, Object().set("line", near).set("text", source.line(line.code.file, static_cast<uint32_t>(near))));
    }
    for (const auto& [file, rows] : files) {
      List shown;
      for (const auto& [number, row] : rows) {
        if (!shown.empty() && !rows.contains(number - 1) && source.line_count(file) > 0)
          shown.emplace_back(Object().set("text", "…"));
        shown.push_back(row);
      }
      report_.sections.push_back({.title = file.empty() ? "Code without a line" : file,
                                  .field = "shaders",
                                  .columns = line_columns(),
                                  .rows = std::move(shown)});
    }
  }

  const trace::Capture& capture_;
  std::vector<ShaderLines> shaders_;
  uint64_t top_;
  shader::Executed all_;
  Unavailable missing_ = Unavailable::none;
  List lines_;
  std::vector<std::string> notes_;
  Report report_;
};

}  // namespace

Object line_object(const ExecutedLine& line, uint64_t all_instructions) {
  const Missing no_line{"no_debug_information"};
  const bool has_line = line.code.line != 0;
  const Object executed = executed_object(line.executed);
  const Missing no_text{line.block != 0 ? "unreadable_shader" : has_line ? "no_source" : "not_applicable"};
  const double share = static_cast<double>(line.executed.instructions) / static_cast<double>(all_instructions);
  Object object =
      Object()
          .set("file", has_line ? Value(line.code.file) : no_line)
          .set("line", has_line ? Value(line.code.line) : no_line)
          .set("text", line.code.text.empty() ? no_text : Value(line.code.text))
          .set("instructions", executed["instructions"])
          .set("share", all_instructions > 0 ? Value(rounded(share, 6)) : Value(Unavailable::undefined_result));
  for (const char* field : {"bytes_read", "bytes_written", "active_lanes", "flops", "shared_bytes_read",
                            "shared_bytes_written", "unsized_texels"})
    object.set(field, executed[field]);
  return object.set("executions", executed["invocations"])
      .set("block", line.block != 0 ? Value(line.block) : Value(Unavailable::not_applicable));
}

std::vector<Column> line_columns() {
  static constexpr double kHotShare = 0.1;
  const auto unless_zero = [](const char* field) {
    return [field](const Value& row) { return row[field].number() == 0 ? Value() : row[field]; };
  };
  const auto if_known = [](const char* field) {
    return [field](const Value& row) { return row[field].is_null() ? Value() : row[field]; };
  };
  const auto lanes = [](const Value& row) {
    const std::optional<double> share = row["active_lanes"].number();
    return share ? Value(fmt::format("{:3.0f}%", 100 * *share)) : Value();
  };
  const auto tone = [](const Value& row) {
    return row["share"].number() >= kHotShare ? Tone::strong
           : row["instructions"].number() > 0 ? Tone::plain
                                              : Tone::dim;
  };
  const auto text = [](const Value& row) {
    constexpr size_t kWidestBlock = 160;
    const std::vector<std::string> lines = printable_lines(row["text"].text());
    if (lines.size() < 2) return lines.empty() ? row["text"] : Value(lines.front());
    // A whole block in one row: its label, and the names of its instructions.
    std::string block = lines.front().substr(0, lines.front().find(" =")) + ":";
    for (const std::string& line : std::span(lines).subspan(1)) {
      if (const size_t at = line.find("Op"); at != std::string::npos)
        block += " " + line.substr(at + 2, line.find(' ', at) - at - 2);
    }
    return Value(shorten(block, kWidestBlock));
  };
  return {{"share", "share", Unit::share, {}, unless_zero("share"), tone},
          {"instructions", "instructions", Unit::count, {}, {}, tone},
          {"read", "bytes_read", Unit::bytes, {}, unless_zero("bytes_read")},
          {"written", "bytes_written", Unit::bytes, {}, unless_zero("bytes_written")},
          {"lanes", "active_lanes", Unit::text, {}, lanes},
          {"line", "line", Unit::id, {}, if_known("line")},
          {"code", "text", Unit::text, {}, text, tone}};
}

Report lines_report(const trace::Capture& capture, const LinesOptions& options) {
  require_counts(capture);
  const std::vector<StageTotal> totals = analysis::stage_totals(capture, existing_frames(capture, options.frames));
  const Stages stages =
      options.pipelines.empty() ? busiest_pipeline(totals) : matching_stages(capture, totals, options.pipelines);
  Report report = LinesReport(capture, stages, options.top)
                      .make(Object().set("frames", options.frames.text()).set("work", nullptr));
  if (options.pipelines.empty() && stages.size() < totals.size())
    report.notes.push_back({"This pipeline ran the most instructions. Choose another with --pipeline."});
  return report;
}

Report lines_report(const trace::Capture& capture, uint64_t work, uint64_t top) {
  require_counts(capture);
  WorkRows rows(capture);
  rows.row(work);
  const size_t item = work - rows.block().first_work;
  const trace::Site& site = rows.block().site(item);
  if (site.pipeline == trace::kNone || !analysis::is_countable(site.kind))
    throw Error(fmt::format("work {} has no pipeline: give the id of a dispatch or a draw", work));
  analysis::CountsReader reader(capture);
  const analysis::ExecutedWork executed = reader.read(rows.block(), item);
  std::vector<StageTotal> totals(capture.pipelines()[site.pipeline].stages.size());
  Stages stages;
  for (StageTotal& total : totals) {
    total = {site.pipeline, static_cast<uint32_t>(stages.size())};
    total.add(executed);
    stages.push_back(&total);
  }
  return LinesReport(capture, stages, top).make(Object().set("frames", nullptr).set("work", work));
}

}  // namespace wr::report
