#include "trace/block_reader.hpp"

#include <algorithm>
#include <map>

#include "trace/scope_paths.hpp"

namespace wr::trace {
namespace {

/// Gives each distinct path one scope.
class ScopeTree {
 public:
  explicit ScopeTree(std::vector<Scope>& scopes) : scopes_(scopes) { scopes_.clear(); }

  uint32_t child(uint32_t parent, const std::string& name) {
    const auto [entry, added] = known_.try_emplace({parent, name}, static_cast<uint32_t>(scopes_.size()));
    if (!added) return entry->second;
    depths_.push_back(parent == kNone ? 1 : depths_[parent] + 1);
    require(depths_.back() <= kMaxScopeDepth, "scopes nest past the limit of 128");
    scopes_.push_back({parent, name});
    bytes_ += sizeof(Scope) + name.size();
    require(bytes_ <= kMaxDecodedBytes, "its scopes take more than the limit of 256 MiB");
    return entry->second;
  }

 private:
  std::vector<Scope>& scopes_;
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> known_;
  std::vector<size_t> depths_;
  size_t bytes_ = 0;
};

// Reading the columns is most of what a range costs.

inline uint64_t take_long_varint(std::string_view& bytes) {
  std::string_view rest = bytes;  // A copy, so that the caller's can stay in registers.
  const uint64_t value = take_varint(rest);
  bytes = rest;
  return value;
}

/// Sites and gaps mostly take one byte. With a predicted branch, none waits for the length of the one before.
inline uint64_t take_short_varint(std::string_view& bytes) {
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) >= 0x80) [[unlikely]]
    return take_long_varint(bytes);
  const auto value = static_cast<uint8_t>(bytes[0]);
  bytes.remove_prefix(1);
  return value;
}

/// Without a branch between one byte and two, since the lengths of intervals follow no pattern.
inline uint64_t take_interval(std::string_view& bytes) {
  if (bytes.size() >= 2) {
    const uint32_t low = static_cast<uint8_t>(bytes[0]);
    const uint32_t high = static_cast<uint8_t>(bytes[1]);
    const uint32_t more = low >> 7;
    if ((low & high & 0x80U) == 0) {
      bytes.remove_prefix(1 + more);
      return (low & 0x7fU) | ((high << 7) & (0 - more));
    }
  }
  return take_long_varint(bytes);
}

[[gnu::noinline]] void read_items(std::string_view column, size_t count, WorkBlock& block) {
  require(count <= kMaxBlockItems, "it is past the limit of 4,194,304 work items");
  require(count <= column.size(), "it lists fewer work items than it counts");
  block.site_of.resize(count);
  uint64_t highest = 0;
  for (uint32_t& site : block.site_of) {
    const uint64_t value = take_short_varint(column);
    highest = std::max(highest, value);
    site = static_cast<uint32_t>(value);
  }
  require(count == 0 || highest < block.sites.size(), "a work item has no site");
  block.duration_ns.assign(count, WorkBlock::kNoTime);
  block.start_ns.resize(count);
  block.span_ns.clear();
  block.span_start_ns.clear();
}

void check_batches(const WorkBlock& block) {
  const auto batched = [](const Site& site) { return site.kind == WorkKind::batch || site.in_batch; };
  if (std::ranges::none_of(block.sites, batched)) return;
  for (const BlockPart& part : block.parts) {
    uint32_t members = 0;
    for (uint32_t item = part.first_item; item < part.first_item + part.items; ++item) {
      const Site& site = block.site(item);
      require(site.in_batch == (members > 0), "a batch does not match its members");
      members = site.kind == WorkKind::batch ? site.size[0] : members - (site.in_batch ? 1 : 0);
    }
    require(members == 0, "a batch is cut");
  }
}

inline int64_t ticks_in_ns(uint64_t ticks, double period, int64_t limit) {
  if (period == 1 && ticks <= static_cast<uint64_t>(limit)) return static_cast<int64_t>(ticks);
  const double ns = static_cast<double>(ticks) * period + 0.5;
  require(ns <= static_cast<double>(limit), "a time is past its limit");
  return static_cast<int64_t>(ns);
}

[[gnu::noinline]] void place_intervals(const BlockPart& part, uint64_t origin_ns, std::string_view intervals,
                                       std::string_view gaps, double period, WorkBlock& block) {
  const auto in_ns = [period, ticks_are_ns = period == 1](uint64_t ticks, int64_t limit) {
    if (ticks_are_ns && ticks <= static_cast<uint64_t>(limit)) return static_cast<int64_t>(ticks);
    return ticks_in_ns(ticks, period, limit);
  };
  require(origin_ns <= kMaxHostNs, "a time is past its limit");
  auto now = static_cast<int64_t>(origin_ns);
  const Site* const sites = block.sites.data();
  const uint32_t* const site_of = block.site_of.data();
  int64_t* const starts = block.start_ns.data();
  int64_t* const durations = block.duration_ns.data();
  for (size_t item = part.first_item, end = item + part.items; item < end; ++item) {
    if (sites[site_of[item]].untimed != Unavailable::none) continue;
    if (const uint64_t gap = take_short_varint(gaps); gap != 0) now += in_ns(gap, kMaxHostNs);
    const int64_t duration = in_ns(take_interval(intervals), kMaxIntervalNs);
    starts[item] = now;
    durations[item] = duration;
    now += duration;
    require(now <= kMaxHostNs, "a time is past its limit");
  }
  require(intervals.empty() && gaps.empty(), "a submission has more times than work");
}

