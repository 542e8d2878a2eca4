#pragma once

// Where the capture's bytes go. Only the worker calls it, and it owns what it has been given.

#include <cstdint>
#include <string>

namespace wr::layer {

class Sink {
 public:
  virtual ~Sink() = default;

  virtual void append(std::string bytes) = 0;
  /// A reader gets this many submissions and work items once all that was appended is written.
  virtual void reach(uint64_t submissions, uint64_t work) = 0;
  /// Whether earlier bytes are still waiting.
  virtual bool is_behind() = 0;
};

}  // namespace wr::layer
