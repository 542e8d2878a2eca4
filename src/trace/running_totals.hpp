#pragma once

#include <map>

#include "trace/checkpoint.hpp"
#include "trace/work.hpp"

namespace wr::trace {

/// Work of each kind, by WorkKind.
using WorkCounts = std::array<uint64_t, static_cast<size_t>(WorkKind::other) + 1>;

inline constexpr std::array kWorkCounters{&Counts::dispatches, &Counts::draws,   &Counts::traces, &Counts::transfers,
                                          &Counts::passes,     &Counts::batches, &Counts::others};

/// Keeps the running totals in step with what is written.
class RunningTotals {
 public:
  explicit RunningTotals(const Settings& settings);

  Checkpoint& totals() { return totals_; }

  /// A recording begins with this frame. Those since the last one are not counted.
  void begin_at(uint64_t frame);
  void open_part(uint64_t serial, const Part& part);
  /// To the part that was opened last.
  void add_item(const Site& site);
  void add_unlisted(const WorkCounts& work);
  void add_gap(FrameRange frames, uint64_t submissions, const WorkCounts& work);
  void count_unclocked(Unavailable reason);
  void close_part(uint64_t serial, Unavailable lost);
  void end_frame(const FrameEnd& end);
  const Checkpoint& checkpoint(uint64_t host_ns);

 private:
  struct OpenPart {
    uint64_t submission = 0;
    uint64_t frame = 0;
    uint64_t awaited_times = 0;
  };
  struct OpenFrame {
    uint64_t unfinished_parts = 0;
    bool ended = false;
  };

  void see_frame(uint64_t frame);
  void count_work(WorkKind kind, uint64_t count);
  void count_untimed(Unavailable reason, uint64_t count);
  void settle_if_done(uint64_t frame);

  Checkpoint totals_;
  bool skips_frames_ = false;
  std::map<uint64_t, OpenPart> parts_;
  OpenPart* newest_ = nullptr;
  std::optional<uint64_t> newest_submission_;
  std::map<uint64_t, OpenFrame> frames_;
};

}  // namespace wr::trace
