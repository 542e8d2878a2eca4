#include "report/instrumentation.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/capture_sample.hpp"
#include "analysis/nearest.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using trace::Boundary;
using trace::Capture;

std::string boundary_text(Boundary boundary, const trace::Settings& settings) {
  return std::string(name_of(boundary)) + (boundary == Boundary::scope ? ":" + settings.boundary_scope : "");
}

/// `auto` goes over to presents for good once it has seen one.
Boundary actual_boundary(const Capture& capture) {
  if (capture.settings().boundary != Boundary::automatic) return capture.settings().boundary;
  trace::BoundaryCount most{Boundary::wait, 0};
  for (const trace::BoundaryCount& count : capture.totals().instrumentation.boundaries) {
    const bool explicit_end = count.boundary == Boundary::present || count.boundary == Boundary::extension;
    if (explicit_end && count.frames > most.frames) most = count;
  }
  return most.boundary;
}

Object requested(const trace::Settings& settings) {
  return Object()
      .set("timing", name_of(settings.timing))
      .set("frame_boundary", boundary_text(settings.boundary, settings))
      .set("statistics", settings.statistics)
      .set("breadcrumbs", settings.breadcrumbs)
      .set("dump_limit", settings.dump_limit)
      .set("budget", settings.budget);
}

List selectors(const Capture& capture) {
  List list;
  for (const trace::Selector& selector : capture.settings().selectors) {
    const uint64_t matched = capture.totals().instrumentation.selector_matches[list.size()];
    Object entry =
        Object().set("kind", name_of(selector.kind)).set("pattern", selector.pattern).set("matched", matched);
    if (matched == 0) {
      const bool by_scope = selector.kind == trace::SelectorKind::scope;
      entry.set("nearest", analysis::nearest_names(selector.pattern, by_scope ? analysis::sampled_scopes(capture)
                                                                              : analysis::pipeline_names(capture)));
    }
    list.emplace_back(std::move(entry));
  }
  return list;
}

List dump_patterns(const Capture& capture) {
  size_t index = 0;
  return list_of(capture.settings().dump, [&](const std::string& pattern) {
    return Object().set("pattern", pattern).set("matched", capture.totals().instrumentation.dump_matches[index++]);
  });
}

Object untimed_by_reason(const trace::Checkpoint& totals) {
  Object reasons;
  uint64_t resolved = totals.counts.timed;
  for (const trace::ReasonCount& entry : totals.instrumentation.untimed) {
    reasons.set(name_of(entry.reason), entry.count);
    resolved += entry.count;
  }
  if (totals.work_ids > resolved) reasons.set(name_of(Unavailable::unfinished), totals.work_ids - resolved);
  return reasons;
}

bool any_breadcrumbs(const Capture& capture) {
  return std::any_of(capture.devices().begin(), capture.devices().end(),
                     [](const trace::Device& device) { return device.breadcrumbs == Unavailable::none; });
}

std::string count_of(const Value& count, const char* one, const char* many) {
  return format_cell(count, Unit::count) + " " + (count.number() == 1 ? one : many);
}

Value reported_limit(uint32_t limit) { return limit == 0 ? Value(Unavailable::unsupported) : Value(limit); }

}  // namespace

std::vector<std::string> disturbances(const Capture& capture) {
  const trace::Settings& settings = capture.settings();
  const trace::Instrumentation& done = capture.totals().instrumentation;
  std::vector<std::string> options;
  if (!settings.validate.empty()) options.emplace_back("validate");
  if (settings.printf) options.emplace_back("printf");
  if (settings.count) options.emplace_back("count");
  if (done.statistics_queries > 0) options.emplace_back("statistics");
  if (settings.indirect) options.emplace_back("indirect");
  if (std::any_of(done.dump_matches.begin(), done.dump_matches.end(), [](uint64_t count) { return count > 0; })) {
    options.emplace_back("dump");
  }
  if (!settings.extract.empty()) options.emplace_back("extract");
  if (any_breadcrumbs(capture)) options.emplace_back("breadcrumbs");
  return options;
}

std::string disturbance_warning(const Capture& capture) {
  const std::vector<std::string> options = disturbances(capture);
  return options.empty() ? ""
                         : fmt::format("{} --{}; measure in a separate run", kDisturbedTimes, join(options, ", --"));
}

