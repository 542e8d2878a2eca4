#include "report/replay.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "report/inspect/stages.hpp"
#include "report/replay/outcome.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::ReplayResult;
using analysis::Round;
using analysis::TracedValue;

bool agrees(double ratio) { return std::abs(ratio - 1) <= analysis::kAgreement; }

/// The first cause that is known to hold, or else those that are left.
std::string why_times_differ(const ReplayResult& result, double program_ns, double ratio) {
  constexpr uint64_t kFewCalls = 3;
  const analysis::ReplayConditions& here = result.conditions;
  const analysis::ProgramTime& time = result.kernel.time;
  if (result.kernel.device && result.kernel.device->name != here.device.name)
    return "the program ran on another device";
  if (result.other_cache_ns && agrees(*result.other_cache_ns / program_ns)) {
    return fmt::format("{} caches in the program would account for it: with --cache {} it takes {}",
                       here.flushed ? "warm" : "cold", here.flushed ? "warm" : "flushed",
                       format_duration(*result.other_cache_ns));
  }
  if (result.other_cache_ns && (*result.other_cache_ns > program_ns) == (ratio < 1)) {
    return fmt::format("partly warm caches in the program would account for it: with --cache {} it takes {}",
                       here.flushed ? "warm" : "flushed", format_duration(*result.other_cache_ns));
  }
  if (!time.is_span || !here.by_clock) {
    return fmt::format("{} timed by timestamps, whose own cost and the wait for earlier work count too",
                       time.is_span    ? "the replay was"
                       : here.by_clock ? "the program was"
                                       : "both were");
  }
  if (time.calls == 0)
    return "the program ran it only once, between the layer's copies and perhaps before it was compiled";
  if (time.calls < kFewCalls) return "the program ran it too seldom for a steady time";
  return "the caches do not account for it. In the program it may have overlapped other work, used host memory or "
         "other "
         "data, or run at another clock speed";
}

Value program_value(const ReplayResult& result) {
  const analysis::ProgramTime& time = result.kernel.time;
  if (!result.kernel.device) return Unavailable::not_applicable;
  Object program = Object()
                       .set("device", result.kernel.device->name)
                       .set("median_ns", time.median_ns)
                       .set("timed_by", time.is_span ? "clock" : "timestamp")
                       .set("calls", std::max<uint64_t>(time.calls, 1));
  const auto* program_ns = std::get_if<int64_t>(&time.median_ns);
  if (program_ns == nullptr || *program_ns == 0 || result.rounds.empty()) {
    const Unavailable why = program_ns == nullptr ? std::get<1>(time.median_ns) : Unavailable::undefined_result;
    return program.set("ratio", why).set("agrees", why).set("why_not", why);
  }
  const double ratio = analysis::median_of(result.rounds, &Round::original_ns) / static_cast<double>(*program_ns);
  return program.set("ratio", ratio)
      .set("agrees", agrees(ratio))
      .set("why_not", agrees(ratio) ? Value(Unavailable::not_applicable)
                                    : Value(why_times_differ(result, static_cast<double>(*program_ns), ratio)));
}

Object traced_value_object(const TracedValue& value) {
  constexpr std::array<std::string_view, 5> kKinds{"computed", "loaded", "stored", "condition", "returned"};
  Value numbers = Unavailable::unsupported;
  if (const auto* known = std::get_if<0>(&value.numbers))
    numbers = known->size() == 1 ? literal_value(known->front()) : Value(list_of(*known, literal_value));
  return Object()
      .set("kind", kKinds.at(static_cast<size_t>(value.kind)))
      .set("name", value.name)
      .set("type", value.type)
      .set("value", std::move(numbers));
}

Object step_object(const analysis::TraceStep& step) {
  const Missing stripped{"no_debug_information"};
  return Object()
      .set("function", name_or_unnamed(step.function))
      .set("file", step.line ? Value(step.file) : Value(stripped))
      .set("line", step.line ? Value(*step.line) : Value(stripped))
      .set("text", step.text.empty() ? Value(stripped) : Value(step.text))
      .set("word", step.word)
      .set("values", list_of(step.values, traced_value_object));
}

Value trace_value(const std::optional<analysis::InvocationTrace>& trace) {
  if (!trace) return Unavailable::not_requested;
  return Object()
      .set("invocation", trace->invocation)
      .set("truncated", trace->truncated)
      .set("steps", Stream{[&steps = trace->steps](const Emit& emit) {
             for (const analysis::TraceStep& step : steps) emit(step_object(step));
           }});
}

