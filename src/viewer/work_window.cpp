#include "viewer/work_window.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "analysis/frame_boundary.hpp"
#include "analysis/overlap_rows.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/text.hpp"
#include "viewer/host_rows.hpp"

namespace wr::viewer {
namespace {

using report::Unit;
using report::Value;

/// Deeper scopes are still in each work item's path.
constexpr size_t kDeepestScope = 16;
/// Between points that have no interval on one side.
constexpr int64_t kPointStepNs = 1000;
/// Pipelines that were made one after the other get hues that lie far apart.
constexpr size_t kGoldenAngle = 137;
constexpr size_t kFirstHue = 210;

using Visit = std::function<bool(const trace::WorkBlock& block, size_t item, report::WorkRows& rows)>;

uint64_t whole(const Value& number) { return *number.get<uint64_t>(); }

std::string name_of(const Value& row) {
  if (row["kind"].text() == "batch") return "batch of " + report::format_cell(row["members"], Unit::count);
  return report::format_cell(report::work_name(row), Unit::text);
}

/// Visits the work in the frames from that id on, until `visit` returns false. No earlier block is read.
void walk(const trace::Capture& capture, const FrameRange& frames, uint64_t from, const Progress& progress,
          const Visit& visit) {
  report::WorkRows rows(capture);
  trace::WorkBlock block;
  const size_t count = capture.block_count();
  for (size_t index = capture.block_of(from).value_or(count); index < count; ++index) {
    if (!capture.block_frames(index).overlaps(frames)) continue;
    progress(static_cast<double>(index) / static_cast<double>(count));
    capture.read_block(index, block);
    for (const trace::BlockPart& part : block.parts) {
      if (!frames.contains(part.frame)) continue;
      for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
        if (block.first_work + item >= from && !visit(block, item, rows)) return;
      }
    }
  }
}

/// Spreads the points evenly between the two times.
void spread(const std::vector<Slice*>& points, int64_t from_ns, int64_t to_ns) {
  const double step = static_cast<double>(std::max<int64_t>(to_ns - from_ns, 0)) / static_cast<double>(points.size());
  double offset = step / 2;
  for (Slice* point : points) {
    point->start_ns = point->end_ns = from_ns + static_cast<int64_t>(offset);
    offset += step;
  }
}

/// Members lie inside their batch, and other points in the gap between their neighbours.
void place_points(const std::vector<Slice*>& queue, int64_t origin_ns) {
  const Slice* before = nullptr;
  for (auto at = queue.begin(); at != queue.end();) {
    if (!(*at)->is_point()) {
      before = *at++;
      continue;
    }
    const Look look = (*at)->look;
    const auto end = std::find_if(at, queue.end(), [&](const Slice* slice) { return slice->look != look; });
    const std::vector<Slice*> points(at, end);
    const int64_t room = std::ssize(points) * kPointStepNs;
    const Slice* after = end != queue.end() && !(*end)->is_point() ? *end : nullptr;
    if (look == Look::shared && before != nullptr) {
      spread(points, before->start_ns, before->end_ns);
    } else if (before != nullptr) {
      const int64_t from_ns = before->interval.end_ns;
      spread(points, from_ns, after != nullptr ? after->start_ns : from_ns + room);
    } else {
      const int64_t from_ns = after != nullptr ? after->start_ns - room : origin_ns;
      spread(points, from_ns, from_ns + room);
    }
    at = end;
  }
}

void sort_by_end(Strip& strip) {
  std::stable_sort(strip.begin(), strip.end(), [](const Slice& a, const Slice& b) { return a.end_ns < b.end_ns; });
}

class Builder {
 public:
  void add(const trace::WorkBlock& block, size_t item, report::WorkRows& rows) {
    if (std::exchange(block_id_, block.first_work) != block.first_work) sites_.assign(block.sites.size(), {});
    const Value& row = rows.row(block, item);
    std::optional<Slice>& site = sites_[block.site_of[item]];
    // Only an indirect launch differs between the items of a site.
    if (!site || block.site(item).indirect) site = names_of(row, block.site(item).pipeline);
    Slice slice = *site;
    slice.work = whole(row["id"]);
    slice.frame = whole(row["frame"]);
    slice.queue = whole(row["queue"]);
    if (const auto* duration = row["duration_ns"].get<int64_t>()) {
      slice.interval = {block.start_ns[item], block.start_ns[item] + *duration};
      const analysis::OverlapRows::Place place = rows_[slice.queue].place(block.extent(item));
      slice.row = static_cast<uint16_t>(place.row);
      slice.start_ns = place.drawn.begin_ns;
      slice.end_ns = place.drawn.end_ns;
      if (const auto* span = row["span_ns"].get<int64_t>()) slice.span_ns = *span;
      if (const auto* gap = row["gap_ns"].get<int64_t>()) slice.gap_ns = *gap;
    } else if (const auto* shared = row["batch"].get<uint64_t>()) {
      slice.look = Look::shared;
      slice.reason = text(fmt::format("it shares the interval of batch {}", *shared));
    } else {
      slice.look = Look::untimed;
      slice.reason = text(report::format_cell(row["duration_ns"], Unit::text));
    }
    window.work.push_back(slice);
  }