Object instrumentation_of(const Capture& capture) {
  const trace::Settings& settings = capture.settings();
  const trace::Instrumentation& done = capture.totals().instrumentation;
  Object boundaries;
  for (const trace::BoundaryCount& count : done.boundaries) {
    boundaries.set(capture.boundary_name(count.boundary), count.frames);
  }
  Object unclocked;
  for (const trace::ReasonCount& entry : done.unclocked) unclocked.set(name_of(entry.reason), entry.count);
  return Object()
      .set("timing", name_of(capture.timing()))
      .set("frame_boundary", capture.division() != nullptr ? to_string(capture.division()->boundary)
                                                           : boundary_text(actual_boundary(capture), settings))
      .set("sample", settings.sample)
      .set("frames", to_string(settings.frames))
      .set("statistics", done.statistics_queries > 0)
      .set("indirect", settings.indirect)
      .set("count", settings.count)
      .set("breadcrumbs", any_breadcrumbs(capture))
      .set("validate", settings.validate)
      .set("printf", settings.printf)
      .set("timestamps_written", done.timestamps_written)
      .set("statistics_queries", done.statistics_queries)
      .set("barriers_added", done.barriers_added)
      .set("reusable_stamped", done.reusable_stamped)
      .set("work_outside_frames", done.work_outside_frames)
      .set("selectors", selectors(capture))
      .set("dumps", dump_patterns(capture))
      .set("untimed", untimed_by_reason(capture.totals()))
      .set("clocked", done.clocked)
      .set("unclocked", std::move(unclocked))
      .set("frames_ended_by", std::move(boundaries))
      .set("disturbed_by", disturbances(capture))
      .set("requested", requested(settings));
}

std::string describe_instrumentation(const Value& instrumentation) {
  const auto field = [&](std::string_view name) -> const Value& { return instrumentation[name]; };
  std::vector<std::string> parts{fmt::format("timing by {}", field("timing").text()),
                                 fmt::format("frames by {}", field("frame_boundary").text()),
                                 count_of(field("timestamps_written"), "timestamp", "timestamps")};
  if (field("timing").text() == "isolated") parts.front() = "isolated timing";
  if (field("barriers_added").number() > 0)
    parts.push_back(count_of(field("barriers_added"), "added barrier", "added barriers"));
  if (field("statistics").is_true()) {
    parts.push_back(count_of(field("statistics_queries"), "statistics query", "statistics queries"));
  }
  if (field("sample").number() > 1) parts.push_back("one frame in " + format_cell(field("sample"), Unit::count));
  if (field("frames").text() != to_string(FrameRange{}))
    parts.push_back(fmt::format("frames {}", field("frames").text()));
  field("selectors").for_each([&](const Value& selector) {
    parts.push_back(fmt::format("--{} '{}' matched {}", selector["kind"].text(), selector["pattern"].text(),
                                format_cell(selector["matched"], Unit::count)));
  });
  field("disturbed_by").for_each([&](const Value& option) {
    if (option.text() == "statistics") return;
    const std::string checks = option.text() == "validate" ? " " + format_cell(field("validate"), Unit::text) : "";
    parts.push_back(fmt::format("--{}{}", option.text(), checks));
  });
  return join(parts, ", ");
}

Object device_of(const trace::Device& device) {
  const uint32_t api = device.api_version;
  const auto measured = [&](uint32_t figure) {
    if (figure != 0) return Value(figure);
    return Value(device.uses_clock || !device.why_no_clock.empty() ? Unavailable::unsupported
                                                                   : Unavailable::not_requested);
  };
  return Object()
      .set("name", device.name)
      .set("type", vulkan_name(Vulkan::device_type, device.type))
      .set("vendor_id", device.vendor_id)
      .set("device_id", device.device_id)
      .set("api_version", fmt::format("{}.{}.{}", (api >> 22) & 0x7f, (api >> 12) & 0x3ff, api & 0xfff))
      .set("driver_name", device.driver_name)
      .set("driver_info", device.driver_info)
      .set("driver_version", device.driver_version)
      .set("timestamp_period", device.timestamp_period)
      .set("clocks_aligned", device.calibrated)
      .set("subgroup_size", reported_limit(device.subgroup_size))
      .set("max_workgroup_invocations", reported_limit(device.max_workgroup_invocations))
      .set("max_shared_bytes", reported_limit(device.max_shared_bytes))
      .set("compute_units", reported_limit(device.compute_units))
      .set("layers_above", device.layers_above ? Value(*device.layers_above) : Value(Unavailable::untracked))
      .set("untracked_extensions", device.untracked_extensions)
      .set("validation_gaps", device.validation_gaps)
      .set("uses_clock", device.uses_clock)
      .set("why_no_clock",
           device.why_no_clock.empty() ? Value(Unavailable::not_applicable) : Value(device.why_no_clock))
      .set("clock_bits", measured(device.clock_bits))
      .set("clock_step_ticks", measured(device.clock_step_ticks));
}

std::vector<std::string> why_no_clock(const Capture& capture) {
  std::vector<std::string> sentences;
  for (const trace::Device* device : capture.used_devices()) {
    if (device->why_no_clock.empty()) continue;
    std::string sentence = fmt::format("'{}' is timed by timestamps: {}", device->name, device->why_no_clock);
    if (std::ranges::find(sentences, sentence) == sentences.end()) sentences.push_back(std::move(sentence));
  }
  return sentences;
}

Object tags_of(const trace::Settings& settings) {
  Object tags;
  for (const trace::Tag& tag : settings.tags) tags.set(tag.key, tag.value);
  return tags;
}

}  // namespace wr::report
