#include "report/range/baseline.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "analysis/frame_boundary.hpp"
#include "report/range/json_node.hpp"
#include "report/range/measure_document.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using namespace analysis;
using Node = const JsonNode&;

constexpr std::string_view kSchema = "wayrender.range/1";
constexpr int64_t kMaxCount = int64_t{1} << 53;
constexpr size_t kMaxTags = 1024;

uint64_t count_of(Node node, std::string_view key) { return node.whole(key, kMaxCount); }

uint64_t positive_count_of(Node node, std::string_view key) {
  const uint64_t count = count_of(node, key);
  if (count == 0) node.refuse(fmt::format("must have {} above 0", key));
  return count;
}

std::string joined(const std::set<std::string>& parts) {
  return parts.empty() ? "none" : join({parts.begin(), parts.end()}, ", ");
}

Extent read_extent(Node node) {
  Extent extent{};
  size_t axes = 0;
  node.for_each([&](Node axis) { extent[axes++ % extent.size()] = axis.whole(UINT32_MAX); });
  if (axes != extent.size()) node.refuse("must have three numbers");
  return extent;
}

Metrics read_metrics(Node node) {
  Metrics metrics;
  for (const Metric metric : kMetrics) metrics[metric] = node.whole(field_of(metric));
  return metrics;
}

template <class Enum>
Enum read_choice(Node node, std::initializer_list<Enum> choices) {
  for (const Enum choice : choices) {
    if (name_of(choice) == node.text()) return choice;
  }
  node.refuse(fmt::format("can't be '{}'", node.text()));
}

std::string read_word(Node node, std::string_view key, std::initializer_list<std::string_view> words) {
  std::string word = node.text(key);
  if (std::find(words.begin(), words.end(), word) == words.end())
    node.refuse(fmt::format("can't have the {} '{}'", key, word));
  return word;
}

NamedSelection read_named(Node node) {
  NamedSelection named;
  node.if_present("name", [&](Node name) { named.name = name.text(); });
  node.for_each("selectors", [&](Node item) {
    trace::Selector& selector = named.selectors.emplace_back(trace::Selector{.pattern = item.text("pattern")});
    item.with("kind", [&](Node kind) {
      selector.kind = read_choice(kind, {trace::SelectorKind::scope, trace::SelectorKind::pipeline});
    });
  });
  if (named.selectors.empty()) node.refuse("has no selector");
  if (named.name.empty() && named.selectors.size() > 1) node.refuse("has several selectors and no name");
  return named;
}

Selection read_selection(Node node) {
  Selection selection{.frames = FrameSelection::parse(node.text("frames"))};
  node.if_present("by", [&](Node by) { selection.set_by(by.text()); });
  node.for_each("named", [&](Node item) { selection.named.push_back(read_named(item)); });
  node.for_each("renames", [&](Node item) {
    selection.renames.push_back({item.text("pattern"), item.text("replacement")});
  });
  return selection;
}

FrameCounts read_frames(Node node) {
  FrameCounts counts{.selected = count_of(node, "selected"),
                     .unsettled = count_of(node, "unsettled"),
                     .sampled_out = count_of(node, "sampled_out"),
                     .incomplete = count_of(node, "incomplete"),
                     .span = {count_of(node, "first"), count_of(node, "last")}};
  if (counts.unsettled + counts.sampled_out >= counts.selected) node.refuse("leaves no frame to compare");
  node.if_present("unselected", [&](Node count) { counts.unselected = count.whole(kMaxCount); });
  return counts;
}

StageContent read_stage(Node node) {
  StageContent stage{.stage = node.text("stage"), .code = node.text("code")};
  node.if_present("local_size", [&](Node size) { stage.local_size = read_extent(size); });
  node.if_present("subgroup_size", [&](Node size) { stage.subgroup_size = size.whole(UINT32_MAX); });
  node.for_each("constants", [&](Node item) {
    stage.constants.push_back(
        {static_cast<uint32_t>(item.whole("id", UINT32_MAX)), item.text("name"), item.text("value")});
  });
  return stage;
}

Code read_code(Node node) {
  Code code{.key = node.text("key"), .name = node.text("name")};
  node.for_each("stages", [&](Node item) { code.stages.push_back(read_stage(item)); });
  node.with("resources", [&](Node resources) {
    resources.for_each_member([&](std::string_view name, Node value) { code.resources.emplace(name, value.text()); });
  });
  return code;
}

