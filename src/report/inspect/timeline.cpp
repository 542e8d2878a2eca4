#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "analysis/host/stalls.hpp"
#include "analysis/overlap_rows.hpp"
#include "report/inspect.hpp"
#include "report/inspect/host_tracks.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using trace::BlockPart;
using trace::Capture;
using trace::WorkBlock;

// The format knows only processes and threads: the host is one process, and each device another.
constexpr uint64_t kHostProcess = 1;
constexpr uint64_t kFirstDeviceProcess = 2;
/// Threads' ids are shared by all processes, so those that we make up lie above any that Linux gives out.
constexpr uint64_t kFramesThread = uint64_t{1} << 23;
constexpr uint64_t kFirstQueueThread = kFramesThread + 1;
constexpr uint64_t kStallsThread = kFramesThread - 1;
constexpr uint64_t kFirstRecordingThread = uint64_t{1} << 30;
constexpr size_t kMostNamedMembers = 4;

struct Track {
  uint64_t process = 0;
  uint64_t thread = 0;
};

double microseconds(int64_t ns) { return static_cast<double>(ns) / 1000; }

Object event(const char* phase, Value name, const Track& track) {
  return Object().set("name", std::move(name)).set("ph", phase).set("pid", track.process).set("tid", track.thread);
}

Object slice(Value name, std::string_view category, const Track& track, int64_t start_ns, int64_t duration_ns,
             Object args) {
  return event("X", std::move(name), track)
      .set("cat", category)
      .set("ts", microseconds(start_ns))
      .set("dur", microseconds(duration_ns))
      .set("args", std::move(args));
}

Object naming(const char* what, const Track& track, std::string name) {
  return event("M", what, track).set("args", Object().set("name", std::move(name)));
}

/// One queue's work, inside slices for its scopes. Scopes span completion intervals, so they never overlap.
/// A track's slices must nest, so work that overlaps other work, or the edge of a scope, goes on further tracks.
class Lane {
 public:
  Lane(const Track& track, std::string name, uint64_t first_overlap_thread, const Emit& emit)
      : track_(track), name_(std::move(name)), first_overlap_thread_(first_overlap_thread), emit_(emit) {
    emit_(naming("thread_name", track_, name_));
  }

  void add(const Value& row, const WorkBlock& block, size_t item, Value name) {
    const BlockPart& part = block.part_of(item);
    const List& scopes = *row["scope"].get<List>();
    size_t shared = 0;
    while (shared < std::min(scopes.size(), open_.size()) && open_[shared].name == scopes[shared].text()) ++shared;
    // Generated scopes are numbered within a command buffer, so they end with it.
    const bool generated = shared > 0 && open_.front().name.starts_with("auto:");
    close_to(part.frame != frame_ || (generated && part.submission != submission_) ? 0 : shared);
    while (open_.size() < scopes.size()) {
      free_from_ns_ = block.start_ns[item];
      open_.push_back({std::string(scopes[open_.size()].text()), free_from_ns_});
    }
    end_ns_ = block.start_ns[item] + block.duration_ns[item];
    frame_ = part.frame;
    submission_ = part.submission;

    Object args;
    for (const char* key :
         {"id", "frame", "submission", "command", "groups", "local_size", "invocations", "vertices", "indices",
          "instances", "rays", "members", "timed_by", "span_ns", "gap_ns", "bytes", "gbps"}) {
      if (!row[key].is_null()) args.set(key, row[key]);
    }
    if (block.has_span(item)) args.set("duration_ns", row["duration_ns"]);
    const auto work_slice = [&](const Track& track, trace::TimeExtent extent) {
      return slice(std::move(name), row["kind"].text(), track, extent.begin_ns, extent.end_ns - extent.begin_ns,
                   std::move(args));
    };
    const trace::TimeExtent extent = block.extent(item);
    if (!block.has_span(item) || (extent.begin_ns >= free_from_ns_ && extent.end_ns <= end_ns_)) {
      write_last_work();
      last_work_ = work_slice(track_, extent);
      free_from_ns_ = extent.end_ns;
      return;
    }
    const analysis::OverlapRows::Place place = overlaps_.place(extent);
    const Track track{track_.process, first_overlap_thread_ + place.row};
    if (place.row == overlap_tracks_)
      emit_(naming("thread_name", track, fmt::format("{}, overlap {}", name_, ++overlap_tracks_)));
    if (!scopes.empty()) args.set("scope", format_cell(row["scope"], Unit::path));
    emit_(work_slice(track, place.drawn));
  }

