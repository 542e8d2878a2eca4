#include <fmt/core.h>
#include <algorithm>

#include "analysis/host/breakdown.hpp"
#include "analysis/host/memory_use.hpp"
#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using analysis::Allocation;
using analysis::HeapUse;
using trace::Capture;

constexpr size_t kMemoryCoursePoints = 24;
constexpr uint64_t kAllocationsListed = 1000;
constexpr uint64_t kAllocationsShown = 10;
constexpr uint64_t kMostAllocationsListed = 100'000;

/// With allocations lost, a sum is only a lower bound.
Value if_whole(const Capture& capture, Value value) {
  return capture.totals().losses.allocations > 0 ? Value(Unavailable::budget) : std::move(value);
}

Value driver_figure(const std::optional<uint64_t>& bytes) { return bytes ? Value(*bytes) : Unavailable::unsupported; }

Object heap_object(const Capture& capture, const HeapUse& heap) {
  const trace::MemoryHeap& properties = capture.devices()[heap.device].heaps[heap.heap];
  const uint64_t limit = heap.budget_bytes.value_or(properties.size);
  const Value share = limit > 0 ? Value(rounded(static_cast<double>(heap.peak_bytes) / static_cast<double>(limit), 6))
                                : Value(Unavailable::undefined_result);
  return Object()
      .set("name", analysis::heap_name(capture, heap.device, heap.heap))
      .set("device", heap.device)
      .set("index", heap.heap)
      .set("device_local", (properties.flags & 1U) != 0)
      .set("size_bytes", properties.size)
      .set("budget_bytes", driver_figure(heap.budget_bytes))
      .set("peak_bytes", if_whole(capture, heap.peak_bytes))
      .set("share_of_limit", if_whole(capture, share))
      .set("live_bytes_at_end", if_whole(capture, heap.never_freed_bytes))
      .set("driver_peak_bytes", driver_figure(heap.driver_peak_bytes))
      .set("layer_peak_bytes", if_whole(capture, heap.layer_peak_bytes))
      .set("refused", heap.refused)
      .set("course_bytes", if_whole(capture, heap.course));
}

Object allocation_object(const Capture& capture, const Allocation& allocation) {
  std::vector<const analysis::BoundResource*> resources;
  for (const auto& [object, resource] : allocation.resources) resources.push_back(&resource);
  std::ranges::stable_sort(resources, std::greater{}, &analysis::BoundResource::bytes);
  std::vector<std::string> names;
  for (const analysis::BoundResource* resource : resources) {
    if (!resource->name.empty() && std::ranges::count(names, resource->name) == 0) names.push_back(resource->name);
  }
  const auto resource_object = [](const analysis::BoundResource* resource) {
    return Object()
        .set("kind", resource->is_image ? "image" : "buffer")
        .set("name", name_or_unnamed(resource->name))
        .set("bytes", resource->is_image ? Value(Unavailable::not_applicable) : Value(resource->bytes));
  };
  const trace::MemoryEvent& made = allocation.made;
  return Object()
      .set("bytes", made.bytes)
      .set("name", name_or_unnamed(made.name))
      .set("names", names)
      .set("device", made.device)
      .set("heap", made.heap)
      .set("memory_type", made.memory_type)
      .set("frame", capture.frame_at(made.host_ns, made.frame))
      .set("allocated_ns", made.host_ns)
      .set("imported", made.imported)
      .set("freed", allocation.freed)
      .set("resources", list_of(resources, resource_object))
      .set("more_resources", allocation.has_more_resources);
}

Value bound_names(const Value& row) {
  std::vector<std::string> parts;
  row["names"].for_each([&parts](const Value& name) { parts.emplace_back(name.text()); });
  for (const char* kind : {"buffer", "image"}) {
    uint64_t unnamed = 0;
    row["resources"].for_each(
        [&](const Value& one) { unnamed += one["name"].is_null() && one["kind"].text() == kind; });
    if (unnamed > 0) parts.push_back(counted(unnamed, fmt::format("unnamed {}", kind)));
  }
  return join(parts, ", ") + (row["more_resources"].is_true() ? " and more" : "");
}

