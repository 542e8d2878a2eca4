#include <fmt/core.h>
#include <algorithm>

#include "analysis/capture_sample.hpp"
#include "analysis/nearest.hpp"
#include "report/frame_warning.hpp"
#include "report/inspect/messages.hpp"
#include "report/instrumentation.hpp"
#include "report/recording_warnings.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using trace::Capture;
using Warnings = std::vector<std::string>;

void warn_of_ending(const Capture& capture, Warnings& warnings) {
  if (!capture.complete()) {
    warnings.emplace_back(
        "the capture has no clean end: the program died or is still running, or the file was cut; its last moments may "
        "be missing");
  }
  warnings.insert(warnings.end(), capture.warnings().begin(), capture.warnings().end());
  for (const trace::DeviceLoss& loss : capture.device_losses()) {
    const std::string account = loss.no_fault == Unavailable::none && !loss.fault.empty() ? ": " + loss.fault : "";
    warnings.push_back(fmt::format("device '{}' was lost, as {} reported{}", capture.devices()[loss.device].name,
                                   loss.command, account));
  }
  if (const auto frame = capture.totals().first_unfinished_frame) {
    warnings.push_back(fmt::format("some work from frame {} on never finished", *frame));
  }
}

void warn_of_losses(const trace::Checkpoint& totals, Warnings& warnings) {
  const trace::Losses& losses = totals.losses;
  std::vector<std::string> lost;
  const auto add = [&](uint64_t count, std::string_view noun, const char* part = "") {
    if (count > 0) lost.push_back(part + counted(count, noun));
  };
  add(losses.submissions, "whole submission");
  add(losses.work, "work item");
  add(losses.details, "work item", "the state of ");
  add(losses.shaders, "shader");
  add(losses.messages, "message");
  add(losses.objects, "object", "track of ");
  add(losses.host_spans, "host call");
  add(losses.allocations, "allocation");
  if (!lost.empty()) {
    warnings.push_back("the capture lost " + join(lost, ", ") +
                       "; raise --budget, write to a faster disk, or record less with --frames");
  }
  for (const trace::ReasonCount& entry : totals.instrumentation.untimed) {
    if (!is_loss(entry.reason)) continue;
    warnings.push_back(fmt::format("the times of {} were lost ({}){}", counted(entry.count, "work item"),
                                   name_of(entry.reason),
                                   entry.reason == Unavailable::budget ? "; raise --budget" : ""));
  }
  if (losses.internal_errors > 0) {
    warnings.push_back("the layer met " + counted(losses.internal_errors, "internal error") +
                       ", so work may be missing");
  }
  if (const uint64_t failed = totals.instrumentation.failed_submissions; failed > 0) {
    warnings.push_back("the driver refused " + counted(failed, "submission") + ", whose work is not listed");
  }
}

const char* why_not_timed(Unavailable reason) {
  switch (reason) {
    case Unavailable::queue_cannot_time: return "the queue can't be timed";
    case Unavailable::protected_work: return "protected command buffers allow no queries";
    case Unavailable::device_group: return "device groups are not timed";
    case Unavailable::scope_known_late:
      return "the selected scope was opened on the queue or in another command buffer; select by --pipeline instead";
    case Unavailable::overlaps_unselected: return "no barrier parts them from unselected work; use --timing work";
    case Unavailable::simultaneous_use: return "their command buffer can run twice at once";
    case Unavailable::secondary_contents: return "a pass of secondary command buffers allows no stamp there";
    case Unavailable::tiled_pass: return "this GPU runs a pass tile by tile, so only the whole pass has a time";
    case Unavailable::suspended_pass: return "a suspended pass allows no stamp there";
    default: return nullptr;
  }
}

void warn_of_untimed_work(const trace::Instrumentation& done, Warnings& warnings) {
  for (const trace::ReasonCount& entry : done.untimed) {
    if (const char* why = why_not_timed(entry.reason)) {
      warnings.push_back(fmt::format("no time of their own for {} ({}): {}", counted(entry.count, "work item"),
                                     name_of(entry.reason), why));
    }
  }
  if (done.reusable_stamped > 0) {
    warnings.push_back("--sample or --frames could not save " + counted(done.reusable_stamped, "timestamp") +
                       ": a command buffer that may be submitted again keeps its stamps");
  }
}

/// Whether the pattern names a pipeline that draws, or a scope of a capture that has draws.
bool names_draws(const Capture& capture, const std::string& pattern) {
  const auto is_named_draw = [&pattern](const trace::Pipeline& pipeline) {
    return pipeline.kind == trace::PipelineKind::graphics && trace::matches_pipeline(pattern, pipeline);
  };
  const auto is_named = [&pattern](const std::string& scope) { return matches(pattern, scope); };
  return std::ranges::any_of(capture.pipelines(), is_named_draw) ||
         (capture.totals().counts.draws > 0 && std::ranges::any_of(analysis::sampled_scopes(capture), is_named));
}

