#include "analysis/compare/samples.hpp"

#include <algorithm>

namespace wr::analysis {
namespace {

constexpr size_t kMinRuns = 3;

double real(uint64_t count) { return static_cast<double>(count); }

/// Null unless the time of the group's sampled-out calls was estimated.
const SampledOut::Run* estimate_of(const Range& range, const Group& group, uint64_t run) {
  static const SampledOut::Run kNothing;
  const bool from_batches = group.kind == GroupKind::batch || group.kind == GroupKind::remainder;
  if (!range.total.sampled_out || from_batches || (group.sampled_out && group.sampled_out->in_batches)) return nullptr;
  if (!group.sampled_out) return &kNothing;
  const auto found = group.sampled_out->runs.find(run);
  return found == group.sampled_out->runs.end() ? &kNothing : &found->second;
}

/// The group's time in the counted frames of a run. Frames that lost its time, or shared it, cost what the others did.
double counted_cost(const Range& range, const Group& group, const RunSample& run) {
  const double frames = real(run.frames);
  const double measured = group.runs.size() == 1 && group.statistics
                              ? static_cast<double>(group.statistics->total_ns)
                              : frames * static_cast<double>(run.metrics[Metric::mean]);
  const double known = frames + real(run.absent_frames);
  const double others = real(range.runs[run.run].counted()) - known;
  const double all_others = real(group.incomplete_frames + group.shared_frames + group.untimed_frames);
  if (others <= 0 || all_others == 0) return measured;
  const double lost = others * real(group.incomplete_frames) / all_others;
  const double shared = others * real(group.shared_frames) / all_others;
  return measured * (1 + shared / frames) * (1 + lost / (known + others - lost));
}

/// `own` is null if the group has no time in that run.
double cost_of_run(const Range& range, const Group& group, uint64_t run, const RunSample* own) {
  const FrameCounts& counts = range.runs[run];
  const double settled = real(counts.selected - counts.unsettled);
  double ns = own != nullptr ? counted_cost(range, group, *own) : 0;
  if (const SampledOut::Run* estimate = estimate_of(range, group, run)) {
    ns += estimate->ns;
  } else {
    ns *= settled / real(counts.counted());
  }
  return ns * real(counts.selected) / settled;
}

void add_costs(const Range& range, const Group& group, Basis basis, std::map<uint64_t, double>& by_run) {
  std::vector<const RunSample*> own(range.runs.size());
  for (const RunSample& run : group.runs) own[run.run] = &run;
  for (uint64_t run = 0; run < range.runs.size(); ++run) {
    // Where times were lost, a run without a time is not known to have cost nothing.
    if (own[run] == nullptr && group.incomplete_frames > 0 && range.runs[run].incomplete > 0) continue;
    by_run[run] +=
        cost_of_run(range, group, run, own[run]) / (basis == Basis::run ? 1 : real(range.runs[run].selected));
  }
}

void add_metric(const Range& range, const Group& group, Metric metric, std::map<uint64_t, double>& by_run) {
  for (const RunSample& run : group.runs) {
    auto ns = static_cast<double>(run.metrics[metric]);
    if (const SampledOut::Run* estimate = metric == Metric::mean ? estimate_of(range, group, run.run) : nullptr) {
      ns = (ns * real(run.frames) + estimate->ns) / real(run.frames + estimate->frames);
    }
    by_run[run.run] += ns;
  }
}

/// How many frames' times one value of the group stands for.
double frames_in_value(const Range& range, const Group& group, Basis basis) {
  if (basis == Basis::own_frames) return 1;
  const double share = real(group.frames) / real(range.frames.counted());
  return basis == Basis::all_frames ? share : share * real(range.frames.selected) / real(range.runs.size());
}

/// What this file reads of a group, with its running time in place of its durations.
Group by_running_time(const Group& group, const RunningTime& running) {
  Group timed{.kind = group.kind,
              .frames = group.frames,
              .incomplete_frames = group.incomplete_frames,
              .shared_frames = group.shared_frames,
              .untimed_frames = group.untimed_frames,
              .statistics = Statistics{.metrics = running.metrics, .total_ns = running.total_ns},
              .runs = group.runs,
              .noise = running.noise,
              .sampled_out = group.sampled_out};
  for (size_t run = 0; run < timed.runs.size(); ++run) timed.runs[run].metrics = running.runs[run];
  if (timed.sampled_out) {
    for (auto& [run, estimate] : timed.sampled_out->runs) estimate.ns = estimate.running_ns;
  }
  return timed;
}

}  // namespace

Sample sample_of(const Range& range, const std::vector<const Group*>& groups, Basis basis, Metric metric,
                 Measure measure) {
  if (basis != Basis::own_frames) metric = Metric::mean;
  Sample sample{.stretches = UINT64_MAX, .ticks = 0};
  std::map<uint64_t, double> by_run;
  uint64_t frames = 0;
  for (const Group* group : groups) {
    if (!group->statistics) continue;
    std::optional<Group> by_spans;
    if (measure == Measure::span && group->running) group = &by_spans.emplace(by_running_time(*group, *group->running));
    basis == Basis::own_frames ? add_metric(range, *group, metric, by_run) : add_costs(range, *group, basis, by_run);
    const double weight = frames_in_value(range, *group, basis);
    frames = std::max(frames, group->frames);
    sample.ticks = std::max(sample.ticks, weight);
    sample.stretches = std::min(sample.stretches, group->noise ? group->noise->stretches : 0);
    if (group->noise) sample.error_ns += weight * static_cast<double>(group->noise->errors[metric]);
  }
  for (const auto& [run, ns] : by_run) sample.runs_ns.push_back(ns);

  // A run's sum is measured whole, where a figure per frame stands for frames to come.
  if (basis == Basis::run && range.frames.sampled_out == 0) sample.error_ns = 0;
  const uint64_t seen = basis == Basis::own_frames ? frames : range.frames.counted();
  sample.is_enough = basis == Basis::run || by_run.size() >= kMinRuns || seen >= Noise::kMinFrames;
  return sample;
}

}  // namespace wr::analysis
