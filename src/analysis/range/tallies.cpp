#include "analysis/range/tallies.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/busy_time.hpp"
#include "analysis/range/statistics.hpp"

namespace wr::analysis {
namespace {

std::string reason_for_no_time(const Group& group) {
  if (group.incomplete_frames > 0) return "incomplete";
  if (group.shared_frames > 0) return std::string(name_of(Unavailable::shared_interval));
  const auto commonest = std::max_element(group.untimed.begin(), group.untimed.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
  return std::string(name_of(commonest == group.untimed.end() ? Unavailable::no_timed_work : commonest->first));
}

bool costlier(const Group& a, const Group& b) {
  const auto cost = [](const Group& group) { return group.statistics ? group.statistics->total_ns : -1; };
  if (cost(a) != cost(b)) return cost(a) > cost(b);
  return std::tie(a.name, a.kind, a.id) < std::tie(b.name, b.kind, b.id);
}

void describe_remainder(Group& remainder, const Group& host) {
  remainder.name = remainder.id = host.name + " (outside batches)";
  remainder.selection = host.selection;
  remainder.parent = host.parent;
  remainder.unnamed = host.unnamed;
  remainder.place = host.place;
  remainder.content = host.content;
}

}  // namespace

void Tallies::begin_run(bool with_spans, Unavailable otherwise) {
  with_spans_ = with_spans;
  why_no_spans_ = with_spans ? Unavailable::not_applicable : otherwise;
}

void Tallies::touch(GroupIndex group) {
  if (group >= open_.size()) {
    open_.resize(group + 1);
    open_spans_.resize(group + 1);
  }
  open_[group].touched = true;
  touched_.push_back(group);
}

Tallies::Tally& Tallies::tally(GroupIndex group) {
  while (group >= tallies_.size()) tallies_.push_back(std::make_unique<Tally>());
  return *tallies_[group];
}

void Tallies::keep_frame(uint64_t frame) {
  const bool in_total = total_is_whole();
  for (const GroupIndex group : touched_) {
    const FrameSum& sum = open_[group];
    keep(group, sum, open_spans_[group], frame, in_total);
    if (sum.shared && sum.timed && !grouping_.entries()[group].is_variant) {
      FrameSum own = sum;
      own.shared = false;
      keep(grouping_.remainder_of(group), own, open_spans_[group], frame, in_total);
    }
  }
  for (const auto& [group, pending] : open_content_) {
    ContentTally& kept = content(group);
    for (const auto& [launch, sizes] : pending.launches) kept.launches[launch].add(sizes);
    for (const auto& [reason, calls] : pending.untimed) kept.untimed[reason] += calls;
    kept.untimed_calls += pending.untimed_calls;
  }
  drop_frame(false);
}

void Tallies::keep(GroupIndex group, const FrameSum& sum, const SpanSum& spans, uint64_t frame, bool in_total) {
  Tally& kept = tally(group);
  const uint64_t run = runs_.size();
  kept.listed = true;
  if (kept.current.run != run) kept.current = {run};
  ++kept.current.present;
  kept.calls.min_calls = kept.calls.frames++ == 0 ? sum.calls : std::min(kept.calls.min_calls, sum.calls);
  kept.calls.max_calls = std::max(kept.calls.max_calls, sum.calls);
  kept.calls.calls += sum.calls;

  if (sum.lost) {
    ++kept.lost_frames;
  } else if (sum.shared) {
    ++kept.shared_frames;
  } else if (!sum.timed) {
    ++kept.untimed_frames;
  } else {
    if (kept.runs.empty() || kept.runs.back().run != run) {
      kept.runs.push_back(kept.current);
      kept.times.emplace_back(store_);
      if (with_self_time_) kept.self_times.emplace_back(store_);
      if (with_call_time_) kept.call_times.emplace_back(store_);
      if (with_spans_) kept.running_times.emplace_back(store_);
    }
    kept.times.back().add(frame, sum.ns);
    if (with_self_time_) kept.self_times.back().add(frame, sum.self_ns);
    if (with_call_time_)
      kept.call_times.back().add(
          frame, sum.ns / std::max<int64_t>(static_cast<int64_t>(sum.calls - sum.calls_without_time), 1));
    if (with_spans_) keep_spans(kept, sum.ns, spans, frame);
    if (in_total) add_time(kept.ns_in_total, sum.ns);
  }
  if (!kept.runs.empty() && kept.runs.back().run == run) kept.runs.back() = kept.current;
}

void Tallies::keep_spans(Tally& kept, int64_t duration_ns, const SpanSum& spans, uint64_t frame) {
  int64_t running_ns = duration_ns;
  add_time(running_ns, spans.overlap_ns);
  kept.running_times.back().add(frame, running_ns);
  kept.span_calls.clocked += spans.clocked;
  kept.span_calls.unclocked += spans.unclocked;
  if (spans.unclocked > 0) kept.span_calls.why_unclocked = spans.why_unclocked;
  if (spans.unclocked > 0 || spans.clocked == 0) return;
  if (kept.spans.empty() || kept.spans_run != runs_.size()) {
    kept.spans.emplace_back(store_);
    if (with_call_time_) kept.call_spans.emplace_back(store_);
  }
  kept.spans_run = runs_.size();
  kept.spans.back().add(frame, spans.ns);
  if (with_call_time_) kept.call_spans.back().add(frame, spans.ns / static_cast<int64_t>(spans.clocked));
}

void Tallies::drop_frame(bool lost_work) {
  for (const GroupIndex group : touched_) {
    if (lost_work) tally(group).listed = true;
    open_[group] = {};
    if (with_spans_) open_spans_[group] = {};
  }
  touched_.clear();
  open_content_.clear();
}

void Tallies::end_run(uint64_t counted, uint64_t damaged) { runs_.push_back({counted, damaged}); }

void Tallies::summarize(Range& range) {
  std::deque<Grouping::Entry>& entries = grouping_.entries();
  tally(entries.size() - 1);
  range.total = summarize(kTotal, range);
  if (range.total.statistics) range.total.share = 1;
  std::vector<std::optional<uint64_t>> steady(range.total.runs.size());
  for (size_t i = 0; i < steady.size(); ++i) {
    steady[i] = end_of_warm_up(tallies_[kTotal]->times[i], range.total.runs[i].metrics[Metric::median]);
  }
  // The typical run's, since a disturbance early in one run looks like warm-up too.
  std::ranges::sort(steady);
  if (!steady.empty()) range.steady_frame = steady[steady.size() / 2];

  std::map<GroupIndex, std::vector<GroupIndex>> variants;
  for (GroupIndex index = 0; index < entries.size(); ++index) {
    if (entries[index].is_variant && tallies_[index]->listed) variants[entries[index].host].push_back(index);
  }
  std::vector<size_t> position(entries.size());
  range.groups.reserve(entries.size());
  for (GroupIndex index = kTotal + 1; index < entries.size(); ++index) {
    const Grouping::Entry& entry = entries[index];
    if (entry.is_variant || (!tallies_[index]->listed && entry.group.selection.empty())) continue;
    position[index] = range.groups.size();
    Group& group = range.groups.emplace_back(summarize(index, range));
    if (group.kind == GroupKind::remainder) describe_remainder(group, range.groups[position[entry.host]]);

    const auto own = variants.find(index);
    if (own == variants.end() || !variants_are_whole(own->second, group)) continue;
    for (const GroupIndex variant : own->second) group.variants.push_back(summarize(variant, range));
    std::sort(group.variants.begin(), group.variants.end(), costlier);
  }
  std::sort(range.groups.begin(), range.groups.end(), costlier);
}

bool Tallies::variants_are_whole(const std::vector<GroupIndex>& variants, const Group& group) const {
  uint64_t calls = 0;
  for (const GroupIndex variant : variants) {
    if (tallies_[variant]->shared_frames > 0) return false;
    calls += tallies_[variant]->calls.calls;
  }
  return variants.size() > 1 && calls == group.content.calls;
}

Group Tallies::summarize(GroupIndex index, const Range& range) {
  Tally& kept = *tallies_[index];
  Group group = std::move(grouping_.entries()[index].group);
  group.incomplete_frames = kept.lost_frames;
  for (const Run& run : runs_) {
    group.incomplete_frames += run.damaged;
    group.absent_frames += run.counted - run.damaged;
  }
  group.absent_frames -= kept.calls.frames;
  group.shared_frames = kept.shared_frames;
  group.untimed_frames = kept.untimed_frames;
  group.untimed = std::move(kept.content.untimed);

  group.content = kept.calls;
  group.content.untimed_calls = kept.content.untimed_calls;
  for (auto& [launch, sizes] : kept.content.launches) {
    group.content.launches.emplace_back(grouping_.launch(launch)).sizes = std::move(sizes);
  }
  if (kept.calls.frames > 0) {
    group.calls_per_frame = static_cast<double>(kept.calls.calls) / static_cast<double>(kept.calls.frames);
  }

  if (kept.times.empty()) {
    group.no_statistics = reason_for_no_time(group);
  } else {
    add_statistics(kept, range, group);
    add_span_statistics(kept, group);
  }
  if (index != kTotal) tallies_[index].reset();
  return group;
}

void Tallies::add_span_statistics(const Tally& tally, Group& group) const {
  group.clocked_calls = tally.span_calls.clocked;
  group.unclocked_calls = tally.span_calls.unclocked;
  if (tally.spans.empty()) {
    group.no_span = name_of(group.unclocked_calls > 0 ? tally.span_calls.why_unclocked : why_no_spans_);
  } else {
    group.span_median_ns = Ranked(tally.spans).median();
    if (with_call_time_) group.per_call_span_ns = Ranked(tally.call_spans).median();
  }
  if (group.clocked_calls == 0 || tally.running_times.size() != tally.times.size()) return;
  Ranked ranked(tally.running_times);
  const Statistics statistics = ranked.statistics();
  RunningTime& running = group.running.emplace(RunningTime{statistics.metrics, statistics.total_ns});
  running.histogram = histogram_of(tally.running_times, statistics);
  if (tally.running_times.size() == 1) {
    running.noise = noise_of(tally.running_times.front(), ranked);
    running.runs = {statistics.metrics};
    return;
  }
  for (const Series& run : tally.running_times) running.runs.push_back(Ranked({&run, 1}).statistics().metrics);
}

void Tallies::add_statistics(const Tally& tally, const Range& range, Group& group) const {
  Ranked ranked(tally.times);
  const Statistics statistics = ranked.statistics();
  group.frames = ranked.count();
  group.statistics = statistics;
  if (range.total.statistics && range.total.statistics->total_ns > 0) {
    group.share = static_cast<double>(tally.ns_in_total) / static_cast<double>(range.total.statistics->total_ns);
  }
  if (with_self_time_) group.self_median_ns = Ranked(tally.self_times).median();
  if (with_call_time_) group.per_call_median_ns = Ranked(tally.call_times).median();
  group.course = course_of(tally.times, range.frames.span.first, range.frames_per_point);
  group.histogram = histogram_of(tally.times, statistics);
  if (tally.times.size() == 1) group.noise = noise_of(tally.times.front(), ranked);
  for (size_t i = 0; i < tally.times.size(); ++i) {
    const Run& run = runs_[tally.runs[i].run];
    group.runs.push_back(
        {.run = tally.runs[i].run,
         .frames = tally.times[i].count(),
         .absent_frames = run.counted - run.damaged - tally.runs[i].present,
         .metrics = tally.times.size() == 1 ? statistics.metrics : Ranked({&tally.times[i], 1}).statistics().metrics});
  }
}

}  // namespace wr::analysis
