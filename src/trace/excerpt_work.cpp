#include "trace/excerpt_work.hpp"

#include <algorithm>

#include "trace/state.hpp"

namespace wr::trace {

WorkCounts WorkCutter::add_work(ChunkFile& file, const Chunk& chunk, const Chunk* states) {
  WorkCounts listed{};
  WorkChunk kept;
  uint64_t skipped = 0;
  FrameRange frames{FrameRange::kOpen, 0};
  const auto cover = [&frames](uint64_t frame) {
    frames = {std::min(frames.first, frame), std::max(frames.last, frame)};
  };
  const uint64_t first_id = totals_.totals().work_ids;

  file.with_payload(chunk, [&](std::string_view payload) {
    auto work = decode<WorkChunk>(payload);
    std::string_view column = work.site_column;
    std::vector<uint32_t> new_sites(work.sites.size(), kNone);
    auto end = work.frame_ends.begin();
    const auto end_frames_before = [&](uint64_t frame) {
      for (; end != work.frame_ends.end() && end->frame < frame; ++end) {
        if (!frames_.contains(end->frame)) continue;
        totals_.end_frame(kept.frame_ends.emplace_back(*end));
        cover(end->frame);
      }
    };
    for (uint64_t serial = work.first_part; const Part& part : work.parts) {
      end_frames_before(part.frame);
      OpenPart* open = nullptr;
      if (frames_.contains(part.frame)) {
        if (kept.parts.empty()) kept.first_part = serial;
        totals_.open_part(serial, kept.parts.emplace_back(part));
        open = &open_parts_[serial];
        cover(part.frame);
      }
      ++serial;
      skipped += kept.parts.empty() ? part.items : 0;
      for (uint32_t item = 0; item < part.items; ++item) {
        const uint64_t index = take_varint(column);
        require(index < work.sites.size() && work.sites[index].kind <= WorkKind::other, "a work item has no site");
        const Site& site = work.sites[index];
        ++listed[static_cast<size_t>(site.kind)];
        if (open == nullptr) continue;
        if (new_sites[index] == kNone) {
          new_sites[index] = static_cast<uint32_t>(kept.sites.size());
          kept.sites.emplace_back(site).pipeline = site.pipeline == kNone ? kNone : pipeline_(site.pipeline);
          require(site.pipeline == kNone || kept.sites.back().pipeline != kNone, "a pipeline is missing");
        }
        put_varint(kept.site_column, new_sites[index]);
        totals_.add_item(site);
        open->clocked += site.untimed == Unavailable::none && site.unclocked == Unavailable::none ? 1 : 0;
      }
    }
    end_frames_before(FrameRange::kOpen);
    kept.strings = std::move(work.strings);
    kept.scopes = std::move(work.scopes);
  });
  if (frames.first > frames.last) return listed;

  const Keys ids{first_id, totals_.totals().work_ids};
  if (first_id == 0) work_ids_.first = chunk.keys.first + skipped;
  work_ids_.end = work_ids_.first + ids.end;
  for (const ScopeRecord& scope : kept.scopes) {
    if (scope.serial != 0) label_serials_.insert(scope.serial);
  }
  if (ids.end > ids.first) add_states(file, states, skipped, ids, frames);
  out_.write(ChunkKind::work, encode(kept), ids, frames);
  return listed;
}

void WorkCutter::add_states(ChunkFile& file, const Chunk* states, uint64_t skipped, Keys ids, FrameRange frames) {
  std::string column;
  if (!with_states_) {
    put_varint(column, zigzag(1));
    column.resize(ids.end - ids.first);
  } else if (states != nullptr) {
    file.with_payload(*states, [&](std::string_view payload) {
      BlobId first = 0;
      for (uint64_t item = 0; item <= skipped; ++item) first += unzigzag(take_varint(payload));
      put_varint(column, zigzag(first));
      for (uint64_t id = ids.first + 1; id < ids.end; ++id) put_varint(column, take_varint(payload));
    });
  }
  if (!column.empty()) out_.write(ChunkKind::states, column, ids, frames);
}

void WorkCutter::count_spans(const OpenPart& part, std::string_view spans) {
  uint64_t with_span = 0;
  while (!spans.empty()) {
    if (take_varint(spans) == 0) continue;
    take_varint(spans);
    ++with_span;
  }
  totals_.totals().instrumentation.clocked += with_span;
  for (; with_span < part.clocked; ++with_span) totals_.count_unclocked(Unavailable::clock_wrapped);
}

void WorkCutter::add_times(ChunkFile& file, const Chunk& chunk) {
  const auto first_open = open_parts_.lower_bound(chunk.keys.first);
  if (first_open == open_parts_.end() || first_open->first >= chunk.keys.end) return;
  TimesChunk kept;
  file.with_payload(chunk, [&](std::string_view payload) {
    const auto times = decode<TimesChunk>(payload);
    std::string_view interval_column = times.interval_column;
    std::string_view gap_column = times.gap_column;
    std::string_view span_column = times.span_column;
    for (const PartResult& result : times.results) {
      const std::string_view intervals = take_bytes(interval_column, result.interval_bytes);
      const std::string_view gaps = take_bytes(gap_column, result.gap_bytes);
      const std::string_view spans = take_bytes(span_column, result.span_bytes);
      const auto part = open_parts_.extract(result.part);
      if (!part) continue;
      kept.results.push_back(result);
      kept.interval_column += intervals;
      kept.gap_column += gaps;
      kept.span_column += spans;
      if (result.lost == Unavailable::none) count_spans(part.mapped(), spans);
      totals_.close_part(result.part, result.lost);
    }
  });
  if (kept.results.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(kept.results, {}, &PartResult::part);
  out_.write(ChunkKind::times, encode(kept), {lowest.part, highest.part + 1});
}

}  // namespace wr::trace
