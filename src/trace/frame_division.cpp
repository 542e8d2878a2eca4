#include "trace/frame_division.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "trace/error.hpp"
#include "trace/scope_paths.hpp"

namespace wr::trace {
namespace {

/// Further stretches of frames that lost work are joined to the last one.
constexpr size_t kMostDividedGaps = 256;

}  // namespace

/// Cuts one block's parts where frames begin, and replaces its frame ends.
class FrameDivision::BlockDivider {
 public:
  BlockDivider(FrameDivision& division, Position& position, WorkBlock& block, DivisionFacts& facts)
      : division_(division),
        position_(position),
        block_(block),
        facts_(facts),
        by_scope_(facts.boundary.kind == SelectorKind::scope),
        marks_(block.sites.size()) {
    by_scope_ ? mark_scopes() : mark_pipelines();
  }

  void run() {
    block_.frame_ends.clear();
    for (const BlockPart& part : std::exchange(block_.parts, {})) divide(part);
  }

 private:
  /// How the boundary matches a site.
  struct Mark {
    bool matched = false;
    ScopeVisit visit;
    uint64_t work = 0;  ///< As OpenScope::first_work.
  };

  void mark_pipelines() {
    for (size_t index = 0; index < marks_.size(); ++index) {
      const Site& site = block_.sites[index];
      marks_[index].matched = site.pipeline != kNone
                                  ? division_.pipelines_[site.pipeline]
                                  : matches_command(facts_.boundary.pattern, block_.strings[site.command]);
    }
  }

  /// Only the outermost match counts, since a glob for a path also matches the paths below it.
  void mark_scopes() {
    const std::vector<uint32_t> outermost = outermost_matches(block_, {facts_.boundary.pattern});
    const std::vector<uint64_t> paths = path_hashes(block_);
    for (size_t index = 0; index < marks_.size(); ++index) {
      const Site& site = block_.sites[index];
      if (site.scope == kNone || outermost[site.scope] == kNone) continue;
      const uint32_t scope = outermost[site.scope];
      uint32_t label = block_.label_of_site[index];
      while (label != kNone && block_.labels[label].scope != scope) label = block_.labels[label].parent;
      marks_[index] = {.matched = true,
                       .visit = {paths[scope], label == kNone ? 0 : block_.labels[label].serial, label == kNone},
                       .work = paths[site.scope] + checksum(block_.strings[site.command]) + site.pipeline};
    }
  }

  void divide(const BlockPart& part) {
    if (!position_.submission) position_.frame_start_ns = part.submit_ns;
    const bool starts_submission = std::exchange(position_.submission, part.submission) != part.submission;
    position_.submit_ns = part.submit_ns;
    position_.captured_frame = part.frame;

    const uint32_t end = part.first_item + part.items;
    uint32_t first = part.first_item;
    for (uint32_t item = first; item < end;) {
      // A batch has one interval, so it goes whole to the frame that begins inside it.
      const bool is_batch = block_.site(item).kind == WorkKind::batch;
      const uint32_t next = item + 1 + (is_batch ? block_.site(item).size[0] : 0);
      bool begun = false;
      bool shaders = false;
      for (uint32_t member = is_batch ? item + 1 : item; member < next; ++member) {
        if (begins_frame(part, member)) {
          if (begun && shaders) refuse_batch(item);
          begun = true;
          shaders = false;
        }
        shaders |= block_.site(member).kind <= WorkKind::trace;
      }
      // A pipeline may come anywhere in a repetition, so what precedes its first call is no frame of its own.
      const bool may_end = by_scope_ || position_.matched;
      position_.matched |= begun;
      if (begun && may_end && position_.has_shaders) {
        if (item > first) add_piece(part, std::exchange(first, item), item, 0);
        end_frame(starts_submission && item == part.first_item);
      }
      position_.has_shaders |= shaders;
      item = next;
    }
    add_piece(part, first, end, part.unlisted);
  }

  bool begins_frame(const BlockPart& part, uint32_t item) {
    const Mark& mark = marks_[block_.site_of[item]];
    const bool begins = by_scope_ ? opens_scope(part, mark) : mark.matched;
    facts_.matches += begins ? 1 : 0;
    return begins;
  }

