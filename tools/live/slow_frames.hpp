#pragma once

// Decides which slow frames are saved, and with which frames around them. It sees only frames, and touches no file.

#include <optional>

#include "analysis/frames.hpp"
#include "live/options.hpp"

namespace wr::live {

class SlowFrames {
 public:
  struct Incident {
    trace::Saved why;  ///< Names the slowest frame.
    uint64_t slowest_ns = 0;
    uint64_t first_frame = 0;  ///< That was slow.
    uint64_t first_end_ns = 0;
    uint64_t last_frame = 0;  ///< To be saved.
  };

  explicit SlowFrames(const Options& options) : options_(options) {}

  /// Give it every settled frame, in order. Returns an incident once enough has followed it.
  std::optional<Incident> see(const analysis::Frame& frame);
  bool is_waiting() const { return open_.has_value(); }
  /// For when no more frames come.
  std::optional<Incident> take();

  /// How much of the ring's length lies after the first slow frame.
  uint64_t frames_after() const;
  uint64_t ns_after() const;
  /// Slow frames that --save-gap kept out of any file.
  uint64_t passed_over() const { return passed_over_; }

 private:
  std::optional<Incident> judge(const analysis::Frame& frame) const;

  const Options& options_;
  std::optional<Incident> open_;
  std::optional<Incident> last_;
  uint64_t passed_over_ = 0;
};

}  // namespace wr::live
