#pragma once

// `wr-inspect lines`: what each source line of a pipeline's shaders executed.

#include <string>
#include <vector>

#include "analysis/counts/lines.hpp"
#include "analysis/frames.hpp"
#include "report/report.hpp"

namespace wr::report {

struct LinesOptions {
  analysis::FrameSelection frames;
  /// Each selects pipelines, or with `:STAGE` one of their stages. With none, the pipeline that ran most instructions.
  std::vector<std::string> pipelines;
  uint64_t top = 0;  ///< If not 0, only this many lines, those with most instructions first.
};

/// Throws Error if the capture has no counts, or a pattern matches nothing that ran.
Report lines_report(const trace::Capture& capture, const LinesOptions& options);
/// The same for one work item.
Report lines_report(const trace::Capture& capture, uint64_t work, uint64_t top = 0);

/// One of the document's `lines`, without its pipeline and stage. Its share is of `all_instructions`.
Object line_object(const analysis::ExecutedLine& line, uint64_t all_instructions);
/// For such objects.
std::vector<Column> line_columns();

}  // namespace wr::report
