#pragma once

// A range: each group's time per frame, summed up. Its size does not grow with the number of frames.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/range/content.hpp"
#include "analysis/range/selection.hpp"

namespace wr::analysis {

enum class Metric { median, mean, p95 };
inline constexpr std::array kMetrics{Metric::median, Metric::mean, Metric::p95};
std::string_view name_of(Metric metric);

/// What a comparison holds equal on both sides.
enum class Per { frame, run };
inline std::string_view name_of(Per per) { return per == Per::run ? "run" : "frame"; }

struct Metrics {
  std::array<int64_t, kMetrics.size()> ns{};

  int64_t& operator[](Metric metric) { return ns[static_cast<size_t>(metric)]; }
  int64_t operator[](Metric metric) const { return ns[static_cast<size_t>(metric)]; }
};

/// Of per-frame sums.
struct Statistics {
  Metrics metrics;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
  int64_t total_ns = 0;
};

/// A run in which the group has a time.
struct RunSample {
  uint64_t run = 0;
  uint64_t frames = 0;
  uint64_t absent_frames = 0;
  Metrics metrics;
};

/// The standard errors of one run's metrics, from the spread between stretches of its frames.
struct Noise {
  static constexpr uint64_t kMinFrames = 10;

  uint64_t stretches = 0;
  Metrics errors;
};

struct Histogram {
  int64_t from_ns = 0;
  int64_t bin_ns = 1;
  std::vector<uint64_t> counts;
  uint64_t above = 0;  ///< Outliers, which would squeeze all other frames into one bin.
};

/// How long a group's work ran, whatever ran beside it: each dispatch's span, and the duration of work that has none.
/// It is of the same frames and runs as the group's statistics.
struct RunningTime {
  Metrics metrics;
  int64_t total_ns = 0;
  std::vector<Metrics> runs;
  std::optional<Noise> noise;
  Histogram histogram;
};

/// The mean time in equal steps of frames, over all runs.
struct Course {
  uint64_t first_frame = 0;
  std::vector<std::optional<int64_t>> mean_ns;
};

/// `remainder` is the time that a group had to itself, in frames where the rest lay in a batch with other work.
enum class GroupKind { total, pipeline, command, scope, group, batch, remainder };
inline constexpr std::array kGroupKindNames{"total", "pipeline", "command", "scope", "group", "batch", "remainder"};
inline std::string_view name_of(GroupKind kind) { return kGroupKindNames[static_cast<size_t>(kind)]; }

/// Where a group first runs: how a pipeline without a name is known again after an edit.
struct Place {
  std::string scope;
  uint64_t order = 0;
  std::string shape;  ///< Under --by shape, what follows the pipeline in its name. Only equal shapes pair.
};

/// A group's work in the frames that --sample left out.
struct SampledOut {
  struct Run {
    uint64_t frames = 0;
    double ns = 0;          ///< Estimated from timed calls of the same code at a like size.
    double running_ns = 0;  ///< The same for its RunningTime.
  };

  Content content;
  std::map<uint64_t, Run> runs;
  uint64_t missed_calls = 0;  ///< Of a pipeline that no sampled frame ran at a like size.
  bool in_batches = false;    ///< Some calls have no time of their own even when sampled, so `ns` is incomplete.
};

struct Group {
  GroupKind kind = GroupKind::total;
  std::string name;
  std::string id;
  std::string selection;  ///< The NamedSelection's text, if it is one.
  std::optional<std::string> parent;
  std::vector<std::string> members;  ///< Of a batch.
  bool unnamed = false;              ///< Its name comes from a hash of shaders.
  Place place;

  // Each counted frame is one of these.
  uint64_t frames = 0;
  uint64_t absent_frames = 0;
  uint64_t incomplete_frames = 0;
  uint64_t shared_frames = 0;   ///< Some of its work lay in a batch with other work.
  uint64_t untimed_frames = 0;  ///< None of its work was meant to be timed.

  std::optional<Statistics> statistics;
  std::string no_statistics;  ///< The reason.
  std::optional<double> calls_per_frame;
  std::optional<double> share;
  std::optional<double> median_share;  ///< As `share`, if each of its frames took its median.
  std::optional<int64_t> self_median_ns;
  /// Under --by shape: the medians, over frames, of the time for each timed call. The second counts spans.
  std::optional<int64_t> per_call_median_ns;
  std::optional<int64_t> per_call_span_ns;
  std::optional<uint64_t> bytes_per_call;  ///< Of a shape of transfer.
  std::optional<int64_t> span_median_ns;   ///< Over the frames in which each of its timed dispatches has a span.
  std::string no_span;                     ///< The reason.
  uint64_t clocked_calls = 0;              ///< Timed dispatches with a span, and without one.
  uint64_t unclocked_calls = 0;
  std::optional<RunningTime> running;       ///< Only if it has a span.
  std::map<Unavailable, uint64_t> untimed;  ///< Calls.
  Course course;
  Histogram histogram;

  std::vector<RunSample> runs;
  std::optional<Noise> noise;  ///< Only with a single run.
  Content content;
  std::vector<Group> variants;  ///< One for each Code, if several share the name.
  std::optional<SampledOut> sampled_out;

  /// Of the sampled-out frames too.
  Content whole_content() const;
};

struct FrameCounts {
  uint64_t selected = 0;
  uint64_t unsettled = 0;
  uint64_t sampled_out = 0;
  uint64_t incomplete = 0;  ///< Of the counted ones.
  FrameRange span{FrameRange::kOpen, 0};
  uint64_t unselected = 0;  ///< Recorded, and outside the selection.

  uint64_t counted() const { return selected - unsettled - sampled_out; }
};

struct Range {
  Selection selection;
  std::optional<trace::Selector> frame_boundary;  ///< If a reader chose one.
  FrameCounts frames;
  std::vector<FrameCounts> runs;
  uint64_t frames_per_point = 1;         ///< Of every course.
  std::optional<uint64_t> steady_frame;  ///< If the frames before it look like warm-up.
  Measured<int64_t> busy_ns;             ///< Over the total's frames.
  Group total;
  std::vector<Group> groups;  ///< Costliest first.
  std::map<std::string, Code> codes;
  bool fixed_period = false;  ///< Release 0.1.0 sampled every Nth frame, and so never saw some periodic work.

  /// How many frames or runs there are, with the sampled-out frames.
  uint64_t settled(Per per) const { return per == Per::run ? runs.size() : frames.selected - frames.unsettled; }
  /// Whether the selection of frames has a fixed length, however long a run is.
  bool ends_early() const {
    return selection.frames && (selection.frames->last > 0 || selection.frames->range.last != FrameRange::kOpen);
  }
};

/// Sums up runs of one program, one capture at a time. Its calls throw Error for a selection that can't be met.
class RangeBuilder {
 public:
  static constexpr uint64_t kDefaultPoints = 24;

  /// `points` is the most that a course may have.
  explicit RangeBuilder(const Selection& selection, uint64_t points = kDefaultPoints);
  ~RangeBuilder();

  void add_run(const trace::Capture& capture);
  /// Once, after at least one run.
  Range finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wr::analysis
