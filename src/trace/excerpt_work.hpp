#pragma once

// Cuts the chunks of work, states and times down to an excerpt's frames, and keeps its totals in step.

#include <functional>
#include <map>
#include <set>

#include "trace/chunk_file.hpp"
#include "trace/chunk_writer.hpp"
#include "trace/running_totals.hpp"

namespace wr::trace {

class WorkCutter {
 public:
  /// `pipeline` gives the excerpt's index for one of the source's. Without `with_states`, all work gets blob 1.
  WorkCutter(const FrameRange& frames, bool with_states, ChunkWriter& out, RunningTotals& totals,
             std::function<uint32_t(uint32_t)> pipeline)
      : frames_(frames), with_states_(with_states), out_(out), totals_(totals), pipeline_(std::move(pipeline)) {}

  /// Give these in the file's order. Returns all the work that the chunk lists, kept or not.
  WorkCounts add_work(ChunkFile& file, const Chunk& chunk, const Chunk* states);
  void add_times(ChunkFile& file, const Chunk& chunk);

  /// The source's ids of the work that was kept so far.
  const Keys& work_ids() const { return work_ids_; }
  /// Of the labels that kept work has from an earlier frame.
  const std::set<uint64_t>& label_serials() const { return label_serials_; }

 private:
  struct OpenPart {
    uint64_t clocked = 0;  ///< Dispatches that should have a span.
  };

  void add_states(ChunkFile& file, const Chunk* states, uint64_t skipped, Keys ids, FrameRange frames);
  void count_spans(const OpenPart& part, std::string_view spans);

  const FrameRange frames_;
  const bool with_states_;
  ChunkWriter& out_;
  RunningTotals& totals_;
  std::function<uint32_t(uint32_t)> pipeline_;
  Keys work_ids_;
  std::map<uint64_t, OpenPart> open_parts_;
  std::set<uint64_t> label_serials_;
};

}  // namespace wr::trace
