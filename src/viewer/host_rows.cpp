#include "viewer/host_rows.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/host/stalls.hpp"
#include "report/inspect/host_tracks.hpp"
#include "report/text.hpp"

namespace wr::viewer {
namespace {

using analysis::Cause;
using trace::HostCall;

constexpr size_t kMostHostRows = 64;

/// Calls and the stalls that they cause share a colour.
uint16_t hue_of(Cause cause) {
  constexpr std::array<uint16_t, analysis::kCauseNames.size()> kHues{0, 0, 0, 0, 30, 120, 190, 230, 280, 55, 320};
  return kHues[static_cast<size_t>(cause)];
}

Cause cause_of(HostCall call) {
  // By HostCall.
  constexpr std::array kCauses{Cause::submitting, Cause::waking,     Cause::display,    Cause::waking,
                               Cause::display,    Cause::display,    Cause::recording,  Cause::compiling,
                               Cause::allocating, Cause::allocating, Cause::allocating, Cause::allocating,
                               Cause::host,       Cause::profiler};
  return static_cast<size_t>(call) < kCauses.size() ? kCauses[static_cast<size_t>(call)] : Cause::host;
}

class HostRowBuilder {
 public:
  HostRowBuilder(WorkWindow& window, trace::TimeExtent extent) : window_(window), extent_(extent) {}

  /// Null if the window has no room for it.
  Slice* add(const std::string& row, Look look, Cause cause, const std::string& name, trace::TimeExtent extent) {
    if (extent.end_ns < extent_.begin_ns || extent.begin_ns > extent_.end_ns) return nullptr;
    std::vector<HostRow>& rows = window_.host_rows;
    if (!rows_.contains(row) && rows.size() < kMostHostRows) {
      rows_[row] = rows.size();
      rows.push_back({report::printable(row)});
    }
    if (!rows_.contains(row) || ++slices_[look] > 4 * WorkWindow::kMost) {
      window_.lacks_host_slices = true;
      return nullptr;
    }
    const auto [text, added] = texts_.try_emplace(name, static_cast<uint32_t>(window_.texts.size()));
    if (added) window_.texts.push_back(report::printable(name));
    return &rows[rows_[row]].slices.emplace_back(Slice{.look = look,
                                                       .has_pipeline = true,
                                                       .hue = hue_of(cause),
                                                       .start_ns = extent.begin_ns,
                                                       .end_ns = extent.end_ns,
                                                       .name = text->second,
                                                       .scope = text->second});
  }

  /// A level lasts until the next.
  void add_level(const std::string& heap, int64_t ns, uint64_t bytes) {
    Slice* const level = add(heap, Look::memory, Cause::allocating, heap, {ns, extent_.end_ns});
    if (!rows_.contains(heap)) return;
    HostRow& row = window_.host_rows[rows_[heap]];
    const size_t earlier = row.slices.size() - (level != nullptr ? 1 : 0);
    if (earlier > 0) row.slices[earlier - 1].end_ns = std::min(row.slices[earlier - 1].end_ns, ns);
    if (level == nullptr) return;
    level->bytes = bytes;
    row.most_bytes = std::max(row.most_bytes, bytes);
  }

 private:
  WorkWindow& window_;
  trace::TimeExtent extent_;
  std::map<std::string, size_t> rows_;
  std::map<Look, size_t> slices_;
  std::unordered_map<std::string, uint32_t> texts_;
};

}  // namespace

void add_host_rows(const trace::Capture& capture, WorkWindow& window) {
  // Without calibration the two sides would only seem to line up.
  if (!capture.program().has_host_records || !analysis::clocks_aligned(capture) || !window.has_times) return;
  const FrameRange frames = window.frames();
  if (const auto times = analysis::time_of_frames(capture, frames)) {
    if (!window.has_earlier)
      window.start_ns = std::min(window.start_ns, frames.first == 0 ? 0 : times->extent.begin_ns);
    if (!window.has_later) window.end_ns = std::max(window.end_ns, times->extent.end_ns);
  }
  const trace::TimeExtent extent{window.start_ns, window.end_ns};
  HostRowBuilder builder(window, extent);
  analysis::for_each_idle_slice(capture, frames, [&](const analysis::IdleSlice& idle) {
    builder.add("GPU idle", Look::stall, idle.cause, std::string(name_of(idle.cause)), idle.extent);
  });
  report::for_each_host_slice(capture, frames, [&](const report::HostSlice& one) {
    if (one.is_layers()) return;
    Slice* const slice =
        builder.add(report::host_row_name(one), Look::host, cause_of(one.call->call), one.name, one.extent);
    if (slice != nullptr) slice->frame = one.call->frame;
  });
  report::for_each_memory_level(capture, extent, [&](const std::string& heap, int64_t ns, uint64_t bytes) {
    builder.add_level(heap, ns, bytes);
  });
}

}  // namespace wr::viewer
