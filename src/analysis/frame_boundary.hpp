#pragma once

// The readers' --frame-boundary option, which divides a finished capture into frames anew. A tool does this:
//
//   analysis::FrameBoundary boundary;                         // Empty keeps the frames as they were captured.
//   {"--frame-boundary", "WHERE", analysis::kFrameBoundaryHelp,
//    [&](const std::string& text) { boundary = analysis::parse_frame_boundary(text); }}
//   trace::Capture capture = analysis::open_capture(path, boundary);  // In place of trace::Capture(path).
//
// Every analysis and report of that capture then sees the new frames, and --frames counts in them. Its documents have
// the option's text, which is trace::to_string(*boundary), as `instrumentation.frame_boundary`. So a capture that is
// compared with a baseline can be opened with parse_frame_boundary of the baseline's text, if is_reader_boundary.
// For wr-lint, set LintOptions::frame_boundary.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "trace/capture.hpp"

namespace wr::analysis {

using FrameBoundary = std::optional<trace::Selector>;

inline constexpr const char* kFrameBoundaryHelp =
    "Divide the capture into frames anew: one begins at each scope:PATTERN or pipeline:PATTERN.";

/// Whether the text begins with `scope:` or `pipeline:`. The other boundaries can be chosen only when capturing.
bool is_reader_boundary(std::string_view text);
/// Reads `scope:PATTERN` or `pipeline:PATTERN`, and throws Error on anything else.
trace::Selector parse_frame_boundary(std::string_view text);

/// Throws Error, with the nearest names, if the boundary matches no work. `progress` is as for Capture::on_progress.
trace::Capture open_capture(const std::string& path, const FrameBoundary& boundary,
                            std::function<void(double)> progress = {});

}  // namespace wr::analysis