  void lay_out() {
    std::map<uint64_t, std::vector<Slice*>> queues;
    for (Slice& slice : window.work) queues[slice.queue].push_back(&slice);
    const auto timed = std::find_if(window.work.begin(), window.work.end(), [](auto& at) { return !at.is_point(); });
    window.has_times = timed != window.work.end();
    window.start_ns = window.end_ns = window.has_times ? timed->start_ns : 0;
    for (const auto& [queue, slices] : queues) place_points(slices, window.start_ns);
    for (const auto& [queue, slices] : queues) fill(window.lanes[queue], slices);
    span_frames();
  }

  WorkWindow window;

 private:
  uint32_t text(const std::string& text) {
    const auto [entry, added] = indices_.try_emplace(text, static_cast<uint32_t>(window.texts.size()));
    if (added) window.texts.push_back(report::printable(text));
    return entry->second;
  }

  Slice names_of(const Value& row, uint32_t pipeline) {
    const bool batch = row["kind"].text() == "batch";
    Slice slice{.look = batch ? Look::batch : Look::timed, .has_pipeline = !batch && pipeline != trace::kNone};
    slice.name = text(name_of(row));
    slice.scope = text(report::format_cell(row["scope"], Unit::path));
    slice.launch = text(std::string(report::work_launch(row).text()));
    slice.hue =
        (slice.has_pipeline ? pipeline * kGoldenAngle + kFirstHue : std::hash<std::string>()(name_of(row))) % 360;
    if (const auto [path, added] = paths_.try_emplace(slice.scope); added) {
      std::string prefix;
      row["scope"].for_each([&](const Value& name) {
        if (path->second.size() == kDeepestScope) return;
        prefix += (prefix.empty() ? "" : "/") + std::string(name.text());
        path->second.push_back({.look = Look::scope, .name = text(std::string(name.text())), .scope = text(prefix)});
      });
    }
    return slice;
  }

  void fill(Lane& lane, const std::vector<Slice*>& slices) {
    size_t open = 0;
    for (const Slice* slice : slices) {
      window.start_ns = std::min(window.start_ns, slice->start_ns);
      window.end_ns = std::max(window.end_ns, slice->end_ns);
      if (slice->is_point()) {
        lane.points.push_back(*slice);
        continue;
      }
      window.start_ns = std::min(window.start_ns, slice->interval.begin_ns);
      window.end_ns = std::max(window.end_ns, slice->interval.end_ns);
      lane.timed.resize(std::max<size_t>(lane.timed.size(), slice->row + 1));
      lane.timed[slice->row].push_back(*slice);
      // A scope spans the completion intervals of its work, so that scopes never overlap.
      const Strip& path = paths_[slice->scope];
      lane.scopes.resize(std::max(lane.scopes.size(), path.size()));
      for (size_t depth = 0; depth < path.size(); ++depth) {
        Strip& strip = lane.scopes[depth];
        if (depth >= open || strip.back().scope != path[depth].scope || strip.back().frame != slice->frame) {
          open = depth;
          strip.push_back(*slice);
          strip.back().look = Look::scope;
          strip.back().start_ns = slice->interval.begin_ns;
          strip.back().name = path[depth].name;
          strip.back().scope = path[depth].scope;
        }
        strip.back().end_ns = slice->interval.end_ns;
      }
      open = path.size();
    }
    std::for_each(lane.scopes.begin(), lane.scopes.end(), sort_by_end);
    sort_by_end(lane.points);
  }

  void span_frames() {
    Strip& spans = window.frame_spans;
    for (const Slice& slice : window.work) {
      if (spans.empty() || spans.back().frame != slice.frame) {
        spans.push_back(slice);
        spans.back().look = Look::frame;
      }
      spans.back().start_ns = std::min(spans.back().start_ns, slice.start_ns);
      spans.back().end_ns = std::max(spans.back().end_ns, slice.end_ns);
    }
    sort_by_end(spans);
  }

