#include "trace/excerpt.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <algorithm>
#include <cstring>

#include "trace/blob_kind.hpp"
#include "trace/counts.hpp"
#include "trace/excerpt_totals.hpp"
#include "trace/excerpt_work.hpp"
#include "trace/extract.hpp"

namespace wr::trace {
namespace {

using Group = Follower::Group;

constexpr size_t kRecordsInChunk = 4096;

/// The chunk of states that lists the same work.
const Chunk* states_of(const Group& group, const Chunk& work) {
  const auto found = std::ranges::find_if(
      group.chunks, [&work](const Chunk& chunk) { return chunk.kind == ChunkKind::states && chunk.keys == work.keys; });
  return found == group.chunks.end() ? nullptr : &*found;
}

class ExcerptWriter {
 public:
  ExcerptWriter(const Follower& source, const Excerpt& excerpt, const Sink& sink)
      : source_(source),
        excerpt_(excerpt),
        frames_(excerpt.frames),
        has_details_(excerpt.depth == Excerpt::Depth::all),
        out_(sink),
        running_(source.definitions().program.front().settings),
        totals_(running_.totals()),
        work_(frames_, has_details_, out_, running_, [this](uint32_t index) { return pipeline(index, true); }) {}

  Checkpoint write() {
    const std::deque<Group>& groups = source_.groups();
    const auto first =
        std::ranges::find_if(groups, [this](const Group& at) { return at.totals.next_frame > frames_.first; });
    const Checkpoint* before = first == groups.begin() ? &source_.totals_before() : &std::prev(first)->totals;
    write_opening(*before);
    if (has_details_) {
      write_memory();
      first_blob_ = before->first_blob;
    }
    for (auto group = groups.begin(); group != first; ++group) add_earlier_group(*group);
    uint64_t end_ns = before->host_ns;
    for (auto group = first; group != groups.end(); before = &group++->totals) {
      // Results come after their work, so later groups are read too.
      if (add_group(*group, *before)) end_ns = group->totals.host_ns;
    }
    if (has_contents_) {
      for (auto group = first; group != groups.end(); ++group) copy_all(*group, ChunkKind::dump_bytes);
    }
    write_ending(end_ns);
    return totals_;
  }

 private:
  void write_opening(const Checkpoint& before) {
    Definitions opening = source_.definitions();
    std::erase_if(opening.device_losses, [&before](const DeviceLoss& loss) { return loss.host_ns < before.host_ns; });
    if (excerpt_.saved) opening.saved = {*excerpt_.saved};
    out_.write(ChunkKind::definitions, encode(opening));
    running_.begin_at(frames_.first);
    out_.write(ChunkKind::checkpoint, encode(running_.checkpoint(0)));
    if (!has_details_)
      out_.write(ChunkKind::blobs, kBlobKind<WorkState> + encode(WorkState{Unavailable::not_requested}), {1, 2});
    if (frames_.first < source_.first_whole_frame()) gaps_.push_back({frames_.first, source_.first_whole_frame() - 1});
  }

  /// The excerpt's index for a pipeline of the group that is being read, or kNone.
  uint32_t pipeline(uint32_t index, bool define) {
    const uint64_t position = (index - segment_->first_pipeline) & kPipelineIndexMask;
    if (index == kNone || position >= segment_->pipelines.size()) return kNone;
    const Pipeline& record = segment_->pipelines[position];
    const ContentId key = definition_key(record);
    if (const auto found = pipelines_.find(key); found != pipelines_.end()) return found->second;
    if (!define) return kNone;
    for (const Stage& stage : record.stages) {
      if (excerpt_.depth == Excerpt::Depth::times || !stage.is_spirv || !shaders_.insert(stage.shader).second) continue;
      if (const std::optional<std::string> bytes = source_.shader(stage.shader)) {
        out_.write(ChunkKind::shader, *bytes, {stage.shader.high, stage.shader.low});
      } else {
        ++missing_shaders_;
      }
    }
    definitions_.pipelines.push_back(record);
    if (definitions_.pipelines.size() == kRecordsInChunk)
      out_.write(ChunkKind::definitions, encode(std::exchange(definitions_, {})));
    return pipelines_.emplace(key, static_cast<uint32_t>(pipelines_.size())).first->second;
  }

  /// A frame's calls can be written before its first work, and its state long before.
  void add_earlier_group(const Group& group) {
    segment_ = group.segment.get();
    const auto has_calls = [this](const Chunk& at) {
      return at.kind == ChunkKind::host && at.frames.last + 1 >= frames_.first;
    };
    const bool is_near = std::ranges::any_of(group.chunks, has_calls);
    for (const Chunk& chunk : group.chunks) {
      if (chunk.kind == ChunkKind::blobs || has_calls(chunk) || (is_near && chunk.kind == ChunkKind::compiles))
        add_chunk(chunk, true);
    }
  }

