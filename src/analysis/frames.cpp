#include "analysis/frames.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "analysis/busy_time.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

using trace::BlockPart;
using trace::FrameEnd;
using trace::WorkBlock;

constexpr std::string_view kLastPrefix = "last:";

/// Sorted, apart from each other, and cut to the frames.
std::vector<FrameRange> gaps_within(const trace::Capture& capture, const FrameRange& frames) {
  std::vector<FrameRange> gaps = capture.totals().gaps;
  std::sort(gaps.begin(), gaps.end(), [](const FrameRange& a, const FrameRange& b) { return a.first < b.first; });
  std::vector<FrameRange> merged;
  for (const FrameRange& gap : gaps) {
    const FrameRange cut{std::max(gap.first, frames.first), std::min({gap.last, frames.last, FrameRange::kOpen - 1})};
    if (cut.first > cut.last) continue;
    if (!merged.empty() && cut.first <= merged.back().last) {
      merged.back().last = std::max(merged.back().last, cut.last);
    } else {
      merged.push_back(cut);
    }
  }
  return merged;
}

class Walk {
 public:
  Walk(const trace::Capture& capture, const FrameRange& frames, FrameVisitor& visitor)
      : capture_(capture), frames_(frames), visitor_(visitor), gaps_(gaps_within(capture, frames)), busy_(capture) {}

  void run() {
    capture_.for_each_block(frames_, [this](const WorkBlock& block) { read(visitor_.prepare(block)); });
    if (open_) close(nullptr, later_frame_exists());
    report_lost_before(FrameRange::kOpen);
  }

 private:
  /// What is known of the open frame, besides the Frame itself.
  struct Progress {
    int64_t ns = 0;
    bool any_timed = false;
    Unavailable unfinished = Unavailable::none;
    Unavailable lost = Unavailable::none;  ///< Of a time that no batch covers.
    Unavailable untimed = Unavailable::none;
  };

  void read(const WorkBlock& block) {
    block_ = &block;
    by_site_.assign(block.sites.size(), {});
    visitor_.begin_block(block);
    auto end = block.frame_ends.begin();
    for (const BlockPart& part : block.parts) {
      for (; end != block.frame_ends.end() && end->frame < part.frame; ++end) read(*end);
      if (frames_.contains(part.frame)) read(part);
    }
    for (; end != block.frame_ends.end(); ++end) read(*end);
    flush();
    visitor_.end_block();
  }

  void read(const FrameEnd& end) {
    if (!frames_.contains(end.frame)) return;
    enter(end.frame);
    close(&end, true);
  }

  void read(const BlockPart& part) {
    enter(part.frame);
    if (!part.finished()) progress_.unfinished = part.lost;
    if (part.lost != Unavailable::none) part_loss_ = part.lost;
    frame_.work += part.unlisted;
    frame_.lost_work |= part.unlisted > 0;

    const uint32_t* const sites = block_->site_of.data();
    const int64_t* const durations = block_->duration_ns.data();
    SiteTally* const by_site = by_site_.data();
    const size_t end = size_t{part.first_item} + part.items;
    for (size_t item = part.first_item; item < end; ++item) {
      SiteTally& tally = by_site[sites[item]];
      if (tally.calls++ == 0) touched_.push_back(sites[item]);
      if (durations[item] >= 0) {
        add_time(tally.ns, durations[item]);
      } else {
        ++tally.without_time;
      }
    }
    if (!block_->span_ns.empty()) add_spans(part);
    if (busy_.needs_intervals() && visitor_.wants_busy_time()) busy_.add(*block_, part, [](size_t) { return true; });
    visitor_.part(part);
  }

  void add_spans(const BlockPart& part) {
    for (size_t item = part.first_item, end = item + part.items; item < end; ++item) {
      if (block_->span_ns[item] < 0) continue;
      SiteTally& tally = by_site_[block_->site_of[item]];
      ++tally.with_span;
      tally.spanned_ns += block_->duration_ns[item];
      add_time(tally.span_ns, block_->span_ns[item]);
    }
  }

  void enter(uint64_t index) {
    if (open_ && frame_.index == index) return;
    if (open_) close(nullptr, true);
    if (index < next_) {
      throw Error(capture_.path() + " is damaged: frame " + std::to_string(index) +
                  " has work after its end. Select earlier frames with --frames, or capture the program again");
    }
    report_lost_before(index);
    open_ = true;
    frame_ = {.index = index, .lost_work = gap_ < gaps_.size() && gaps_[gap_].contains(index)};
    progress_ = {};
    part_loss_ = Unavailable::budget;
    busy_.clear();
  }

  void flush() {
    if (touched_.empty()) return;
    tallies_.resize(touched_.size());
    SiteTally* tally = tallies_.data();
    for (const uint32_t site : touched_) {
      *tally = std::exchange(by_site_[site], {});
      tally->site = site;
      count(block_->sites[site], *tally++);
    }
    touched_.clear();
    visitor_.work(tallies_);
  }

  void count(const trace::Site& site, const SiteTally& tally) {
    if (site.kind != trace::WorkKind::batch) frame_.work += tally.calls;
    add_time(progress_.ns, tally.ns);
    progress_.any_timed |= tally.without_time < tally.calls;
    if (tally.without_time == 0) return;
    const Unavailable reason = site.untimed == Unavailable::none ? part_loss_ : site.untimed;
    frame_.sampled_out |= reason == Unavailable::sampled_out;
    if (site.untimed == Unavailable::none || is_loss(reason)) {
      frame_.incomplete = true;
      if (!site.in_batch) progress_.lost = reason;
    } else if (progress_.untimed == Unavailable::none) {
      progress_.untimed = reason;
    }
  }