  void finish() {
    close_to(0);
    write_last_work();
  }

 private:
  struct OpenScope {
    std::string name;
    int64_t start_ns = 0;
  };

  void close_to(size_t depth) {
    for (size_t index = depth; index < open_.size(); ++index) {
      const int64_t start_ns = open_[index].start_ns;
      emit_(slice(open_[index].name, "scope", track_, start_ns, std::max<int64_t>(end_ns_ - start_ns, 0),
                  Object().set("frame", frame_)));
      free_from_ns_ = end_ns_;
    }
    open_.resize(depth);
  }

  /// Viewers nest slices of equal extent in the order written, so the last work waits for the scopes that end with it.
  void write_last_work() {
    if (!last_work_.is_null()) emit_(last_work_);
  }

  Track track_;
  std::string name_;
  uint64_t first_overlap_thread_;
  const Emit& emit_;
  std::vector<OpenScope> open_;
  Value last_work_;
  int64_t end_ns_ = 0;        ///< Of the last interval.
  int64_t free_from_ns_ = 0;  ///< The end of the track's last work, or the last edge of a scope.
  uint64_t frame_ = 0;
  uint64_t submission_ = 0;
  analysis::OverlapRows overlaps_;
  size_t overlap_tracks_ = 0;
};

class Timeline {
 public:
  Timeline(const Capture& capture, const FrameRange& frames, const Emit& emit)
      : capture_(capture), frames_(frames), emit_(emit), rows_(capture) {}

  void write() {
    emit_(naming("process_name", {kHostProcess, kFramesThread}, "Host: " + capture_.program().path));
    emit_(naming("thread_name", {kHostProcess, kFramesThread}, "Frames"));
    capture_.for_each_block(frames_, [this](const WorkBlock& block) { write_block(block); });
    for (auto& entry : lanes_) entry.second.finish();
    write_host_calls();
    write_stalls();
    write_memory();
  }

 private:
  void write_host_calls() {
    std::map<std::pair<uint32_t, uint32_t>, Track> tracks;
    for_each_host_slice(capture_, frames_, [&](const HostSlice& one) {
      const trace::HostSpan& call = *one.call;
      const auto [track, added] =
          tracks.try_emplace({call.thread, one.row},
                             Track{kHostProcess, one.row == 0 ? call.thread : kFirstRecordingThread + tracks.size()});
      if (added) emit_(naming("thread_name", track->second, host_row_name(one)));
      Object args = Object().set("frame", call.frame);
      if (call.calls > 1) args.set("calls", call.calls);
      if (call.bytes > 0) args.set("bytes", call.bytes);
      if (const uint64_t own = call.layer_before_ns + call.layer_after_ns; own > 0) args.set("wayrender_ns", own);
      emit_(slice(one.name, call.call == trace::HostCall::compile ? "compile" : "host", track->second,
                  one.extent.begin_ns, one.extent.end_ns - one.extent.begin_ns, std::move(args)));
    });
  }

  void write_stalls() {
    if (!capture_.program().has_host_records || !analysis::clocks_aligned(capture_)) return;
    const Track track{kHostProcess, kStallsThread};
    emit_(naming("thread_name", track, "GPU idle, by cause"));
    analysis::for_each_idle_slice(capture_, frames_, [&](const analysis::IdleSlice& idle) {
      emit_(slice(name_of(idle.cause), "stall", track, idle.extent.begin_ns, idle.extent.end_ns - idle.extent.begin_ns,
                  {}));
    });
  }

  void write_memory() {
    trace::TimeExtent extent{0, INT64_MAX};
    if (frames_ != FrameRange{}) {
      const auto times = analysis::time_of_frames(capture_, frames_);
      if (!times) return;
      extent = {times->frames.first == 0 ? 0 : times->extent.begin_ns, times->extent.end_ns};
    }
    for_each_memory_level(capture_, extent, [&](const std::string& heap, int64_t ns, uint64_t bytes) {
      emit_(event("C", "Memory in " + heap, {kHostProcess, kFramesThread})
                .set("cat", "memory")
                .set("ts", microseconds(ns))
                .set("args", Object().set("bytes", bytes)));
    });
  }

