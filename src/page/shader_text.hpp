#pragma once

// The source that a page shows of a pipeline's shaders, and its difference between two captures.

#include "page/html.hpp"

namespace wr::page {

/// The pipeline that a row of a range or of a comparison's side stands for. Null for any other row.
const trace::Pipeline* pipeline_of(const trace::Capture& capture, const report::Value& row);

void show_source(Html& html, const trace::Capture& capture, const trace::Pipeline& pipeline);
/// Shows nothing if both have the same shaders.
void show_source_difference(Html& html, const trace::Capture& base_capture, const trace::Pipeline& base,
                            const trace::Capture& head_capture, const trace::Pipeline& head);

}  // namespace wr::page