  bool opens_scope(const BlockPart& part, const Mark& mark) {
    std::vector<OpenScope>& all = position_.open_scopes;
    const auto open = std::ranges::find(all, part.queue, &OpenScope::queue);
    if (!mark.matched) {
      if (open != all.end()) all.erase(open);
      return false;
    }
    ScopeVisit visit = mark.visit;
    visit.frame = part.frame;
    visit.submission = part.submission;
    if (open == all.end()) {
      all.push_back({part.queue, visit, mark.work});
      return true;
    }
    const ScopeVisit previous = std::exchange(open->visit, visit);
    if (visit.opened_since(previous)) {
      open->first_work = mark.work;
      return true;
    }
    const bool resubmitted = visit.submission != previous.submission && mark.work == open->first_work;
    if (resubmitted && visit.serial == 0) ++facts_.possible_reopenings;
    return false;
  }

  void add_piece(const BlockPart& part, uint32_t first, uint32_t end, uint64_t unlisted) {
    BlockPart& piece = block_.parts.emplace_back(part);
    piece.frame = position_.frame;
    piece.first_item = first;
    piece.items = end - first;
    piece.unlisted = unlisted;
    division_.pieces_.push_back({block_.first_work + end, part.submit_ns, part.frame, position_.frame});
  }

  void end_frame(bool between_submissions) {
    const uint64_t now_ns = position_.submit_ns;
    const std::optional<uint64_t> start_ns = std::exchange(position_.frame_start_ns, std::nullopt);
    FrameEnd end{position_.frame++, Boundary::scope, std::nullopt, now_ns};
    if (between_submissions) {
      if (start_ns && *start_ns <= now_ns) end.wall_ns = now_ns - *start_ns;
      position_.frame_start_ns = now_ns;
    }
    block_.frame_ends.push_back(end);
    position_.has_shaders = false;
  }

  [[noreturn]] void refuse_batch(uint32_t item) const {
    throw Error(fmt::format(
        "--frame-boundary {} comes more than once in work {} of {}, a batch with one shared time: choose a boundary "
        "that comes less often, or capture with --timing work",
        shell_word(to_string(facts_.boundary)), block_.first_work + item, division_.path_));
  }

  FrameDivision& division_;
  Position& position_;
  WorkBlock& block_;
  DivisionFacts& facts_;
  bool by_scope_;
  std::vector<Mark> marks_;
};

/// Counts the new frames, and finds those that are unfinished or lost work.
class FrameDivision::FrameCounter {
 public:
  explicit FrameCounter(const Checkpoint& captured) : totals_(captured), captured_gaps_(captured.gaps) {
    std::ranges::sort(captured_gaps_, {}, &FrameRange::first);
    totals_.gaps.clear();
    totals_.first_unfinished_frame.reset();
  }

  void add(const BlockPart& part, uint64_t captured_frame) {
    // A lost submission may lie anywhere in its captured frame, so also at the end of the new frame before this one.
    while (gap_ < captured_gaps_.size() && captured_gaps_[gap_].first <= captured_frame) {
      const bool inside = captured_gaps_[gap_].contains(captured_frame);
      add_gap({frame_, inside ? part.frame : frame_});
      if (inside) break;
      ++gap_;
    }
    // The same holds for work that a submission left unlisted.
    if (std::exchange(submission_, part.submission) != part.submission) submission_frame_ = part.frame;
    if (part.unlisted > 0 && submission_frame_ != part.frame) add_gap({submission_frame_, part.frame});

    frame_ = part.frame;
    if (part.finished()) return;
    if (!totals_.first_unfinished_frame) totals_.first_unfinished_frame = frame_;
    if (std::exchange(last_unfinished_, frame_) != frame_) ++unfinished_frames_;
  }

  Checkpoint finish() {
    if (gap_ < captured_gaps_.size()) add_gap({frame_, frame_});
    const bool last_is_open = !totals_.clean_end && last_unfinished_ != frame_;
    totals_.first_frame = 0;
    totals_.counts.frames = frame_ + 1;
    totals_.counts.settled_frames = totals_.counts.frames - unfinished_frames_ - (last_is_open ? 1 : 0);
    totals_.instrumentation.boundaries.clear();
    if (frame_ > 0) totals_.instrumentation.boundaries.push_back({Boundary::scope, frame_});
    if (totals_.clean_end) totals_.instrumentation.boundaries.push_back({Boundary::end, 1});
    return std::move(totals_);
  }

 private:
  void add_gap(const FrameRange& frames) {
    std::vector<FrameRange>& gaps = totals_.gaps;
    if (gaps.empty() || (gaps.size() < kMostDividedGaps && gaps.back().last + 1 < frames.first)) gaps.push_back(frames);
    gaps.back() = {std::min(gaps.back().first, frames.first), frames.last};
  }