  /// Returns whether any of it belongs to the frames.
  bool add_group(const Group& group, const Checkpoint& before) {
    segment_ = group.segment.get();
    if (segments_.empty() || segments_.back() != segment_) segments_.push_back(segment_);
    const bool begins_later =
        group.work ? group.work->frames.first > frames_.last : before.next_frame > frames_.last + 1;
    const bool is_inside = frames_.last == FrameRange::kOpen || !begins_later;
    WorkCounts listed{};
    for (const Chunk& chunk : group.chunks) {
      if (chunk.kind != ChunkKind::work) {
        add_chunk(chunk, is_inside);
      } else if (chunk.frames.overlaps(frames_)) {
        const WorkCounts more = work_.add_work(segment_->file, chunk, states_of(group, chunk));
        std::ranges::transform(listed, more, listed.begin(), std::plus());
      }
    }
    if (group.totals.gaps != before.gaps) gaps_.insert(gaps_.end(), group.totals.gaps.begin(), group.totals.gaps.end());
    if (!is_inside) return false;
    add_counted_between(before, group.totals, totals_);
    if (group.totals.losses.work + group.totals.losses.submissions > before.losses.work + before.losses.submissions)
      add_dropped_between(before, group.totals, listed, running_);
    return true;
  }

  /// It names every kind, so that a new one can't be forgotten here.
  void add_chunk(const Chunk& chunk, bool is_inside) {
    using enum ChunkKind;
    switch (chunk.kind) {
      case times: return work_.add_times(segment_->file, chunk);
      case host: return add_host_spans(chunk);
      case compiles: return add_compiles(chunk);
      case counts: return void(add_records_of_work<CountedWork>(chunk));
      case readbacks: return void(add_records_of_work<Readback>(chunk));
      case dumps: return void(has_contents_ |= has_details_ && add_records_of_work<Dump>(chunk));
      case extracts: return void(has_contents_ |= has_details_ && add_records_of_work<Extract>(chunk));
      case messages: return has_details_ ? add_messages(chunk) : void();
      case blobs: return has_details_ && is_inside ? copy(*segment_, chunk) : void();
      case definitions:
      case work:
      case states:
      case shader:
      case dump_bytes:
      case memory:
      case checkpoint:
      case index: return;
    }
  }

  void copy(Follower::Segment& segment, const Chunk& chunk) {
    if (chunk.kind == ChunkKind::blobs && chunk.keys.end <= first_blob_) return;
    segment.file.with_payload(chunk, [&](std::string_view bytes) { out_.write(chunk.kind, bytes, chunk.keys); });
  }

  void copy_all(const Group& group, ChunkKind kind) {
    for (const Chunk& chunk : group.chunks) {
      if (chunk.kind == kind) copy(*group.segment, chunk);
    }
  }

  bool holds_work(uint64_t id) const { return id >= work_.work_ids().first && id < work_.work_ids().end; }

  template <class Record>
  bool add_records_of_work(const Chunk& chunk) {
    auto records = segment_->file.read<std::vector<Record>>(chunk);
    std::erase_if(records, [this](const Record& record) { return !holds_work(record.work); });
    if (records.empty()) return false;
    Keys keys{UINT64_MAX, 0};
    for (Record& record : records) {
      record.work -= work_.work_ids().first;
      keys = {std::min(keys.first, record.work), std::max(keys.end, record.work + 1)};
    }
    out_.write(chunk.kind, encode(records), keys);
    return true;
  }

  void add_host_spans(const Chunk& chunk) {
    auto spans = segment_->file.read<std::vector<HostSpan>>(chunk);
    // The present that ends a frame lasts into the next.
    std::erase_if(spans, [this](const HostSpan& span) {
      return !frames_.overlaps({span.frame, span.frame + std::max<uint64_t>(span.frames_ended, 1)});
    });
    if (spans.empty()) return;
    for (const HostSpan& span : spans)
      totals_.counts.presents += span.call == HostCall::present && frames_.contains(span.frame);
    const auto [lowest, highest] = std::ranges::minmax(spans, {}, &HostSpan::frame);
    out_.write(ChunkKind::host, encode(spans), {}, {lowest.frame, highest.frame});
  }

  void add_compiles(const Chunk& chunk) {
    std::vector<Compile> kept;
    for (Compile& compile : segment_->file.read<std::vector<Compile>>(chunk)) {
      const bool is_inside = frames_.contains(compile.frame);
      compile.pipeline = pipeline(compile.pipeline, is_inside);
      if (is_inside || compile.pipeline != kNone) kept.push_back(std::move(compile));
    }
    if (!kept.empty()) out_.write(ChunkKind::compiles, encode(kept), chunk.keys);
  }