  Lane& lane_of(uint32_t index) {
    if (const auto known = lanes_.find(index); known != lanes_.end()) return known->second;
    const trace::Queue& queue = capture_.queues()[index];
    const Track track{kFirstDeviceProcess + queue.device, kFirstQueueThread + index};
    const trace::Device& device = capture_.devices()[queue.device];
    emit_(naming("process_name", track, "GPU: " + device.name + (device.calibrated ? "" : " (clock not aligned)")));
    const std::string name = queue.name.empty() ? fmt::format("Queue {} (family {})", index, queue.family) : queue.name;
    const uint64_t overlap_thread = kFirstQueueThread + capture_.queues().size() + index * analysis::OverlapRows::kMost;
    return lanes_.try_emplace(index, track, name, overlap_thread, emit_).first->second;
  }

  /// A batch of several pipelines is named after them.
  std::string batch_name(const WorkBlock& block, size_t item) const {
    std::vector<std::string> names;
    for (size_t member = item + 1; member <= item + block.site(item).size[0] && names.size() <= kMostNamedMembers;
         ++member) {
      const trace::Site& site = block.site(member);
      std::string name =
          site.pipeline != trace::kNone ? capture_.pipelines()[site.pipeline].name() : block.strings[site.command];
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(std::move(name));
    }
    if (names.size() > kMostNamedMembers) names.back() = "…";
    return join(names, " + ");
  }

  void write_block(const WorkBlock& block) {
    for (const BlockPart& part : block.parts) {
      if (!frames_.contains(part.frame)) continue;
      for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
        if (block.duration_ns[item] == WorkBlock::kNoTime) continue;
        const Value& row = rows_.row(block, item);
        const bool is_batch = block.site(item).kind == trace::WorkKind::batch;
        lane_of(part.queue).add(row, block, item, is_batch ? Value(batch_name(block, item)) : work_name(row));
      }
    }
    for (const trace::FrameEnd& end : block.frame_ends) {
      if (frames_.contains(end.frame)) write_frame(end);
    }
  }

  void write_frame(const trace::FrameEnd& end) {
    const Track track{kHostProcess, kFramesThread};
    const auto end_ns = static_cast<int64_t>(end.host_ns);
    const Object args = Object().set("frame", end.frame).set("ended_by", capture_.boundary_name(end.boundary));
    if (end.wall_ns) {
      const auto wall_ns = static_cast<int64_t>(std::min(*end.wall_ns, end.host_ns));
      emit_(slice(fmt::format("Frame {}", end.frame), "frame", track, end_ns - wall_ns, wall_ns, args));
    } else {
      emit_(event("i", fmt::format("End of frame {}", end.frame), track)
                .set("cat", "frame")
                .set("ts", microseconds(end_ns))
                .set("args", args));
    }
  }

  const Capture& capture_;
  FrameRange frames_;
  const Emit& emit_;
  WorkRows rows_;
  std::map<uint32_t, Lane> lanes_;
};

}  // namespace

Value timeline_document(const Capture& capture, const analysis::FrameSelection& selection) {
  const FrameRange frames = existing_frames(capture, selection);
  // The events come before the schema, since some releases of Perfetto stop at the first key that they don't know.
  return Object()
      .set("traceEvents", Stream{[&capture, frames](const Emit& emit) { Timeline(capture, frames, emit).write(); }})
      .merge(document("timeline"))
      .set("otherData", Object()
                            .set("clocks_aligned", analysis::clocks_aligned(capture))
                            .set("instrumentation", describe_instrumentation(instrumentation_of(capture)))
                            .set("warnings", timeline_warnings(capture)));
}

std::vector<std::string> timeline_warnings(const Capture& capture) {
  std::vector<std::string> warnings = loss_warnings(capture);
  if (std::string warning = disturbance_warning(capture); !warning.empty()) warnings.push_back(std::move(warning));
  if (!analysis::clocks_aligned(capture)) {
    warnings.emplace_back(
        "GPU and host clocks are not aligned, since the device has no calibrated timestamps: durations are true, but "
        "the GPU's work may be shifted against the host's");
  }
  if (const uint64_t untimed = capture.totals().work_ids - capture.totals().counts.timed; untimed > 0) {
    warnings.push_back("the timeline has no slice for the capture's " + counted(untimed, "work item") +
                       " with no time of their own");
  }
  return warnings;
}

}  // namespace wr::report
