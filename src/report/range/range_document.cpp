#include "report/range/range_document.hpp"

#include <algorithm>
#include <cmath>

namespace wr::report {
namespace {

using analysis::Group;
using analysis::GroupKind;
using analysis::Metric;
using analysis::Range;

int64_t nearest_ns(double ns) { return std::llround(std::min(ns, 0x1p62)); }

Object metrics_object(const analysis::Metrics& metrics) {
  Object object;
  for (const Metric metric : analysis::kMetrics) object.set(field_of(metric), metrics[metric]);
  return object;
}

Object launches_object(const analysis::Launches& launches) {
  const analysis::Sizes& sizes = launches.sizes;
  Object object;
  launches.code.empty() ? object.set("command", launches.command) : object.set("code", launches.code);
  object.set("unit", launches.unit).set("calls", sizes.calls);
  if (launches.unit == "indirect" || launches.unit == "none") return object;
  if (sizes.listed.empty()) {
    return object.set("min", sizes.min)
        .set("max", sizes.max)
        .set("mean_volume", rounded(sizes.volume / static_cast<double>(sizes.calls), 3));
  }
  return object.set("sizes", list_of(sizes.listed, [](const auto& entry) {
                      return Object().set("size", entry.first).set("calls", entry.second);
                    }));
}

Object content_object(const analysis::Content& content) {
  return Object()
      .set("frames", content.frames)
      .set("calls", content.calls)
      .set("untimed_calls", content.untimed_calls)
      .set("min_calls", content.min_calls)
      .set("max_calls", content.max_calls)
      .set("launches", list_of(content.launches, launches_object));
}

Object stage_object(const analysis::StageContent& stage) {
  return Object()
      .set("stage", stage.stage)
      .set("code", stage.code)
      .set("local_size", stage.local_size)
      .set("subgroup_size", stage.subgroup_size == 0 ? Value() : Value(stage.subgroup_size))
      .set("constants", list_of(stage.constants, [](const analysis::ConstantContent& constant) {
             return Object().set("id", constant.id).set("name", constant.name).set("value", constant.value);
           }));
}

Object code_object(const analysis::Code& code) {
  Object resources;
  for (const auto& [name, value] : code.resources) resources.set(name, value);
  return Object()
      .set("key", code.key)
      .set("name", code.name)
      .set("stages", list_of(code.stages, stage_object))
      .set("resources", std::move(resources));
}

Object frames_object(const analysis::FrameCounts& frames) {
  return Object()
      .set("selected", frames.selected)
      .set("unsettled", frames.unsettled)
      .set("sampled_out", frames.sampled_out)
      .set("incomplete", frames.incomplete)
      .set("unselected", frames.unselected)
      .set("first", frames.span.first)
      .set("last", frames.span.last);
}

void add_distribution(const Range& range, const Group& group, Object& object) {
  object.set("course", Object()
                           .set("first_frame", group.course.first_frame)
                           .set("frames_per_point", range.frames_per_point)
                           .set("mean_ns", group.course.mean_ns));
  object.set("histogram", histogram_object(group.histogram));
}

Object noise_object(const analysis::Noise& noise) {
  return metrics_object(noise.errors).set("stretches", noise.stretches);
}

Object running_object(const Range& range, const analysis::RunningTime& running) {
  Object object = metrics_object(running.metrics).set("total_ns", running.total_ns);
  if (!running.histogram.counts.empty()) object.set("histogram", histogram_object(running.histogram));
  if (running.noise) object.set("standard_error", noise_object(*running.noise));
  if (range.runs.size() > 1) object.set("runs", list_of(running.runs, metrics_object));
  return object;
}

Object sampled_out_object(const analysis::SampledOut& work) {
  const auto run_object = [](const auto& entry) {
    const analysis::SampledOut::Run& run = entry.second;
    Object object = Object().set("run", entry.first).set("frames", run.frames).set("estimate_ns", nearest_ns(run.ns));
    if (run.running_ns != run.ns) object.set("running_estimate_ns", nearest_ns(run.running_ns));
    return object;
  };
  return Object()
      .set("missed_calls", work.missed_calls)
      .set("in_batches", work.in_batches)
      .set("runs", list_of(work.runs, run_object))
      .set("content", content_object(work.content));
}

void add_call_figures(const Group& group, Object& object) {
  const Missing why{group.no_statistics};
  object.set("shape", group.place.shape.empty() ? Value(Unavailable::not_applicable) : Value(group.place.shape))
      .set("per_call_median_ns", group.per_call_median_ns ? Value(*group.per_call_median_ns) : Value(why))
      .set("per_call_span_ns", group.per_call_span_ns ? Value(*group.per_call_span_ns)
                                                      : Value(group.statistics ? Missing{group.no_span} : why));
  if (!group.bytes_per_call) return;
  object.set("bytes", *group.bytes_per_call)
      .set("gbps", group.per_call_median_ns ? gigabytes_per_second(*group.bytes_per_call, *group.per_call_median_ns)
                                            : Value(why));
}

/// What only a comparison reads.
void add_evidence(const Range& range, const Group& group, Object& object) {
  if (group.noise) object.set("standard_error", noise_object(*group.noise));
  if (group.clocked_calls + group.unclocked_calls > 0)
    object.set("clocked_calls", group.clocked_calls).set("unclocked_calls", group.unclocked_calls);
  if (group.running) object.set("running", running_object(range, *group.running));
  if (range.runs.size() > 1) {
    object.set("runs", list_of(group.runs, [](const analysis::RunSample& run) {
                 return Object()
                     .set("run", run.run)
                     .set("frames", run.frames)
                     .set("absent_frames", run.absent_frames)
                     .merge(metrics_object(run.metrics));
               }));
  }
  if (group.place.order > 0) {
    object.set("place",
               Object().set("scope", group.place.scope).set("order", group.place.order).set("unnamed", group.unnamed));
  }
  object.set("content", content_object(group.content));
  if (group.sampled_out) object.set("sampled_out", sampled_out_object(*group.sampled_out));
}

}  // namespace

Object histogram_object(const analysis::Histogram& histogram) {
  return Object()
      .set("from_ns", histogram.from_ns)
      .set("bin_ns", histogram.bin_ns)
      .set("counts", histogram.counts)
      .set("above", histogram.above);
}

std::string field_of(Metric metric) { return std::string(name_of(metric)) + "_ns"; }

double rounded(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return std::round(value * scale) / scale + 0.0;  // Adding zero turns -0 into 0.
}

Value gigabytes_per_second(uint64_t bytes, int64_t ns) {
  if (ns <= 0) return Unavailable::undefined_result;
  return rounded(static_cast<double>(bytes) / static_cast<double>(ns), 6);
}

Object figures_of(const Group& group) {
  const Missing why{group.no_statistics};
  const analysis::Statistics times = group.statistics.value_or(analysis::Statistics{});
  const auto time = [&](int64_t ns) { return group.statistics ? Value(ns) : Value(why); };
  return Object()
      .set("frames", group.frames)
      .set("absent_frames", group.absent_frames)
      .set("incomplete_frames", group.incomplete_frames)
      .set("shared_frames", group.shared_frames)
      .set("untimed_frames", group.untimed_frames)
      .set("calls_per_frame", group.calls_per_frame ? Value(rounded(*group.calls_per_frame, 3)) : Value(why))
      .set("median_ns", time(times.metrics[Metric::median]))
      .set("p95_ns", time(times.metrics[Metric::p95]))
      .set("min_ns", time(times.min_ns))
      .set("max_ns", time(times.max_ns))
      .set("mean_ns", time(times.metrics[Metric::mean]))
      .set("total_ns", time(times.total_ns))
      .set("span_median_ns", group.span_median_ns ? Value(*group.span_median_ns)
                                                  : Value(group.statistics ? Missing{group.no_span} : why));
}

Object group_object(const Range& range, const Group& group) {
  const Missing why{group.no_statistics};
  Object object = Object().set("kind", name_of(group.kind)).set("name", group.name).set("id", group.id);
  object.merge(figures_of(group));
  const std::optional<analysis::Statistics>& total = range.total.statistics;
  // Work that is hidden under unselected work has a total of 0, of which there are no shares.
  const Value unknown =
      group.statistics ? Value(total ? Unavailable::undefined_result : Unavailable::no_timed_work) : Value(why);
  object.set("share", group.share ? Value(rounded(*group.share, 6)) : unknown)
      .set("median_share", group.median_share ? Value(rounded(*group.median_share, 6)) : unknown);
  object.set("per_frame_ns",
             group.statistics && total
                 ? Value(nearest_ns(group.share.value_or(0) * static_cast<double>(total->metrics[Metric::mean])))
                 : unknown);
  if (group.kind == GroupKind::total) {
    object.set("busy_ns", range.busy_ns);
  } else if (range.selection.breakdown() == analysis::GroupBy::scope) {
    object.set("parent", group.parent)
        .set("self_median_ns", group.self_median_ns ? Value(*group.self_median_ns) : Value(why));
  }
  if (range.selection.by == analysis::GroupBy::shape) add_call_figures(group, object);
  if (!group.selection.empty()) object.set("selection", group.selection);
  if (!group.members.empty()) object.set("members", group.members);
  Object untimed;
  for (const auto& [reason, calls] : group.untimed) untimed.set(name_of(reason), calls);
  object.set("untimed", std::move(untimed));
  if (group.statistics) add_distribution(range, group, object);
  add_evidence(range, group, object);
  if (!group.variants.empty()) {
    object.set("variants", list_of(group.variants, [&](const Group& variant) { return group_object(range, variant); }));
  }
  return object;
}

Object selection_object(const Range& range) {
  const analysis::Selection& selection = range.selection;
  const auto named_object = [](const analysis::NamedSelection& named) {
    return Object()
        .set("name", named.name.empty() ? Value() : Value(named.name))
        .set("selectors", list_of(named.selectors, [](const trace::Selector& selector) {
               return Object().set("kind", name_of(selector.kind)).set("pattern", selector.pattern);
             }));
  };
  return Object()
      .set("frames", selection.frames.value_or(analysis::FrameSelection{}).text())
      .set("frame_boundary", range.frame_boundary ? Value(to_string(*range.frame_boundary)) : Value())
      .set("by", selection.breakdown() ? Value(selection.by_text()) : Value())
      .set("named", list_of(selection.named, named_object))
      .set("renames", list_of(selection.renames, [](const analysis::Rename& rename) {
             return Object().set("pattern", rename.pattern).set("replacement", rename.replacement);
           }));
}

Object range_document(const std::shared_ptr<const Range>& range, const RangeOrigin& origin) {
  size_t run = 0;
  List runs = list_of(range->runs, [&](const analysis::FrameCounts& frames) {
    return Object().set("state", origin.complete[run++] ? "complete" : "recovered").merge(frames_object(frames));
  });
  const Stream groups{[range](const Emit& emit) {
    for (const Group& group : range->groups) emit(group_object(*range, group));
  }};
  const Stream codes{[range](const Emit& emit) {
    for (const auto& [key, code] : range->codes) emit(code_object(code));
  }};
  return document("range")
      .set("program", origin.program)
      .set("tags", origin.tags)
      .set("devices", origin.devices)
      .set("instrumentation", origin.instrumentation)
      .set("selection", selection_object(*range))
      .set(
          "frames",
          frames_object(range->frames).set("steady_from", range->steady_frame).set("fixed_period", range->fixed_period))
      .set("runs", std::move(runs))
      .set("total", group_object(*range, range->total))
      .set("groups", groups)
      .set("codes", codes)
      .set("warnings", origin.warnings);
}

}  // namespace wr::report
