#pragma once

// wr-capture's options for programs that keep running.

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "trace/session.hpp"

namespace wr::live {

/// One `--save-when` about frames.
struct SlowFrameRule {
  enum class Clock { either, host, gpu };

  Clock clock = Clock::either;
  uint64_t ns = 0;
};

struct Options {
  bool paused = false;
  trace::RingLimits ring;
  std::vector<SlowFrameRule> slow_frames;
  bool saves_at_exit = false;
  bool saves_by_itself = true;  ///< Only wr-top turns it off.
  uint64_t save_gap_ns = 5'000'000'000;
  uint64_t most_saves = 10;
  std::string needs_ring;  ///< An option that was given and means nothing without a ring.
  std::string needs_rule;
};

/// The options that fill in `options`, which must outlive them.
std::vector<cli::Option> options(Options& options);
/// Fills in what one option implies for another. Throws Error if they contradict each other.
void complete(Options& options);

}  // namespace wr::live
