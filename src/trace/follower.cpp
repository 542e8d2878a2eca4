#include "trace/follower.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <set>

#include "trace/control_file.hpp"

namespace wr::trace {
namespace {

/// Bounds the memory for a program whose frame never ends.
constexpr size_t kMostGroupsOfOneFrame = 8192;

std::vector<FrameEnd> frame_ends_of(const Follower::Group& group) {
  return group.segment->file.read<WorkChunk>(*group.work).frame_ends;
}

}  // namespace

Follower::Follower(std::string path, Source source) : path_(std::move(path)), source_(source) {
  if (source_ == Source::file) unread_.push_back(std::make_shared<Segment>(path_));
}

/// All are opened before any is read, since an open file stays readable when the ring removes it.
void Follower::open_new_segments() {
  std::set<uint64_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator at(path_, error), end; !error && at != end; at.increment(error)) {
    if (at->path().extension() == ".segment") numbers.insert(std::strtoull(at->path().stem().c_str(), nullptr, 10));
  }
  for (auto number = numbers.lower_bound(next_segment_); number != numbers.end(); ++number) {
    const std::string path = segment_path(path_, *number);
    try {
      unread_.push_back(std::make_shared<Segment>(path));
    } catch (const Error&) {
      if (access(path.c_str(), F_OK) == 0) throw;
    }
    next_segment_ = *number + 1;
  }
}

bool Follower::read_on(const std::function<void()>& after_group) {
  if (source_ == Source::ring) open_new_segments();
  bool any = false;
  while (!unread_.empty()) {
    const std::shared_ptr<Segment> segment = unread_.front();
    segment->file.measure();
    for (std::vector<Chunk> chunks; !(chunks = segment->file.next_group()).empty(); any = true) {
      add_group(segment, std::move(chunks), !std::exchange(has_read_opening_, true));
      if (after_group) after_group();
    }
    if (unread_.size() == 1) break;
    unread_.pop_front();
    has_read_opening_ = false;
  }
  return any;
}

void Follower::add_definitions(Segment& segment, const Chunk& chunk) {
  const auto take = [](auto& all, auto& more) { std::ranges::move(more, std::back_inserter(all)); };
  auto more = segment.file.read<Definitions>(chunk);
  take(definitions_.program, more.program);
  take(definitions_.devices, more.devices);
  take(definitions_.queues, more.queues);
  take(definitions_.device_losses, more.device_losses);
  take(segment.pipelines, more.pipelines);
  segment.leaked_labels.insert(more.leaked_labels.begin(), more.leaked_labels.end());
}

void Follower::add_group(const std::shared_ptr<Segment>& segment, std::vector<Chunk> chunks, bool opens) {
  Group group{segment, std::move(chunks)};
  group.totals = segment->file.read<Checkpoint>(group.chunks.back());
  if (opens) {
    group.repeats = has_begun() && group.totals.serial == totals().serial + 1;
    if (!group.repeats) {
      // What lies between is lost, so nothing earlier can be joined to what follows.
      groups_.clear();
      before_ = group.totals;
      memory_ = memory_before_ = {};
    }
    definitions_ = {};
    segment->first_pipeline = group.totals.pipelines;
  }
  for (const Chunk& chunk : group.chunks) {
    if (chunk.kind == ChunkKind::definitions) add_definitions(*segment, chunk);
    if (chunk.kind == ChunkKind::shader) segment->shaders[{chunk.keys.first, chunk.keys.end}] = chunk;
    if (chunk.kind == ChunkKind::work || chunk.kind == ChunkKind::times) last_work_ns_ = group.totals.host_ns;
    if (chunk.kind != ChunkKind::work) continue;
    group.work = group.work.value_or(chunk);
    if (chunk.frames.last >= kMaxFrames) throw segment->file.damaged(chunk, "it is out of order");
    // An older capture does not say.
    group.totals.next_frame = std::max(group.totals.next_frame, chunk.frames.last + 1);
  }
  group.totals.next_frame = std::max(group.totals.next_frame, opens ? 0 : totals().next_frame);
  if (definitions_.program.size() != 1)
    throw segment->file.damaged(group.chunks.front(), "it does not name one program");
  for_each_memory_event(group, [this](const MemoryEvent& event) { memory_.apply(event); });
  groups_.push_back(std::move(group));
}