Launches read_launches(Node node, const Range& range) {
  Launches launches{.unit = read_word(node, "unit", {"groups", "vertices", "indices", "rays", "indirect", "none"})};
  const bool has_code = node.if_present("code", [&](Node code) {
    launches.code = code.text();
    if (!range.codes.contains(launches.code)) code.refuse("is not among the codes");
  });
  if (!has_code) launches.command = node.text("command");
  const uint64_t calls = positive_count_of(node, "calls");
  Sizes& sizes = launches.sizes;
  const bool listed = node.if_present("sizes", [&](Node list) {
    list.for_each([&](Node item) {
      item.with("size", [&](Node size) { sizes.add(read_extent(size), positive_count_of(item, "calls")); });
    });
    if (sizes.calls != calls) list.refuse("do not add up to their calls");
  });
  if (listed) return launches;
  sizes.calls = calls;
  if (launches.unit == "indirect" || launches.unit == "none") return launches;
  node.with("min", [&](Node size) { sizes.min = read_extent(size); });
  node.with("max", [&](Node size) { sizes.max = read_extent(size); });
  sizes.volume = node.real("mean_volume") * static_cast<double>(calls);
  return launches;
}

Content read_content(Node node, const Range& range) {
  Content content{.frames = count_of(node, "frames"),
                  .calls = count_of(node, "calls"),
                  .untimed_calls = count_of(node, "untimed_calls"),
                  .min_calls = count_of(node, "min_calls"),
                  .max_calls = count_of(node, "max_calls")};
  if (content.min_calls > content.max_calls) node.refuse("has min_calls above max_calls");
  node.for_each("launches", [&](Node item) { content.launches.push_back(read_launches(item, range)); });
  return content;
}

SampledOut read_sampled_out(Node node, const Range& range) {
  SampledOut work{.missed_calls = count_of(node, "missed_calls"), .in_batches = node.flag("in_batches")};
  node.with("content", [&](Node content) { work.content = read_content(content, range); });
  node.for_each("runs", [&](Node item) {
    const uint64_t run = count_of(item, "run");
    SampledOut::Run own{count_of(item, "frames"), item.real("estimate_ns"), item.real("estimate_ns")};
    item.if_present("running_estimate_ns", [&](Node estimate) { own.running_ns = estimate.real(); });
    if (run >= range.runs.size() || !work.runs.emplace(run, own).second) item.refuse("is no run of its own");
  });
  return work;
}

void read_times(Node node, const Range& range, Group& group) {
  if (group.frames == 0) {
    node.with("unavailable", [&](Node reasons) { group.no_statistics = reasons.text("median_ns"); });
    return;
  }
  group.statistics = {read_metrics(node), node.whole("min_ns"), node.whole("max_ns"), node.whole("total_ns")};
  node.if_present("share", [&](Node share) { group.share = share.real(); });
  node.if_present("standard_error", [&](Node error) {
    group.noise = {count_of(error, "stretches"), read_metrics(error)};
  });
  if (range.runs.size() == 1) {
    group.runs = {{0, group.frames, group.absent_frames, group.statistics->metrics}};
    return;
  }
  std::set<uint64_t> runs;
  uint64_t frames = 0;
  node.for_each("runs", [&](Node item) {
    const RunSample& run = group.runs.emplace_back(RunSample{count_of(item, "run"), positive_count_of(item, "frames"),
                                                             count_of(item, "absent_frames"), read_metrics(item)});
    if (run.run >= range.runs.size() || !runs.insert(run.run).second) item.refuse("is no run of its own");
    frames += run.frames;
  });
  if (frames != group.frames) node.refuse("has runs that do not add up to its frames");
}

analysis::Histogram read_histogram(Node node) {
  analysis::Histogram histogram{
      .from_ns = node.whole("from_ns"), .bin_ns = node.whole("bin_ns"), .above = count_of(node, "above")};
  node.for_each("counts", [&](Node count) { histogram.counts.push_back(count.whole(kMaxCount)); });
  return histogram;
}

RunningTime read_running_time(Node node, const Range& range, const Group& group) {
  RunningTime running{read_metrics(node), node.whole("total_ns")};
  node.if_present("standard_error", [&](Node error) {
    running.noise = {count_of(error, "stretches"), read_metrics(error)};
  });
  node.if_present("histogram", [&](Node histogram) { running.histogram = read_histogram(histogram); });
  if (range.runs.size() == 1) {
    running.runs = {running.metrics};
  } else {
    node.for_each("runs", [&](Node item) { running.runs.push_back(read_metrics(item)); });
  }
  if (!group.statistics || running.runs.size() != group.runs.size()) node.refuse("is not of its group's runs");
  return running;
}

