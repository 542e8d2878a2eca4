#pragma once

// Each group's sums: first within the open frame, then over the frames that count.

#include <map>
#include <memory>
#include <vector>

#include "analysis/range/grouping.hpp"
#include "analysis/range/series.hpp"

namespace wr::analysis {

/// One group's spans in the open frame.
struct SpanSum {
  int64_t ns = 0;
  int64_t overlap_ns = 0;  ///< By how much the spans exceed their durations. It is negative where gaps prevail.
  uint64_t clocked = 0;
  uint64_t unclocked = 0;
  Unavailable why_unclocked = Unavailable::none;
};

/// One group in the open frame.
struct FrameSum {
  int64_t ns = 0;
  int64_t self_ns = 0;
  uint64_t calls = 0;
  uint64_t calls_without_time = 0;  ///< Of those that share no interval.
  bool touched = false;
  bool timed = false;
  bool lost = false;
  bool shared = false;
};

struct ContentTally {
  std::map<uint32_t, Sizes> launches;  ///< By Grouping::launch_of.
  std::map<Unavailable, uint64_t> untimed;
  uint64_t untimed_calls = 0;
};

class Tallies {
 public:
  Tallies(Grouping& grouping, std::optional<GroupBy> by)
      : grouping_(grouping), with_self_time_(by == GroupBy::scope), with_call_time_(by == GroupBy::shape) {}

  FrameSum& open(GroupIndex group) {
    if (group >= open_.size() || !open_[group].touched) touch(group);
    return open_[group];
  }
  /// Spans are summed only in a run that the clock timed. `otherwise` is why any other run's dispatches have none.
  void begin_run(bool with_spans, Unavailable otherwise);
  bool with_spans() const { return with_spans_; }
  /// The group must be open.
  SpanSum& open_spans(GroupIndex group) { return open_spans_[group]; }
  /// Whether the open frame has a time for the total.
  bool total_is_whole() const { return !open_.empty() && open_[kTotal].timed && !open_[kTotal].lost; }
  ContentTally& content(GroupIndex group) { return tally(group).content; }
  /// For work of the open frame, which may yet turn out not to count.
  ContentTally& open_content(GroupIndex group) { return open_content_[group]; }

  void keep_frame(uint64_t frame);
  /// With `lost_work`, its groups are at least listed.
  void drop_frame(bool lost_work);
  /// `damaged` frames lost work, and are incomplete for every group.
  void end_run(uint64_t counted, uint64_t damaged);

  /// Fills in the total, the groups, and the end of warm-up.
  void summarize(Range& range);

 private:
  struct RunFrames {
    uint64_t run = 0;
    uint64_t present = 0;
  };
  struct Tally {
    bool listed = false;
    RunFrames current;
    std::vector<RunFrames> runs;  ///< One for each of `times`.
    std::vector<Series> times;
    std::vector<Series> self_times;
    std::vector<Series> call_times;  ///< As `times`.
    std::vector<Series> call_spans;  ///< As `spans`.
    std::vector<Series> running_times;
    std::vector<Series> spans;  ///< One for each run that has any.
    uint64_t spans_run = 0;
    SpanSum span_calls;
    uint64_t lost_frames = 0;
    uint64_t shared_frames = 0;
    uint64_t untimed_frames = 0;
    int64_t ns_in_total = 0;  ///< In frames that the total has too.
    Content calls;
    ContentTally content;
  };
  struct Run {
    uint64_t counted = 0;
    uint64_t damaged = 0;
  };

  void touch(GroupIndex group);
  Tally& tally(GroupIndex group);
  void keep(GroupIndex group, const FrameSum& sum, const SpanSum& spans, uint64_t frame, bool in_total);
  void keep_spans(Tally& kept, int64_t duration_ns, const SpanSum& spans, uint64_t frame);
  void add_span_statistics(const Tally& tally, Group& group) const;
  /// Not if they share batches, or if the name had only one pipeline in some run. The name is then the finest row.
  bool variants_are_whole(const std::vector<GroupIndex>& variants, const Group& group) const;
  Group summarize(GroupIndex index, const Range& range);
  void add_statistics(const Tally& tally, const Range& range, Group& group) const;

  Grouping& grouping_;
  bool with_self_time_;
  bool with_call_time_;
  bool with_spans_ = false;
  Unavailable why_no_spans_ = Unavailable::not_requested;
  SeriesStore store_;
  std::vector<FrameSum> open_;
  std::vector<SpanSum> open_spans_;
  std::vector<GroupIndex> touched_;
  std::map<GroupIndex, ContentTally> open_content_;
  std::vector<std::unique_ptr<Tally>> tallies_;  ///< Each is freed once it is summarized.
  std::vector<Run> runs_;
};

}  // namespace wr::analysis
