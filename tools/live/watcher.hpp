#pragma once

// wr-capture's side of --keep-last. It follows each process's ring from outside, so it can save when that process dies.

#include <chrono>
#include <functional>
#include <list>

#include "live/save.hpp"
#include "live/slow_frames.hpp"

namespace wr::live {

class Watcher {
 public:
  /// Says something at once. A failure comes this way too, and costs only that save.
  using Tell = std::function<void(const std::string& text, bool is_warning)>;

  Watcher(const Running& running, const Options& options, Tell tell)
      : running_(running), options_(options), tell_(std::move(tell)) {}

  void look();
  /// After the program has ended. `failed` is whether its status was not 0.
  void finish(bool failed);

  /// The files that were saved for a death or an exit.
  const std::vector<std::string>& last_files() const { return last_files_; }
  uint64_t saves() const { return saves_; }
  bool lost_a_last_save() const { return lost_a_last_save_; }

 private:
  struct Watched {
    uint64_t member;
    trace::Follower source;
    SlowFrames slow_frames;
    uint64_t next_frame = 0;
    std::chrono::steady_clock::time_point frame_seen{};
    size_t device_losses = 0;
    std::optional<uint64_t> saved_work_ids{};  ///< At the last save for a lost device.
    bool has_ended = false;
    bool is_done = false;
  };

  void look_at(Watched& watched);
  void look_for_slow_frames(Watched& watched, bool is_new);
  void save_incident(Watched& watched, const SlowFrames::Incident& incident);
  void save_last(Watched& watched, trace::SaveReason reason, const std::string& because);
  std::optional<std::string> try_save(const Watched& watched, const FrameRange& frames, const trace::Saved& why,
                                      const std::string& because);
  void remove_ended();

  const Running& running_;
  const Options& options_;
  Tell tell_;
  std::list<Watched> watched_;
  uint64_t members_ = 0;
  uint64_t saves_ = 0;
  uint64_t slow_saves_ = 0;
  uint64_t passed_over_ = 0;
  std::vector<std::string> last_files_;
  bool has_finished_ = false;
  bool lost_a_last_save_ = false;
};

}  // namespace wr::live
