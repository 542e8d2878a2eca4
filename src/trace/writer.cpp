#include "trace/writer.hpp"

#include <algorithm>

namespace wr::trace {
namespace {

/// Large enough to compress well, and small enough that one detail or ten frames decode little else.
constexpr size_t kBlockItems = size_t{1} << 15;
constexpr size_t kLooseBytes = size_t{1} << 20;
constexpr size_t kMostReduction = 32;
constexpr size_t kDumpPieceBytes = size_t{4} << 20;

template <class Map, class Key, class List>
uint32_t intern(Map& known, Key&& key, List& list) {
  const auto [entry, added] = known.try_emplace(std::forward<Key>(key), static_cast<uint32_t>(list.size()));
  if (added) list.push_back(entry->first);
  return entry->second;
}

size_t mix(std::initializer_list<uint64_t> words) {
  uint64_t hash = 0;
  for (const uint64_t word : words) hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/// Statistics and indirect arguments arrive apart, and the file has one record for each work item.
void merge_by_work(std::vector<Readback>& readbacks) {
  std::ranges::stable_sort(readbacks, {}, &Readback::work);
  std::vector<Readback> merged;
  for (Readback& part : readbacks) {
    if (merged.empty() || merged.back().work != part.work) merged.push_back({part.work});
    Readback& whole = merged.back();
    if (part.statistic_flags != 0) {
      whole.no_statistics = part.no_statistics;
      whole.statistic_flags = part.statistic_flags;
      whole.statistics = std::move(part.statistics);
    }
    if (part.no_arguments != Unavailable::indirect) {
      whole.no_arguments = part.no_arguments;
      whole.argument_words = part.argument_words;
      whole.arguments = std::move(part.arguments);
    }
  }
  readbacks = std::move(merged);
}

uint64_t pair(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

size_t Writer::Hash::operator()(const Site& site) const {
  return mix({pair(site.command, site.pipeline), pair(site.scope, site.generated_scope),
              pair(site.size[0], site.size[1]), pair(site.size[2], static_cast<uint32_t>(site.untimed)),
              site.bytes.value_or(0)});
}

size_t Writer::Hash::operator()(const ScopeRecord& scope) const {
  return mix({pair(scope.parent, scope.name), scope.serial});
}

Writer::Writer(Sink sink, Program program, size_t table_bytes)
    : reduction_(std::min(kMostReduction, std::bit_ceil((kFullTableBytes + table_bytes - 1) / table_bytes))),
      chunks_(std::move(sink)),
      blobs_(chunks_, reduction_),
      running_totals_(program.settings) {
  definitions_.program = lasting_.program = {std::move(program)};
  flush(0);
}

uint32_t Writer::add_device(Device device) {
  definitions_.devices.push_back(lasting_.devices.emplace_back(std::move(device)));
  return static_cast<uint32_t>(lasting_.devices.size() - 1);
}

uint32_t Writer::add_queue(Queue queue) {
  definitions_.queues.push_back(lasting_.queues.emplace_back(std::move(queue)));
  return static_cast<uint32_t>(lasting_.queues.size() - 1);
}

void Writer::add_device_loss(DeviceLoss loss) {
  definitions_.device_losses.push_back(lasting_.device_losses.emplace_back(std::move(loss)));
}

ContentId definition_key(const Pipeline& pipeline) {
  return content_id(encode(pipeline.id) + encode(pipeline.debug_name) + pipeline.shader_name);
}

uint32_t Writer::add_pipeline(const Pipeline& pipeline) {
  uint64_t& defined = running_totals_.totals().pipelines;
  const auto [entry, added] = pipelines_.try_emplace(definition_key(pipeline), defined & kPipelineIndexMask);
  if (added) {
    ++defined;
    definitions_.pipelines.push_back(pipeline);
    loose_bytes_ += encode(pipeline).size();
  }
  return entry->second;
}

void Writer::add_shader(ContentId id, std::string_view bytes) {
  if (shaders_.insert(id).second) chunks_.write(ChunkKind::shader, bytes, {id.high, id.low});
}

uint32_t Writer::string(std::string_view text) {
  const size_t known = work_.strings.size();
  const uint32_t index = intern(strings_, std::string(text), work_.strings);
  if (index == known) loose_bytes_ += text.size();
  return index;
}

uint32_t Writer::scope(const ScopeRecord& scope) { return intern(scopes_, scope, work_.scopes); }

uint32_t Writer::common_scope(uint32_t a, uint32_t b) const {
  // A parent has a lower index than its children.
  while (a != b && a != kNone && b != kNone) {
    uint32_t& inner = a > b ? a : b;
    inner = work_.scopes[inner].parent;
  }
  return a == b ? a : kNone;
}

void Writer::cover_frame(uint64_t frame) { work_frames_ = {work_frames_ ? work_frames_->first : frame, frame}; }

uint64_t Writer::begin_part(const Part& part) {
  const uint64_t serial = work_.first_part + work_.parts.size();
  work_.parts.push_back(part);
  cover_frame(part.frame);
  running_totals_.open_part(serial, part);
  return serial;
}

uint64_t Writer::add_item(const Site& site, BlobId state) {
  put_varint(work_.site_column, intern(sites_, site, work_.sites));
  put_varint(states_, zigzag(state - last_state_));
  last_state_ = state;
  ++work_.parts.back().items;
  running_totals_.add_item(site);
  return running_totals_.totals().work_ids - 1;
}

void Writer::add_unlisted(const WorkCounts& work) {
  for (const uint64_t count : work) work_.parts.back().unlisted += count;
  running_totals_.add_unlisted(work);
}

void Writer::end_frame(const FrameEnd& end) {
  work_.frame_ends.push_back(end);
  cover_frame(end.frame);
  running_totals_.end_frame(end);
}

void Writer::add_result(uint64_t part, Unavailable lost, uint64_t origin_ns, std::span<const Interval> intervals,
                        uint64_t seen_ns) {
  const size_t intervals_before = times_.interval_column.size();
  const size_t gaps_before = times_.gap_column.size();
  const size_t spans_before = times_.span_column.size();
  const bool has_spans = std::ranges::any_of(intervals, [](const Interval& one) { return one.span.has_value(); });
  for (const Interval& interval : intervals) {
    if (has_spans) put_varint(times_.span_column, interval.span ? *interval.span + 1 : 0);
    if (interval.span) {
      put_varint(times_.span_column, zigzag(static_cast<uint64_t>(interval.span_offset)));
      ++running_totals_.totals().instrumentation.clocked;
    }
    put_varint(times_.interval_column, interval.length);
    put_varint(times_.gap_column, interval.gap);
  }
  times_.results.push_back({part, lost, origin_ns,
                            static_cast<uint32_t>(times_.interval_column.size() - intervals_before),
                            static_cast<uint32_t>(times_.gap_column.size() - gaps_before),
                            static_cast<uint32_t>(times_.span_column.size() - spans_before), seen_ns});
  running_totals_.close_part(part, lost);
}

void Writer::add_readback(Readback readback) {
  loose_bytes_ += sizeof readback + readback.arguments.size() * sizeof(uint32_t);
  readbacks_.push_back(std::move(readback));
}

uint64_t Writer::add_content(std::string_view bytes) {
  const uint64_t content = ++dump_contents_;
  for (uint64_t piece = 0; piece * kDumpPieceBytes < bytes.size(); ++piece)
    chunks_.write(ChunkKind::dump_bytes, bytes.substr(piece * kDumpPieceBytes, kDumpPieceBytes), {content, piece});
  return content;
}

void Writer::add_dump(Dump dump, std::string_view bytes) {
  if (dump.content == 0) dump.content = add_content(bytes);
  dumps_.push_back(dump);
}

void Writer::add_message(Message message) {
  loose_bytes_ += sizeof message + message.text.size() + message.raw.size();
  messages_.push_back(std::move(message));
}

void Writer::add_encoded(ChunkKind kind, std::string_view record, uint64_t key) {
  RecordList& list = record_lists_.try_emplace(kind, RecordList{.keys = {key, key + 1}}).first->second;
  list.keys = {std::min(list.keys.first, key), std::max(list.keys.end, key + 1)};
  list.bytes += record;
  ++list.count;
  loose_bytes_ += record.size();
}

bool Writer::full() const {
  const size_t records = work_.parts.size() + work_.frame_ends.size() + work_.scopes.size() + times_.results.size() +
                         host_spans_.size() + definitions_.leaked_labels.size();
  return work_.site_column.size() >= kBlockItems / reduction_ || records >= kBlockItems / reduction_ ||
         loose_bytes_ + times_.interval_column.size() + times_.span_column.size() >= kLooseBytes / reduction_;
}

void Writer::flush_work() {
  if (!work_frames_) return;
  const Keys ids{first_work_, running_totals_.totals().work_ids};
  if (!states_.empty()) chunks_.write(ChunkKind::states, states_, ids, *work_frames_);
  chunks_.write(ChunkKind::work, encode(work_), ids, *work_frames_);
  work_ = {.first_part = work_.first_part + work_.parts.size()};
  first_work_ = ids.end;
  work_frames_.reset();
  states_.clear();
  last_state_ = 0;
}

void Writer::flush_records() {
  for (const auto& [kind, list] : record_lists_) {
    chunks_.write(kind, encode(list.count) + list.bytes, list.keys);
    loose_bytes_ -= list.bytes.size();
  }
  record_lists_.clear();
}

void Writer::flush_results() {
  if (!times_.results.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(times_.results, {}, &PartResult::part);
    chunks_.write(ChunkKind::times, encode(times_), {lowest.part, highest.part + 1});
  }
  if (!readbacks_.empty()) {
    merge_by_work(readbacks_);
    chunks_.write(ChunkKind::readbacks, encode(readbacks_), {readbacks_.front().work, readbacks_.back().work + 1});
  }
  if (!host_spans_.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(host_spans_, {}, &HostSpan::frame);
    chunks_.write(ChunkKind::host, encode(host_spans_), {}, {lowest.frame, highest.frame});
  }
  if (!dumps_.empty()) chunks_.write(ChunkKind::dumps, encode(dumps_));
  if (!messages_.empty()) chunks_.write(ChunkKind::messages, encode(messages_));
  flush_records();
  times_ = {};
  readbacks_.clear();
  host_spans_.clear();
  dumps_.clear();
  messages_.clear();
}

void Writer::flush(uint64_t host_ns) {
  if (const std::string bytes = encode(definitions_); bytes != encode(Definitions{})) {
    chunks_.write(ChunkKind::definitions, bytes);
    definitions_ = {};
  }
  blobs_.flush();
  flush_work();
  strings_.clear();
  scopes_.clear();
  sites_.clear();
  work_.strings.clear();
  work_.scopes.clear();
  flush_results();
  loose_bytes_ = 0;
  running_totals_.totals().serial = flushes_++;
  running_totals_.totals().first_blob = blobs_.first_in_use();
  chunks_.write(ChunkKind::checkpoint, encode(running_totals_.checkpoint(host_ns)));
}

void Writer::begin_segment() {
  chunks_.begin_file();
  definitions_ = lasting_;
  pipelines_ = {};
  blobs_.forget();
  std::vector<FrameRange>& gaps = running_totals_.totals().gaps;
  if (gaps.size() > 1) gaps.erase(gaps.begin(), gaps.end() - 1);
}

void Writer::close(uint64_t host_ns) {
  running_totals_.totals().clean_end = true;
  flush(host_ns);
  chunks_.finish();
}

}  // namespace wr::trace
