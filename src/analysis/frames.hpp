#pragma once

// The one walk over a capture's frames, so that every report agrees on each frame's status and time.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trace/capture.hpp"

namespace wr::analysis {

/// A report's RANGE: a FrameRange, or `last:N`.
struct FrameSelection {
  FrameRange range;
  uint64_t last = 0;  ///< If not 0, this many frames from the end.

  /// Throws Error on anything but `N`, `A..B`, `A..`, `..B` or `last:N`.
  static FrameSelection parse(std::string_view text);
  std::string text() const;
  FrameRange resolve(const trace::Capture& capture) const;
  bool operator==(const FrameSelection&) const = default;
};

/// The first and last frame that the capture knows of, if any.
std::optional<FrameRange> recorded_frames(const trace::Capture& capture);

struct Frame {
  uint64_t index = 0;
  bool settled = false;      ///< It has ended, and every submission has its final result.
  bool incomplete = false;   ///< Times or work were lost.
  bool lost_work = false;    ///< Incomplete, with work missing from the list: any group may have lost some.
  bool sampled_out = false;  ///< --sample left some of its work untimed, so statistics leave it out.
  uint64_t work = 0;         ///< Dropped work too, where it was counted. Batches are no work.
  std::optional<trace::Boundary> boundary;
  Measured<int64_t> gpu_ns;   ///< Of the timed work, summed over queues.
  Measured<int64_t> busy_ns;  ///< During which any queue did its timed work, which may be after its wall time.
  Measured<int64_t> wall_ns;
  int64_t end_ns = 0;  ///< On the host's clock, if it has a boundary.
};

/// What one site did in a stretch of a frame.
struct SiteTally {
  uint32_t site = 0;
  uint32_t calls = 0;
  uint32_t without_time = 0;
  uint32_t with_span = 0;
  int64_t ns = 0;
  int64_t span_ns = 0;
  int64_t spanned_ns = 0;  ///< The part of `ns` that belongs to the calls with a span.

  /// Each call's span, or else its duration.
  int64_t running_ns() const;
};

/// Calls come in the order of the capture. All work that is reported before a frame belongs to that frame.
class FrameVisitor {
 public:
  virtual ~FrameVisitor() = default;
  /// Without it, which saves a pass over the work, Frame::busy_ns is `not_requested`.
  virtual bool wants_busy_time() const { return true; }
  /// What is walked in place of the block that was read. It may divide the sites further.
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the walk owns the block.
  virtual const trace::WorkBlock& prepare(const trace::WorkBlock& block) { return block; }
  /// The block stays valid until `end_block`, and a frame may stay open across that.
  virtual void begin_block(const trace::WorkBlock& /*block*/) {}
  virtual void part(const trace::BlockPart& /*part*/) {}
  /// In order of first use.
  virtual void work(std::span<const SiteTally> /*tallies*/) {}
  virtual void end_block() {}
  virtual void frame(const Frame& frame) = 0;
  /// Frames that were lost so entirely that they have no record. They count as incomplete.
  virtual void lost_frames(const FrameRange& /*frames*/) {}
};

/// Reads only the blocks that touch the frames.
void walk_frames(const trace::Capture& capture, const FrameRange& frames, FrameVisitor& visitor);
void for_each_frame(const trace::Capture& capture, const FrameRange& frames,
                    const std::function<void(const Frame&)>& visit,
                    const std::function<void(const FrameRange&)>& visit_lost = {});

}  // namespace wr::analysis
