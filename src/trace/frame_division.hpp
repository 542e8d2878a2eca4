#pragma once

// Divides a finished capture into frames anew, at a scope or a pipeline. Capture::divided_at is its public face.
// It keeps a few words for each block, and nothing for each frame or work item.

#include <functional>
#include <optional>
#include <vector>

#include "trace/block_reader.hpp"
#include "trace/capture.hpp"
#include "trace/scope_visit.hpp"

namespace wr::trace {

class FrameDivision {
 public:
  /// Reads all the work once. The reader and the definitions must outlive the division.
  FrameDivision(const Capture& captured, BlockReader& reader, Selector boundary,
                const std::function<void(double)>& progress);

  const DivisionFacts& facts() const { return facts_; }
  /// The capture's totals, with all that concerns frames counted anew.
  const Checkpoint& totals() const { return totals_; }
  FrameRange block_frames(size_t index) const { return {starts_.at(index).frame, starts_.at(index + 1).frame}; }
  void read(size_t index, WorkBlock& block);

  /// The captured frames that can hold something of these new ones.
  FrameRange captured_frames(const FrameRange& frames) const;
  uint64_t frame_of_work(uint64_t work);
  /// The frame of the last work that had been submitted by then.
  uint64_t frame_at_time(uint64_t host_ns);
  /// The frame that holds the captured frame's first submission.
  uint64_t frame_of_captured(uint64_t captured_frame);

 private:
  /// The boundary's scope, while the work of one queue is inside it.
  struct OpenScope {
    uint32_t queue = 0;
    ScopeVisit visit;
    uint64_t first_work = 0;  ///< A hash of what the first work item in it ran.
  };
  /// All that the division of a block needs to know of the blocks before it.
  struct Position {
    uint64_t frame = 0;
    bool matched = false;                    ///< Whether the boundary has come yet.
    bool has_shaders = false;                ///< Whether the open frame has had a dispatch, a draw or a trace.
    std::optional<uint64_t> frame_start_ns;  ///< Missing if the open frame began inside a submission.
    std::optional<uint64_t> submission;      ///< Of the last part.
    uint64_t submit_ns = 0;
    uint64_t captured_frame = 0;
    std::vector<OpenScope> open_scopes;
  };
  /// A part of a divided block.
  struct Piece {
    uint64_t end_work = 0;
    uint64_t submit_ns = 0;
    uint64_t captured_frame = 0;
    uint64_t frame = 0;
  };
  class BlockDivider;
  class FrameCounter;

  /// Leaves the block's pieces in `pieces_`.
  void divide(size_t index, Position& position, WorkBlock& block, DivisionFacts& facts);
  const std::vector<Piece>& pieces_of(size_t index);

  BlockReader& reader_;
  std::string path_;
  std::vector<bool> pipelines_;  ///< Those that the boundary matches.
  DivisionFacts facts_;
  Checkpoint totals_;
  std::vector<Position> starts_;  ///< Of each block, and the end of the last.
  uint64_t last_end_ns_ = 0;

  std::optional<size_t> pieces_block_;
  std::vector<Piece> pieces_;
};

}  // namespace wr::trace
