#pragma once

// The program of `wr-top -- PROGRAM`. A child of wr-top captures it, as wr-capture --keep-last would.

#include <memory>

#include "capture/run.hpp"
#include "live/registry.hpp"

namespace wr::top {

class Launched {
 public:
  /// With `holds_output`, the program has no input and its output is kept for `finish`. Otherwise all that it prints
  /// goes to standard error. Throws Error if the capture can't begin.
  Launched(capture::Job job, bool holds_output);
  Launched(const Launched&) = delete;
  Launched& operator=(const Launched&) = delete;
  ~Launched() { finish(); }

  std::unique_ptr<live::Running> take_running() { return std::move(running_); }
  /// Keeps only the newest of the held output.
  void trim_output();
  /// Ends the program if it still runs, and then returns 0. Otherwise it returns what wr-capture would.
  int finish(const live::Running* running = nullptr);

 private:
  int child_ = 0;
  File output_;
  off_t output_start_ = 0;
  std::unique_ptr<live::Running> running_;
};

}  // namespace wr::top