/// The part's intervals must have been placed.
[[gnu::noinline]] void place_spans(const BlockPart& part, std::string_view spans, double period, WorkBlock& block) {
  if (block.span_ns.empty()) {
    block.span_ns.assign(block.site_of.size(), WorkBlock::kNoTime);
    block.span_start_ns.resize(block.site_of.size());
  }
  const auto offset_in_ns = [period](uint64_t ticks) {
    const bool negative = static_cast<int64_t>(ticks) < 0;
    const int64_t ns = ticks_in_ns(negative ? 0 - ticks : ticks, period, kMaxIntervalNs);
    return negative ? -ns : ns;
  };
  for (size_t item = part.first_item, end = item + part.items; item < end; ++item) {
    if (block.duration_ns[item] == WorkBlock::kNoTime) continue;
    const uint64_t stored = take_interval(spans);
    if (stored == 0) continue;
    const Site& site = block.site(item);
    require(site.kind == WorkKind::dispatch && site.unclocked == Unavailable::none,
            "work that the clock did not time has a span");
    const uint64_t offset = unzigzag(take_interval(spans));
    // Both ends are rounded as the interval is, so that rounding never makes neighbours overlap.
    const int64_t begin_ns = offset_in_ns(offset);
    const int64_t span_ns = offset_in_ns(offset + stored - 1) - begin_ns;
    require(span_ns >= 0 && span_ns <= kMaxIntervalNs && stored <= INT64_MAX, "a time is past its limit");
    block.span_ns[item] = span_ns;
    block.span_start_ns[item] = block.start_ns[item] + begin_ns;
    require(block.span_start_ns[item] >= 0, "a span begins before the capture");
  }
  require(spans.empty(), "a submission has more spans than work");
}

}  // namespace

BlockReader::BlockReader(ChunkFile& file, const Definitions& definitions, std::unordered_set<uint64_t> leaked_labels)
    : file_(file),
      definitions_(definitions),
      leaked_labels_(std::move(leaked_labels)),
      work_(file, ChunkKind::work),
      times_(file, ChunkKind::times, [](const Chunk&, std::string_view raw) { return decode<TimesChunk>(raw); }) {
  uint64_t next_work = 0;
  uint64_t frame = 0;
  for (const Chunk* chunk : work_.all()) {
    if (chunk->keys.first != next_work || chunk->keys.end < next_work || chunk->frames.first < frame ||
        chunk->frames.last < chunk->frames.first || chunk->frames.last >= kMaxFrames) {
      throw file.damaged(*chunk, "it is out of order");
    }
    next_work = chunk->keys.end;
    frame = chunk->frames.last;
  }
}

void BlockReader::read(size_t index, WorkBlock& block) {
  const Chunk& chunk = *work_.all().at(index);
  const uint64_t first_part = file_.with_payload(chunk, [&](std::string_view payload) {
    auto work = decode<WorkChunk>(payload);
    block.first_work = chunk.keys.first;
    block.strings = std::move(work.strings);
    block.sites = std::move(work.sites);
    resolve_scopes(work.scopes, block);
    read_parts(chunk, work, block);
    read_items(work.site_column, chunk.keys.end - chunk.keys.first, block);
    check_batches(block);
    return work.first_part;
  });
  join_times(first_part, block);
}

void BlockReader::resolve_scopes(const std::vector<ScopeRecord>& records, WorkBlock& block) const {
  const auto text = [&block](uint32_t index) -> const std::string& {
    require(index < block.strings.size() && block.strings[index].size() <= kMaxNameBytes, "a name is missing");
    return block.strings[index];
  };
  ScopeTree tree(block.scopes);
  std::vector<uint32_t> resolved;
  block.labels.clear();
  block.label_of_site.clear();
  const auto scope_of = [&block](uint32_t label) { return label == kNone ? kNone : block.labels[label].scope; };
  const auto label_of = [&resolved](uint32_t record) {
    require(record == kNone || record < resolved.size(), "a scope is missing");
    return record == kNone ? kNone : resolved[record];
  };
  for (const ScopeRecord& record : records) {
    const uint32_t parent = label_of(record.parent);
    const bool leaked = record.serial != 0 && leaked_labels_.contains(record.serial);
    resolved.push_back(leaked ? parent : static_cast<uint32_t>(block.labels.size()));
    if (!leaked) block.labels.push_back({parent, tree.child(scope_of(parent), text(record.name)), record.serial});
  }
  for (Site& site : block.sites) {
    text(site.command);
    require(site.kind <= WorkKind::other && site.launch <= Launch::members, "work is of an unknown kind");
    require(site.pipeline == kNone || site.pipeline < definitions_.pipelines.size(), "a pipeline is missing");
    require(!site.in_batch || (site.untimed != Unavailable::none && site.kind != WorkKind::batch),
            "a batch's member has an interval of its own");
    site.scope = scope_of(block.label_of_site.emplace_back(label_of(site.scope)));
    if (site.scope == kNone && site.generated_scope != kNone) {
      site.scope = tree.child(kNone, text(site.generated_scope));
    }
  }
}

