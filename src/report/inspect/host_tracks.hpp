#pragma once

// The host's side of a timeline, which the Perfetto export and the viewer both draw.

#include <functional>
#include <string>

#include "trace/capture.hpp"

namespace wr::report {

struct HostSlice {
  const trace::HostSpan* call = nullptr;
  std::string name;  ///< Of the call, or of the pipeline that it compiled.
  trace::TimeExtent extent;
  /// A thread may have several command buffers open at once, and makes other calls meanwhile, so recording has rows of
  /// its own, from 1. Row 0 has all else. The slices of a row never overlap, except for the layer's inside other calls.
  uint32_t row = 0;

  bool is_layers() const { return call->call == trace::HostCall::layer; }
};

/// The calls of the frames, and with frame 0 those before it, in the order in which they returned.
void for_each_host_slice(const trace::Capture& capture, const FrameRange& frames,
                         const std::function<void(const HostSlice&)>& visit);

/// Such as `render (4711)`, or `render (4711), recording`.
std::string host_row_name(const HostSlice& slice);

/// What the program holds in each heap: at the start of that time, and after each change within it.
void for_each_memory_level(const trace::Capture& capture, trace::TimeExtent extent,
                           const std::function<void(const std::string& heap, int64_t ns, uint64_t bytes)>& visit);

}  // namespace wr::report