Section allocations_section(const char* title, const Value& whole, const char* field, uint64_t all, uint64_t shown) {
  List rows = *whole[field].get<List>();
  rows.resize(std::min<size_t>(rows.size(), shown));
  const auto imported = [](const Value& row) { return row["imported"].is_true() ? "imported" : ""; };
  return {.title = rows.size() < all
                       ? fmt::format("{}: the largest {} of {}", title, rows.size(), format_cell(all, Unit::count))
                       : title,
          .field = field,
          .columns = {{"size", "bytes", Unit::bytes},
                      csv_column("device"),
                      {"heap", "heap", Unit::id},
                      csv_column("memory_type"),
                      {"from frame", "frame", Unit::id},
                      csv_column("freed"),
                      {"name", "name"},
                      {.title = "bound to it", .field = "names", .value = bound_names},
                      {.title = "origin", .field = "imported", .value = imported}},
          .rows = std::move(rows)};
}

Section heaps_section() {
  const auto if_known = [](const char* key) {
    return [key](const Value& row) { return row[key].is_null() ? Value() : row[key]; };
  };
  return {
      .field = "heaps",
      .columns = {{"heap", "name"},
                  {"peak", "peak_bytes", Unit::bytes},
                  {"size", "size_bytes", Unit::bytes},
                  {"budget", "budget_bytes", Unit::bytes, Shown::everywhere, if_known("budget_bytes")},
                  {"used", "share_of_limit", Unit::share, Shown::everywhere, if_known("share_of_limit")},
                  {"course", "course_bytes", Unit::sparkline, Shown::people_only, if_known("course_bytes")},
                  {"by the driver", "driver_peak_bytes", Unit::bytes, Shown::everywhere, if_known("driver_peak_bytes")},
                  {"Wayrender's", "layer_peak_bytes", Unit::bytes}}};
}

std::vector<Note> memory_alarms(const Capture& capture, const analysis::MemoryTotals& totals) {
  std::vector<Note> notes;
  for (const HeapUse& heap : totals.heaps) {
    const std::string name = analysis::heap_name(capture, heap.device, heap.heap);
    if (heap.refused > 0) {
      notes.push_back({fmt::format("The driver refused {} in {}, of up to {}.", counted(heap.refused, "allocation"),
                                   name, format_bytes(static_cast<double>(heap.largest_refused_bytes))),
                       Tone::bad});
    }
    if (heap.budget_bytes && heap.peak_bytes > *heap.budget_bytes) {
      notes.push_back({fmt::format("The peak of {} is over its budget, so the driver may move memory elsewhere.", name),
                       Tone::bad});
    }
  }
  return notes;
}

Report report_without_memory() {
  Object whole = document("memory");
  for (const char* key :
       {"peak_bytes", "peak_frame", "peak_ns", "live_bytes_at_end", "layer_peak_bytes", "allocations_made",
        "allocations_at_peak", "allocations_at_end", "start_ns", "end_ns", "heaps", "allocations", "never_freed"})
    whole.set(key, Missing{analysis::kOlderCapture});
  return {.document = std::move(whole),
          .headlines = {{"An earlier release made this capture, and recorded no allocations.", Tone::warning}},
          .sections = {{.field = "allocations", .columns = {{"size", "bytes", Unit::bytes}}}},
          .list = "allocations"};
}

}  // namespace

