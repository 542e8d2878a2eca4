#include "analysis/host/gpu_stretches.hpp"

#include <algorithm>
#include <utility>

#include "trace/limits.hpp"

namespace wr::analysis {
namespace {

using Extents = std::vector<TimeExtent>;

/// Threads read the clock before they take their turn, and a calibration is not exact.
constexpr int64_t kMostEarlyStartNs = 1'000'000;

bool begins_later(const GpuStretch& a, const GpuStretch& b) {
  return std::pair(a.extent.begin_ns, a.submit_ns) > std::pair(b.extent.begin_ns, b.submit_ns);
}

/// Keeps the list in order and apart. A span may begin before those of earlier work.
void add_extent(Extents& extents, TimeExtent more) {
  if (more.end_ns <= more.begin_ns) return;
  auto end = extents.end();
  while (end != extents.begin() && end[-1].begin_ns > more.end_ns) --end;
  auto first = end;
  for (; first != extents.begin() && first[-1].end_ns >= more.begin_ns; --first)
    more = {std::min(more.begin_ns, first[-1].begin_ns), std::max(more.end_ns, first[-1].end_ns)};
  extents.insert(extents.erase(first, end), more);
}

Extents union_of(const Extents& a, const Extents& b) {
  Extents sorted(a.size() + b.size());
  std::ranges::merge(a, b, sorted.begin(), {}, &TimeExtent::begin_ns, &TimeExtent::begin_ns);
  Extents all;
  for (const TimeExtent& extent : sorted) add_extent(all, extent);
  return all;
}

Extents::const_iterator first_ending_after(const Extents& extents, int64_t ns) {
  return std::partition_point(extents.begin(), extents.end(), [ns](const TimeExtent& at) { return at.end_ns <= ns; });
}

/// Takes out, and returns, what lies after `ns`.
Extents split_off(Extents& extents, int64_t ns) {
  const auto first = first_ending_after(extents, ns);
  Extents later(first, extents.cend());
  extents.erase(first, extents.end());
  if (!later.empty() && later.front().begin_ns < ns) extents.push_back({std::exchange(later.front().begin_ns, ns), ns});
  return later;
}

int64_t length_within(const Extents& extents, TimeExtent within) {
  int64_t sum = 0;
  for (auto at = first_ending_after(extents, within.begin_ns); at != extents.end() && at->begin_ns < within.end_ns;
       ++at)
    sum += std::min(at->end_ns, within.end_ns) - std::max(at->begin_ns, within.begin_ns);
  return sum;
}

}  // namespace

BusyParts busy_parts(const GpuStretch& stretch, TimeExtent within) {
  const int64_t work = length_within(stretch.work, within);
  int64_t untimed = 0;
  for (auto at = first_ending_after(stretch.untimed, within.begin_ns);
       at != stretch.untimed.end() && at->begin_ns < within.end_ns; ++at) {
    const TimeExtent both{std::max(at->begin_ns, within.begin_ns), std::min(at->end_ns, within.end_ns)};
    untimed += both.end_ns - both.begin_ns - length_within(stretch.work, both);
  }
  return {work, untimed, within.end_ns - within.begin_ns - work - untimed};
}

GpuStretches::GpuStretches(const trace::Capture& capture, const FrameRange& frames, bool is_aligned)
    : capture_(capture), is_aligned_(is_aligned) {
  const size_t count = capture.block_count();
  while (next_block_ < count && capture.block_frames(next_block_).last < frames.first) ++next_block_;
  for (end_block_ = next_block_; end_block_ < count && capture.block_frames(end_block_).first <= frames.last;)
    ++end_block_;
  if (next_block_ == end_block_) complete_until_ns_ = INT64_MAX;
}

void GpuStretches::push(GpuStretch stretch) {
  waiting_.push_back(std::move(stretch));
  std::ranges::push_heap(waiting_, begins_later);
}

GpuStretch GpuStretches::take_earliest() {
  std::ranges::pop_heap(waiting_, begins_later);
  GpuStretch earliest = std::move(waiting_.back());
  waiting_.pop_back();
  return earliest;
}

const GpuStretch* GpuStretches::peek() {
  if (next_) return &*next_;
  while (complete_until_ns_ != INT64_MAX &&
         (waiting_.empty() || waiting_.front().extent.begin_ns >= complete_until_ns_))
    read_block();
  if (waiting_.empty()) return nullptr;
  GpuStretch& stretch = next_.emplace(take_earliest());
  while (!waiting_.empty() && waiting_.front().extent.begin_ns < std::min(stretch.extent.end_ns, complete_until_ns_)) {
    const GpuStretch other = take_earliest();
    stretch.extent.end_ns = std::max(stretch.extent.end_ns, other.extent.end_ns);
    // Most submissions overlap the one before only at its very end.
    const int64_t from_ns = other.extent.begin_ns;
    for (const TimeExtent& one : union_of(split_off(stretch.work, from_ns), other.work)) add_extent(stretch.work, one);
    for (const TimeExtent& one : union_of(split_off(stretch.untimed, from_ns), other.untimed))
      add_extent(stretch.untimed, one);
  }
  if (stretch.extent.end_ns > complete_until_ns_) {
    push({.extent = {complete_until_ns_, std::exchange(stretch.extent.end_ns, complete_until_ns_)},
          .work = split_off(stretch.work, complete_until_ns_),
          .untimed = split_off(stretch.untimed, complete_until_ns_)});
  }
  return &stretch;
}

/// A clock that is not calibrated may fall behind the host's, as when it stops in an idle device. No work begins before
/// it is submitted, so that much of the lag is known.
void GpuStretches::make_up_for_lag() {
  for (const trace::BlockPart& part : block_.parts) {
    int64_t& lag_ns = queues_[part.queue].lag_ns;
    for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
      if (block_.duration_ns[item] == trace::WorkBlock::kNoTime) continue;
      lag_ns = std::max(lag_ns, static_cast<int64_t>(part.submit_ns) - block_.start_ns[item]);
      block_.start_ns[item] += lag_ns;
      if (block_.has_span(item)) block_.span_start_ns[item] += lag_ns;
    }
  }
}

