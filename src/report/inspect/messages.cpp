#include "report/inspect/messages.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/validation_text.hpp"
#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using trace::Capture;
using trace::Message;
using trace::Severity;

bool is_printf(const Message& message) { return message.source == trace::MessageSource::printf; }

/// Each reason why a fault could have gone unreported.
std::vector<std::string> blind_spots(const Capture& capture) {
  std::vector<std::string> reasons = validation_gaps(capture);
  if (capture.settings().validate.empty())
    reasons.emplace_back("nothing was validated; capture with --validate core,sync");
  if (capture.devices().empty()) reasons.emplace_back("the capture has no device");
  if (const uint64_t lost = capture.totals().losses.messages; lost > 0) {
    reasons.push_back("the capture lost " + counted(lost, "message") + "; raise --budget");
  }
  if (!capture.complete()) reasons.emplace_back("the capture has no clean end, so its last messages may be missing");
  if (!capture.device_losses().empty()) reasons.emplace_back("the device was lost, so its last work was not checked");
  return reasons;
}

List message_rows(const Capture& capture, const std::vector<Message>& messages) {
  const Missing untied{"not_tied_to_work"};
  WorkRows rows(capture);
  return list_of(messages, [&](const Message& message) {
    const Value work = message.work ? rows.row(*message.work) : Value(untied);
    return Object()
        .set("source", is_printf(message) ? "printf" : "validation")
        .set("severity", severity_name(message.severity))
        .set("id", message.id)
        .set("text", message.text)
        .set("count", message.count)
        .set("frame", message.frame)
        .set("work", work["id"])
        .set("scope", message.work || message.scope.empty() ? work["scope"] : Value(message.scope))
        .set("pipeline", message.pipeline ? pipeline_reference(capture, *message.pipeline) : work["pipeline"]);
  });
}

Value heading(const Value& row) {
  const auto count = *row["count"].get<uint64_t>();
  const std::string what =
      row["source"].text() == "printf" ? "printf" : fmt::format("{}: {}", row["severity"].text(), row["id"].text());
  return count == 1 ? what : what + ", " + counted(count, "time");
}

Value place_of_message(const Value& row) {
  std::string text = "frame " + format_cell(row["frame"], Unit::id);
  if (!row["work"].is_null()) text += ", work " + format_cell(row["work"], Unit::id);
  if (!row["pipeline"].is_null()) text += fmt::format(", pipeline {}", row["pipeline.name"].text());
  if (!row["scope.0"].is_null()) text += ", scope " + format_cell(row["scope"], Unit::path);
  return text;
}

Section messages_section() {
  const auto tone = [](const Value& row) {
    const std::string_view severity = row["severity"].text();
    return severity == "error" ? Tone::bad : severity == "warning" ? Tone::warning : Tone::strong;
  };
  const auto text = [](const Value& row) { return join(printable_lines(row["text"].text()), " "); };
  Section section{.field = "messages", .layout = Layout::items};
  for (const char* field : {"source", "severity", "id", "count", "frame", "work", "pipeline.name"}) {
    section.columns.push_back(csv_column(field));
  }
  section.columns.push_back({"", "scope", Unit::path, Shown::csv_only});
  section.columns.push_back({.title = "what", .value = heading, .tone = tone});
  section.columns.push_back({.title = "where", .value = place_of_message});
  section.columns.push_back({.title = "text", .field = "text", .value = text});
  return section;
}

}  // namespace

const char* severity_name(Severity severity) {
  return severity == Severity::info ? "info" : severity == Severity::warning ? "warning" : "error";
}

std::vector<Message> findings_of(const Capture& capture) {
  std::vector<Message> messages = analysis::read_messages(capture.messages(), capture.settings());
  std::erase_if(messages, [](const Message& message) { return message.source == trace::MessageSource::gap; });
  return messages;
}

std::vector<std::string> validation_gaps(const Capture& capture) {
  if (!capture.settings().validates()) return {};
  std::vector<std::string> gaps;
  const auto add = [&gaps](const std::string& gap) {
    if (std::ranges::find(gaps, gap) == gaps.end()) gaps.push_back(gap);
  };
  for (const trace::Device& device : capture.devices()) std::ranges::for_each(device.validation_gaps, add);
  for (const Message& message : analysis::read_messages(capture.messages(), capture.settings())) {
    if (message.source == trace::MessageSource::gap) add(message.text);
  }
  if (std::ranges::count(capture.settings().validate, "sync") > 0 &&
      capture.totals().instrumentation.barriers_added > 0) {
    add("Wayrender's own barriers may hide a missing one: run --validate sync without --dump, --indirect and --timing "
        "isolated");
  }
  return gaps;
}

Object count_messages(const std::vector<Message>& messages) {
  Object counts;
  for (const std::string_view key : {"error", "warning", "info", "printf"}) {
    uint64_t total = 0;
    for (const Message& message : messages) {
      if (key == (is_printf(message) ? "printf" : severity_name(message.severity))) total += message.count;
    }
    counts.set(key, total);
  }
  return counts;
}

std::string describe_messages(const Capture& capture, const Value& counts) {
  std::vector<std::string> parts;
  const auto add = [&](const char* key, const char* noun) {
    if (const uint64_t count = *counts[key].get<uint64_t>(); count > 0) parts.push_back(counted(count, noun));
  };
  add("error", "error");
  add("warning", "warning");
  add("info", "note");
  add("printf", "printf line");
  if (!parts.empty()) return join(parts, ", ");
  if (!blind_spots(capture).empty()) return "none, which does not mean clean: not everything was checked";
  return "none: clean under " + join(capture.settings().validate, ", ") + " validation";
}

Report messages_report(const Capture& capture, std::optional<Severity> fail_on) {
  const std::vector<Message> messages = findings_of(capture);
  const std::vector<std::string> gaps = blind_spots(capture);
  const Value counts = count_messages(messages);
  Object listed = document("messages");
  listed.set("validate", capture.settings().validate).set("printf", capture.settings().printf);
  listed.set("conclusive", gaps.empty()).set("gaps", gaps).set("counts", counts);
  Report report{.sections = {messages_section()},
                .notes = {{"Messages: " + describe_messages(capture, counts), Tone::plain}},
                .warnings = gaps,
                .list = "messages"};
  if (fail_on) {
    const bool fails =
        std::any_of(messages.begin(), messages.end(), [&](const Message& at) { return at.severity >= *fail_on; });
    const char* verdict = fails ? "fail" : gaps.empty() ? "pass" : "inconclusive";
    listed.set("gate", Object().set("fail_on", severity_name(*fail_on)).set("verdict", verdict));
    report.notes.push_back({fmt::format("Gate on {}: {}", severity_name(*fail_on), verdict), fails ? Tone::bad
                                                                                             : gaps.empty()
                                                                                                 ? Tone::good
                                                                                                 : Tone::warning});
  }
  report.document = listed.set("messages", message_rows(capture, messages));
  return report;
}

}  // namespace wr::report
