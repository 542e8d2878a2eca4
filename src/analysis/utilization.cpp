#include "analysis/utilization.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace wr::analysis {
namespace {

constexpr size_t kMostPendingIntervals = size_t{1} << 18;

/// The union of the GPU's intervals that no frame's wall time has covered yet.
class PendingWork {
 public:
  size_t size() const { return end_by_begin_.size(); }

  void add(int64_t begin, int64_t end) {
    begin = std::max(begin, taken_until_);
    if (begin >= end) return;
    auto next = end_by_begin_.upper_bound(begin);
    auto merged = next;
    if (next == end_by_begin_.begin() || (--merged)->second < begin)
      merged = end_by_begin_.emplace_hint(next, begin, end);
    for (; next != end_by_begin_.end() && next->first <= end; next = end_by_begin_.erase(next)) {
      end = std::max(end, next->second);
    }
    merged->second = std::max(merged->second, end);
  }

  /// Removes all that lies before the time, and returns its length.
  int64_t take_before(int64_t time) {
    int64_t length = 0;
    while (!end_by_begin_.empty() && end_by_begin_.begin()->first < time) {
      const auto [begin, end] = *end_by_begin_.begin();
      end_by_begin_.erase(end_by_begin_.begin());
      length += std::min(end, time) - begin;
      if (end > time) end_by_begin_.emplace(time, end);
    }
    taken_until_ = std::max(taken_until_, time);
    return length;
  }

  /// Forgets the later half, and returns the time at which that began.
  int64_t drop_later_half() {
    const auto half = std::next(end_by_begin_.begin(), std::ssize(end_by_begin_) / 2);
    const int64_t from = half->first;
    end_by_begin_.erase(half, end_by_begin_.end());
    return from;
  }

 private:
  std::map<int64_t, int64_t> end_by_begin_;
  int64_t taken_until_ = 0;
};

class UtilizationWalk : public FrameVisitor {
 public:
  UtilizationWalk(const trace::Capture& capture, const FrameRange& frames,
                  const std::function<void(const Frame&, Measured<double>)>& visit,
                  const std::function<void(const FrameRange&)>& visit_lost)
      : capture_(capture), frames_(frames), visit_(visit), visit_lost_(visit_lost) {}

  void begin_block(const trace::WorkBlock& block) override { block_ = &block; }

  void part(const trace::BlockPart& part) override {
    aligned_ &= capture_.devices()[capture_.queues()[part.queue].device].calibrated;
    for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
      if (block_->duration_ns[item] < 0) continue;
      const int64_t begin = block_->start_ns[item];
      // Work with no time had ended when later work began.
      if (unknown_until_ == INT64_MAX) unknown_until_ = begin;
      latest_end_ = std::max(latest_end_, begin + block_->duration_ns[item]);
      pending_.add(begin, begin + block_->duration_ns[item]);
      if (pending_.size() >= kMostPendingIntervals) make_room(part);
    }
  }

  void frame(const Frame& frame) override {
    const Measured<double> share = utilization_of(frame);
    taken_ns_ = 0;
    if (const auto* reason = std::get_if<Unavailable>(&frame.gpu_ns)) lose_track(*reason);
    if (frames_.contains(frame.index)) visit_(frame, share);
  }

  void lost_frames(const FrameRange& lost) override {
    lose_track(Unavailable::budget);
    if (lost.overlaps(frames_)) visit_lost_({std::max(lost.first, frames_.first), lost.last});
  }

 private:
  void lose_track(Unavailable reason) {
    unknown_until_ = INT64_MAX;
    why_unknown_ = reason;
  }

  /// No later submission can run before this one was made, and that time belongs to the open frame.
  void make_room(const trace::BlockPart& part) {
    taken_ns_ += pending_.take_before(static_cast<int64_t>(part.submit_ns));
    if (pending_.size() <= kMostPendingIntervals / 2) return;
    dropped_from_ = std::min(dropped_from_, pending_.drop_later_half());
    dropped_until_ = latest_end_;
  }

  Measured<double> utilization_of(const Frame& frame) {
    const auto* wall_ns = std::get_if<int64_t>(&frame.wall_ns);
    if (wall_ns == nullptr) {
      pending_.take_before(frame.end_ns);
      return std::get<Unavailable>(frame.wall_ns);
    }
    const int64_t begin = frame.end_ns - *wall_ns;
    pending_.take_before(begin);
    const int64_t busy_ns = taken_ns_ + pending_.take_before(frame.end_ns);
    if (begin >= dropped_until_) dropped_from_ = INT64_MAX;

    if (const auto* reason = std::get_if<Unavailable>(&frame.gpu_ns)) return *reason;
    if (!aligned_) return Unavailable::clocks_not_aligned;
    if (begin < unknown_until_) return why_unknown_;
    if (frame.end_ns > dropped_from_) return Unavailable::too_large;
    if (*wall_ns == 0) return Unavailable::undefined_result;
    // Only the clocks' alignment can put some of what `make_room` took before the frame's start.
    return static_cast<double>(std::min(busy_ns, *wall_ns)) / static_cast<double>(*wall_ns);
  }

  const trace::Capture& capture_;
  FrameRange frames_;
  const std::function<void(const Frame&, Measured<double>)>& visit_;
  const std::function<void(const FrameRange&)>& visit_lost_;
  const trace::WorkBlock* block_ = nullptr;

  PendingWork pending_;
  int64_t taken_ns_ = 0;  ///< Of the open frame's wall time.
  int64_t latest_end_ = 0;
  bool aligned_ = true;
  int64_t unknown_until_ = INT64_MIN;  ///< Work with no time may have run until then.
  Unavailable why_unknown_ = Unavailable::none;
  int64_t dropped_from_ = INT64_MAX;  ///< Intervals between these two times found no room.
  int64_t dropped_until_ = 0;
};

/// Goes back until each queue shows work that had ended before the frame began. A queue works in order, so nothing
/// earlier can reach into the frame.
uint64_t first_frame_that_reaches(const trace::Capture& capture, uint64_t frame) {
  std::optional<int64_t> begin_ns;  // No later than the frame's.
  std::set<uint32_t> ended_queues;
  trace::WorkBlock block;
  for (size_t index = capture.block_count(); index-- > 0;) {
    if (capture.block_frames(index).first >= frame) continue;
    capture.read_block(index, block);
    for (auto part = block.parts.rbegin(); part != block.parts.rend(); ++part) {
      if (part->frame >= frame) continue;
      if (!begin_ns) begin_ns = static_cast<int64_t>(part->submit_ns);
      for (size_t item = size_t{part->first_item} + part->items; item-- > part->first_item;) {
        if (block.duration_ns[item] < 0) continue;
        if (block.start_ns[item] + block.duration_ns[item] <= *begin_ns) ended_queues.insert(part->queue);
        break;
      }
      if (ended_queues.size() == capture.queues().size()) return part->frame;
    }
  }
  return 0;
}

}  // namespace

void for_each_frame_with_utilization(const trace::Capture& capture, const FrameRange& frames,
                                     const std::function<void(const Frame&, Measured<double>)>& visit,
                                     const std::function<void(const FrameRange&)>& visit_lost) {
  UtilizationWalk walk(capture, frames, visit, visit_lost);
  walk_frames(capture, {first_frame_that_reaches(capture, frames.first), frames.last}, walk);
}

}  // namespace wr::analysis
