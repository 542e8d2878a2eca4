#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "trace/blob_store.hpp"
#include "trace/codec.hpp"
#include "trace/definitions.hpp"
#include "trace/findings.hpp"
#include "trace/running_totals.hpp"

namespace wr::trace {

/// In raw ticks.
struct Interval {
  uint64_t gap = 0;
  uint64_t length = 0;
  std::optional<uint64_t> span;  ///< From a dispatch's first invocation's start to its last one's end.
  int64_t span_offset = 0;       ///< Negative if it began while earlier work was still running.
};

/// The most memory that a Writer takes. With less, it writes smaller chunks and finds fewer repeats.
inline constexpr size_t kFullTableBytes = size_t{25} << 20;

/// Turns records into a file's bytes. Nothing reaches a reader before the next flush.
class Writer {
 public:
  Writer(Sink sink, Program program, size_t table_bytes = kFullTableBytes);

  uint32_t add_device(Device device);
  uint32_t add_queue(Queue queue);
  /// Returns the earlier index for a known id and name.
  uint32_t add_pipeline(const Pipeline& pipeline);
  void add_shader(ContentId id, std::string_view bytes);
  void add_device_loss(DeviceLoss loss);
  void add_leaked_label(uint64_t serial) { definitions_.leaked_labels.push_back(serial); }
  BlobStore& blobs() { return blobs_; }
  RunningTotals& running_totals() { return running_totals_; }

  // These indices last until the next flush, which may come only between parts.
  uint32_t string(std::string_view text);
  uint32_t scope(const ScopeRecord& scope);

  /// The innermost one that holds both.
  uint32_t common_scope(uint32_t a, uint32_t b) const;
  uint64_t flushes() const { return flushes_; }

  /// Returns the part's serial. Its items follow.
  uint64_t begin_part(const Part& part);
  /// Returns the item's id.
  uint64_t add_item(const Site& site, BlobId state);
  void add_unlisted(const WorkCounts& work);
  void end_frame(const FrameEnd& end);
  void add_result(uint64_t part, Unavailable lost, uint64_t origin_ns, std::span<const Interval> intervals,
                  uint64_t seen_ns = 0);

  void add_host_span(const HostSpan& span) { host_spans_.push_back(span); }
  void add_readback(Readback readback);
  /// Stores bytes that a Dump or an Extract refers to, and returns their number.
  uint64_t add_content(std::string_view bytes);
  /// A dump whose `content` is set refers to bytes that are stored already.
  void add_dump(Dump dump, std::string_view bytes);
  void add_message(Message message);
  /// For a record whose type names its own chunk, as `kChunk`. Readers find it by `key`, with for_each_record.
  template <class Record>
  void add_record(const Record& record, uint64_t key) {
    add_encoded(Record::kChunk, encode(record), key);
  }

  /// Whether enough has gathered for a flush.
  bool full() const;
  void flush(uint64_t host_ns);
  void close(uint64_t host_ns);

  /// Call it right after a flush. What follows is a file of its own for a ring, in which ids and totals go on. It
  /// has the program, devices and queues again. All pipelines and blobs must be added anew.
  void begin_segment();
  /// Writes the records that have gathered, without ending the group of chunks.
  void flush_records();

 private:
  struct Hash {
    size_t operator()(const Site& site) const;
    size_t operator()(const ScopeRecord& scope) const;
  };

  struct RecordList {
    uint64_t count = 0;
    Keys keys;
    std::string bytes;
  };

  void add_encoded(ChunkKind kind, std::string_view record, uint64_t key);
  void cover_frame(uint64_t frame);
  void flush_work();
  void flush_results();

  const size_t reduction_;  ///< By which the tables are smaller than full.
  ChunkWriter chunks_;
  BlobStore blobs_;
  RunningTotals running_totals_;

  Definitions definitions_;
  Definitions lasting_;  ///< Those that each segment repeats.
  std::unordered_map<ContentId, uint32_t> pipelines_;
  std::unordered_set<ContentId> shaders_;

  WorkChunk work_;
  uint64_t first_work_ = 0;
  std::optional<FrameRange> work_frames_;
  std::unordered_map<std::string, uint32_t> strings_;
  tsl::robin_map<ScopeRecord, uint32_t, Hash> scopes_;
  tsl::robin_map<Site, uint32_t, Hash> sites_;
  std::string states_;
  BlobId last_state_ = 0;

  TimesChunk times_;
  std::vector<HostSpan> host_spans_;
  std::vector<Readback> readbacks_;
  std::vector<Dump> dumps_;
  uint64_t dump_contents_ = 0;
  std::vector<Message> messages_;
  std::map<ChunkKind, RecordList> record_lists_;
  uint64_t flushes_ = 0;
  size_t loose_bytes_ = 0;  ///< Of the unwritten records whose sizes vary.
};

}  // namespace wr::trace
