#pragma once

// Gives orders to a running capture, and waits for each of its processes to follow them.
// Every call throws Error, within two seconds, if a process does not answer.

#include <functional>

#include "live/registry.hpp"

namespace wr::live {

class Controller {
 public:
  explicit Controller(const Running& running) : running_(running) {}

  /// With a number of frames, it returns when they are recorded and can be read.
  void start(uint64_t frames);
  /// Returns when the recording can be read.
  void stop();
  /// Returns when all that has happened can be read.
  void flush();
  /// Only checks that each process answers.
  void ping();

  /// Of the processes that were alive at any time during those calls, in the order in which they joined.
  const std::vector<trace::ControlSlot*>& slots_seen() const { return seen_; }

 private:
  using Done = std::function<bool(const trace::ControlSlot&)>;

  trace::Order give(trace::Order order);
  void await_pause(const trace::Order& order);
  void await(const Done& is_done);

  const Running& running_;
  std::vector<trace::ControlSlot*> seen_;
};

}  // namespace wr::live
