#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/measured.hpp"
#include "trace/settings.hpp"

namespace wr::trace {

/// Of the recorded frames. The work counts include work that was dropped from the list.
struct Counts {
  uint64_t frames = 0;  ///< An open last frame too.
  uint64_t settled_frames = 0;
  uint64_t submissions = 0;
  uint64_t dispatches = 0;
  uint64_t draws = 0;
  uint64_t traces = 0;
  uint64_t transfers = 0;
  uint64_t passes = 0;  ///< Work items: a pass has one for its load and one for its store.
  uint64_t batches = 0;
  uint64_t timed = 0;  ///< Work items with a duration, batches included.
  uint64_t presents = 0;
  uint64_t others = 0;
  WR_FIELDS(frames, settled_frames, submissions, dispatches, draws, traces, transfers, passes, batches, timed, presents,
            others)
};

struct Losses {
  uint64_t details = 0;      ///< Work items without their state.
  uint64_t times = 0;        ///< Listed work items that lost their time.
  uint64_t work = 0;         ///< Work items that are counted but not listed.
  uint64_t submissions = 0;  ///< Counted but not listed.
  uint64_t shaders = 0;
  uint64_t messages = 0;
  uint64_t objects = 0;  ///< Pipelines, resources and sets that the layer could not follow.
  uint64_t host_spans = 0;
  uint64_t internal_errors = 0;
  uint64_t allocations = 0;
  WR_FIELDS(details, times, work, submissions, shaders, messages, objects, host_spans, internal_errors, allocations)
};

struct ReasonCount {
  Unavailable reason = Unavailable::none;
  uint64_t count = 0;
  WR_FIELDS(reason, count)
};

struct BoundaryCount {
  Boundary boundary = Boundary::end;
  uint64_t frames = 0;
  WR_FIELDS(boundary, frames)
};

/// Counts executions, as a layer beneath would see them.
struct Instrumentation {
  uint64_t timestamps_written = 0;
  uint64_t statistics_queries = 0;
  uint64_t barriers_added = 0;       ///< Inside the program's command buffers.
  uint64_t reusable_stamped = 0;     ///< Stamps that --sample or --frames could not take out of a reusable buffer.
  uint64_t work_outside_frames = 0;  ///< Left out by --frames.
  uint64_t failed_submissions = 0;   ///< Refused by the driver, so not run and not listed.
  std::vector<uint64_t> selector_matches;  ///< Work items, for each of Settings::selectors.
  std::vector<uint64_t> dump_matches;      ///< Dispatches dumped, for each of Settings::dump.
  std::vector<ReasonCount> untimed;        ///< Work items with no duration of their own.
  std::vector<BoundaryCount> boundaries;
  uint64_t clocked = 0;                ///< Dispatches whose results have a span.
  std::vector<ReasonCount> unclocked;  ///< On devices that use the clock, dispatches that timestamps time instead.
  WR_FIELDS(timestamps_written, statistics_queries, barriers_added, reusable_stamped, work_outside_frames,
            failed_submissions, selector_matches, dump_matches, untimed, boundaries, clocked, unclocked)
};

struct Labels {
  uint64_t leaked = 0;                    ///< Given up as never closed, or still open.
  std::vector<std::string> leaked_names;  ///< The first few distinct ones.
  uint64_t unmatched_ends = 0;
  std::vector<uint64_t> open_serials;
  WR_FIELDS(leaked, leaked_names, unmatched_ends, open_serials)
};

/// Breadcrumbs show that this submission's work had finished below the id `finished_below`.
struct Progress {
  uint64_t submission = 0;
  uint64_t finished_below = 0;
  WR_FIELDS(submission, finished_below)
};

/// The running totals. Readers use only the chunks before the last checkpoint, so the two always agree.
struct Checkpoint {
  bool clean_end = false;
  uint64_t host_ns = 0;
  uint64_t work_ids = 0;  ///< Ids below this one exist.
  uint64_t first_frame = 0;
  Counts counts;
  Losses losses;
  Instrumentation instrumentation;
  Labels labels;
  std::optional<uint64_t> first_unfinished_frame;  ///< No earlier frame has an unfinished submission.
  std::optional<uint64_t> last_finished_submission;
  std::vector<FrameRange> gaps;  ///< Frames that lost whole submissions. Some have no record at all.
  std::vector<Progress> progress;
  bool paused = false;  ///< By --paused or wr-control.
  uint64_t starts = 0;  ///< How often wr-control ended a pause. Frames between recordings have no record.
  uint64_t recording_first_frame = 0;  ///< Of the latest recording.
  // With these, a reader can begin here.
  uint64_t serial = 0;      ///< Counts the checkpoints.
  uint64_t next_frame = 0;  ///< Only earlier frames have a record so far.
  uint64_t first_blob = 0;  ///< No later record refers to an earlier one.
  uint64_t pipelines = 0;   ///< How many were defined so far.
  WR_FIELDS(clean_end, host_ns, work_ids, first_frame, counts, losses, instrumentation, labels, first_unfinished_frame,
            last_finished_submission, gaps, progress, paused, starts, recording_first_frame, serial, next_frame,
            first_blob, pipelines)
};

}  // namespace wr::trace