void Follower::forget_first() {
  Group& group = groups_.front();
  for_each_memory_event(group, [this](const MemoryEvent& event) { memory_before_.apply(event); });
  before_ = std::move(group.totals);
  groups_.pop_front();
}

void Follower::forget_before(uint64_t frame, bool keep_state) {
  const auto is_live_state = [this](const Chunk& chunk) {
    return chunk.kind == ChunkKind::blobs && chunk.keys.end > totals().first_blob;
  };
  while (groups_.size() > 1) {
    const Group& first = groups_.front();
    const bool has_frame = std::ranges::any_of(first.chunks, [frame](const Chunk& chunk) {
      return (chunk.kind == ChunkKind::work || chunk.kind == ChunkKind::host) && chunk.frames.last >= frame;
    });
    if (keep_state ? has_frame || std::ranges::any_of(first.chunks, is_live_state)
                   : has_frame && groups_.size() <= kMostGroupsOfOneFrame)
      break;
    forget_first();
  }
}

void Follower::forget_removed() {
  while (!groups_.empty() && groups_.front().segment != groups_.back().segment &&
         groups_.front().segment->file.is_removed())
    forget_first();
}

std::optional<std::string> Follower::shader(ContentId id) const {
  if (source_ == Source::ring) {
    std::string bytes = File::contents(shader_path(path_, id.hex()));
    return content_id(bytes) == id ? std::optional(std::move(bytes)) : std::nullopt;
  }
  Segment& segment = *unread_.front();
  const auto found = segment.shaders.find(id);
  if (found == segment.shaders.end()) return std::nullopt;
  return segment.file.with_payload(found->second, [](std::string_view bytes) { return std::string(bytes); });
}

uint64_t Follower::settled_end() const {
  const auto last = std::find_if(groups_.rbegin(), groups_.rend(), [](const Group& group) { return group.work; });
  if (last == groups_.rend()) return 0;
  const std::vector<FrameEnd> ends = frame_ends_of(*last);
  const uint64_t newest = last->work->frames.last;
  uint64_t end = !ends.empty() && ends.back().frame == newest ? newest + 1 : newest;
  return std::min(end, totals().first_unfinished_frame.value_or(end));
}

uint64_t Follower::first_frame_of(const Length& length, uint64_t last) const {
  uint64_t first = last;
  uint64_t frames = 0;
  std::optional<uint64_t> end_ns;
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    if (!group->work || group->work->frames.first > last) continue;
    const std::vector<FrameEnd> ends = frame_ends_of(*group);
    for (auto end = ends.rbegin(); end != ends.rend(); ++end) {
      if (end->frame > last) continue;
      // The last frame counts, whether or not its end has been written yet.
      if (!end_ns && end->frame < last) ++frames;
      end_ns = end_ns.value_or(end->host_ns);
      const bool is_full = length.frames > 0 ? frames == length.frames : end->host_ns + length.ns <= *end_ns;
      if (is_full || end->frame < first_whole_frame()) return first;
      first = end->frame;
      ++frames;
    }
  }
  return first;
}

uint64_t Follower::rough_first_frame_of(uint64_t ns) const {
  // The frame before the newest one has ended, and a group's frames ended before its checkpoint.
  const uint64_t open = totals().first_unfinished_frame.value_or(std::max<uint64_t>(totals().next_frame, 1) - 1);
  std::optional<uint64_t> settled_after_ns;
  uint64_t first = 0;
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    if (!group->work || group->work->frames.last + 1 >= open) continue;
    settled_after_ns = settled_after_ns.value_or(group->totals.host_ns);
    if (group->totals.host_ns + 2 * ns >= *settled_after_ns) continue;
    first = group->work->frames.last;
    break;
  }
  return first;
}

void for_each_memory_event(const Follower::Group& group, const std::function<void(const MemoryEvent&)>& visit) {
  for (const Chunk& chunk : group.chunks) {
    if (chunk.kind != ChunkKind::memory || group.repeats) continue;
    for (const MemoryEvent& event : group.segment->file.read<std::vector<MemoryEvent>>(chunk)) visit(event);
  }
}

}  // namespace wr::trace
