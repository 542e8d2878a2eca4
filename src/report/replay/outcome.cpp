#include "report/replay/outcome.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "report/inspect/stages.hpp"
#include "report/instrumentation.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Outcome;

Object difference_object(const analysis::ResourceDifference& difference) {
  const analysis::OutputView& view = difference.view;
  const analysis::ElementDifference& first = difference.first;
  return Object()
      .set("binding", view.slot())
      .set("name", name_or_unnamed(view.name))
      .set("match",
           name_of(difference.differing > 0 ? analysis::OutputMatch::differs : analysis::OutputMatch::within_tolerance))
      .set("elements", difference.differing)
      .set("inexact_elements", difference.inexact)
      .set("first", Object()
                        .set("name", first.name)
                        .set("index", first.index)
                        .set("offset", first.offset)
                        .set("type", first.type)
                        .set("expected", literal_value(first.expected))
                        .set("actual", literal_value(first.actual)))
      .set("largest_error", difference.largest_error)
      .set("largest_relative_error", difference.largest_relative_error)
      .set("type_assumed", view.type_assumed);
}

Value output_value(const Outcome& outcome) {
  if (!outcome.output) return Missing{std::string(name_of(outcome.status))};
  const analysis::OutputCheck& output = *outcome.output;
  const bool has_verdict = outcome.has_expected_output || output.varies;
  return Object()
      .set("match", has_verdict ? Value(name_of(output.match)) : Value(Unavailable::not_requested))
      .set("varies", output.varies)
      .set("with_inverted_outputs", output.with_inverted_outputs)
      .set("overruns", output.overruns)
      .set("resources", list_of(output.resources, difference_object));
}

Object constant_object(const shader::SpecializationConstant& constant) {
  const auto* value = std::get_if<shader::Literal>(&constant.value);
  return Object()
      .set("id", constant.id)
      .set("name", name_or_unnamed(constant.name))
      .set("value", value != nullptr ? literal_value(*value) : Value(std::get<Unavailable>(constant.value)));
}

}  // namespace

std::string_view name_of(analysis::VariantStatus status) {
  constexpr std::array<std::string_view, 5> kNames{"ok", "wrong_output", "invalid", "crashed", "timeout"};
  return kNames.at(static_cast<size_t>(status));
}

Object kernel_object(const analysis::KernelFacts& facts) {
  return Object()
      .set("file", facts.path)
      .set("name", facts.name)
      .set("work", facts.work ? Value(*facts.work) : Value(Unavailable::not_applicable))
      .set("indirect", facts.indirect);
}

Object conditions_object(const analysis::ReplayConditions& conditions) {
  return Object()
      .set("device", device_of(conditions.device))
      .set("cache", conditions.flushed ? "flushed" : "warm")
      .set("timed_by", conditions.by_clock ? "clock" : "timestamp")
      .set("why_no_clock", conditions.by_clock ? Value(Unavailable::not_applicable) : Value(conditions.why_no_clock))
      .set("tolerance",
           Object().set("relative", conditions.tolerance.relative).set("absolute", conditions.tolerance.absolute));
}

Object outcome_object(const Outcome& outcome) {
  const Missing failed{std::string(name_of(outcome.status))};
  return Object()
      .set("status", name_of(outcome.status))
      .set("message", outcome.ran() ? Value(Unavailable::not_applicable) : Value(outcome.message))
      .set("groups", outcome.groups ? Value(*outcome.groups) : Value(failed))
      .set("local_size", outcome.groups ? Value(outcome.local_size) : Value(failed))
      .set("specialization", outcome.groups ? Value(list_of(outcome.constants, constant_object)) : Value(failed))
      .set("output", output_value(outcome))
      .set("driver_statistics", outcome.ran() ? driver_statistics(outcome.statistics) : Value(failed));
}

Value median_value(const Outcome& outcome, const std::vector<analysis::Round>& rounds, double analysis::Round::*side) {
  if (!outcome.ran() || rounds.empty()) return Missing{std::string(name_of(outcome.status))};
  return int64_t{std::llround(analysis::median_of(rounds, side))};
}

Value speedup_value(const Outcome& outcome, const std::vector<analysis::Round>& rounds) {
  if (!outcome.ran() || rounds.size() < 2) return Missing{std::string(name_of(outcome.status))};
  const analysis::Speedup speedup = analysis::speedup_of(rounds);
  return Object()
      .set("estimate", speedup.estimate)
      .set("low", speedup.low)
      .set("high", speedup.high)
      .set("verdict", speedup.verdict);
}

std::string describe_speedup(const Value& speedup) {
  const auto part = [&speedup](const char* key) { return speedup[key].number().value_or(0); };
  return speedup.is_null() ? ""
                           : fmt::format("{:.2f}× ({:.2f} to {:.2f})", part("estimate"), part("low"), part("high"));
}

std::string describe_conditions(const analysis::ReplayConditions& conditions) {
  return fmt::format("on {}, with {} caches, timed by {}", conditions.device.name,
                     conditions.flushed ? "flushed" : "warm", conditions.by_clock ? "the shader clock" : "timestamps");
}

std::string describe_first_difference(const Value& output) {
  if (const Value& slot = output["overruns.0"]; !slot.is_null())
    return fmt::format("it writes past the end of binding {}", slot.text());
  std::string text;
  output["resources"].for_each([&](const Value& resource) {
    if (!text.empty() || resource["match"].text() != output["match"].text()) return;
    text =
        fmt::format("{} of binding {} is {} in place of {}", resource["first.name"].text(), resource["binding"].text(),
                    format_cell(resource["first.actual"], Unit::id), format_cell(resource["first.expected"], Unit::id));
  });
  return text + (output["with_inverted_outputs"].is_true() ? ", once the outputs start with other contents" : "");
}

Value registers_of(const Value& outcome) {
  Value found;
  outcome["driver_statistics"].for_each([&found](const Value& statistic) {
    std::string name(statistic["name"].text());
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const bool counts_registers = name == "vgprs" || name == "gprs" || name == "register count" ||
                                  name == "number of gprs" || name == "numusedvgprs" || name == "grf registers";
    if (counts_registers && found.is_null()) found = statistic["value"];
  });
  return found;
}

std::string describe_wrong_original(const analysis::KernelFacts& facts, const Outcome& original,
                                    const analysis::ReplayConditions& conditions) {
  if (original.status != analysis::VariantStatus::wrong_output) return "";
  const Value output = output_value(original);
  const std::string first = describe_first_difference(output);
  if (!output["overruns.0"].is_null()) return fmt::format("{} is wrong: {}.", facts.name, first);
  if (output["varies"].is_true()) {
    return fmt::format(
        "The output of {} varies between its own runs, so it has a race or an atomic whose order matters: "
        "{}. Only --tolerance can make a check of it pass.",
        facts.name, first);
  }
  if (!facts.device) return fmt::format("The output of {} is not what --expect gives: {}.", facts.name, first);
  const bool is_other =
      facts.device->name != conditions.device.name || facts.device->driver_version != conditions.device.driver_version;
  return fmt::format(
      "The output of {} is not the captured one: {}.{}", facts.name, first,
      is_other ? " It was captured on another device or driver, which may round differently: see --tolerance." : "");
}

}  // namespace wr::report
