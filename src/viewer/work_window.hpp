#pragma once

// A bounded stretch of a work document, laid out on lanes.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/work_block.hpp"
#include "viewer/query.hpp"

namespace wr::viewer {

enum class Look : uint8_t { frame, scope, timed, batch, shared, untimed, host, stall, memory };

/// Work with no time of its own is a point, whose place shows only its order.
struct Slice {
  Look look = Look::timed;
  bool has_pipeline = false;
  uint16_t hue = 0;      ///< In degrees. A pipeline keeps its own throughout the capture.
  uint16_t row = 0;      ///< Among its lane's `timed` strips.
  int64_t start_ns = 0;  ///< As drawn: of its span if it has one, and else of its interval.
  int64_t end_ns = 0;
  trace::TimeExtent interval;
  int64_t span_ns = -1;  ///< These two are negative where unknown.
  int64_t gap_ns = -1;
  uint64_t work = 0;  ///< Of a frame or a scope, the first.
  uint64_t frame = 0;
  uint64_t queue = 0;
  uint32_t name = 0;  ///< These four are indices of texts.
  uint32_t scope = 0;
  uint32_t launch = 0;
  uint32_t reason = 0;

  uint64_t bytes = 0;  ///< In a heap.

  bool is_work() const { return look >= Look::timed && look <= Look::untimed; }
  bool is_point() const { return look == Look::shared || look == Look::untimed; }
};

/// In order of time.
using Strip = std::vector<Slice>;

struct Lane {
  std::vector<Strip> scopes;  ///< By depth.
  std::vector<Strip> timed;   ///< More than one where spans overlap.
  Strip points;
};

/// A row below the queues: the causes of the GPU's idleness, a thread's calls, or a heap's memory.
struct HostRow {
  std::string name;
  Strip slices;
  uint64_t most_bytes = 0;
};

struct WorkWindow {
  static constexpr size_t kMost = 40'000;

  std::vector<std::string> texts;
  std::vector<Slice> work;  ///< In order of id.
  std::map<uint64_t, Lane> lanes;
  std::vector<HostRow> host_rows;
  Strip frame_spans;  ///< From the first work of each to its last.
  bool has_earlier = false;
  bool has_later = false;
  bool has_times = false;
  bool lacks_host_slices = false;  ///< There were too many.
  int64_t start_ns = 0;
  int64_t end_ns = 0;

  /// Has that work in its middle. If it lies outside the frames, the window starts with them.
  static WorkWindow read(const Source& source, uint64_t around, const Progress& progress);
  FrameRange frames() const { return {work.front().frame, work.back().frame}; }
  const Slice* find(uint64_t id) const;
  std::string label(const Slice& slice) const;
  std::string describe(const Slice& slice) const;
};

/// Whether a search finds the name. ASCII case does not matter.
bool mentions(const std::string& name, const std::string& wanted);
/// The first work from that id on whose name or scope mentions the text. It goes on from the start.
std::optional<uint64_t> search_work(const Source& source, uint64_t from, const std::string& wanted,
                                    const Progress& progress);

}  // namespace wr::viewer
