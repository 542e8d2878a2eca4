#pragma once

// Follows a running capture or a growing file, and keeps the figures of its newest frames.

#include <chrono>
#include <memory>

#include "live/save.hpp"
#include "report/top.hpp"

namespace wr::top {

class Sampler {
 public:
  /// `pid` chooses among the capture's processes, if it is one of theirs.
  Sampler(std::unique_ptr<live::Running> running, std::optional<uint64_t> pid, uint64_t window_ns);
  Sampler(const std::string& file, uint64_t window_ns);

  /// Reads what is new. With `hold`, the figures stay as they are.
  void update(bool hold = false);
  void group_by(analysis::GroupBy by);
  analysis::GroupBy grouping() const { return context_.by; }
  report::Report report(std::string_view order, size_t width) const;

  bool has_frames() const { return shown_ != nullptr; }
  /// As of the last update, which then has seen all there is.
  bool has_ended() const { return context_.state == "ended"; }
  /// Null for a file.
  const live::Running* running() const { return running_.get(); }

  /// These two return what to tell the user, and throw Error if they fail.
  std::string save();
  std::string switch_recording();

 private:
  void choose_process();
  std::string state() const;
  std::chrono::nanoseconds time_since_last_work() const;
  void show_newest();

  std::unique_ptr<live::Running> running_;
  std::optional<uint64_t> pid_;
  uint64_t member_ = 0;
  const uint64_t window_ns_;
  std::optional<trace::Follower> source_;

  report::TopContext context_;
  std::unique_ptr<trace::ExcerptInMemory> shown_;
  FrameRange shown_frames_;
  std::chrono::steady_clock::time_point shown_at_;
  report::Object figures_ = report::no_top_figures();
};

}  // namespace wr::top