  /// A message that came again is kept too, with its count since the program began.
  void add_messages(const Chunk& chunk) {
    std::vector<Message> kept;
    for (Message& message : segment_->file.read<std::vector<Message>>(chunk)) {
      if (message.frame > frames_.last || (message.frame < frames_.first && message.count == 1)) continue;
      const std::optional<uint64_t> work = std::exchange(message.work, std::nullopt);
      if (work && holds_work(*work)) message.work = *work - work_.work_ids().first;
      if (message.pipeline) message.pipeline = pipeline(*message.pipeline, true);
      if (message.pipeline == kNone) message.pipeline.reset();
      kept.push_back(std::move(message));
    }
    if (!kept.empty()) out_.write(ChunkKind::messages, encode(kept));
  }

  void write_memory() {
    std::vector<MemoryEvent> events;
    std::unordered_map<uint64_t, uint64_t> numbers;
    uint64_t allocations = 0;
    const auto flush = [&] {
      if (!events.empty())
        out_.write(ChunkKind::memory, encode(events), {events.front().host_ns, events.back().host_ns + 1});
      events.clear();
    };
    const auto add = [&](MemoryEvent event) {
      using Kind = MemoryEvent::Kind;
      if (event.kind == Kind::allocated) numbers[event.allocation] = allocations++;
      if (event.kind != Kind::refused && event.kind != Kind::budget) {
        const auto found = numbers.find(event.allocation);
        if (found == numbers.end()) return;
        event.allocation = found->second;
        if (event.kind == Kind::freed || event.kind == Kind::leaked) numbers.erase(found);
      }
      events.push_back(std::move(event));
      if (events.size() == kRecordsInChunk) flush();
    };
    std::optional<LiveMemory> earlier = source_.memory_before();
    for (const Group& group : source_.groups()) {
      for_each_memory_event(group, [&](const MemoryEvent& event) {
        if (earlier && event.frame < frames_.first) return earlier->apply(event);
        if (earlier) std::exchange(earlier, std::nullopt)->restate(add);
        if (event.frame <= frames_.last) add(event);
      });
    }
    if (earlier) earlier->restate(add);
    flush();
  }

  void write_ending(uint64_t end_ns) {
    const Checkpoint& last = source_.totals();
    for (const uint64_t serial : work_.label_serials()) {
      const auto leaked_there = [serial](const Follower::Segment* at) { return at->leaked_labels.contains(serial); };
      if (std::ranges::any_of(segments_, leaked_there) || std::ranges::count(last.labels.open_serials, serial) > 0)
        definitions_.leaked_labels.push_back(serial);
    }
    totals_.labels.leaked = definitions_.leaked_labels.size();
    if (totals_.labels.leaked > 0) totals_.labels.leaked_names = last.labels.leaked_names;
    out_.write(ChunkKind::definitions, encode(definitions_));

    for (const FrameRange& gap : joined_gaps(gaps_, frames_)) running_.add_gap(gap, 0, {});
    take_from_last(last, frames_, work_.work_ids().first, totals_);
    totals_.losses.shaders = missing_shaders_;
    totals_.clean_end = true;
    out_.write(ChunkKind::checkpoint, encode(running_.checkpoint(end_ns)));
    out_.finish();
  }

  const Follower& source_;
  const Excerpt& excerpt_;
  const FrameRange frames_;
  const bool has_details_;
  ChunkWriter out_;
  RunningTotals running_;
  Checkpoint& totals_;
  WorkCutter work_;

  Follower::Segment* segment_ = nullptr;
  std::vector<const Follower::Segment*> segments_;
  Definitions definitions_;
  std::unordered_map<ContentId, uint32_t> pipelines_;
  std::unordered_set<ContentId> shaders_;
  std::vector<FrameRange> gaps_;
  uint64_t missing_shaders_ = 0;
  BlobId first_blob_ = 0;
  bool has_contents_ = false;
};

File excerpt_file(const Follower& source, const Excerpt& excerpt) {
  File file(memfd_create("wayrender", MFD_CLOEXEC));
  write_excerpt(source, excerpt, [&file](const std::string& bytes) {
    if (!file.write_all(bytes)) throw Error(fmt::format("cannot keep frames in memory: {}", std::strerror(errno)));
  });
  return file;
}

}  // namespace

Checkpoint write_excerpt(const Follower& source, const Excerpt& excerpt, const Sink& sink) {
  return ExcerptWriter(source, excerpt, sink).write();
}

ExcerptInMemory::ExcerptInMemory(const Follower& source, const Excerpt& excerpt)
    : file_(excerpt_file(source, excerpt)), capture_("/proc/self/fd/" + std::to_string(file_.get())) {}

}  // namespace wr::trace