/// A line's loads and results. What it computed on the way is only in the document, unless it has no result.
Value describe_values(const Value& step) {
  std::vector<std::string> parts;
  std::string last_computed;
  step["values"].for_each([&](const Value& value) {
    const std::string numbers = format_cell(value["value"], Unit::id);
    std::vector<std::string> items;
    value["value"].for_each([&items](const Value& item) { items.push_back(format_cell(item, Unit::id)); });
    const std::string shown = items.empty() ? numbers : "(" + join(items, ", ") + ")";
    const std::string_view kind = value["kind"].text();
    if (kind == "computed") last_computed = fmt::format("{} gives {}", value["name"].text(), shown);
    if (kind == "loaded") parts.push_back(fmt::format("{} is {}", value["name"].text(), shown));
    if (kind == "stored") parts.push_back(fmt::format("{} = {}", value["name"].text(), shown));
    if (kind == "condition") parts.push_back(shown);
    if (kind == "returned") parts.push_back("returns " + shown);
  });
  return parts.empty() ? last_computed : join(parts, "; ");
}

Section trace_section(const analysis::InvocationTrace& trace) {
  const auto [x, y, z] = trace.invocation;
  const auto place = [](const Value& step) {
    if (step["line"].is_null()) return "word " + format_cell(step["word"], Unit::id);
    const std::string_view file = step["file"].text();
    return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), format_cell(step["line"], Unit::id));
  };
  return {
      .title = fmt::format("Invocation {},{},{}", x, y, z),
      .field = "trace.steps",
      .columns = {csv_column("file"),
                  csv_column("line"),
                  csv_column("word"),
                  {.title = "line", .value = place},
                  {.title = "source", .field = "text", .value = [](const Value& step) { return step["text"].text(); }},
                  {.title = "values", .field = "values", .value = describe_values}},
      .if_empty = "The invocation recorded nothing."};
}

List sides_of(const Value& document) {
  List sides;
  for (const char* name : {"original", "variant"}) {
    if (const auto* side = document[name].get<Object>()) sides.emplace_back(Object(*side).set("side", name));
  }
  return sides;
}

/// The items of a list that each side has, each with the name of its side.
List rows_of_sides(const List& sides, const char* field) {
  List rows;
  for (const Value& side : sides)
    side[field].for_each(
        [&](const Value& row) { rows.emplace_back(Object(*row.get<Object>()).set("side", side["side"])); });
  return rows;
}

List statistics_rows(const List& sides) {
  std::vector<Object> rows;
  for (const Value& statistic : rows_of_sides(sides, "driver_statistics")) {
    const std::string_view name = statistic["name"].text();
    auto row = std::ranges::find(rows, name, [](const Object& known) { return known["name"].text(); });
    if (row == rows.end()) row = rows.insert(row, Object().set("name", name));
    row->set(statistic["side"].text(), statistic["value"]);
  }
  return {rows.begin(), rows.end()};
}

void add_side_sections(Report& report) {
  const List sides = sides_of(report.document);
  const auto output = [](const Value& side) {
    if (side["output"].is_null()) return std::string(side["status"].text());
    const std::string match = side["output.match"].is_null() ? "not checked" : std::string(side["output.match"].text());
    return match + (side["output.varies"].is_true() ? ", varies" : "");
  };
  const auto tone = [](const Value& side) { return side["status"].text() == "ok" ? Tone::good : Tone::bad; };
  const auto known = [](const char* field) {
    return [field](const Value& side) { return side[field].is_null() ? Value() : side[field]; };
  };
  report.sections.push_back(
      {.columns = {{"", "side"},
                   {.title = "median", .unit = Unit::duration, .value = known("median_ns")},
                   {.title = "groups", .unit = Unit::size, .value = known("groups")},
                   {.title = "local size", .unit = Unit::size, .value = known("local_size")},
                   {.title = "registers", .unit = Unit::count, .value = registers_of},
                   {.title = "instructions", .unit = Unit::count, .value = known("executed.instructions")},
                   {.title = "read", .unit = Unit::bytes, .value = known("executed.bytes_read")},
                   {.title = "written", .unit = Unit::bytes, .value = known("executed.bytes_written")},
                   {.title = "output", .value = output, .tone = tone}},
       .rows = sides});
  report.sections.push_back({.title = "Differences",
                             .columns = {{"", "side"},
                                         {"binding", "binding"},
                                         {"wrong", "elements", Unit::count},
                                         {"inexact", "inexact_elements", Unit::count},
                                         {"first", "first.name"},
                                         {"expected", "first.expected", Unit::id},
                                         {"actual", "first.actual", Unit::id},
                                         {"largest error", "largest_error", Unit::id},
                                         {"relative", "largest_relative_error", Unit::id}},
                             .rows = rows_of_sides(sides, "output.resources")});
  report.sections.push_back(
      {.title = "Driver statistics",
       .columns = {{"", "name"}, {"original", "original", Unit::count}, {"variant", "variant", Unit::count}},
       .rows = statistics_rows(sides)});
  for (const Value& side : sides) {
    if (!side["message"].is_null())
      report.sections.push_back({.title = "Why the " + std::string(side["side"].text()) + " did not run",
                                 .layout = Layout::code,
                                 .rows = side["message"]});
  }
}

