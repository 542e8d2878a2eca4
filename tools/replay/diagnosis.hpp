#pragma once

// --count, --printf and --validate: the tool runs itself under the layer for one dispatch, and reads that capture.

#include <deque>

#include "capture/temporary_folder.hpp"
#include "replay/request.hpp"
#include "report/replay.hpp"
#include "trace/capture.hpp"

namespace wr::replay {

/// If this process is that run, it dispatches once and returns true.
bool run_for_diagnosis(const Request& request);

class Diagnosis {
 public:
  /// What goes wrong with such a run is added to the result's warnings.
  Diagnosis(const Request& request, analysis::ReplayResult& result, double timeout_seconds);

  report::ReplayDiagnosis found;  ///< It reads from this object's captures.

 private:
  const trace::Capture* capture(const trace::Settings& settings, bool of_variant);

  const Request& request_;
  std::vector<std::string>& warnings_;
  double timeout_seconds_;
  std::optional<capture::TemporaryFolder> folder_;
  std::deque<trace::Capture> captures_;
};

}  // namespace wr::replay