  Checkpoint totals_;
  std::vector<FrameRange> captured_gaps_;
  size_t gap_ = 0;
  uint64_t frame_ = 0;
  std::optional<uint64_t> submission_;
  uint64_t submission_frame_ = 0;
  std::optional<uint64_t> last_unfinished_;
  uint64_t unfinished_frames_ = 0;
};

FrameDivision::FrameDivision(const Capture& captured, BlockReader& reader, Selector boundary,
                             const std::function<void(double)>& progress)
    : reader_(reader), path_(captured.path()), facts_{.boundary = std::move(boundary)} {
  for (const Pipeline& pipeline : captured.pipelines()) {
    pipelines_.push_back(matches_pipeline(facts_.boundary.pattern, pipeline));
  }
  FrameCounter counter(captured.totals());
  Position position;
  WorkBlock block;
  const size_t blocks = reader.blocks().all().size();
  for (size_t index = 0; index < blocks; ++index) {
    if (progress) progress(static_cast<double>(index) / static_cast<double>(blocks));
    starts_.push_back(position);
    reader_.read(index, block);
    if (!block.frame_ends.empty()) last_end_ns_ = block.frame_ends.back().host_ns;
    divide(index, position, block, facts_);
    for (size_t part = 0; part < pieces_.size(); ++part) counter.add(block.parts[part], pieces_[part].captured_frame);
  }
  last_end_ns_ = std::max(last_end_ns_, position.submit_ns);
  starts_.push_back(std::move(position));
  totals_ = counter.finish();
}

void FrameDivision::divide(size_t index, Position& position, WorkBlock& block, DivisionFacts& facts) {
  pieces_block_.reset();
  pieces_.clear();
  BlockDivider(*this, position, block, facts).run();
  pieces_block_ = index;
}

void FrameDivision::read(size_t index, WorkBlock& block) {
  reader_.read(index, block);
  Position position = starts_[index];
  DivisionFacts counted_already{.boundary = facts_.boundary};
  divide(index, position, block, counted_already);
  // Without a clean end, more of the last frame may have been to come.
  if (index + 2 < starts_.size() || !totals_.clean_end) return;
  FrameEnd& end = block.frame_ends.emplace_back(FrameEnd{position.frame, Boundary::end, std::nullopt, last_end_ns_});
  if (position.frame_start_ns && *position.frame_start_ns <= last_end_ns_) {
    end.wall_ns = last_end_ns_ - *position.frame_start_ns;
  }
}

const std::vector<FrameDivision::Piece>& FrameDivision::pieces_of(size_t index) {
  if (WorkBlock block; pieces_block_ != index) read(index, block);
  return pieces_;
}

FrameRange FrameDivision::captured_frames(const FrameRange& frames) const {
  const auto first = std::ranges::lower_bound(starts_, frames.first, {}, &Position::frame);
  const auto after = std::ranges::upper_bound(starts_, frames.last, {}, &Position::frame);
  return {first == starts_.begin() ? 0 : (first - 1)->captured_frame,
          after == starts_.end() ? FrameRange::kOpen : after->captured_frame};
}

uint64_t FrameDivision::frame_of_work(uint64_t work) {
  const std::vector<Piece>& pieces = pieces_of(reader_.blocks().overlapping({work, work + 1}).at(0));
  return std::ranges::upper_bound(pieces, work, {}, &Piece::end_work)->frame;
}

uint64_t FrameDivision::frame_at_time(uint64_t host_ns) {
  // A block's start has the time of the submission before it, so this is the block that passes the time.
  const auto after = std::ranges::upper_bound(starts_, host_ns, {}, &Position::submit_ns);
  if (after == starts_.end()) return starts_.back().frame;
  const auto index = static_cast<size_t>(after - starts_.begin()) - 1;
  const std::vector<Piece>& pieces = pieces_of(index);
  const auto later = std::ranges::upper_bound(pieces, host_ns, {}, &Piece::submit_ns);
  return later == pieces.begin() ? starts_[index].frame : (later - 1)->frame;
}

uint64_t FrameDivision::frame_of_captured(uint64_t captured_frame) {
  const auto after = std::ranges::lower_bound(starts_, captured_frame, {}, &Position::captured_frame);
  if (after == starts_.begin()) return 0;
  if (after == starts_.end()) return starts_.back().frame;
  const std::vector<Piece>& pieces = pieces_of(static_cast<size_t>(after - starts_.begin()) - 1);
  return std::ranges::lower_bound(pieces, captured_frame, {}, &Piece::captured_frame)->frame;
}

}  // namespace wr::trace