Note variant_headline(const Value& document) {
  const Value& variant = document["variant"];
  const std::string_view status = variant["status"].text();
  if (status == "wrong_output")
    return {"The variant's output differs: " + describe_first_difference(variant["output"]) + ".", Tone::bad};
  if (status != "ok") return {fmt::format("The variant did not run ({}).", status), Tone::bad};
  const std::string_view verdict = document["speedup.verdict"].text();
  return {fmt::format("The variant is {}: its speedup is {}, and its output is {}.{}",
                      verdict == "unclear" ? "not clearly faster or slower" : verdict,
                      describe_speedup(document["speedup"]),
                      variant["output.match"].text() == "exact" ? "the same" : "within the tolerance",
                      verdict == "unclear" ? " More --runs may decide." : ""),
          verdict == "faster"   ? Tone::good
          : verdict == "slower" ? Tone::warning
                                : Tone::plain};
}

void add_prose(const ReplayResult& result, Report& report) {
  const Value& document = report.document;
  report.headlines.push_back({result.kernel.name + " " + describe_conditions(result.conditions), Tone::strong});
  if (std::string wrong = describe_wrong_original(result.kernel, result.original, result.conditions); !wrong.empty())
    report.headlines.push_back({std::move(wrong), Tone::bad});
  if (result.variant) report.headlines.push_back(variant_headline(document));
  if (!document["program.ratio"].is_null()) {
    const std::string why(document["program.why_not"].text());
    report.notes.push_back(
        {fmt::format("In the program it took {}{}.", format_cell(document["program.median_ns"], Unit::duration),
                     why.empty() ? "" : ". That is not within 15%: " + why)});
  }
  if (result.trace && result.trace->truncated)
    report.warnings.push_back(
        fmt::format("the trace ends after {}: raise --trace-limit", counted(result.trace->steps.size(), "step")));
  if (result.trace && std::ranges::none_of(result.trace->steps, [](const auto& step) { return step.line.has_value(); }))
    report.notes.push_back({"The shader has no line numbers: give its source with --shader, or compile it with -g."});
  if (!result.saved.empty()) report.notes.push_back({"Saved " + join(result.saved, ", ") + "."});
}

void embed(const Report& other, Report& report) {
  for (Section section : other.sections) {
    section.rows = other.rows_of(section);
    section.field.clear();
    report.sections.push_back(std::move(section));
  }
}

}  // namespace

Report replay_report(const ReplayResult& result, const ReplayDiagnosis& diagnosis) {
  const auto side = [&result](const analysis::Outcome& outcome, double Round::*time, const Value& executed) {
    return Object()
        .set("median_ns", median_value(outcome, result.rounds, time))
        .merge(outcome_object(outcome))
        .set("executed", executed);
  };
  Object whole = document("replay").set("kernel", kernel_object(result.kernel));
  whole.merge(conditions_object(result.conditions))
      .set("runs", uint64_t{result.rounds.size()})
      .set("original", side(result.original, &Round::original_ns, diagnosis.original_executed));
  if (result.variant) {
    whole.set("variant", side(*result.variant, &Round::variant_ns, diagnosis.variant_executed))
        .set("speedup", speedup_value(*result.variant, result.rounds));
  }
  const Value not_asked = Unavailable::not_requested;
  whole.set("program", program_value(result))
      .set("trace", trace_value(result.trace))
      .set("lines", diagnosis.lines ? diagnosis.lines->document["lines"] : not_asked)
      .set("messages", diagnosis.messages ? diagnosis.messages->document["messages"] : not_asked)
      .set("gaps", diagnosis.messages ? diagnosis.messages->document["gaps"] : not_asked)
      .set("saved", result.saved)
      .set("warnings", result.conditions.warnings);

  Report report{.document = std::move(whole), .warnings = result.conditions.warnings};
  add_prose(result, report);
  add_side_sections(report);
  for (const std::optional<Report>* other : {&diagnosis.lines, &diagnosis.messages}) {
    if (other->has_value()) embed(**other, report);
  }
  if (result.trace) {
    report.list = "trace.steps";
    report.sections.push_back(trace_section(*result.trace));
  }
  return report;
}

}  // namespace wr::report