/// For each part, a time by which it is known to have finished.
std::vector<int64_t> GpuStretches::finish_bounds() const {
  const bool is_older = !capture_.program().has_host_records;
  std::vector<int64_t> bounds(block_.parts.size());
  std::map<uint32_t, int64_t> next_start;
  int64_t all_finished_ns = static_cast<int64_t>(std::min<uint64_t>(capture_.totals().host_ns, trace::kMaxHostNs));
  if (is_older && !block_.parts.empty()) all_finished_ns = static_cast<int64_t>(block_.parts.back().submit_ns);
  auto end = block_.frame_ends.rbegin();
  for (size_t index = bounds.size(); index-- > 0;) {
    const trace::BlockPart& part = block_.parts[index];
    for (; end != block_.frame_ends.rend() && end->frame >= part.frame; ++end) {
      if (end->work_finished || is_older) all_finished_ns = static_cast<int64_t>(end->host_ns);
    }
    int64_t& next_ns = next_start.try_emplace(part.queue, INT64_MAX).first->second;
    bounds[index] = std::min({next_ns, all_finished_ns, part.seen_ns > 0 ? part.seen_ns : INT64_MAX});
    for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
      if (block_.duration_ns[item] == trace::WorkBlock::kNoTime) continue;
      next_ns = block_.start_ns[item];
      break;
    }
  }
  return bounds;
}

