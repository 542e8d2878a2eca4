#include "report/extracts.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/capture_sample.hpp"
#include "analysis/nearest.hpp"
#include "analysis/replay/extracts.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

std::string why_no_extract(const trace::Capture& capture, const std::string& text) {
  const trace::ExtractPattern wanted(text);
  const auto matches = [&](trace::PipelineKind kind) {
    return std::ranges::any_of(capture.pipelines(), [&](const trace::Pipeline& pipeline) {
      return pipeline.kind == kind && trace::matches_pipeline(wanted.pattern, pipeline);
    });
  };
  std::vector<std::string> names = analysis::sampled_scopes(capture);
  const bool has_scope =
      std::ranges::any_of(names, [&](const auto& name) { return wr::matches(wanted.pattern, name); });
  if (matches(trace::PipelineKind::compute) || has_scope) {
    return fmt::format("--extract '{}' kept nothing: the recorded frames have no finished dispatch #{} of '{}'", text,
                       wanted.ordinal, wanted.pattern);
  }
  if (matches(trace::PipelineKind::graphics) || matches(trace::PipelineKind::ray_tracing))
    return fmt::format("--extract '{}' matches only draws or ray traces, and only dispatches can be extracted", text);
  for (std::string& name : analysis::pipeline_names(capture)) names.push_back(std::move(name));
  return fmt::format("--extract '{}' matched no dispatch; {}", text, analysis::describe_nearest(wanted.pattern, names));
}

}  // namespace

ExtractNotices extract_notices(const trace::Capture& capture) {
  ExtractNotices notices;
  const std::vector<std::string>& patterns = capture.settings().extract;
  if (patterns.empty()) return notices;
  const std::vector<analysis::FoundExtract> found = analysis::find_extracts(capture);
  for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    const auto one = std::ranges::find(found, pattern, [](const auto& each) { return size_t{each.extract.pattern}; });
    if (one == found.end()) {
      notices.problems.push_back(why_no_extract(capture, patterns[pattern]));
      continue;
    }
    const trace::Extract& extract = one->extract;
    if (!extract.problems.empty()) {
      notices.problems.push_back(analysis::why_not_replayable(*one));
      continue;
    }
    if (const uint64_t wanted = trace::ExtractPattern(patterns[pattern]).ordinal; extract.ordinal != wanted) {
      notices.problems.push_back(fmt::format(
          "--extract '{}' kept dispatch #{} in place of #{}, which had no copies: --sample or --budget left it out, or "
          "its command buffer ran in another order than it was recorded in",
          patterns[pattern], extract.ordinal, wanted));
    }
    double bytes = 0;
    for (const trace::ExtractRegion& region : extract.regions) bytes += static_cast<double>(region.size);
    notices.written.push_back(fmt::format("extracted {} (work {}) with {} of its buffers and images",
                                          one->pipeline.name(), extract.work, format_bytes(bytes)));
  }
  if (!notices.written.empty()) {
    notices.written.push_back(
        fmt::format("{} holds the program's own data, so share it with care. Run it with: wr-replay {}", capture.path(),
                    shell_word(capture.path())));
  }
  return notices;
}

}  // namespace wr::report
