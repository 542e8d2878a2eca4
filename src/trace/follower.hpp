#pragma once

// Reads a capture while it is written: one growing file, or the segments of a ring. Each call reads only what is new,
// and it holds only what has not been forgotten. trace/excerpt.hpp turns some of that into a capture of its own.

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "trace/checkpoint.hpp"
#include "trace/chunk_file.hpp"
#include "trace/definitions.hpp"
#include "trace/live_memory.hpp"

namespace wr::trace {

/// A length of time or a number of frames. The other is 0.
struct Length {
  uint64_t ns = 0;
  uint64_t frames = 0;
};

class Follower {
 public:
  /// A file, with the definitions that only its own chunks refer to.
  struct Segment {
    explicit Segment(std::string path) : file(std::move(path), ChunkFile::Growing{}) {}

    ChunkFile file;
    uint64_t first_pipeline = 0;
    std::vector<Pipeline> pipelines;
    std::unordered_set<uint64_t> leaked_labels;
    std::unordered_map<ContentId, Chunk> shaders;
  };
  /// The chunks up to one checkpoint.
  struct Group {
    std::shared_ptr<Segment> segment;
    std::vector<Chunk> chunks;
    Checkpoint totals;
    std::optional<Chunk> work;
    bool repeats = false;  ///< It opens a segment, and only says again what the one before has said.
  };
  enum class Source { file, ring };

  /// Throws Error if a file can't be opened.
  Follower(std::string path, Source source);

  /// Returns whether anything was new. `after_group` may forget, which bounds the memory for a long file.
  bool read_on(const std::function<void()>& after_group = {});
  /// Forgets the groups that hold only earlier frames. With `keep_state`, not those whose blobs are still in use.
  void forget_before(uint64_t frame, bool keep_state);
  /// Forgets the segments that the ring has removed.
  void forget_removed();

  const std::string& path() const { return path_; }
  bool has_begun() const { return !definitions_.program.empty(); }
  /// Without pipelines and labels, which are their segment's.
  const Definitions& definitions() const { return definitions_; }
  const std::deque<Group>& groups() const { return groups_; }
  const Checkpoint& totals() const { return groups_.empty() ? before_ : groups_.back().totals; }
  const LiveMemory& memory() const { return memory_; }
  /// These two are as they were before the first group.
  const Checkpoint& totals_before() const { return before_; }
  const LiveMemory& memory_before() const { return memory_before_; }
  std::optional<std::string> shader(ContentId id) const;

  /// Earlier frames are not held, or not whole.
  uint64_t first_whole_frame() const { return before_.next_frame; }
  /// One past the last frame that has ended and has all its results, as all before it have.
  uint64_t settled_end() const;
  /// The first of the frames up to `last` that fill this length. Time counts back from the end of `last`.
  uint64_t first_frame_of(const Length& length, uint64_t last) const;
  /// No later than the first frame that ended in the last `ns` before the newest settled one. It unpacks nothing.
  uint64_t rough_first_frame_of(uint64_t ns) const;
  /// When work was last listed or finished.
  uint64_t last_work_ns() const { return last_work_ns_; }

 private:
  void open_new_segments();
  void add_group(const std::shared_ptr<Segment>& segment, std::vector<Chunk> chunks, bool opens);
  void add_definitions(Segment& segment, const Chunk& chunk);
  void forget_first();

  std::string path_;
  Source source_;
  std::deque<std::shared_ptr<Segment>> unread_;  ///< The first may be read in part.
  bool has_read_opening_ = false;
  uint64_t next_segment_ = 0;

  Definitions definitions_;
  std::deque<Group> groups_;
  Checkpoint before_;
  LiveMemory memory_before_;
  LiveMemory memory_;
  uint64_t last_work_ns_ = 0;
};

/// The memory events of a group, unless it only repeats.
void for_each_memory_event(const Follower::Group& group, const std::function<void(const MemoryEvent&)>& visit);

}  // namespace wr::trace