void BlockReader::read_parts(const Chunk& chunk, const WorkChunk& work, WorkBlock& block) const {
  block.parts.clear();
  uint64_t items = 0;
  uint64_t frame = chunk.frames.first;
  for (const Part& part : work.parts) {
    require(part.queue < definitions_.queues.size(), "a queue is missing");
    require(part.frame >= frame && part.frame <= chunk.frames.last, "a submission is out of order");
    require(part.submit_ns <= kMaxHostNs, "a time is past its limit");
    frame = part.frame;
    const Device& device = definitions_.devices[definitions_.queues[part.queue].device];
    block.parts.push_back({part, static_cast<uint32_t>(items), Unavailable::unfinished, !device.why_no_clock.empty()});
    items += part.items;
  }
  require(items == chunk.keys.end - chunk.keys.first, "its submissions do not add up to its work");
  frame = chunk.frames.first;
  for (const FrameEnd& end : work.frame_ends) {
    require(end.frame >= frame && end.frame <= chunk.frames.last, "a frame is out of order");
    require(end.host_ns <= kMaxHostNs && end.wall_ns.value_or(0) <= kMaxHostNs, "a time is past its limit");
    frame = end.frame + 1;
  }
  block.frame_ends = work.frame_ends;
}

void BlockReader::join_times(uint64_t first_part, WorkBlock& block) {
  for (const size_t position : times_.overlapping({first_part, first_part + block.parts.size()})) {
    const TimesChunk& times = times_.get(position);
    std::string_view interval_column = times.interval_column;
    std::string_view gap_column = times.gap_column;
    std::string_view span_column = times.span_column;
    try {
      for (const PartResult& result : times.results) {
        const std::string_view intervals = take_bytes(interval_column, result.interval_bytes);
        const std::string_view gaps = take_bytes(gap_column, result.gap_bytes);
        const std::string_view spans = take_bytes(span_column, result.span_bytes);
        if (result.part - first_part >= block.parts.size()) continue;
        BlockPart& part = block.parts[result.part - first_part];
        require(part.lost == Unavailable::unfinished, "a submission has two results");
        require(result.seen_ns <= kMaxHostNs, "a time is past its limit");
        part.lost = result.lost;
        part.seen_ns = static_cast<int64_t>(result.seen_ns);
        if (result.lost != Unavailable::none) continue;
        const double period = definitions_.devices[definitions_.queues[part.queue].device].timestamp_period;
        place_intervals(part, result.origin_ns, intervals, gaps, period, block);
        if (!spans.empty()) place_spans(part, spans, period, block);
      }
      require(span_column.empty(), "it has spans of no submission");
    } catch (const Malformed& fault) {
      throw file_.damaged(*times_.all()[position], fault.what());
    }
  }
}

const BlockPart& WorkBlock::part_of(size_t item) const {
  return *(std::ranges::upper_bound(parts, item, {}, &BlockPart::first_item) - 1);
}

Measured<int64_t> WorkBlock::duration(size_t item) const {
  if (duration_ns[item] != kNoTime) return duration_ns[item];
  return site(item).untimed != Unavailable::none ? site(item).untimed : part_of(item).lost;
}

Measured<int64_t> WorkBlock::span(size_t item) const {
  if (has_span(item)) return span_ns[item];
  if (site(item).kind != WorkKind::dispatch) return Unavailable::not_applicable;
  if (duration_ns[item] == kNoTime) return duration(item);
  const Unavailable reason = site(item).unclocked;
  if (reason == Unavailable::not_requested && part_of(item).without_clock) return Unavailable::unsupported;
  return reason == Unavailable::none ? Unavailable::clock_wrapped : reason;
}

TimeExtent WorkBlock::extent(size_t item) const {
  const int64_t begin_ns = has_span(item) ? span_start_ns[item] : start_ns[item];
  return {begin_ns, begin_ns + running_ns(item)};
}

Measured<std::string_view> WorkBlock::timed_by(size_t item) const {
  if (duration_ns[item] == kNoTime) return std::get<Unavailable>(duration(item));
  return has_span(item) ? "clock" : "timestamp";
}

std::vector<std::string> WorkBlock::scope_names(uint32_t scope) const {
  std::vector<std::string> names;
  for (; scope != kNone; scope = scopes[scope].parent) names.push_back(scopes[scope].name);
  std::ranges::reverse(names);
  return names;
}

std::string WorkBlock::scope_path(uint32_t scope) const { return ScopePaths(scopes).of(scope); }

}  // namespace wr::trace