void read_spans(Node node, const Range& range, Group& group) {
  group.no_span = name_of(Unavailable::not_requested);
  node.if_present("span_median_ns", [&](Node median) { group.span_median_ns = median.whole(); });
  node.if_present("unavailable", [&](Node reasons) {
    reasons.if_present("span_median_ns", [&](Node reason) { group.no_span = reason.text(); });
  });
  node.if_present("clocked_calls", [&](Node calls) {
    group.clocked_calls = calls.whole(kMaxCount);
    group.unclocked_calls = count_of(node, "unclocked_calls");
  });
  // Without its running time, a row's durations would be held against the other side's spans.
  if (group.clocked_calls == 0 && !group.span_median_ns) return;
  node.with("running", [&](Node running) { group.running = read_running_time(running, range, group); });
}

Group read_group(Node node, const Range& range) {
  Group group{.name = node.text("name"),
              .id = node.text("id"),
              .frames = count_of(node, "frames"),
              .absent_frames = count_of(node, "absent_frames"),
              .incomplete_frames = count_of(node, "incomplete_frames"),
              .shared_frames = count_of(node, "shared_frames"),
              .untimed_frames = count_of(node, "untimed_frames")};
  node.with("kind", [&](Node kind) {
    group.kind = read_choice(kind, {GroupKind::total, GroupKind::pipeline, GroupKind::command, GroupKind::scope,
                                    GroupKind::group, GroupKind::batch, GroupKind::remainder});
  });
  node.if_present("selection", [&](Node selection) { group.selection = selection.text(); });
  node.if_present("members",
                  [&](Node members) { members.for_each([&](Node item) { group.members.push_back(item.text()); }); });
  node.if_present("place", [&](Node place) {
    group.place = {place.text("scope"), count_of(place, "order")};
    group.unnamed = place.flag("unnamed");
  });
  node.if_present("shape", [&](Node shape) { group.place.shape = shape.text(); });
  node.if_present("calls_per_frame", [&](Node calls) { group.calls_per_frame = calls.real(); });
  node.with("content", [&](Node content) { group.content = read_content(content, range); });
  node.if_present("sampled_out", [&](Node work) { group.sampled_out = read_sampled_out(work, range); });
  node.with("untimed", [&](Node untimed) {
    untimed.if_present("not_selected",
                       [&](Node calls) { group.untimed[Unavailable::not_selected] = calls.whole(kMaxCount); });
  });
  node.if_present("histogram", [&](Node histogram) { group.histogram = read_histogram(histogram); });
  read_times(node, range, group);
  read_spans(node, range, group);
  return group;
}

/// Release 0.1.0 counted only its first run's frames outside the selection, and always sampled with a fixed period.
void complete_first_release(Node root, Range& range) {
  range.fixed_period = range.frames.sampled_out > 0;
  uint64_t recorded = 0;
  root.with("instrumentation", [&](Node node) {
    node.if_present("frames_ended_by", [&](Node counts) {
      counts.for_each_member([&](std::string_view, Node count) { recorded += count.whole(kMaxCount); });
    });
  });
  const uint64_t unselected = recorded - std::min(recorded, range.runs.front().selected);
  for (FrameCounts& run : range.runs) run.unselected = unselected;
}

Range read_range(Node root) {
  Range range;
  root.with("selection", [&](Node node) {
    range.selection = read_selection(node);
    node.if_present("frame_boundary", [&](Node text) { range.frame_boundary = parse_frame_boundary(text.text()); });
  });
  root.with("runs", [&](Node runs) {
    runs.for_each([&](Node item) { range.runs.push_back(read_frames(item)); });
    if (range.runs.empty()) runs.refuse("is empty");
  });
  root.with("frames", [&](Node node) {
    range.frames = read_frames(node);
    uint64_t selected = 0;
    for (const FrameCounts& run : range.runs) selected += run.selected;
    if (selected != range.frames.selected) node.refuse("is not the sum of the runs");
    node.if_present("steady_from", [&](Node frame) { range.steady_frame = frame.whole(); });
    const bool current = node.if_present("fixed_period", [&](Node flag) { range.fixed_period = flag.flag(); });
    if (!current) complete_first_release(root, range);
  });
  root.for_each("codes", [&](Node item) { range.codes.emplace(item.text("key"), read_code(item)); });
  root.with("total", [&](Node node) { range.total = read_group(node, range); });
  root.for_each("groups", [&](Node item) {
    Group& group = range.groups.emplace_back(read_group(item, range));
    item.if_present("variants", [&](Node variants) {
      variants.for_each([&](Node variant) { group.variants.push_back(read_group(variant, range)); });
    });
  });
  return range;
}

