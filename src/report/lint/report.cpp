#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "report/inspect.hpp"
#include "report/inspect/stages.hpp"
#include "report/instrumentation.hpp"
#include "report/lines.hpp"
#include "report/lint/document.hpp"
#include "report/text.hpp"
#include "shader/stages.hpp"

namespace wr::report {
namespace {

using analysis::Lint;
using analysis::LintedShader;

/// A figure that comes from the operation counts, marked if those are of the longest path.
Column counted_figure(std::string title, const std::string& field) {
  const auto value = [field](const Value& row) -> Value {
    const Value& figure = row[field];
    if (row["operations"].is_null()) return {};
    const bool is_bound = !row["operations.exact"].is_true() && figure.number() > 0.0;
    return is_bound ? Value("≤ " + format_cell(figure, Unit::count)) : figure;
  };
  return {std::move(title), field, Unit::count, Shown::everywhere, value};
}

Value place_of(const Value& finding) {
  const Value& at = finding["location"];
  if (at.is_null()) return {};
  std::string place = at["word"].is_null() ? "" : fmt::format("word {}", format_cell(at["word"], Unit::id));
  if (!at["function"].is_null()) place += fmt::format(" in {}", at["function"].text());
  if (at["line"].is_null()) return place;
  place = at["function"].is_null() ? "" : fmt::format(" (in {})", at["function"].text());
  place = fmt::format("{}:{}{}", at["file"].text(), format_cell(at["line"], Unit::id), place);
  return at["text"].is_null() ? place : fmt::format("{}: {}", place, at["text"].text());
}

Section findings_section(Value rows) {
  const auto heading = [](const Value& row) {
    return fmt::format("{}: {}", row["severity"].text(), row["rule"].text()) +
           (row["gated"].is_true() ? "" : " (never ran)");
  };
  const auto tone = [](const Value& row) {
    const std::string_view severity = row["severity"].text();
    return severity == "error" ? Tone::bad : severity == "warning" ? Tone::warning : Tone::strong;
  };
  return {.title = "Findings",
          .field = "findings",
          .layout = Layout::items,
          .columns = {{"finding", "rule", Unit::text, Shown::everywhere, heading, tone},
                      csv_column("severity"),
                      {"shader", "shader"},
                      csv_column("file"),
                      {"time", "time_share", Unit::share},
                      {"what", "message"},
                      {.title = "where", .value = place_of},
                      {"try", "suggestion"},
                      csv_column("location.word"),
                      csv_column("location.file"),
                      csv_column("location.line"),
                      csv_column("gated"),
                      {"saves at most", "saving_share", Unit::share}},
          .if_empty = "None.",
          .rows = std::move(rows)};
}

Section shaders_section(const Lint& lint) {
  const bool names_captures =
      std::ranges::count_if(lint.inputs, [](const auto& each) { return each.capture != nullptr; }) > 1;
  const auto capture = [names_captures](const Value& row) { return names_captures ? row["file"] : Value(); };
  const auto no_counts = [](const Value& row) {
    return row["operations"].is_null()            ? row["operations"]
           : row["operations.measured"].is_true() ? Value("measured")
                                                  : Value();
  };
  return {"Shaders, with counts for one invocation",
          "shaders",
          Layout::table,
          {{"name", "name"},
           {.title = "from", .value = capture},
           {"local size", "local_size", Unit::size},
           {"shared", "shared_bytes", Unit::bytes},
           {"calls", "calls", Unit::count},
           {"time", "time_share", Unit::share},
           counted_figure("flops", "operations.flops"),
           counted_figure("read", "operations.bytes_read"),
           counted_figure("written", "operations.bytes_written"),
           counted_figure("GFLOP/s", "roofline.gflops"),
           counted_figure("GB/s", "roofline.gbps"),
           {.title = "roof", .value = [](const Value& row) { return row["roofline.nearer_roof"].text(); }},
           {.title = "counts", .value = no_counts}}};
}

void add_compiled(Report& report, const Lint& lint) {
  const auto figure = [](std::string title, const std::string& name, Unit unit = Unit::count) {
    const auto value = [name](const Value& row) { return row["compiled"].is_null() ? Value() : row["compiled"][name]; };
    return Column{std::move(title), "compiled." + name, unit, Shown::everywhere, value};
  };
  const auto why_not = [](const Value& row) { return row["compiled"].is_null() ? row["compiled"] : Value(); };
  report.sections.push_back({fmt::format("Compiled for {} by {}, {}", lint.target->name, lint.target->compiler,
                                         lint.target->compiler_version),
                             "shaders",
                             Layout::table,
                             {{"name", "name"},
                              figure("VGPRs", "vgprs"),
                              figure("SGPRs", "sgprs"),
                              figure("spills", "spills"),
                              figure("scratch", "scratch_bytes", Unit::bytes),
                              figure("instructions", "instructions"),
                              figure("waves/SIMD", "waves_per_simd"),
                              figure("wave size", "subgroup_size"),
                              {.title = "figures", .value = why_not}}});
}

void add_assembly(Report& report, const Lint& lint) {
  for (const LintedShader& linted : lint.shaders) {
    const auto* compiled = std::get_if<analysis::CompiledShader>(&linted.compiled);
    if (compiled == nullptr || compiled->assembly == Measured<std::string>(Unavailable::not_requested)) continue;
    if (const auto* text = std::get_if<std::string>(&compiled->assembly)) {
      report.sections.push_back({.title = "Assembly of " + linted.name, .layout = Layout::code, .rows = *text});
    } else {
      report.warnings.push_back(fmt::format("the driver gave no assembly for {}", linted.name));
    }
  }
}

void add_declarations(Report& report, const LintedShader& linted) {
  const Value stage = stage_detail(linted.stage, *linted.reflection);
  report.sections.push_back(
      {.title = "Specialization constants",
       .columns = {{"id", "id", Unit::id}, {"name", "name"}, {"type", "type"}, {"value", "value"}},
       .rows = stage["specialization"].is_null() ? List() : stage["specialization"]});
  report.sections.push_back(
      {.title = "Bindings",
       .columns = {{"set", "set", Unit::id}, {"binding", "binding", Unit::id}, {"name", "name"}, {"used", "used"}},
       .rows = list_of(linted.reflection->bindings, [](const shader::BindingVariable& variable) {
         return Object()
             .set("set", variable.set)
             .set("binding", variable.binding)
             .set("name", variable.name)
             .set("used", variable.used);
       })});
}

void add_work(Report& report, const trace::Capture& capture, uint64_t work) {
  const Report detail = detail_report(capture, work);
  for (Section section : detail.sections) {
    section.rows = detail.rows_of(section);
    if (!section.rows.is_null()) report.sections.push_back(std::move(section));
  }
}

void add_lines(Report& report, const analysis::LintInput& input, const LintedShader& linted) {
  const std::string id = input.capture->pipelines()[*linted.pipeline].id.hex();
  const Report lines = lines_report(
      *input.counted, LinesOptions{.pipelines = {fmt::format("{}:{}", id, shader::stage_word(linted.stage.stage))}});
  for (Section section : lines.sections) {
    section.title = "Executed in all calls: " + section.title;
    if (section.field != lines.list) report.sections.push_back(std::move(section));
  }
  report.notes.insert(report.notes.end(), lines.notes.begin(), lines.notes.end());
}

/// All that someone without the capture needs to know of one shader.
void add_brief(Report& report, const Lint& lint, const LintedShader& linted, const Value& row, bool with_work) {
  const Value device = report.document["inputs"][std::to_string(linted.input)]["device"].text();
  report.sections.push_back(
      {.title = "Shader " + linted.name,
       .layout = Layout::fields,
       .columns = {{"from", "file"},
                   {.title = "device", .value = [device](const Value&) -> const Value& { return device; }},
                   {"stage", "stage"},
                   {"entry point", "entry_point"},
                   {"validation", "validation"},
                   {"problem", "problem"},
                   {"local size", "local_size", Unit::size},
                   {"shared memory", "shared_bytes", Unit::bytes},
                   {"calls", "calls", Unit::count},
                   {"total time", "total_ns", Unit::duration},
                   {"share of GPU time", "time_share", Unit::share},
                   {"typical work", "work.id", Unit::id}},
       .rows = row});
  if (linted.reflection) add_declarations(report, linted);
  if (with_work) add_work(report, *lint.inputs[linted.input].capture, linted.use->typical->id);

  Section counts{.title = linted.measured() != nullptr ? "Operations of an average invocation, as measured"
                                                       : "Operations of one invocation, counted from the SPIR-V",
                 .layout = Layout::fields,
                 .rows = row};
  if (row["operations"].is_null()) {
    counts.columns = {{"counts", "operations"}};
  } else {
    for (std::string name : shader::kCountNames) {
      const std::string field = "operations." + name;
      std::replace(name.begin(), name.end(), '_', ' ');
      if (name == "flops" || row[field].number() > 0.0) counts.columns.push_back(counted_figure(name, field));
    }
    counts.columns.insert(counts.columns.end(), {{"flops per byte", "roofline.flops_per_byte", Unit::count},
                                                 counted_figure("GFLOP/s", "roofline.gflops"),
                                                 counted_figure("GB/s", "roofline.gbps"),
                                                 {"of peak GFLOP/s", "roofline.share_of_peak_gflops", Unit::share},
                                                 {"of peak GB/s", "roofline.share_of_peak_gbps", Unit::share},
                                                 {"nearer roof", "roofline.nearer_roof"}});
  }
  report.sections.push_back(std::move(counts));
  if (linted.has_counts) add_lines(report, lint.inputs[linted.input], linted);

  if (const auto* source = std::get_if<analysis::ShaderSource>(&*linted.source)) {
    report.sections.push_back({.title = source->decompiled ? "Source, recovered from the SPIR-V" : "Source",
                               .layout = Layout::code,
                               .rows = source->text,
                               .language = source->language});
  } else {
    report.notes.push_back(
        {fmt::format("The source of {} is unavailable: the module has none, and can't be decompiled.", linted.name)});
  }
}

void add_briefs(Report& report, const Lint& lint) {
  const LintedShader* previous = nullptr;
  auto next = lint.shaders.begin();
  report.document["shaders"].for_each([&](const Value& row) {
    const LintedShader& linted = *next++;
    if (!linted.source) return;
    const bool is_new_pipeline =
        previous == nullptr || previous->input != linted.input || previous->pipeline != linted.pipeline;
    add_brief(report, lint, linted, row, is_new_pipeline && linted.use && linted.use->typical);
    previous = &linted;
  });
  if (std::ranges::none_of(lint.shaders, [](const LintedShader& each) { return each.use.has_value(); })) return;
  report.notes.push_back(
      {"A duration is a completion interval: from the end of all earlier work to the end of this work, with the "
       "barrier before it. A span runs from the first invocation's start to the last one's end. Rates divide by the "
       "span where there is one."});
}

std::string replay_commands(const analysis::LintInput& input, const LintedShader& linted) {
  if (linted.pipeline) {
    return fmt::format(
        "wr-capture --extract {} -o kernel.wrtrace -- PROGRAM\n"
        "wr-replay kernel.wrtrace --shader EDITED.comp --format json",
        shell_word(input.capture->pipelines()[*linted.pipeline].name()));
  }
  const std::string& entry = linted.stage.entry_point;
  return fmt::format(
      "wr-replay --new {}{} --groups X,Y,Z --buffer SET.BINDING=DATA.npy --shader EDITED.{} --format json",
      shell_word(input.path), entry == "main" ? "" : " --entry " + shell_word(entry),
      input.language == "wgsl" || input.language == "hlsl" ? input.language : "comp");
}

/// A brief ends with what its reader should run, so the notes so far become a section before that.
void end_briefs(Report& report, const Lint& lint) {
  std::string notes;
  for (const Note& note : std::exchange(report.notes, {})) notes += (notes.empty() ? "" : " ") + note.text;
  report.sections.push_back({.title = "Notes", .if_empty = notes, .rows = List()});

  std::string commands;
  for (const LintedShader& linted : lint.shaders) {
    if (linted.source && linted.stage.stage == shader::kComputeStage)
      commands += (commands.empty() ? "" : "\n\n") + replay_commands(lint.inputs[linted.input], linted);
  }
  if (commands.empty()) return;
  report.sections.push_back({.title = "To try an edit alone, and to check that its output is the same",
                             .layout = Layout::code,
                             .rows = commands,
                             .language = "sh"});
}

void add_warnings(Report& report, const Lint& lint) {
  for (const analysis::LintInput& input : lint.inputs) {
    if (!input.capture) continue;
    for (const std::string& warning : capture_warnings(*input.capture)) report.warnings.push_back(warning);
    if (input.counted != input.capture) continue;
    const auto plain = std::ranges::find_if(lint.inputs, [](const analysis::LintInput& other) {
      return other.capture && !other.capture->settings().count;
    });
    report.warnings.push_back(
        plain == lint.inputs.end()
            ? "rates are too low for that reason; give a capture without --count as well"
            : fmt::format(
                  "rates are too low for that reason; {} can't supply the times, since it is of {} and not of {}",
                  plain->path, plain->capture->program().path, input.capture->program().path));
  }
  std::map<std::string, std::vector<std::string>> names_by_problem;
  for (const LintedShader& linted : lint.shaders) {
    if (!linted.compile_problem.empty())
      names_by_problem["not compiled for the target: " + linted.compile_problem].push_back(linted.name);
    if (linted.problem.empty() || linted.validity == Measured<shader::Validity>(shader::Validity::invalid)) continue;
    const bool is_unread = linted.missing != Unavailable::none;
    if (is_unread || !lint.ignores("invalid-spirv"))
      names_by_problem[(is_unread ? "not read: " : "not validated: ") + linted.problem].push_back(linted.name);
  }
  if (!lint.skipped.empty()) names_by_problem["skipped: it has no entry point"] = lint.skipped;
  for (const auto& [problem, names] : names_by_problem) {
    const std::string others = names.size() > 1 ? fmt::format(" (and {} more)", names.size() - 1) : "";
    report.warnings.push_back(fmt::format("{}{} was {}", names.front(), others, problem));
  }
}

}  // namespace

Report lint_report(const Lint& lint, const LintView& view) {
  Report report{.document = lint_document(lint, view.fail_on), .list = "findings"};
  const Value& document = report.document;
  const auto count = [&](const char* severity) {
    return static_cast<uint64_t>(*document["counts"][severity].number());
  };
  report.headlines.push_back(
      {fmt::format("{}: {}, {}, {}", counted(lint.shaders.size(), "shader"), counted(count("error"), "error"),
                   counted(count("warning"), "warning"), counted(count("info"), "hint")),
       Tone::strong});

  const bool is_brief =
      std::any_of(lint.shaders.begin(), lint.shaders.end(), [](const auto& each) { return each.source.has_value(); });
  const List& all = *document["findings"].get<List>();
  const size_t shown = view.top == 0 || is_brief ? all.size() : std::min<size_t>(view.top, all.size());
  if (!is_brief) report.sections.push_back(shaders_section(lint));
  if (lint.target) add_compiled(report, lint);
  report.sections.push_back(findings_section(List(all.begin(), all.begin() + static_cast<ptrdiff_t>(shown))));
  if (is_brief) add_briefs(report, lint);
  add_assembly(report, lint);
  if (is_brief) end_briefs(report, lint);
  if (shown < all.size()) {
    report.notes.push_back(
        {fmt::format("{} of lower rank not shown; --top 0 shows all.", counted(all.size() - shown, "finding"))});
  }
  if (const Value& gate = document["gate"]; !gate.is_null()) {
    const std::string_view verdict = gate["verdict"].text();
    report.notes.push_back(
        {fmt::format("Gate on {}: {}", gate["fail_on"].text(), verdict), verdict == "pass" ? Tone::good : Tone::bad});
    if (verdict == "inconclusive")
      report.warnings.push_back(fmt::format("the gate can't decide: {}", gate["reason"].text()));
  }
  add_warnings(report, lint);
  return report;
}

}  // namespace wr::report
