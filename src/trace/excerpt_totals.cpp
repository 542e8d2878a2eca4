#include "trace/excerpt_totals.hpp"

#include <algorithm>

#include "trace/limits.hpp"

namespace wr::trace {
namespace {

uint64_t growth(uint64_t before, uint64_t after) { return after - std::min(before, after); }

void add_growth(const std::vector<uint64_t>& before, const std::vector<uint64_t>& after, std::vector<uint64_t>& sums) {
  for (size_t at = 0; at < std::min({before.size(), after.size(), sums.size()}); ++at)
    sums[at] += growth(before[at], after[at]);
}

}  // namespace

void add_counted_between(const Checkpoint& before, const Checkpoint& after, Checkpoint& totals) {
  for (const auto count :
       {&Instrumentation::timestamps_written, &Instrumentation::statistics_queries, &Instrumentation::barriers_added,
        &Instrumentation::reusable_stamped, &Instrumentation::failed_submissions})
    totals.instrumentation.*count += growth(before.instrumentation.*count, after.instrumentation.*count);
  for (const auto count : {&Losses::details, &Losses::messages, &Losses::host_spans})
    totals.losses.*count += growth(before.losses.*count, after.losses.*count);
  totals.labels.unmatched_ends += growth(before.labels.unmatched_ends, after.labels.unmatched_ends);
  add_growth(before.instrumentation.selector_matches, after.instrumentation.selector_matches,
             totals.instrumentation.selector_matches);
  add_growth(before.instrumentation.dump_matches, after.instrumentation.dump_matches,
             totals.instrumentation.dump_matches);
}

void add_dropped_between(const Checkpoint& before, const Checkpoint& after, const WorkCounts& listed,
                         RunningTotals& totals) {
  WorkCounts dropped{};
  for (size_t kind = 0; kind < dropped.size(); ++kind)
    dropped[kind] = growth(before.counts.*kWorkCounters[kind] + listed[kind], after.counts.*kWorkCounters[kind]);
  totals.add_unlisted(dropped);
  const uint64_t submissions = growth(before.losses.submissions, after.losses.submissions);
  totals.totals().counts.submissions += submissions;
  totals.totals().losses.submissions += submissions;
}

void take_from_last(const Checkpoint& last, const FrameRange& frames, uint64_t first_work, Checkpoint& totals) {
  for (const auto count : {&Losses::shaders, &Losses::objects, &Losses::allocations, &Losses::internal_errors})
    totals.losses.*count += last.losses.*count;
  if (!last.first_unfinished_frame || *last.first_unfinished_frame > frames.last) return;
  for (Progress progress : last.progress) {
    progress.finished_below = std::min(growth(first_work, progress.finished_below), totals.work_ids);
    totals.progress.push_back(progress);
  }
}

std::vector<FrameRange> joined_gaps(std::vector<FrameRange> gaps, const FrameRange& frames) {
  std::ranges::sort(gaps, {}, &FrameRange::first);
  std::vector<FrameRange> joined;
  for (const FrameRange& gap : gaps) {
    const FrameRange cut{std::max(gap.first, frames.first), std::min({gap.last, frames.last, kMaxFrames - 1})};
    if (cut.first > cut.last) continue;
    if (!joined.empty() && cut.first <= joined.back().last + 1) {
      joined.back().last = std::max(joined.back().last, cut.last);
    } else {
      joined.push_back(cut);
    }
  }
  return joined;
}

}  // namespace wr::trace
