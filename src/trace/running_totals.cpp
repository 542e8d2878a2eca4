#include "trace/running_totals.hpp"

#include <algorithm>
#include <utility>

namespace wr::trace {
namespace {

constexpr size_t kMaxGaps = 256;

template <class Entry, class Key>
Entry& entry_for(std::vector<Entry>& entries, Key Entry::*field, Key key) {
  auto found = std::ranges::lower_bound(entries, key, {}, field);
  if (found == entries.end() || (*found).*field != key) found = entries.insert(found, Entry{key});
  return *found;
}

}  // namespace

RunningTotals::RunningTotals(const Settings& settings) {
  totals_.first_frame = totals_.recording_first_frame = totals_.next_frame = settings.frames.first;
  totals_.instrumentation.selector_matches.resize(settings.selectors.size());
  totals_.instrumentation.dump_matches.resize(settings.dump.size());
}

void RunningTotals::begin_at(uint64_t frame) {
  totals_.recording_first_frame = frame;
  if (totals_.counts.frames == 0) totals_.first_frame = totals_.next_frame = frame;
  skips_frames_ = true;
}

void RunningTotals::see_frame(uint64_t frame) {
  if (frame < totals_.next_frame) return;
  if (std::exchange(skips_frames_, false)) totals_.next_frame = frame;
  if (totals_.counts.frames == 0) totals_.first_frame = totals_.next_frame;
  totals_.counts.frames += frame + 1 - std::exchange(totals_.next_frame, frame + 1);
}

void RunningTotals::count_work(WorkKind kind, uint64_t count) {
  totals_.counts.*kWorkCounters[static_cast<size_t>(kind)] += count;
}

void RunningTotals::count_untimed(Unavailable reason, uint64_t count) {
  if (count == 0) return;
  entry_for(totals_.instrumentation.untimed, &ReasonCount::reason, reason).count += count;
  if (is_loss(reason)) totals_.losses.times += count;
}

void RunningTotals::count_unclocked(Unavailable reason) {
  ++entry_for(totals_.instrumentation.unclocked, &ReasonCount::reason, reason).count;
}

void RunningTotals::open_part(uint64_t serial, const Part& part) {
  see_frame(part.frame);
  if (newest_submission_ != part.submission) ++totals_.counts.submissions;
  newest_submission_ = part.submission;
  newest_ = &(parts_[serial] = {part.submission, part.frame});
  ++frames_[part.frame].unfinished_parts;
}

void RunningTotals::add_item(const Site& site) {
  ++totals_.work_ids;
  count_work(site.kind, 1);
  if (site.untimed == Unavailable::none) {
    ++newest_->awaited_times;
    if (site.unclocked != Unavailable::none && site.unclocked != Unavailable::not_requested)
      count_unclocked(site.unclocked);
  } else {
    count_untimed(site.untimed, 1);
  }
}

void RunningTotals::add_unlisted(const WorkCounts& work) {
  for (size_t kind = 0; kind < work.size(); ++kind) {
    count_work(static_cast<WorkKind>(kind), work[kind]);
    totals_.losses.work += work[kind];
  }
}

void RunningTotals::add_gap(FrameRange frames, uint64_t submissions, const WorkCounts& work) {
  see_frame(frames.first);
  see_frame(frames.last);
  add_unlisted(work);
  totals_.counts.submissions += submissions;
  totals_.losses.submissions += submissions;
  std::vector<FrameRange>& gaps = totals_.gaps;
  if (gaps.size() == kMaxGaps || (!gaps.empty() && gaps.back().last + 1 >= frames.first)) {
    gaps.back().last = frames.last;
  } else {
    gaps.push_back(frames);
  }
}

void RunningTotals::close_part(uint64_t serial, Unavailable lost) {
  const OpenPart part = parts_.extract(serial).mapped();
  if (lost == Unavailable::none) {
    totals_.counts.timed += part.awaited_times;
  } else {
    count_untimed(lost, part.awaited_times);
  }
  if (lost == Unavailable::device_lost) return;  // Its frame never settles.
  totals_.last_finished_submission = std::max(totals_.last_finished_submission.value_or(0), part.submission);
  --frames_[part.frame].unfinished_parts;
  settle_if_done(part.frame);
}

void RunningTotals::end_frame(const FrameEnd& end) {
  see_frame(end.frame);
  ++entry_for(totals_.instrumentation.boundaries, &BoundaryCount::boundary, end.boundary).frames;
  frames_[end.frame].ended = true;
  settle_if_done(end.frame);
}

void RunningTotals::settle_if_done(uint64_t frame) {
  const auto found = frames_.find(frame);
  if (!found->second.ended || found->second.unfinished_parts > 0) return;
  ++totals_.counts.settled_frames;
  frames_.erase(found);
}

const Checkpoint& RunningTotals::checkpoint(uint64_t host_ns) {
  totals_.host_ns = host_ns;
  const auto unfinished = std::ranges::find_if(frames_, [](const auto& at) { return at.second.unfinished_parts > 0; });
  totals_.first_unfinished_frame = unfinished == frames_.end() ? std::nullopt : std::optional(unfinished->first);
  return totals_;
}

}  // namespace wr::trace
