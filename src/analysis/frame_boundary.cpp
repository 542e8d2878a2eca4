#include "analysis/frame_boundary.hpp"

#include <fmt/core.h>

#include "analysis/capture_sample.hpp"
#include "analysis/nearest.hpp"
#include "trace/error.hpp"

namespace wr::analysis {

bool is_reader_boundary(std::string_view text) { return text.starts_with("scope:") || text.starts_with("pipeline:"); }

trace::Selector parse_frame_boundary(std::string_view text) {
  if (!is_reader_boundary(text) || text.find(':') + 1 == text.size()) {
    const bool of_layer = text == "auto" || text == "present" || text == "wait" || text == "submit";
    throw Error(fmt::format("'{}' {}: write scope:PATTERN or pipeline:PATTERN", text,
                            of_layer ? "can be chosen only when capturing" : "is no frame boundary"));
  }
  return {text.starts_with("scope:") ? trace::SelectorKind::scope : trace::SelectorKind::pipeline,
          std::string(text.substr(text.find(':') + 1))};
}

trace::Capture open_capture(const std::string& path, const FrameBoundary& boundary,
                            std::function<void(double)> progress) {
  trace::Capture capture(path);
  capture.on_progress(std::move(progress));
  if (!boundary) return capture;
  if (std::optional<trace::Capture> divided = capture.divided_at(*boundary)) return std::move(*divided);
  const bool by_scope = boundary->kind == trace::SelectorKind::scope;
  throw Error(
      fmt::format("--frame-boundary {} matches no work in {}; {}", shell_word(to_string(*boundary)), path,
                  describe_nearest(boundary->pattern, by_scope ? sampled_scopes(capture) : pipeline_names(capture))));
}

}  // namespace wr::analysis