  Measured<int64_t> gpu_time(bool ended) const {
    if (progress_.unfinished != Unavailable::none) return progress_.unfinished;
    if (!ended) return Unavailable::frame_not_closed;
    if (frame_.sampled_out) return Unavailable::sampled_out;
    if (frame_.lost_work) return Unavailable::budget;
    if (progress_.lost != Unavailable::none) return progress_.lost;
    if (!progress_.any_timed && progress_.untimed != Unavailable::none) return progress_.untimed;
    return progress_.ns;
  }

  void close(const FrameEnd* end, bool ended) {
    flush();
    frame_.settled = ended && progress_.unfinished == Unavailable::none;
    frame_.incomplete |= frame_.lost_work;
    frame_.gpu_ns = gpu_time(ended);
    frame_.busy_ns = std::holds_alternative<int64_t>(frame_.gpu_ns) ? busy_.total(progress_.ns) : frame_.gpu_ns;
    if (!visitor_.wants_busy_time()) frame_.busy_ns = Unavailable::not_requested;
    frame_.wall_ns = ended ? Unavailable::budget : Unavailable::frame_not_closed;
    if (end) {
      frame_.boundary = end->boundary;
      frame_.end_ns = static_cast<int64_t>(end->host_ns);
      frame_.wall_ns = Unavailable::not_applicable;
      if (end->wall_ns) frame_.wall_ns = static_cast<int64_t>(std::min<uint64_t>(*end->wall_ns, INT64_MAX));
    }
    open_ = false;
    next_ = frame_.index + 1;
    visitor_.frame(frame_);
  }

  bool later_frame_exists() const {
    const auto recorded = recorded_frames(capture_);
    return recorded && recorded->last > frame_.index;
  }

  void report_lost_before(uint64_t index) {
    for (; gap_ < gaps_.size() && gaps_[gap_].first < index; ++gap_) {
      const FrameRange lost{std::max(gaps_[gap_].first, next_), std::min(gaps_[gap_].last, index - 1)};
      if (lost.first <= lost.last) visitor_.lost_frames(lost);
      if (gaps_[gap_].last >= index) break;
    }
  }

  const trace::Capture& capture_;
  FrameRange frames_;
  FrameVisitor& visitor_;
  std::vector<FrameRange> gaps_;
  size_t gap_ = 0;
  uint64_t next_ = 0;  ///< Earlier frames have been reported.

  bool open_ = false;
  Frame frame_;
  Progress progress_;
  Unavailable part_loss_ = Unavailable::budget;  ///< Why an item of the open frame that should have a time has none.
  BusyTime busy_;

  const WorkBlock* block_ = nullptr;
  std::vector<SiteTally> by_site_;
  std::vector<uint32_t> touched_;
  std::vector<SiteTally> tallies_;
};

}  // namespace

FrameSelection FrameSelection::parse(std::string_view text) {
  if (!text.starts_with(kLastPrefix)) return {.range = parse_frame_range(text)};
  FrameSelection selection;
  const auto [end, error] = std::from_chars(text.begin() + kLastPrefix.size(), text.end(), selection.last);
  if (error != std::errc{} || end != text.end() || selection.last == 0) {
    throw Error("'" + std::string(text) + "' is no frame range: write last:N, with N at least 1");
  }
  return selection;
}

std::string FrameSelection::text() const {
  return last > 0 ? std::string(kLastPrefix) + std::to_string(last) : to_string(range);
}

FrameRange FrameSelection::resolve(const trace::Capture& capture) const {
  const auto recorded = recorded_frames(capture);
  if (last == 0 || !recorded) return range;
  return {recorded->last - std::min(last - 1, recorded->last - recorded->first), recorded->last};
}

int64_t SiteTally::running_ns() const {
  int64_t sum = ns - spanned_ns;
  add_time(sum, span_ns);
  return sum;
}

std::optional<FrameRange> recorded_frames(const trace::Capture& capture) {
  std::optional<FrameRange> all;
  const auto include = [&all](const FrameRange& range) {
    all = all ? FrameRange{std::min(all->first, range.first), std::max(all->last, range.last)} : range;
  };
  if (capture.block_count() > 0) {
    include(capture.block_frames(0));
    include(capture.block_frames(capture.block_count() - 1));
  }
  for (const FrameRange& gap : capture.totals().gaps) include(gap);
  return all;
}

void walk_frames(const trace::Capture& capture, const FrameRange& frames, FrameVisitor& visitor) {
  Walk(capture, frames, visitor).run();
}

void for_each_frame(const trace::Capture& capture, const FrameRange& frames,
                    const std::function<void(const Frame&)>& visit,
                    const std::function<void(const FrameRange&)>& visit_lost) {
  struct Forward : FrameVisitor {
    std::function<void(const Frame&)> on_frame;
    std::function<void(const FrameRange&)> on_lost;
    void frame(const Frame& frame) override { on_frame(frame); }
    void lost_frames(const FrameRange& lost) override {
      if (on_lost) on_lost(lost);
    }
  } forward;
  forward.on_frame = visit;
  forward.on_lost = visit_lost;
  walk_frames(capture, frames, forward);
}

}  // namespace wr::analysis
