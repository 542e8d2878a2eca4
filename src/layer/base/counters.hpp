#pragma once

// The totals that the program's threads count, each for the field of its name in trace::Checkpoint.
// Any thread may add to them, and the worker reads them.

#include <atomic>
#include <cstdint>

namespace wr::layer {

struct Counters {
  using Count = std::atomic<uint64_t>;

  Count timestamps_written = 0;
  Count statistics_queries = 0;
  Count barriers_added = 0;
  Count reusable_stamped = 0;
  Count work_outside_frames = 0;
  Count failed_submissions = 0;
  Count presents = 0;
  Count unmatched_label_ends = 0;
  Count lost_shaders = 0;
  Count lost_messages = 0;
  Count lost_objects = 0;
  Count lost_host_spans = 0;
  Count lost_allocations = 0;
  Count internal_errors = 0;

  Count lost_readbacks =
      0;  ///< Planned, but never run. No field has it: it tells that GPU memory may hold old results.
};

}  // namespace wr::layer