void GpuStretches::add_part(const trace::BlockPart& part, int64_t finished_by_ns) {
  if (!open_frame_ || open_frame_->frame != part.frame) open_frame_ = {.frame = part.frame, .is_shutdown = true};
  open_frame_->is_whole &= part.finished() && part.unlisted == 0;
  if (part.items == 0 && part.unlisted == 0) return;

  QueueEnd& queue = queues_[part.queue];
  GpuStretch stretch{
      .extent = {INT64_MAX, INT64_MIN}, .submit_ns = static_cast<int64_t>(part.submit_ns), .awaits = part.awaits};
  const auto cover = [&stretch](std::vector<TimeExtent>& extents, TimeExtent extent) {
    add_extent(extents, extent);
    stretch.extent = {std::min(stretch.extent.begin_ns, extent.begin_ns),
                      std::max(stretch.extent.end_ns, extent.end_ns)};
  };
  if (std::exchange(queue.submission, part.submission) == part.submission && queue.end_ns > stretch.submit_ns)
    stretch.extent.begin_ns = queue.end_ns;
  queue.end_ns = std::max(queue.end_ns, stretch.submit_ns);
  stretch.work.reserve(part.items);
  bool follows_untimed = false;
  for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
    const trace::Site& site = block_.site(item);
    open_frame_->is_shutdown &= site.kind > trace::WorkKind::trace;
    if (block_.duration_ns[item] != trace::WorkBlock::kNoTime) {
      const TimeExtent extent = block_.extent(item);
      if (std::exchange(follows_untimed, false) && queue.end_ns < extent.begin_ns)
        cover(stretch.untimed, {queue.end_ns, extent.begin_ns});
      cover(stretch.work, extent);
      queue.end_ns = std::max(queue.end_ns, extent.end_ns);
    } else if (!site.in_batch) {
      follows_untimed = true;
      why_untimed_ = std::get<Unavailable>(block_.duration(item));
      open_frame_->is_whole &= why_untimed_ != Unavailable::sampled_out;
    }
  }
  if (part.unlisted > 0) why_untimed_ = Unavailable::budget;
  if ((follows_untimed || part.unlisted > 0) && queue.end_ns < finished_by_ns)
    cover(stretch.untimed, {queue.end_ns, finished_by_ns});
  if (stretch.extent.end_ns <= stretch.extent.begin_ns) return;

  if (part.items > 0) {
    const trace::Site& first = block_.site(part.first_item);
    stretch.first_pipeline = first.pipeline;
    if (first.pipeline == trace::kNone) stretch.first_command = block_.strings[first.command];
  }
  last_end_ns_ = std::max(last_end_ns_, stretch.extent.end_ns);
  push(std::move(stretch));
}

void GpuStretches::add_mark(const trace::FrameEnd& end) {
  FrameMark mark = open_frame_ && open_frame_->frame == end.frame ? *open_frame_ : FrameMark{.frame = end.frame};
  open_frame_.reset();
  mark.end_ns = static_cast<int64_t>(end.host_ns);
  // What a program does on its way out is no part of a frame.
  if (end.boundary == trace::Boundary::end) mark.end_ns = std::min(mark.end_ns, last_end_ns_);
  mark.end_ns = last_mark_ns_ = std::max(mark.end_ns, last_mark_ns_);
  mark.is_shutdown &= end.boundary == trace::Boundary::end;
  const auto is_lost = [&end](const FrameRange& gap) { return gap.contains(end.frame); };
  mark.is_whole &=
      (!last_frame_ || *last_frame_ + 1 == end.frame) && std::ranges::none_of(capture_.totals().gaps, is_lost);
  mark.is_whole &= end.boundary != trace::Boundary::end || end.wall_ns.has_value();
  last_frame_ = end.frame;
  marks_.push_back(mark);
}

void GpuStretches::read_block() {
  capture_.read_block(next_block_++, block_);
  if (!is_aligned_) make_up_for_lag();
  const std::vector<int64_t> bounds = finish_bounds();
  auto end = block_.frame_ends.begin();
  for (size_t index = 0; index < block_.parts.size(); ++index) {
    for (; end != block_.frame_ends.end() && end->frame < block_.parts[index].frame; ++end) add_mark(*end);
    add_part(block_.parts[index], bounds[index]);
  }
  for (; end != block_.frame_ends.end(); ++end) add_mark(*end);
  if (!block_.parts.empty()) {
    complete_until_ns_ =
        std::max(complete_until_ns_, static_cast<int64_t>(block_.parts.back().submit_ns) - kMostEarlyStartNs);
  }
  if (next_block_ < end_block_) return;
  complete_until_ns_ = INT64_MAX;
  // A capture that was cut short ends inside a frame.
  if (open_frame_ && end_block_ == capture_.block_count()) {
    open_frame_->is_whole = false;
    add_mark({.frame = open_frame_->frame, .host_ns = static_cast<uint64_t>(last_end_ns_)});
  }
}

}  // namespace wr::analysis
