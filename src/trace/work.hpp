#pragma once

// What ran and when. Statistics read nothing else.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/measured.hpp"
#include "trace/settings.hpp"

namespace wr::trace {

enum class WorkKind : uint32_t { dispatch, draw, trace, transfer, pass, batch, other };
std::string_view name_of(WorkKind kind);

/// What a site's `size` holds.
enum class Launch : uint32_t {
  none,
  groups,    ///< x, y, z; of a dispatch or a mesh draw.
  vertices,  ///< Vertices, instances, draws. A multi-draw sums its vertices.
  indices,   ///< Indices, instances, draws.
  rays,      ///< Width, height, depth.
  members,   ///< Of a batch: how many of the items that follow share its interval.
};

/// Refers to nothing, where an index is expected.
inline constexpr uint32_t kNone = 0xffffffff;

/// All that work items which differ only in time and state have in common.
struct Site {
  WorkKind kind = WorkKind::dispatch;
  uint32_t command = 0;       ///< Into the block's strings. Empty for a batch.
  uint32_t pipeline = kNone;  ///< Into the capture's pipelines. A batch has one only if all its members share it.
  uint32_t scope = kNone;     ///< Into the block's scopes. A batch has the innermost one that holds all its members.
  uint32_t generated_scope = kNone;  ///< Into the strings: the scope if no label remains. Readers fold it into `scope`.
  Launch launch = Launch::none;
  std::array<uint32_t, 3> size{};
  bool indirect = false;  ///< The size is then unknown.
  bool conditional = false;
  Unavailable untimed = Unavailable::none;  ///< `none` if it has an interval of its own.
  bool in_batch = false;                    ///< `untimed` then says why it shares one.
  /// For a dispatch with an interval of its own: `none` if it timed itself with the clock, and else why not. If this is
  /// `none` and its result has no span, the reason is `clock_wrapped`.
  Unavailable unclocked = Unavailable::not_requested;
  std::optional<uint64_t> bytes;  ///< That a transfer writes, if the layer could tell.
  WR_FIELDS(kind, command, pipeline, scope, generated_scope, launch, size, indirect, conditional, untimed, in_batch,
            unclocked, bytes)

  bool operator==(const Site&) const = default;
};

/// `untracked` for a transfer whose size the capture lacks.
inline Measured<uint64_t> transfer_bytes(const Site& site) {
  if (site.bytes) return *site.bytes;
  return site.kind == WorkKind::transfer ? Unavailable::untracked : Unavailable::not_applicable;
}

/// What a submission waits for before it runs, or what a host's wait ended with.
enum class Awaits : uint32_t {
  unknown,  ///< In an older capture, whose waits all ended with work.
  nothing,  ///< Of a wait: it timed out, or what it saw was no work of the device.
  work,     ///< The device's own, or a signal from the host.
  display,  ///< An image of a swapchain.
  outside,  ///< A semaphore that another process or API may signal.
};

struct ScopeRecord {
  uint32_t parent = kNone;  ///< An earlier record.
  uint32_t name = 0;
  uint64_t serial = 0;  ///< Set if the label was opened in an earlier frame, so that it can be left out if it leaks.
  WR_FIELDS(parent, name, serial)

  bool operator==(const ScopeRecord&) const = default;
};

/// A submission, or a piece of one that is very long or spans frames. A batch is never cut.
struct Part {
  uint64_t submission = 0;
  uint32_t queue = 0;
  uint64_t frame = 0;
  uint64_t submit_ns = 0;
  uint32_t items = 0;
  uint64_t unlisted = 0;  ///< Work that ran here but was dropped from the list: any group may have lost some.
  Awaits awaits = Awaits::unknown;
  WR_FIELDS(submission, queue, frame, submit_ns, items, unlisted, awaits)
};

struct FrameEnd {
  uint64_t frame = 0;
  Boundary boundary = Boundary::end;
  std::optional<uint64_t> wall_ns;  ///< Missing if the frame begins or ends inside a submission.
  uint64_t host_ns = 0;
  bool work_finished = false;  ///< The program had seen all of that device's work finished.
  WR_FIELDS(frame, boundary, wall_ns, host_ns, work_finished)
};

/// Its tables are its own, so neither the layer nor a reader keeps one that grows with the capture.
struct WorkChunk {
  uint64_t first_part = 0;
  std::vector<std::string> strings;
  std::vector<ScopeRecord> scopes;
  std::vector<Site> sites;
  std::vector<Part> parts;
  std::vector<FrameEnd> frame_ends;
  std::string site_column;  ///< A varint for each item.
  WR_FIELDS(first_part, strings, scopes, sites, parts, frame_ends, site_column)
};

/// A part's final result. One that never finishes has none.
struct PartResult {
  uint64_t part = 0;
  Unavailable lost = Unavailable::none;  ///< It ran, but its times are gone.
  uint64_t origin_ns = 0;                ///< Where the first gap starts, on the host's clock.
  uint32_t interval_bytes = 0;           ///< Its share of each column.
  uint32_t gap_bytes = 0;
  uint32_t span_bytes = 0;  ///< 0 if none of its items has a span.
  uint64_t seen_ns = 0;     ///< A host time by which it had finished, some milliseconds late. 0 if unknown.
  WR_FIELDS(part, lost, origin_ns, interval_bytes, gap_bytes, span_bytes, seen_ns)
};

/// For each timed item, varints of raw ticks: the idle gap before it, and its interval.
struct TimesChunk {
  std::vector<PartResult> results;
  std::string interval_column;
  std::string gap_column;
  /// For each timed item of a part that has any span: 0 if it has none. Otherwise its span plus 1, and then, as a
  /// zigzag varint, how long after the start of its interval the span began.
  std::string span_column;
  WR_FIELDS(results, interval_column, gap_column, span_column)
};

enum class HostCall : uint32_t {
  submit,
  wait,
  present,
  poll,  ///< A run of them, with no other timed call of that thread between.
  acquire,
  present_wait,
  record,   ///< From the begin of a command buffer to its end, or the reset of a pool.
  compile,  ///< Of pipelines, shader modules or shader objects.
  allocate,
  free,
  map,
  bind,
  signal,
  layer,  ///< The layer's own work, such as checking a new device's clock.
};
std::string_view name_of(HostCall call);

struct HostSpan {
  HostCall call = HostCall::submit;
  uint32_t thread = 0;
  uint64_t frame = 0;
  uint64_t begin_ns = 0;
  uint64_t duration_ns = 0;
  uint64_t layer_before_ns = 0;  ///< These two parts of the duration are the layer's own.
  uint64_t layer_after_ns = 0;
  Awaits awaits = Awaits::unknown;
  uint64_t calls = 1;         ///< Polls and timeouts in a row share a span.
  uint64_t frames_ended = 0;  ///< Meanwhile, by the layer's count.
  uint64_t bytes = 0;         ///< Of an allocation.
  std::string thread_name;
  WR_FIELDS(call, thread, frame, begin_ns, duration_ns, layer_before_ns, layer_after_ns, awaits, calls, frames_ended,
            bytes, thread_name)
};

}  // namespace wr::trace
