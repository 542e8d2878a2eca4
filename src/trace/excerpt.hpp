#pragma once

// Writes some frames of a followed capture as a whole capture of their own. Frames, submissions and host times keep
// their values. Work ids, pipelines and allocations count from 0 again.

#include "trace/capture.hpp"
#include "trace/chunk_writer.hpp"
#include "trace/follower.hpp"

namespace wr::trace {

struct Excerpt {
  /// Short of `all`, work has no state, and memory and findings are left out. Frames need only `times`.
  enum class Depth { times, shaders, all };

  FrameRange frames;
  Depth depth = Depth::all;
  std::optional<Saved> saved;
};

/// Returns the new capture's totals. Throws Error if the source is damaged, and passes on what the sink throws.
Checkpoint write_excerpt(const Follower& source, const Excerpt& excerpt, const Sink& sink);

class ExcerptInMemory {
 public:
  ExcerptInMemory(const Follower& source, const Excerpt& excerpt);

  const Capture& capture() const { return capture_; }

 private:
  File file_;
  Capture capture_;
};

}  // namespace wr::trace