Report memory_report(const Capture& capture, const std::optional<analysis::FrameSelection>& selection, uint64_t top) {
  if (top > kMostAllocationsListed) throw Error(fmt::format("--top is limited to {}", kMostAllocationsListed));
  if (!capture.program().has_host_records) return report_without_memory();
  std::optional<trace::TimeExtent> within;
  if (selection) {
    const auto times = analysis::time_of_frames(capture, existing_frames(capture, *selection));
    if (!times) throw Error(fmt::format("--frames {} selects no frame that has ended", selection->text()));
    within = times->extent;
  }
  const analysis::MemoryTotals totals = analysis::sum_memory(capture, within, kMemoryCoursePoints);
  const auto largest = analysis::largest_allocations(capture, totals, top > 0 ? top : kAllocationsListed);
  const auto describe = [&capture](const Allocation& one) { return allocation_object(capture, one); };
  uint64_t peak_frame = capture.frame_at(totals.peak_ns, totals.peak_frame);
  if (within && static_cast<int64_t>(totals.peak_ns) == within->begin_ns)
    peak_frame = std::max(existing_frames(capture, *selection).first, analysis::recorded_frames(capture)->first);

  Report report{.warnings = loss_warnings(capture), .list = "allocations"};
  report.document =
      document("memory")
          .set("peak_bytes", if_whole(capture, totals.peak_bytes))
          .set("peak_frame", if_whole(capture, peak_frame))
          .set("peak_ns", if_whole(capture, totals.peak_ns))
          .set("live_bytes_at_end", if_whole(capture, totals.never_freed_bytes))
          .set("layer_peak_bytes", if_whole(capture, totals.layer_peak_bytes))
          .set("allocations_made", if_whole(capture, totals.allocations))
          .set("allocations_at_peak", if_whole(capture, totals.live_at_peak))
          .set("allocations_at_end", if_whole(capture, totals.never_freed))
          .set("start_ns", totals.extent.begin_ns)
          .set("end_ns", totals.extent.end_ns)
          .set("heaps", list_of(totals.heaps, [&](const HeapUse& heap) { return heap_object(capture, heap); }))
          .set("allocations", list_of(largest.at_peak, describe))
          .set("never_freed", list_of(largest.never_freed, describe));
  if (!capture.complete() && totals.peak_bytes == 0) {
    Object unknown = *report.document.get<Object>();
    for (const char* field : {"peak_bytes", "peak_frame", "peak_ns", "live_bytes_at_end", "layer_peak_bytes",
                              "allocations_made", "allocations_at_peak", "allocations_at_end"})
      unknown.set(field, Unavailable::unfinished);
    report.document = std::move(unknown);
    report.headlines = {{"The capture was cut short before any allocation of the program.", Tone::strong}};
    return report;
  }
  const char* at_least = capture.totals().losses.allocations > 0 || !capture.complete() ? "at least " : "";
  const bool has_exit =
      capture.complete() && (capture.saved() == nullptr || capture.saved()->reason == trace::SaveReason::exit);
  const char* const fate = !has_exit                      ? "was in use where the capture ends"
                           : totals.on_living_devices > 0 ? "was still allocated when the program began to exit"
                                                          : "was never freed";
  const std::string kept =
      totals.never_freed == 0 ? "All of it was freed."
                              : fmt::format("{} in {} {}.", format_bytes(static_cast<double>(totals.never_freed_bytes)),
                                            counted(totals.never_freed, "allocation"), fate);
  report.headlines = memory_alarms(capture, totals);
  report.headlines.insert(
      report.headlines.begin(),
      {totals.peak_bytes == 0 ? "The program allocated no device memory."
                              : fmt::format("The peak is {}{} in {}, in frame {}. {}", at_least,
                                            format_bytes(static_cast<double>(totals.peak_bytes)),
                                            counted(totals.live_at_peak, "allocation"), peak_frame, kept),
       Tone::strong});
  const uint64_t shown = top > 0 ? top : kAllocationsShown;
  report.sections = {
      heaps_section(), allocations_section("At the peak", report.document, "allocations", totals.live_at_peak, shown),
      allocations_section(has_exit && totals.on_living_devices == 0 ? "Never freed" : "In use at the end",
                          report.document, "never_freed", totals.never_freed, shown)};
  return report;
}

}  // namespace wr::report
