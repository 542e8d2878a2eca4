#include "analysis/measures/host_measures.hpp"

#include <algorithm>
#include <map>

#include "analysis/busy_time.hpp"
#include "analysis/host/compiles.hpp"
#include "analysis/host/memory_use.hpp"
#include "analysis/host/wall_time.hpp"

namespace wr::analysis {
namespace {

/// Only --frames applies, since none of these belongs to a scope.
class HostSource : public MeasureSource {
 public:
  HostSource(const Selection& selection, std::string name) : selection_(selection), values_{.name = std::move(name)} {}

  void add_run(const trace::Capture& capture) final {
    const FrameSelection asked = selection_.frames.value_or(FrameSelection{});
    const bool is_whole = asked == FrameSelection{};
    const std::optional<FrameTimes> times = time_of_frames(capture, asked.resolve(capture));
    values_.frames.push_back(times ? times->frames.last - times->frames.first + 1 : 1);
    values_.total.runs.push_back(0);
    is_measured_ = is_measured_ && (times || is_whole) && measure(capture, times, is_whole);
  }

  std::vector<MeasureValues> finish() final {
    if (!is_measured_) return {};
    for (MeasureRow& one : values_.rows) one.runs.resize(values_.frames.size());
    return {std::move(values_)};
  }

 protected:
  /// Returns false if the capture lacks the measure.
  virtual bool measure(const trace::Capture& capture, const std::optional<FrameTimes>& times, bool is_whole) = 0;

  MeasureRow& row(const std::string& name) {
    const auto [entry, added] = row_by_name_.try_emplace(name, values_.rows.size());
    if (added) values_.rows.push_back({.name = name, .id = name});
    MeasureRow& found = values_.rows[entry->second];
    found.runs.resize(values_.frames.size());
    return found;
  }

  Selection selection_;
  MeasureValues values_;

 private:
  std::map<std::string, size_t> row_by_name_;
  bool is_measured_ = true;
};

class WallSource : public HostSource {
 public:
  explicit WallSource(const Selection& selection) : HostSource(selection, "wall") {}

 private:
  bool measure(const trace::Capture& capture, const std::optional<FrameTimes>& times, bool) override {
    if (!times) return false;
    int64_t wall_ns = times->extent.end_ns - times->extent.begin_ns;
    const FrameRange recorded = recorded_frames(capture).value_or(times->frames);
    // The time in which the capture was paused is no frame's.
    if (capture.totals().counts.frames <= recorded.last - recorded.first && capture.totals().gaps.empty()) {
      wall_ns = 0;
      values_.frames.back() = 0;
      for_each_frame(capture, times->frames, [&](const Frame& frame) {
        if (!std::holds_alternative<int64_t>(frame.wall_ns)) return;
        add_time(wall_ns, std::get<int64_t>(frame.wall_ns));
        ++values_.frames.back();
      });
    }
    values_.total.runs.back() = static_cast<uint64_t>(wall_ns);
    return values_.frames.back() > 0;
  }
};

class MemorySource : public HostSource {
 public:
  explicit MemorySource(const Selection& selection) : HostSource(selection, "memory") { values_.may_vary = false; }

 private:
  bool measure(const trace::Capture& capture, const std::optional<FrameTimes>& times, bool is_whole) override {
    if (!capture.program().has_host_records) return false;
    const MemoryTotals totals = sum_memory(capture, is_whole ? std::nullopt : std::optional(times->extent));
    if (capture.totals().losses.allocations > 0) values_.total.missing = name_of(Unavailable::budget);
    if (is_whole && !capture.complete()) values_.total.missing = name_of(Unavailable::unfinished);
    values_.total.runs.back() = totals.peak_bytes;
    for (const HeapUse& heap : totals.heaps) {
      MeasureRow& own = row(heap_name(capture, heap.device, heap.heap));
      own.runs.back() = std::max(own.runs.back(), heap.peak_bytes);
      own.missing = values_.total.missing;
    }
    return true;
  }
};

class CompileSource : public HostSource {
 public:
  explicit CompileSource(const Selection& selection) : HostSource(selection, "compile") {}

 private:
  bool measure(const trace::Capture& capture, const std::optional<FrameTimes>& times, bool is_whole) override {
    if (!capture.program().has_host_records) return false;
    if (capture.totals().losses.objects > 0) values_.total.missing = name_of(Unavailable::budget);
    if (!capture.complete()) values_.total.missing = name_of(Unavailable::unfinished);
    int64_t total_ns = 0;
    for_each_compile(capture, [&](const trace::Compile& compile) {
      const int64_t begin_ns = extent_of(compile).begin_ns;
      if (!is_whole && (begin_ns < times->extent.begin_ns || begin_ns >= times->extent.end_ns)) return;
      if (compile.no_duration == Unavailable::untracked) values_.total.missing = name_of(compile.no_duration);
      add_time(total_ns, static_cast<int64_t>(compile.call_ns / compile.created_together));
    });
    values_.total.runs.back() = static_cast<uint64_t>(total_ns);
    return true;
  }
};

}  // namespace

std::unique_ptr<MeasureSource> make_wall_source(const Selection& selection) {
  return std::make_unique<WallSource>(selection);
}

std::unique_ptr<MeasureSource> make_memory_source(const Selection& selection) {
  return std::make_unique<MemorySource>(selection);
}

std::unique_ptr<MeasureSource> make_compile_source(const Selection& selection) {
  return std::make_unique<CompileSource>(selection);
}

}  // namespace wr::analysis