  std::unordered_map<std::string, uint32_t> indices_;
  std::unordered_map<uint32_t, Strip> paths_;
  std::map<uint64_t, analysis::OverlapRows> rows_;  ///< By queue.
  std::optional<uint64_t> block_id_;
  std::vector<std::optional<Slice>> sites_;
};

}  // namespace

WorkWindow WorkWindow::read(const Source& source, uint64_t around, const Progress& progress) {
  const trace::Capture capture = analysis::open_capture(source.path, source.frame_boundary);
  const uint64_t from = around - std::min<uint64_t>(around, kMost / 2);
  Builder builder;
  WorkWindow& window = builder.window;
  walk(capture, source.frames, 0, progress, [&](const trace::WorkBlock& block, size_t item, report::WorkRows&) {
    window.has_earlier = block.first_work + item < from;
    return false;
  });
  walk(capture, source.frames, from, progress, [&](const trace::WorkBlock& block, size_t item, report::WorkRows& rows) {
    window.has_later = window.work.size() == kMost;
    if (!window.has_later) builder.add(block, item, rows);
    return !window.has_later;
  });
  if (window.work.empty() && window.has_earlier) return read(source, 0, progress);
  builder.lay_out();
  if (!window.work.empty()) add_host_rows(capture, window);
  return std::move(window);
}

const Slice* WorkWindow::find(uint64_t id) const {
  const auto at = std::partition_point(work.begin(), work.end(), [&](const Slice& slice) { return slice.work < id; });
  return at != work.end() && at->work == id ? &*at : nullptr;
}

std::string WorkWindow::label(const Slice& slice) const {
  if (slice.look == Look::frame) return fmt::format("Frame {}", slice.frame);
  if (slice.look == Look::memory) return report::format_bytes(static_cast<double>(slice.bytes));
  return texts[slice.name];
}

std::string WorkWindow::describe(const Slice& slice) const {
  if (slice.look == Look::frame) return label(slice);
  if (slice.look == Look::scope) return fmt::format("Scope {}\nframe {}", texts[slice.scope], slice.frame);
  const auto shown = [](int64_t ns) { return report::format_duration(static_cast<double>(ns)); };
  if (slice.look == Look::memory) return fmt::format("{} in {}", label(slice), texts[slice.name]);
  if (slice.look == Look::stall)
    return fmt::format("GPU idle: {}\n{}", label(slice), shown(slice.end_ns - slice.start_ns));
  if (slice.look == Look::host)
    return fmt::format("{}\n{}\nframe {}", label(slice), shown(slice.end_ns - slice.start_ns), slice.frame);
  std::string time =
      slice.is_point() ? "no time: " + texts[slice.reason] : shown(slice.interval.end_ns - slice.interval.begin_ns);
  if (slice.span_ns >= 0) time = fmt::format("span {}, duration {}", shown(slice.span_ns), time);
  if (slice.gap_ns >= 0) time += ", gap " + shown(slice.gap_ns);
  std::string text = fmt::format("{}\n{}\nwork {}, frame {}", texts[slice.name], time, slice.work, slice.frame);
  for (const uint32_t more : {slice.scope, slice.launch}) {
    if (!texts[more].empty()) text += "\n" + texts[more];
  }
  return text;
}

bool mentions(const std::string& name, const std::string& wanted) {
  return strcasestr(name.c_str(), wanted.c_str()) != nullptr;
}

std::optional<uint64_t> search_work(const Source& source, uint64_t from, const std::string& wanted,
                                    const Progress& progress) {
  const trace::Capture capture = analysis::open_capture(source.path, source.frame_boundary);
  std::optional<uint64_t> found;
  std::optional<uint64_t> block_id;
  std::vector<bool> refused;  // By site, since its items have their names in common.
  const Visit visit = [&](const trace::WorkBlock& block, size_t item, report::WorkRows& rows) {
    if (std::exchange(block_id, block.first_work) != block.first_work) refused.assign(block.sites.size(), false);
    if (refused[block.site_of[item]]) return true;
    refused[block.site_of[item]] = true;
    const Value& row = rows.row(block, item);
    if (mentions(name_of(row), wanted) || mentions(report::format_cell(row["scope"], Unit::path), wanted)) {
      found = whole(row["id"]);
    }
    return !found;
  };
  walk(capture, source.frames, from, progress, visit);
  if (!found && from > 0) walk(capture, source.frames, 0, progress, visit);
  return found;
}

}  // namespace wr::viewer
