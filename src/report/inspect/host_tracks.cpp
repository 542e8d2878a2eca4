#include "report/inspect/host_tracks.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "analysis/host/compiles.hpp"
#include "analysis/host/memory_use.hpp"

namespace wr::report {
namespace {

using trace::HostCall;

constexpr uint32_t kMostRecordingRows = 8;

struct CompiledTogether {
  std::string longest;
  int64_t longest_ns = -1;
  uint64_t count = 0;
};

/// By thread, and by the start of the driver's call.
using CompilesByCall = std::map<std::pair<uint32_t, uint64_t>, CompiledTogether>;

CompilesByCall compiles_by_call(const trace::Capture& capture, const FrameRange& frames) {
  constexpr size_t kMostNamedCalls = 100'000;
  CompilesByCall calls;
  analysis::for_each_compile(capture, [&](const trace::Compile& compile) {
    if (!frames.contains(compile.frame) || calls.size() >= kMostNamedCalls) return;
    CompiledTogether& call = calls[{compile.thread, compile.begin_ns}];
    ++call.count;
    if (analysis::share_of_call(compile) <= call.longest_ns) return;
    call.longest_ns = analysis::share_of_call(compile);
    call.longest = analysis::name_of(capture, compile);
  });
  return calls;
}

std::string name_of_call(const trace::HostSpan& call, const CompilesByCall& compiles) {
  if (call.call != HostCall::compile) return std::string(name_of(call.call));
  const auto found = compiles.lower_bound({call.thread, call.begin_ns});
  if (found == compiles.end() || found->first > std::pair(call.thread, call.begin_ns + call.duration_ns))
    return "compile";
  const CompiledTogether& made = found->second;
  return "compile " + made.longest + (made.count > 1 ? fmt::format(" and {} more", made.count - 1) : "");
}

}  // namespace

void for_each_host_slice(const trace::Capture& capture, const FrameRange& frames,
                         const std::function<void(const HostSlice&)>& visit) {
  const CompilesByCall compiles = compiles_by_call(capture, frames);
  std::map<uint32_t, std::array<int64_t, kMostRecordingRows + 1>> row_ends;
  capture.for_each_host_span(frames, [&](const trace::HostSpan& call) {
    const auto begin_ns = static_cast<int64_t>(call.begin_ns);
    HostSlice slice{&call, name_of_call(call, compiles), {begin_ns, begin_ns + static_cast<int64_t>(call.duration_ns)}};
    auto& ends = row_ends[call.thread];
    if (call.call == HostCall::record) {
      slice.row = 1;
      while (slice.row < kMostRecordingRows && ends[slice.row] > begin_ns) ++slice.row;
    }
    if (!slice.is_layers()) {
      slice.extent.begin_ns = std::clamp(ends[slice.row], begin_ns, slice.extent.end_ns);
      ends[slice.row] = std::max(ends[slice.row], slice.extent.end_ns);
    }
    visit(slice);
  });
}

std::string host_row_name(const HostSlice& slice) {
  const trace::HostSpan& call = *slice.call;
  const std::string thread =
      call.thread_name.empty() ? "Thread" : fmt::format("{} ({})", call.thread_name, call.thread);
  return slice.row == 0 ? thread : thread + (slice.row == 1 ? ", recording" : fmt::format(", recording {}", slice.row));
}

void for_each_memory_level(const trace::Capture& capture, trace::TimeExtent extent,
                           const std::function<void(const std::string&, int64_t, uint64_t)>& visit) {
  std::map<std::pair<uint32_t, uint32_t>, std::string> names;
  std::map<std::string, uint64_t> before;
  const auto begin = [&] {
    for (const auto& [heap, bytes] : std::exchange(before, {})) visit(heap, extent.begin_ns, bytes);
  };
  analysis::for_each_heap_level(capture, [&](int64_t ns, const analysis::HeapUse& heap) {
    std::string& name = names[{heap.device, heap.heap}];
    if (name.empty()) name = analysis::heap_name(capture, heap.device, heap.heap);
    if (ns < extent.begin_ns) {
      before[name] = heap.live_bytes;
    } else if (ns <= extent.end_ns) {
      begin();
      visit(name, ns, heap.live_bytes);
    }
  });
  begin();
}

}  // namespace wr::report
