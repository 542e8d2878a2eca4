#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "report/render.hpp"
#include "report/replay.hpp"
#include "report/replay/outcome.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Round;
using analysis::Setting;
using analysis::TunedVariant;

/// A number or a truth value where the user's text is one that JSON holds exactly, and else that text.
Value setting_value(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  const char* const end = text.data() + text.size();
  double number = 0;
  if (text.empty() || std::from_chars(text.data(), end, number).ptr != end || !(std::abs(number) < 0x1p53)) return text;
  int64_t whole = 0;
  return std::from_chars(text.data(), end, whole).ptr == end ? Value(whole) : Value(number);
}

Object spec_object(const TunedVariant& variant) {
  Object spec;
  for (const std::vector<Setting>* settings : {&variant.constants, &variant.macros}) {
    for (const Setting& setting : *settings) spec.set(setting.name, setting_value(setting.value));
  }
  return spec;
}

Object variant_object(const TunedVariant& variant) {
  Object outcome = outcome_object(variant.outcome);
  return Object()
      .set("spec", spec_object(variant))
      .set("median_ns", median_value(variant.outcome, variant.rounds, &Round::variant_ns))
      .set("speedup", speedup_value(variant.outcome, variant.rounds))
      .merge(outcome)
      .set("kernel", uint64_t{variant.kernel})
      .set("runs", uint64_t{variant.rounds.size()})
      .set("dropped_early", variant.dropped_early);
}

std::string describe_spec(const Value& spec) {
  std::vector<std::string> parts;
  for (const Member& member : spec.get<Object>()->members())
    parts.push_back(member.key + "=" +
                    (member.value.get<std::string>() ? std::string(member.value.text()) : to_json(member.value)));
  return parts.empty() ? "the shader as given" : join(parts, " ");
}

Value variant_remark(const Value& variant) {
  if (variant["status"].text() == "wrong_output") return describe_first_difference(variant["output"]);
  const std::string_view message = variant["message"].text();
  if (!message.empty()) return message.substr(0, message.find('\n'));
  return variant["dropped_early"].is_true() ? "dropped early" : "";
}

Section variants_section() {
  const auto known = [](const char* field) {
    return [field](const Value& row) { return row[field].is_null() ? Value() : row[field]; };
  };
  return {
      .field = "variants",
      .columns = {
          {.title = "variant", .field = "spec", .value = [](const Value& row) { return describe_spec(row["spec"]); }},
          {.title = "median", .field = "median_ns", .unit = Unit::duration, .value = known("median_ns")},
          {.title = "speedup",
           .field = "speedup.estimate",
           .value = [](const Value& row) { return describe_speedup(row["speedup"]); }},
          csv_column("speedup.low"),
          csv_column("speedup.high"),
          {.title = "groups", .field = "groups", .unit = Unit::size, .value = known("groups")},
          {.title = "registers", .unit = Unit::count, .value = registers_of},
          {.title = "status",
           .field = "status",
           .tone = [](const Value& row) { return row["status"].text() == "ok" ? Tone::plain : Tone::bad; }},
          csv_column("message"),
          {.title = "note", .value = variant_remark}}};
}

Note best_headline(const Value& document) {
  if (document["best"].is_null()) return {"No variant gives the right output.", Tone::bad};
  const Value& speedup = document["variants.0.speedup"];
  const bool is_faster = speedup["verdict"].text() == "faster";
  return {fmt::format("Best: {}, with a speedup of {}{}.", describe_spec(document["best"]), describe_speedup(speedup),
                      is_faster ? "" : ", which is no clear gain on the original"),
          is_faster ? Tone::good : Tone::plain};
}

}  // namespace

Report tune_report(const analysis::TuneResult& result) {
  const bool has_winner = !result.variants.empty() && !result.variants.front().rounds.empty();
  const Value none = Missing{"no_correct_variant"};
  std::vector<std::string> warnings = result.conditions.warnings;
  std::vector<std::string> names;
  List kernels;
  for (size_t index = 0; index < result.kernels.size(); ++index) {
    const analysis::Outcome& original = result.originals[index];
    kernels.emplace_back(kernel_object(result.kernels[index]).set("original", outcome_object(original)));
    names.push_back(result.kernels[index].name);
    if (std::string wrong = describe_wrong_original(result.kernels[index], original, result.conditions); !wrong.empty())
      warnings.push_back(std::move(wrong));
  }
  if (result.not_tried > 0)
    warnings.push_back(fmt::format("--max-time left {} untried", counted(result.not_tried, "variant")));
  List macros;
  if (!result.variants.empty())
    macros = list_of(result.variants.front().macros, [](const Setting& macro) { return macro.name; });

  Object whole = document("tune").set("kernels", std::move(kernels));
  whole.merge(conditions_object(result.conditions))
      .set("best", has_winner ? Value(spec_object(result.variants.front())) : none)
      .set("macros", std::move(macros))
      .set("command", has_winner ? Value(result.command) : none)
      .set("original_median_ns",
           has_winner ? median_value({}, result.variants.front().rounds, &Round::original_ns) : none)
      .set("search_ns", int64_t{std::llround(result.seconds * 1e9)})
      .set("excluded", result.excluded)
      .set("not_tried", result.not_tried)
      .set("variants", list_of(result.variants, variant_object))
      .set("warnings", warnings);
  Report report{
      .document = std::move(whole), .sections = {variants_section()}, .warnings = warnings, .list = "variants"};
  report.headlines = {{fmt::format("{} of {} in {}, {}", counted(result.variants.size(), "variant"), join(names, ", "),
                                   format_duration(result.seconds * 1e9), describe_conditions(result.conditions)),
                       Tone::strong},
                      best_headline(report.document)};
  if (has_winner) {
    report.notes = {{"The original takes " + format_cell(report.document["original_median_ns"], Unit::duration) +
                     ". To run the best again:"},
                    {result.command, Tone::plain}};
  }
  return report;
}

}  // namespace wr::report