std::map<std::string, std::string> read_instrumentation(Node node) {
  std::map<std::string, std::string> facts{{"timing", node.text("timing")},
                                           {"frame_boundary", node.text("frame_boundary")}};
  for (const char* option : {"statistics", "indirect", "breadcrumbs", "printf"})
    facts[option] = node.flag(option) ? "on" : "off";
  facts["count"] = "off";
  node.if_present("count", [&](Node flag) { facts["count"] = flag.flag() ? "on" : "off"; });
  std::set<std::string> checks;
  std::set<std::string> dumps;
  std::set<std::string> selectors;
  node.for_each("validate", [&](Node item) { checks.insert(item.text()); });
  node.for_each("dumps", [&](Node item) {
    if (item.whole("matched") > 0) dumps.insert(item.text("pattern"));
  });
  node.for_each("selectors", [&](Node item) { selectors.insert(item.text("kind") + ":" + item.text("pattern")); });
  facts.insert({{"validate", joined(checks)}, {"dump", joined(dumps)}, {"selectors", joined(selectors)}});
  return facts;
}

Conditions read_conditions(Node root) {
  Conditions conditions;
  root.with("instrumentation", [&](Node node) { conditions.instrumentation = read_instrumentation(node); });
  std::set<std::string> devices;
  std::set<std::string> drivers;
  std::optional<std::set<std::string>> layers;
  root.for_each("devices", [&](Node item) {
    devices.insert(
        fmt::format("{} ({:04x}:{:04x})", item.text("name"), item.whole("vendor_id"), item.whole("device_id")));
    drivers.insert(
        fmt::format("{} {} ({:#x})", item.text("driver_name"), item.text("driver_info"), item.whole("driver_version")));
    bool uses_clock = false;
    double step = 1;
    item.if_present("uses_clock", [&](Node flag) { uses_clock = flag.flag(); });
    if (uses_clock) item.if_present("clock_step_ticks", [&](Node ticks) { step = ticks.real(); });
    conditions.tick_ns = std::max(conditions.tick_ns, item.real("timestamp_period") * step);
    item.if_present("layers_above", [&](Node) {  // It must skip a null too.
      if (!layers) layers.emplace();
      item.for_each("layers_above", [&](Node name) { layers->insert(name.text()); });
    });
    item.for_each("untracked_extensions", [&](Node name) { conditions.untracked_extensions.insert(name.text()); });
  });
  root.for_each("runs", [&](Node run) {
    conditions.cut_short |= read_word(run, "state", {"complete", "recovered"}) == "recovered";
  });
  const std::string& boundary = conditions.instrumentation.at("frame_boundary");
  conditions.frames_inferred = boundary != "present" && boundary != "extension";
  conditions.environment = {{"device", joined(devices)}, {"driver", joined(drivers)}};
  if (layers) conditions.environment["layers"] = joined(*layers);
  return conditions;
}

void check_schema(Node root) {
  std::string schema;
  if (root.is_object()) root.if_present("schema", [&](Node node) { schema = node.text(); });
  if (schema.empty()) throw Error("it has no \"schema\"");
  if (schema != kSchema) throw Error(fmt::format("its schema is {}, and this release reads {}", schema, kSchema));
}

Object read_tags(Node node) {
  std::map<std::string, std::string> sorted;
  node.for_each_member([&](std::string_view key, Node value) { sorted.emplace(key, value.text()); });
  if (sorted.size() > kMaxTags) node.refuse(fmt::format("has more than {} members", kMaxTags));
  Object tags;
  for (const auto& [key, value] : sorted) tags.set(key, value);
  return tags;
}

}  // namespace

Baseline read_baseline(std::string_view text, const std::string& name) {
  Baseline baseline;
  try {
    JsonNode::parse(text, [&](Node root) {
      check_schema(root);
      baseline.side = {read_range(root), read_conditions(root)};
      root.if_present("measures", [&](Node measures) { baseline.side.measures = read_measures(measures); });
      root.with("program", [&](Node program) { baseline.program = program.text("path"); });
      root.if_present("tags", [&](Node tags) { baseline.tags = read_tags(tags); });
      root.if_present("warnings", [&](Node warnings) {
        warnings.for_each([&](Node item) { baseline.warnings.push_back(item.text()); });
      });
    });
  } catch (const Error& error) {
    throw Error(
        fmt::format("{} is neither a capture nor a whole range document: {}. Write one with wr-range --format json",
                    name, error.what()));
  }
  return baseline;
}

}  // namespace wr::report