void warn_of_patterns(const Capture& capture, Warnings& warnings) {
  const trace::Settings& settings = capture.settings();
  const trace::Instrumentation& done = capture.totals().instrumentation;
  for (size_t index = 0; index < settings.selectors.size(); ++index) {
    if (done.selector_matches[index] > 0) continue;
    const trace::Selector& selector = settings.selectors[index];
    const bool by_scope = selector.kind == trace::SelectorKind::scope;
    const std::string nearest = analysis::describe_nearest(
        selector.pattern, by_scope ? analysis::sampled_scopes(capture) : analysis::pipeline_names(capture));
    warnings.push_back(fmt::format("--{} '{}' matched no work; {}", name_of(selector.kind), selector.pattern, nearest));
  }
  for (size_t index = 0; index < settings.dump.size(); ++index) {
    if (done.dump_matches[index] > 0) continue;
    if (names_draws(capture, settings.dump[index])) {
      warnings.push_back(
          fmt::format("--dump '{}' matched no dispatch, and draws can't be dumped", settings.dump[index]));
      continue;
    }
    std::vector<std::string> names = analysis::pipeline_names(capture);
    for (std::string& scope : analysis::sampled_scopes(capture)) names.push_back(std::move(scope));
    warnings.push_back(fmt::format("--dump '{}' matched no dispatch; {}", settings.dump[index],
                                   analysis::describe_nearest(settings.dump[index], names)));
  }
  const bool was_never_paused = !capture.totals().paused && capture.totals().starts == 0;
  if (was_never_paused && capture.totals().counts.submissions == 0 && done.work_outside_frames > 0) {
    warnings.push_back(
        fmt::format("--frames {} recorded nothing: the program did no work in them", to_string(settings.frames)));
  }
}

void warn_of_labels(const trace::Labels& labels, Warnings& warnings) {
  if (labels.leaked > 0) {
    warnings.push_back(fmt::format("the program leaked {} ('{}'), never closed and so left out of later frames' scopes",
                                   counted(labels.leaked, "label"), join(labels.leaked_names, "', '")));
  }
  if (labels.unmatched_ends > 0) {
    warnings.push_back("the program ended " + counted(labels.unmatched_ends, "label") + " that it had not begun");
  }
}

void warn_of_devices(const Capture& capture, Warnings& warnings) {
  const auto add = [&](std::string warning) {
    if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) warnings.push_back(std::move(warning));
  };
  for (const trace::Device& device : capture.devices()) {
    if (device.layers_above && !device.layers_above->empty()) {
      add(fmt::format(
          "other layers lie between the program and Wayrender, and any work of theirs counts as the program's: {}",
          join(*device.layers_above, ", ")));
    }
    if (!device.untracked_extensions.empty()) {
      add(fmt::format("the program enabled {}; the state that it binds is not seen",
                      join(device.untracked_extensions, ", ")));
    }
    if (capture.settings().statistics && device.statistics != Unavailable::none) {
      add(fmt::format("--statistics is unavailable on '{}' ({})", device.name, name_of(device.statistics)));
    }
    if (capture.settings().statistics && device.statistics == Unavailable::none &&
        capture.totals().instrumentation.statistics_queries == 0) {
      add("--statistics counted nothing; 'wr-inspect work' gives each item's reason");
    }
    if (capture.settings().breadcrumbs && device.breadcrumbs != Unavailable::none) {
      add(fmt::format("--breadcrumbs is unavailable on '{}' ({})", device.name, name_of(device.breadcrumbs)));
    }
  }
}

}  // namespace

Warnings loss_warnings(const Capture& capture) {
  Warnings warnings;
  warn_of_ending(capture, warnings);
  warn_of_losses(capture.totals(), warnings);
  warn_of_devices(capture, warnings);
  for (std::string& gap : validation_gaps(capture)) warnings.push_back(std::move(gap));
  return warnings;
}

Warnings capture_warnings(const Capture& capture) {
  Warnings warnings = loss_warnings(capture);
  for (std::string& warning : recording_warnings(capture)) warnings.push_back(std::move(warning));
  warn_of_patterns(capture, warnings);
  warn_of_untimed_work(capture.totals().instrumentation, warnings);
  if (capture.settings().timing == trace::TimingMode::clock) {
    for (const std::string& why : why_no_clock(capture)) warnings.push_back("--timing clock is unavailable, so " + why);
  }
  warn_of_labels(capture.totals().labels, warnings);
  if (std::optional<std::string> warning = frame_warning(capture)) warnings.push_back(std::move(*warning));
  if (std::string warning = disturbance_warning(capture); !warning.empty()) warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace wr::report
